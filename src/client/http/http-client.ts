/** Chooses how this process sends HTTP requests. */
import { StartupError } from "../../index.js";
import { isLoopback } from "../../toolkit.js";
import type { Fetch, Send } from "./messages.js";
import { type Dispatcher, sendByDispatcher } from "./send-by-dispatcher.js";
import { sendByFetch } from "./send-by-fetch.js";

/** Where undici keeps the dispatcher of Node's `fetch`, so that `setGlobalDispatcher` of any copy can replace it. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");
/** Undefined on other runtimes, and where a mock or a framework has already put its own in that place. */
const NODE_FETCH = String(fetch).includes("internal/deps/undici") ? fetch : undefined;

/** Two ways to send a request, which take the same route. */
export interface HttpClient {
  send: Send;
  /** For libraries that need one. */
  fetch: Fetch;
}

/** @param ownFetch The user's, which then gets every request. */
export async function createHttpClient(ownFetch?: Fetch): Promise<HttpClient> {
  // The `fetch` of Bun and Deno reads the proxy variables by itself, and a Worker has no use for them.
  if (ownFetch || !isNode()) return fetchingWith(ownFetch ?? ((url, init) => fetch(url, init)));
  // Node loads undici, which makes the global dispatcher, at the first use of one of its classes.
  new Headers();
  const proxyFor = await proxiesFromEnvironment();
  const fetching = fetchingWith((url, init) => {
    const dispatcher = proxyFor?.(new URL(url));
    return fetch(url, dispatcher ? ({ ...init, dispatcher } as RequestInit) : init);
  });
  const send: Send = (request, listener) => {
    const direct = fetch === NODE_FETCH && (globalThis as Record<symbol, Dispatcher | undefined>)[GLOBAL_DISPATCHER];
    if (!direct) return fetching.send(request, listener);
    return sendByDispatcher(proxyFor?.(request.url) ?? direct, request, listener);
  };
  return { send, fetch: fetching.fetch };
}

function fetchingWith(fetch: Fetch): HttpClient {
  return { fetch, send: (request, listener) => sendByFetch(fetch, request, listener) };
}

function isNode(): boolean {
  const { undici, bun, deno } = globalThis.process?.versions ?? {};
  return Boolean(undici) && !bun && !deno;
}

/** What gives the dispatcher for a URL, if the environment names a proxy. That dispatcher applies `NO_PROXY`. */
async function proxiesFromEnvironment(): Promise<((url: URL) => Dispatcher | undefined) | undefined> {
  const httpProxy = proxyUrl("HTTP_PROXY");
  const httpsProxy = proxyUrl("HTTPS_PROXY") ?? httpProxy;
  if (!httpsProxy) return undefined;
  const { EnvHttpProxyAgent } = await import("./proxy-agent.js");
  // Most proxies refuse to tunnel to a port other than 443, so a plain request is handed to the proxy as it is.
  const agent = new EnvHttpProxyAgent({
    httpProxy: httpProxy?.href ?? "",
    httpsProxy: httpsProxy.href,
    proxyTunnel: false,
  });
  return ({ protocol, host }) => {
    const proxy = protocol === "https:" ? httpsProxy : httpProxy;
    // A proxy on another machine would take "localhost" for itself, and be given headers that were meant to stay here.
    return proxy && (!isLoopback(host) || isLoopback(proxy.host)) ? agent : undefined;
  };
}

/** The error does not quote the variable, which may hold a password. */
function proxyUrl(variable: string): URL | undefined {
  const value = (process.env[variable.toLowerCase()] || process.env[variable])?.trim();
  if (!value) return undefined;
  const text = value.includes("://") ? value : `http://${value}`;
  if (URL.canParse(text) && /^(?:https?|socks5?):/i.test(text)) return new URL(text);
  throw new StartupError(`${variable} must be a URL such as http://proxy.example.com:3128.`);
}
