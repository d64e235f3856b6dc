/** Sends through the undici dispatcher that Node's `fetch` is built on, and does what `fetch` would add to that. */
import { Decompressor } from "./decompressor.js";
import type { Abort, HttpRequest, ResponseListener } from "./messages.js";

/** The form of `dispatch` that every version of undici has had since Node 18. */
export interface Dispatcher {
  dispatch(options: object, handler: DispatchHandler): unknown;
}

export function sendByDispatcher(dispatcher: Dispatcher, request: HttpRequest, listener: ResponseListener): Abort {
  const { url, method, body = null } = request;
  const headers: Record<string, string> = { "user-agent": "node", "accept-encoding": "gzip, deflate, br" };
  for (const name in request.headers) if (name !== "host") headers[name] = request.headers[name]!;
  const handler = new DispatchHandler(url, listener);
  const path = url.pathname + url.search;
  // Callers have their own time limits. undici's would end any call that is silent for five minutes.
  dispatcher.dispatch({ origin: url.origin, path, method, headers, body, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return () => handler.abort();
}

class DispatchHandler {
  readonly #url: URL;
  readonly #listener: ResponseListener;
  #decompressor: Decompressor | undefined;
  #abort: Abort | undefined;
  #isAborted = false;

  constructor(url: URL, listener: ResponseListener) {
    this.#url = url;
    this.#listener = listener;
  }

  abort(): void {
    this.#isAborted = true;
    this.#abort?.();
    this.#decompressor?.destroy();
  }

  /** Called when a connection is ready for the request, which has not been written yet. */
  onConnect(abort: Abort): void {
    this.#abort = abort;
    if (this.#isAborted) abort();
  }

  onHeaders(status: number, rawHeaders: Buffer[], resume: () => void): boolean {
    if (status < 200) return true;
    const header = (name: string) => findHeader(rawHeaders, name);
    const encoding = header("content-encoding");
    if (encoding) this.#decompressor = Decompressor.for(encoding, this.#listener, resume);
    this.#listener.onHead({ status, url: this.#url, header });
    return true;
  }

  /** Returns false to pause the response. */
  onData(chunk: Buffer): boolean {
    if (this.#decompressor) return this.#decompressor.write(chunk);
    this.#listener.onData(chunk);
    return true;
  }

  onComplete(): void {
    if (this.#decompressor) this.#decompressor.end();
    else this.#listener.onEnd();
  }

  onError(error: unknown): void {
    this.#decompressor?.destroy();
    this.#listener.onError(error);
  }
}

/** @param rawHeaders Names and values in turn. Only the few that are asked for are decoded. */
function findHeader(rawHeaders: Buffer[], name: string): string | undefined {
  let found: string | undefined;
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const key = rawHeaders[index]!;
    if (key.length !== name.length || key.toString("latin1").toLowerCase() !== name) continue;
    const value = rawHeaders[index + 1]!.toString("latin1");
    found = found === undefined ? value : `${found}, ${value}`;
  }
  return found;
}
