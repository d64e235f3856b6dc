#!/usr/bin/env node
// It imports next to nothing, so that the compile cache is on before the rest loads.
import module from "node:module";
import { entryPath } from "../toolchain/cache-directory.js";

/** By then a server has loaded its modules. Node itself saves the cache only at exit, and a client may kill the server. */
const SAVE_AFTER_MS = 2000;
/** Node never removes anything from its cache, so its folder is one of our entries, and is dropped like them. */
const COMPILE_CACHE_ID = "0";

/** From Node 22.1, V8's compiled code is kept for each module. Node checks an entry against the module's source. */
function enableCompileCache(): void {
  const node = module as { enableCompileCache?: (directory: string) => unknown; flushCompileCache?: () => void };
  try {
    node.enableCompileCache?.(entryPath(COMPILE_CACHE_ID));
  } catch {
    // The cache only saves time.
  }
  if (node.flushCompileCache) setTimeout(node.flushCompileCache, SAVE_AFTER_MS).unref();
}

async function main(): Promise<unknown> {
  enableCompileCache();
  const [command, file, ...others] = process.argv.slice(2);
  if (command !== "run" || !file || file.startsWith("-") || others.length > 0)
    return (await import("./program.js")).program.parseAsync();
  // This is how a client starts a server, and it needs no parser.
  process.argv.length = 2;
  return (await import("./run.js")).run(file, {});
}

main().catch(async (error: unknown) => (await import("../toolchain/serve.js")).exitWith(error));
