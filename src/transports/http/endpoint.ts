import { type AuthInfo, hasScopes } from "../../core/components/call.js";
import type { ServerConfig } from "../../core/config.js";
import { isLoopback } from "../../core/loopback.js";
import type { ServerCore } from "../../core/server-core.js";
import { busy, ErrorCode, ProtocolError, ScopeError } from "../../protocol/errors.js";
import { isPromise, type MaybePromise } from "../../protocol/maybe-async.js";
import { authenticate, challengeFor, METADATA_PATH, resourceMetadata } from "./authorization.js";
import { addHeaders, type Exchange, refusal, replyError } from "./exchange.js";
import { HttpFacts, receivePost } from "./post.js";
import { type CorsRules, type MatchedRoute, type Routes, withoutTrailingSlash } from "./routes.js";
import { serveRoute } from "./serve-route.js";
import { openSessionStream } from "./session-stream.js";
import { sseOf } from "./sse.js";

export interface EndpointOptions {
  /** `"sse"` serves the older HTTP+SSE transport beside Streamable HTTP. */
  transport?: "http" | "sse";
  /** Never open a stream, for hosts that cannot hold one. Progress, log messages and notices of changes are dropped. */
  jsonResponse?: boolean;
}

/** Decides whether an HTTP request may come in, and what serves it. It is written once for every platform. */
export class Endpoint {
  readonly #core: ServerCore;
  readonly #routes: Routes;
  readonly #options: EndpointOptions;
  readonly #paths: readonly string[] | undefined;

  /** @param paths Where MCP is served. Without them it is served at every path that is nothing else. */
  constructor(core: ServerCore, routes: Routes, options: EndpointOptions, paths?: readonly string[]) {
    this.#core = core;
    this.#routes = routes;
    this.#options = options;
    this.#paths = paths?.map(withoutTrailingSlash);
  }

