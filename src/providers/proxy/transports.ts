import type { Transport } from "@modelcontextprotocol/client";
import { httpTransport } from "../../client/http-transport.js";
import { after } from "../../toolkit.js";
import { toHeaders } from "../target.js";
import type { CommandProxyOptions, UpstreamOptions } from "./options.js";

const MAX_LINE_BYTES = 64 * 1024 * 1024;

export async function createTransport(options: UpstreamOptions): Promise<Transport> {
  if (options.command !== undefined) return childProcess(options);
  const { url, transport, headers, http } = options;
  const fixed = typeof headers === "function" ? {} : toHeaders(headers);
  return httpTransport(new URL(url), {
    sse: transport === "sse",
    headers: typeof headers === "function" ? () => after(headers(), toHeaders) : () => fixed,
    http,
  });
}

async function childProcess({ command, args = [], env, cwd }: CommandProxyOptions): Promise<Transport> {
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const transport = new StdioClientTransport({ command, args: [...args], env, cwd, maxBufferSize: MAX_LINE_BYTES });
  if (children.size === 0) process.once("exit", killChildren);
  children.add(transport);
  return transport;
}

/** The transports whose programs must not outlive a process that exits without closing its server. */
const children = new Set<{ pid: number | null }>();

export function forgetTransport(transport: Transport): void {
  if (children.delete(transport as never) && children.size === 0) process.off("exit", killChildren);
}

function killChildren(): void {
  for (const { pid } of children) {
    try {
      if (pid) process.kill(pid);
    } catch {
      // It has just ended by itself.
    }
  }
}
