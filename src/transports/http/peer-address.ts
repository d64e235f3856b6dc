/** What a platform passes to a fetch handler after the request. Hono has the same value as `context.env`. */
interface Platform {
  /** Bun */
  requestIP?: (request: Request) => { address?: unknown } | null;
  /** Deno */
  remoteAddr?: { hostname?: unknown };
  /** Hono's server for Node */
  incoming?: { socket?: { remoteAddress?: unknown } };
}

/** The IP address that a request came from, if the platform tells it. Workers and Next.js pass something that does not. */
export function peerAddress(request: Request, platform: unknown): string | undefined {
  if (typeof platform !== "object" || platform === null) return undefined;
  const given: Platform = platform;
  const address =
    typeof given.requestIP === "function"
      ? given.requestIP(request)?.address
      : (given.remoteAddr?.hostname ?? given.incoming?.socket?.remoteAddress);
  return typeof address === "string" && address !== "" ? address : undefined;
}
