import type { AddressInfo } from "node:net";
import { checkOptions } from "../../core/check-options.js";
import { isLoopback } from "../../core/loopback.js";
import { RUN_OPTIONS, type RunOptions } from "../../server/host.js";
import { needsAuth } from "../../core/config.js";
import { coreOf, endpointOf, type Servable } from "../../server/parts.js";
import type { Server } from "../../server/server.js";
import { readPort } from "./flags.js";
import { HttpListener } from "./http-listener.js";
import { requestListener } from "./node-exchange.js";

export interface ListenOptions extends Omit<RunOptions, "transport"> {
  /** Default `"http"`. `"sse"` serves the older HTTP+SSE transport beside it. */
  transport?: "http" | "sse";
}

/** Longer than the idle time-outs of common load balancers, so that it is never our end that closes first. */
const IDLE_CONNECTION_MS = 75_000;

/** Serves HTTP until `server.close()`, and resolves with the endpoint's URL. Unlike `run`, it leaves the process alone. */
export const listen: (server: Server, options?: ListenOptions) => Promise<URL> = listenFor;

/** @internal */
export async function listenFor(server: Servable, options: ListenOptions = {}): Promise<URL> {
  checkOptions("listen()", options, RUN_OPTIONS);
  const core = coreOf(server);
  const { auth, limits } = core.config;
  const { transport, jsonResponse, host = "127.0.0.1", port = defaultPort() } = options;
  if (!isLoopback(host) && !auth) throw needsAuth(host);
  const paths = options.path
    ? [options.path.replace(/^\/?/, "/")]
    : options.transport === "sse"
      ? ["/sse", "/mcp"]
      : ["/mcp"];
  // Loaded here, because a server on stdio would only start more slowly for it.
  const [{ createServer }] = await Promise.all([import("node:http"), core.listenAt(host)]);

  const endpoint = endpointOf(server, "listen()", { transport, jsonResponse }, paths);
  const requestTimeout = Math.ceil(Math.min(limits.requestTimeoutMs, 2 ** 31 - 1));
  const connectionsCheckingInterval = Math.min(requestTimeout, 5000);
  const http = createServer(
    {
      requestTimeout,
      headersTimeout: requestTimeout,
      connectionsCheckingInterval,
      keepAliveTimeout: IDLE_CONNECTION_MS,
    },
    requestListener(endpoint, core),
  );
  const listener = new HttpListener(http);
  await listener.bind(host, port);
  core.drainables.add(listener);
  return new URL(
    `http://${host.includes(":") ? `[${host}]` : host}:${(http.address() as AddressInfo).port}${paths[0]}`,
  );
}

export function defaultPort(): number {
  return process.env.PORT ? readPort(process.env.PORT, "PORT") : 8000;
}
