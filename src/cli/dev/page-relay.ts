import { isJsonObject } from "../../protocol/messages.js";
import type { PageRequest } from "./page-messages.js";
import type { Reloader } from "./reloader.js";
import { unanswered } from "./routing.js";

/** Passes a request of the page to the version that should answer it, and streams back what that sends. */
export async function relayRequest(request: Request, reloader: Reloader): Promise<Response> {
  // A page on another loopback port can send this type only after a preflight, which is never granted.
  if (request.method !== "POST" || request.headers.get("content-type") !== "application/json") {
    return new Response("Send a POST of application/json.", { status: 415 });
  }
  const body: unknown = await request.json().catch(() => undefined);
  if (!isPageRequest(body)) {
    const shape = "{ method, params, auth?: { subject, scopes, claims? } }";
    return new Response(`The body must be JSON of the form ${shape}.`, { status: 400 });
  }
  const version = reloader.ownerOf(body.params.requestState) ?? (await reloader.serving());
  // The page may have cancelled it while a version was starting.
  if (request.signal.aborted) return new Response(null, { status: 204 });
  let cancel: () => void;
  // A loop can report progress far faster than a stream passes single lines, so each chunk has all that have come.
  const unsent: string[] = [];
  let isOver = false;
  let wake = () => {};
  const lines = new ReadableStream<Uint8Array>({
    start() {
      cancel = version.request(body, (message = unanswered(undefined), isLast) => {
        unsent.push(`${message}\n`);
        isOver = isLast;
        wake();
      });
      request.signal.addEventListener("abort", cancel);
    },
    async pull(stream) {
      if (unsent.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      stream.enqueue(Buffer.from(unsent.splice(0).join("")));
      if (isOver) stream.close();
    },
    cancel: () => cancel(),
  });
  return new Response(lines, { headers: { "content-type": "application/x-ndjson" } });
}

function isPageRequest(body: unknown): body is PageRequest {
  if (!isJsonObject(body) || typeof body.method !== "string" || !isJsonObject(body.params)) return false;
  if (body.auth === undefined) return true;
  const { subject, scopes, claims = {} } = Object(body.auth) as Record<string, unknown>;
  const areScopes = Array.isArray(scopes) && scopes.every((scope) => typeof scope === "string");
  return typeof subject === "string" && subject !== "" && areScopes && isJsonObject(claims);
}
