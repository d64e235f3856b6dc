import type { Host } from "../../server/host.js";
import type { Servable } from "../../server/parts.js";
import { run } from "./run.js";

/** What Node, Bun and Deno give the core. */
export const nodeHost = {
  run,
  openStore: async (serverName) => (await import("./default-store.js")).defaultStore(serverName),
} satisfies Host<Servable>;
