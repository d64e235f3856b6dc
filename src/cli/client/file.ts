/** A file's server, spoken to in memory. */
import manifest from "../../../package.json" with { type: "json" };
import { MemoryClient } from "../../client/memory-client.js";
import { APPS } from "../../extensions/visibility.js";
import { messageOf, StartupError } from "../../protocol/errors.js";
import type { CallToolResult } from "../../protocol/messages.js";
import { newestLegacy } from "../../protocol/revisions/legacy.js";
import type { Server } from "../../server/server.js";
import { loadServer, sourcePath } from "../../toolchain/load.js";
import type { Defer } from "../job.js";
import type { Progress, CliTarget, TargetOptions } from "./target.js";

/** Loads a file as the program, so that a guard around its `run()` lets it through, and does not start its server. */
export async function loadAsMain(file: string): Promise<Server> {
  process.argv[1] = sourcePath(file);
  return (await loadServer(file)).server;
}

export async function openFile(file: string, { ask }: TargetOptions, defer: Defer): Promise<Required<CliTarget>> {
  const server = await loadAsMain(file);
  await server.ready();
  defer(() => server.close());
  let showProgress: ((progress: Progress) => void) | undefined;
  const client = await MemoryClient.connect(server, {
    info: { name: manifest.name, version: manifest.version },
    revision: newestLegacy,
    capabilities: { elicitation: ask && { form: {}, url: {} }, extensions: APPS },
    onRequest: ask && ((_, params) => ask(params)),
    onNotification(method, params) {
      if (method === "notifications/progress") showProgress?.(params as unknown as Progress);
    },
  });
  defer(() => client.close());
  return {
    server,
    list: (name) => client.list(name).catch(fail),
    async call(name, args, onProgress) {
      showProgress = onProgress;
      const params = { name, arguments: args, _meta: { progressToken: 1 } };
      return (await client.request("tools/call", params).catch(fail)) as CallToolResult;
    },
  };
}

function fail(error: unknown): never {
  throw new StartupError(messageOf(error));
}
