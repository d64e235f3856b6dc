/** What "plainmcp" is in a file that `plainmcp build` has bundled for Workers. */
import type { Servable } from "../server/parts.js";
import { fetchHandler, type Server as CoreServer } from "../server/server.js";
import { bundledEntry, type BundledFile, Launcher } from "../toolchain/find-server.js";
import { serverClassFor } from "./server-class.js";

const launcher = new Launcher<Servable>({});

export * from "../index.js";
export { extras } from "../server/extras.js";
// Marked as pure, so that the class is left out of a file that does not import it.
export const Server = /* @__PURE__ */ (() => serverClassFor(launcher.host))();

export function start(file: BundledFile): { fetch(request: Request): Promise<Response> } {
  const never = () => new Promise(() => {});
  const found = launcher.launch(bundledEntry(file, never), async () => {});
  // The server of a file of functions has no `fetch` of its own.
  const app = found.then(({ server }) =>
    "fetch" in server ? (server as CoreServer) : { fetch: fetchHandler(server as CoreServer) },
  );
  return { fetch: async (request) => (await app).fetch(request) };
}
