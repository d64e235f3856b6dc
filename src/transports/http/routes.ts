/** The author's own HTTP routes: their options, and which of them a path belongs to. */
import { checkOptions, checkScopes } from "../../core/check-options.js";
import type { AuthInfo } from "../../core/components/call.js";
import { toOrigin } from "../../core/config.js";
import { StartupError } from "../../protocol/errors.js";
import { refusal } from "./exchange.js";

/** What a route of the author's own says about calls from web pages. */
export interface CorsRules {
  /** In place of the server's `allowedOrigins`. */
  origins?: readonly string[] | undefined;
  /** Absent where it takes any method. */
  methods?: readonly string[] | undefined;
}

/** @param params The segments that the path's `:name` and `*` stood for, percent-decoded. */
export type RouteHandler = (
  request: Request,
  auth: AuthInfo | undefined,
  params: Record<string, string>,
) => Response | Promise<Response>;

export interface RouteOptions {
  /** The HTTP methods that it takes. Any other gets 405. Default all. */
  methods?: readonly string[];
  /** The scopes that a caller needs. */
  scopes?: readonly string[];
  /** Serve it without a token, even though the server has `auth`. */
  public?: boolean;
  /** Web pages that may call it, or `["*"]`, in place of the server's `allowedOrigins`. */
  allowedOrigins?: readonly string[];
}

export interface Route extends CorsRules {
  handler: RouteHandler;
  scopes: readonly string[];
  public: boolean;
  segments: readonly string[];
}

export interface MatchedRoute {
  route: Route;
  params: Record<string, string>;
}

const isParameter = (segment: string) => segment.startsWith(":");

export class Routes {
  /** By their paths, with the names of parameters left out. */
  readonly byPath = new Map<string, Route>();
  /** Those with a parameter or a wildcard, the most specific first. */
  readonly #patterns: Route[] = [];

  add(path: string, handler: RouteHandler, options: RouteOptions): void {
    const owner = `server.route(${JSON.stringify(path)})`;
    checkOptions(owner, options, ["methods", "scopes", "public", "allowedOrigins"]);
    checkScopes(owner, options.scopes);
    const segments = withoutTrailingSlash(path).split("/");
    if (!path.startsWith("/") || segments.slice(0, -1).includes("*"))
      throw new StartupError(`${owner} needs a path that begins with "/", and has "*" only as its last segment.`);
    if (options.public && options.scopes?.length)
      throw new StartupError(
        `${owner} is \`public\`, so it has no token to hold its \`scopes\`. Remove one of the two.`,
      );
    const key = segments.map((segment) => (isParameter(segment) ? ":" : segment)).join("/");
    if (this.byPath.has(key))
      throw new StartupError(`There is already a route at ${path}. Let one handler tell the methods apart.`);

    const route = {
      handler,
      segments,
      scopes: options.scopes ?? [],
      public: options.public === true,
      methods: options.methods?.map((method) => method.toUpperCase()),
      origins: options.allowedOrigins?.map((origin) => toOrigin(origin, "allowedOrigins")),
    };
    this.byPath.set(key, route);
    if (!segments.some((segment) => isParameter(segment) || segment === "*")) return;
    this.#patterns.push(route);
    this.#patterns.sort((a, b) => (specificity(a) < specificity(b) ? -1 : 1));
  }

  /** @param exactOnly Another handler has this very path, so no pattern may take it. */
  match(path: string, exactOnly: boolean): MatchedRoute | undefined {
    const exact = this.byPath.get(path);
    if (exact && !this.#patterns.includes(exact)) return { route: exact, params: {} };
    if (exactOnly) return undefined;
    const given = path.split("/");
    const route = this.#patterns.find(({ segments }) => fits(segments, given));
    return route && { route, params: paramsOf(route.segments, given) };
  }
}

export function withoutTrailingSlash(path: string): string {
  return path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path;
}

/** Sorts a literal segment before a parameter, and a parameter before the wildcard, from the left. */
function specificity({ segments }: Route): string {
  return segments.map((segment) => (segment === "*" ? 2 : Number(isParameter(segment)))).join("");
}

function fits(pattern: readonly string[], given: readonly string[]): boolean {
  if (pattern.at(-1) !== "*" && pattern.length !== given.length) return false;
  return pattern.every((segment, index) =>
    segment === "*" ? true : isParameter(segment) ? Boolean(given[index]) : segment === given[index],
  );
}

function paramsOf(pattern: readonly string[], given: readonly string[]): Record<string, string> {
  try {
    const entries = pattern.flatMap((segment, index) => {
      if (segment === "*") return [["*", decodeURIComponent(given.slice(index).join("/"))]];
      return isParameter(segment) ? [[segment.slice(1), decodeURIComponent(given[index]!)]] : [];
    });
    return Object.fromEntries(entries) as Record<string, string>;
  } catch {
    throw refusal(400, "The path has a malformed percent-encoding.");
  }
}
