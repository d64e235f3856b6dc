import type { AuthInfo } from "../../core/components/call.js";
import { shuttingDown } from "../../protocol/errors.js";
import type { Limits } from "../../protocol/limits.js";
import { pause } from "../../protocol/maybe-async.js";
import type { Holder } from "../../core/shares.js";
import type { Drainable, ServerCore } from "../../core/server-core.js";
import type { ServerConfig } from "../../core/config.js";
import { type Body, type Exchange, refusal } from "./exchange.js";
import { LimitedBody } from "./post.js";
import type { MatchedRoute } from "./routes.js";

/** A body is written in pieces, so that a slow reader can be told from one that has stopped. */
const PIECE_BYTES = 64 * 1024;
const POLL_MS = 20;

/** Serves one of the author's own routes, which speak `Request` and `Response`. */
export async function serveRoute(
  exchange: Exchange,
  { route, params }: MatchedRoute,
  auth: AuthInfo | undefined,
  { calls, lifecycle, drainables, config }: ServerCore,
): Promise<void> {
  if (!calls.accepting || lifecycle.phase === "closed") throw shuttingDown();
  const stop = new AbortController();
  const stopped = new Promise<undefined>((resolve) => stop.signal.addEventListener("abort", () => resolve(undefined)));
  exchange.onHangUp(() => stop.abort());
  let endless = false;

  async function respond(): Promise<Response | undefined> {
    const request = await Promise.race([
      readRequest(exchange, { auth, address: exchange.address }, stop.signal, config),
      stopped,
    ]);
    return request && route.handler(request, auth, params);
  }
  const responding = respond();
  const drainable: Drainable = {
    idle: () => responding.catch(() => {}),
    close() {
      if (endless) stop.abort();
    },
  };
  drainables.add(drainable);
  try {
    const response = await responding;
    if (!response) return;
    endless = response.headers.get("content-type")?.startsWith("text/event-stream") ?? false;
    await writeResponse(exchange, response, stop.signal, config);
  } finally {
    drainables.delete(drainable);
  }
}

async function readRequest(
  exchange: Exchange,
  sender: Holder,
  signal: AbortSignal,
  { limits, publicUrl }: ServerConfig,
): Promise<Request> {
  const { method, path, query } = exchange;
  const bytes = await new Promise<Uint8Array>((resolve, reject) =>
    exchange.read(new LimitedBody(sender, limits, (body, error) => (body ? resolve(body) : reject(error)))),
  );
  const url = `${publicUrl?.origin ?? `http://${exchange.header("host")}`}${path}${query && `?${query}`}`;
  if (!URL.canParse(url)) throw refusal(400, "The Host header is malformed.");
  const body = method === "GET" || method === "HEAD" ? undefined : bytes;
  return new Request(url, { method, headers: exchange.headers(), body, signal });
}

async function writeResponse(
  exchange: Exchange,
  { status, headers, body }: Response,
  signal: AbortSignal,
  { limits, log }: ServerConfig,
): Promise<void> {
  const reply = exchange.stream(status, { ...Object.fromEntries(headers), "set-cookie": headers.getSetCookie() });
  try {
    await body?.pipeTo(writableTo(reply, limits), { signal });
  } catch (error) {
    if (!signal.aborted) {
      log({ level: "warning", message: "A route's reply was cut short", path: exchange.path, error });
      return reply.abort();
    }
  }
  reply.end();
}

function writableTo(body: Body, { maxBufferedBytes, requestTimeoutMs }: Limits): WritableStream<Uint8Array> {
  return new WritableStream({
    async write(chunk) {
      for (let start = 0; start < chunk.length; start += PIECE_BYTES) {
        body.write(chunk.slice(start, start + PIECE_BYTES));
        for (let waitedMs = 0; body.buffered > maxBufferedBytes; waitedMs += POLL_MS) {
          if (waitedMs >= requestTimeoutMs) throw new Error("The client has stopped reading.");
          await pause(POLL_MS);
        }
      }
    },
  });
}
