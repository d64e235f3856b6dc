/** What "plainmcp" is in a file that `plainmcp build` has bundled for Node. */
import type { RunOptions } from "../index.js";
import { parseCommandLine } from "../platforms/node/flags.js";
import { nodeHost } from "../platforms/node/host.js";
import { followLoadedTransformers } from "../platforms/node/loaded-transformers.js";
import { run } from "../platforms/node/run.js";
import type { Servable } from "../server/parts.js";
import { bundledEntry, type BundledFile, Launcher } from "../toolchain/find-server.js";
import { exitWith, serveWith } from "../toolchain/serve.js";
import { serverClassFor } from "./server-class.js";

const launcher = new Launcher<Servable>({ run });

followLoadedTransformers();

export * from "../index.js";
export { extras } from "../server/extras.js";
// Marked as pure, so that the class and the embedded store are left out of a file that does not import it.
export const Server = /* @__PURE__ */ (() => serverClassFor({ ...nodeHost, ...launcher.host }))();

/** @param flags Given by the build in place of the command line's. */
export async function start(file: BundledFile, flags?: RunOptions): Promise<void> {
  try {
    const serve = serveWith(flags ?? (await takeFlags()));
    const idle = () => new Promise((resolve) => process.once("beforeExit", resolve));
    await launcher.launch(bundledEntry(file, idle), serve);
  } catch (error) {
    exitWith(error);
  }
}

/** Acts on the flags that a built file knows, and leaves the rest in `process.argv`. */
async function takeFlags(): Promise<RunOptions> {
  const { options, envFiles, serverArgs } = parseCommandLine(process.argv.slice(2));
  process.argv.splice(2, Infinity, ...serverArgs);
  if (envFiles.length > 0) (await import("../toolchain/env-files.js")).loadEnvFiles(envFiles);
  return options;
}
