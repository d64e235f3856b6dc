import fs from "node:fs";
import path from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { ROOT } from "../../toolchain/project.js";

export const CLI = "node_modules/plainmcp/dist/cli.js";
export const BACKENDS = path.join(import.meta.dirname, "backends");

/** The first TypeScript example of a page in docs/. */
export function openingExample(page) {
  return /^```ts\n([^]*?)^```$/m.exec(fs.readFileSync(path.join(ROOT, "docs", page), "utf8"))![1];
}

async function connected(transport, closeWhen) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(transport);
  closeWhen(() => client.close());
  const { tools } = await client.listTools();
  return {
    client,
    tools: Object.fromEntries(tools.map((tool) => [tool.name, tool])),
    /** The structured result if there is one, or else the text, which for an error begins with "Error: ". */
    async call(name, args = {}) {
      const { structuredContent, content, isError } = await client.callTool({ name, arguments: args });
      return isError ? `Error: ${content[0].text}` : (structuredContent ?? content[0]?.text);
    },
  };
}

export function overStdio(project, args, closeWhen = onTestFinished) {
  const env = { PLAINMCP_CACHE_DIR: project.cache };
  return connected(new StdioClientTransport({ command: process.execPath, args, cwd: project.root, env }), closeWhen);
}

/** One server for all the tests of a suite. The object has its members once they begin. */
export function sharedOverStdio(project, args) {
  const served = {} as Awaited<ReturnType<typeof connected>>;
  let close;
  beforeAll(async () => void Object.assign(served, await overStdio(project, args, (each) => (close = each))));
  afterAll(() => close?.());
  return served;
}

export function overHttp(url, headers = {}) {
  return connected(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }), onTestFinished);
}

/** Gives a function that waits for a process to print the next match of a pattern. */
export function outputOf(child) {
  let text = "";
  let read = 0;
  let wake = () => {};
  let hasEnded = false;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => ((text += chunk), wake()));
  child.on("close", () => ((hasEnded = true), wake()));
  return async (pattern) => {
    for (;;) {
      const match = pattern.exec(text.slice(read));
      if (match) return ((read += match.index + match[0].length), match);
      if (hasEnded) throw new Error(`It ended without printing ${pattern}:\n${text}`);
      await new Promise<void>((resolve) => (wake = resolve));
    }
  };
}
