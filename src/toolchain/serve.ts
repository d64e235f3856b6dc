import { run } from "../platforms/node/run.js";
import { guardStdout } from "../transports/stdio/stdout.js";
import { StartupError } from "../protocol/errors.js";
import type { RunOptions } from "../server/host.js";
import type { Servable } from "../server/parts.js";
import type { Serve } from "./find-server.js";

/** How `plainmcp run` and a built file serve: `flags` beat the file's own options. Call it before loading the file. */
export function serveWith(flags: RunOptions): Serve<Servable> {
  // Without the flag, only the file knows its transport, and by then it may have written to stdout.
  if ((flags.transport ?? "stdio") === "stdio") guardStdout();
  return (server, options, isMain) => run(server, isMain ? { ...options, ...flags } : options);
}

/** Ends the process even if the author's code has left timers or sockets open. */
export function exitWith(error: unknown): void {
  console.error(error instanceof StartupError ? error.message : error);
  process.stderr.write("", () => process.exit(1));
}
