import { type FetchLike, SSEClientTransport, type Transport } from "@modelcontextprotocol/client";
import type { MaybePromise } from "../toolkit.js";
import { CallStreams } from "./call-streams.js";
import type { HttpClient } from "./http/http-client.js";

const SSE_POST_TIMEOUT_MS = 60_000;

export interface HttpTransportOptions {
  /** Use the older HTTP+SSE transport, and not Streamable HTTP. */
  sse: boolean;
  /** Called for each request. The names are in lower case. */
  headers(): MaybePromise<Record<string, string>>;
  http: HttpClient;
}

export function httpTransport(url: URL, options: HttpTransportOptions): Transport {
  const { sse, headers, http } = options;
  const fetch = fetchWith(options);
  return sse ? new SSEClientTransport(url, { fetch }) : new CallStreams({ url, send: http.send, headers }, fetch);
}

/** The transports follow redirects only within the origin, so the headers never reach another host. */
function fetchWith({ sse, headers: given, http }: HttpTransportOptions): FetchLike {
  return async (url, init) => {
    const headers = { ...(await given()), ...Object.fromEntries(new Headers(init?.headers)) };
    // Each request would leave a listener on the transport's one signal until the next garbage collection.
    const signal = sse && init?.method === "POST" ? AbortSignal.timeout(SSE_POST_TIMEOUT_MS) : init?.signal;
    return http.fetch(url, { ...init, headers, signal });
  };
}
