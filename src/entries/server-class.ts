import type { Host } from "../server/host.js";
import type { ServerOptions } from "../core/config.js";
import { Server as CoreServer } from "../server/server.js";

/** The `Server` of a platform. An entry point exports it in place of the one in index.ts. */
export function serverClassFor(host: Host<CoreServer>): typeof CoreServer {
  class Server extends CoreServer {
    constructor(options: ServerOptions) {
      super(options, host);
    }
  }
  return Server as typeof CoreServer;
}
