import type { HttpClient } from "../../client/http/http-client.js";
import type { Fetch } from "../../client/http/messages.js";
import type { MaybePromise } from "../../toolkit.js";
import type { HeadersCaller, HeaderValues } from "../target.js";

export interface CommonProxyOptions {
  /** Whether the upstream may put questions to callers. Default true. Without them, calls never take turns. */
  questions?: boolean;
  /** Cancels a call, and answers with an error, after this long. Default no limit. */
  timeoutMs?: number;
  /** How long start-up waits for the upstream before it goes on without. Default 10 seconds. */
  startTimeoutMs?: number;
  /** Longer names are cut, and end in a hash. Lower it for a client that adds a prefix of its own. Default 64. */
  maxNameLength?: number;
}

export interface HttpProxyOptions extends CommonProxyOptions {
  url: string | URL;
  /** Default `"http"`, which is Streamable HTTP. `"sse"` is the older HTTP+SSE transport. */
  transport?: "http" | "sse";
  /**
   * Sent with every request. None of a caller's own headers are passed on. A function is called for each request. If it
   * takes the caller, each user gets a connection and lists of their own.
   * @example
   * headers: async ({ auth }) => ({ authorization: `Bearer ${await auth!.upstreamToken()}` })
   */
  headers?: HeaderValues | ((caller: HeadersCaller) => MaybePromise<HeaderValues>);
  /** Sends every request, in place of the built-in client: for a client certificate, a Worker's service binding or a mock. */
  fetch?: Fetch;
  /** Whether each user gets a connection of their own. Default whether `headers` is a function that declares a parameter. */
  perUser?: boolean;
  /** With `perUser`, the most connections. The one that has been idle longest makes room for another. Default 100. */
  maxUsers?: number;
  /** With `perUser`, how long a connection is kept with no request and no subscription. Default 10 minutes. */
  idleMs?: number;
  command?: undefined;
}

export interface CommandProxyOptions extends CommonProxyOptions {
  /** A program that serves MCP on stdio. No shell is involved. */
  command: string;
  args?: readonly string[];
  /** Its environment, besides the few variables that any program needs, such as `PATH` and `HOME`. */
  env?: Record<string, string>;
  cwd?: string;
  url?: undefined;
}

export type ProxyOptions = HttpProxyOptions | CommandProxyOptions;

export type HttpOptionsWithClient = HttpProxyOptions & { http: HttpClient };

/** The options of one connection, whose `headers` already know whom they are for. */
export type UpstreamOptions =
  | CommandProxyOptions
  | (Omit<HttpOptionsWithClient, "headers"> & { headers?: HeaderValues | (() => MaybePromise<HeaderValues>) });