  handle(exchange: Exchange): void {
    const { lifecycle } = this.#core;
    try {
      const work =
        lifecycle.phase === "new" ? lifecycle.ready().then(() => this.#serve(exchange)) : this.#serve(exchange);
      if (work) work.then(undefined, (error) => this.#fail(exchange, error));
    } catch (error) {
      this.#fail(exchange, error);
    }
  }

  #serve(exchange: Exchange): MaybePromise<void> {
    const { config } = this.#core;
    const path = this.#paths?.includes(exchange.path) ? exchange.path : withoutTrailingSlash(exchange.path);
    const isMcp = this.#paths?.includes(path);
    const open = isMcp ? undefined : this.#openReply(exchange, path);
    const matched = this.#routes.byPath.size > 0 ? this.#routes.match(path, Boolean(isMcp || open)) : undefined;
    if (!matched && !isMcp) {
      if (open) return open();
      if (isMcp === false || path.startsWith("/.well-known/"))
        throw refusal(404, `Not found.${this.#paths ? ` MCP is served at ${this.#paths[0]}.` : ""}`);
    }
    guard(exchange, config, matched?.route);
    if (exchange.method === "OPTIONS" && (!matched || isPreflight(exchange, matched))) return exchange.reply(204);
    if (typeof config.auth !== "object" || matched?.route.public)
      return this.#serveCaller(exchange, matched, undefined);
    const auth = authenticate(exchange, config.auth, this.#core);
    return isPromise(auth)
      ? auth.then((verified) => this.#serveCaller(exchange, matched, verified))
      : this.#serveCaller(exchange, matched, auth);
  }

  /** The reply to what needs no token and tells nothing private. A probe may come with any Host, so none is checked. */
  #openReply(exchange: Exchange, path: string): (() => void) | undefined {
    if (exchange.method === "POST") return undefined;
    const { lifecycle, config, catalog } = this.#core;
    const { phase } = lifecycle;
    if (path === "/health" || path === "/ready")
      return () =>
        exchange.reply(path === "/health" || phase === "serving" ? 200 : 503, JSON.stringify({ status: phase }));
    const metadata = path.startsWith(METADATA_PATH) && resourceMetadata(config, catalog);
    if (!metadata) return undefined;
    return () => {
      addHeaders(exchange, { "access-control-allow-origin": "*", "access-control-allow-headers": "*" });
      exchange.reply(200, metadata);
    };
  }

  #serveCaller(exchange: Exchange, matched: MatchedRoute | undefined, auth: AuthInfo | undefined): MaybePromise<void> {
    if (!matched) return this.#serveMcp(exchange, new HttpFacts(exchange, auth));
    const { methods, scopes } = matched.route;
    if (methods && !methods.includes(exchange.method)) throw wrongMethod(exchange, methods, "This URL");
    if (!hasScopes({ auth, local: false }, scopes)) return this.#fail(exchange, new ScopeError(scopes), auth);
    return serveRoute(exchange, matched, auth, this.#core);
  }

  #serveMcp(exchange: Exchange, facts: HttpFacts): void {
    const core = this.#core;
    const { transport, jsonResponse = false } = this.#options;
    const sse = transport === "sse" ? sseOf(core) : undefined;
    if (exchange.method === "POST") {
      const streamId = sse && exchange.query && new URLSearchParams(exchange.query).get("sessionId");
      return streamId ? sse.post(exchange, streamId, facts) : receivePost(core, exchange, facts, jsonResponse);
    }
    if (exchange.method === "GET") {
      if (core.lifecycle.phase !== "serving") throw busy("The server is shutting down.");
      const hasSession = exchange.header("mcp-session-id") !== undefined;
      if (hasSession && !jsonResponse) return openSessionStream(core, exchange, facts);
      if (!hasSession && sse) return sse.open(exchange, facts);
    }
    // DELETE gets this too, since a session that is stored nowhere cannot be ended.
    throw wrongMethod(exchange, ["POST"], "MCP at this URL");
  }

  #fail(exchange: Exchange, error: unknown, auth?: AuthInfo): void {
    const { config } = this.#core;
    if (error instanceof ProtocolError) {
      challengeFor(error, exchange, config, auth);
      return replyError(exchange, error);
    }
    config.log({ level: "error", message: "Cannot serve an HTTP request", error });
    const message = "Internal error. See the server's log.";
    replyError(exchange, new ProtocolError(ErrorCode.internal, message, { status: 500 }));
  }
}

const MCP_RULES: CorsRules = { methods: ["GET", "POST", "DELETE"] };

/**
 * Throws if a web page may have sent the request without its user's say, or if it came from outside to an open server.
 * See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#security-warning.
 */
function guard(exchange: Exchange, config: ServerConfig, rules = MCP_RULES): void {
  const host = exchange.header("host") ?? "";
  checkHost(exchange, host, config);
  const origin = exchange.header("origin");
  if (origin === undefined) return;
  const allowed = rules.origins ?? config.allowedOrigins;
  if (allowed.includes(origin) || allowed.includes("*")) return allowCrossOrigin(exchange, origin, rules);
  const site = /^https?:\/\/(.*)$/.exec(origin)?.[1];
  if (origin === config.publicUrl?.origin || (site !== undefined && isLoopback(site) && isLoopback(host))) return;
  const option = rules.origins ? "this route's `allowedOrigins`" : "the server's `allowedOrigins`";
  throw refusal(403, `This Origin is not allowed. Add it to ${option}.`);
}

function checkHost({ onLoopback }: Exchange, host: string, { auth, publicUrl }: ServerConfig): void {
  // A page that rebinds its DNS name to this server still has no token.
  if (typeof auth === "object" || (auth === "none" && onLoopback !== true)) return;
  if (onLoopback !== false && (isLoopback(host) || isHostOf(publicUrl, host))) return;
  throw refusal(
    403,
    auth === "none"
      ? "This Host is not allowed. Behind a proxy, set the server's `publicUrl`."
      : 'This server answers only on loopback. To serve other hosts, set its `auth` option, or say `auth: "none"`.',
  );
}

/** A proxy may or may not pass the port on. */
function isHostOf(url: URL | undefined, host: string): boolean {
  return host.toLowerCase().replace(/:\d+$/, "") === url?.hostname;
}

function allowCrossOrigin(exchange: Exchange, origin: string, { methods }: CorsRules): void {
  addHeaders(exchange, {
    "access-control-allow-origin": origin,
    "access-control-expose-headers": "Mcp-Session-Id, WWW-Authenticate",
    vary: "Origin",
  });
  if (exchange.method !== "OPTIONS") return;
  addHeaders(exchange, {
    "access-control-allow-methods": methods?.join(", ") ?? exchange.header("access-control-request-method") ?? "",
    // The Mcp-Param-* headers have no fixed names.
    "access-control-allow-headers": exchange.header("access-control-request-headers") ?? "",
    "access-control-max-age": "600",
  });
}

/** A route gets an OPTIONS request only if it names that method, and never a browser's preflight. */
function isPreflight(exchange: Exchange, { route }: MatchedRoute): boolean {
  return !route.methods?.includes("OPTIONS") || exchange.header("access-control-request-method") !== undefined;
}

function wrongMethod(exchange: Exchange, methods: readonly string[], subject: string): ProtocolError {
  addHeaders(exchange, { allow: methods.join(", ") });
  return refusal(405, `${subject} takes only ${methods.join(", ")}.`);
}
