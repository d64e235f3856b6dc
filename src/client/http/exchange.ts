/** One request and its response, with the redirects between them. */
import { type Cancellation, onCancel } from "../cancellation.js";
import {
  type Abort,
  BodyBuffer,
  type HttpRequest,
  type ResponseHead,
  type ResponseListener,
  type Send,
} from "./messages.js";

const MAX_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Whether a request, with its headers, may go on to the address that a response names. */
export type RedirectRule = (to: URL, response: ResponseHead) => boolean;

/** The same origin, or the same host over https. `fetch` would take most headers along to any other. */
export const withinOrigin: RedirectRule = (to, { url: from }) =>
  to.origin === from.origin || (to.protocol === "https:" && to.host === from.host && !to.port);

/** Where a response redirects to, if it does. */
export function redirectOf(head: ResponseHead): URL | undefined {
  const location = REDIRECTS.has(head.status) ? head.header("location") : undefined;
  return location !== undefined && URL.canParse(location, head.url.href) ? new URL(location, head.url) : undefined;
}

/**
 * Tells its listener of the last response, and then of its end or of one error. What the listener throws becomes that
 * error. After `abort`, the listener hears nothing.
 */
export class Exchange implements ResponseListener {
  readonly #send: Send;
  readonly #mayFollow: RedirectRule;
  #listener: ResponseListener | undefined;
  #request: HttpRequest;
  /** The request to send when the redirect's own body has ended, which frees its connection. */
  #next: HttpRequest | undefined;
  #redirects = 0;
  #abort: Abort | undefined;

  constructor(send: Send, request: HttpRequest, listener: ResponseListener, mayFollow: RedirectRule) {
    this.#send = send;
    this.#request = request;
    this.#listener = listener;
    this.#mayFollow = mayFollow;
  }

  /** Sends the request, unless it has been aborted. */
  start(): void {
    if (this.#listener) this.#abort = this.#send(this.#request, this);
  }

  abort(): void {
    if (!this.#listener) return;
    this.#listener = undefined;
    this.#abort?.();
  }

  onHead(head: ResponseHead): void {
    this.#next = this.#following(head);
    try {
      if (!this.#next) this.#listener?.onHead(head);
    } catch (error) {
      this.onError(error);
    }
  }

  onData(chunk: Uint8Array): void {
    try {
      if (!this.#next) this.#listener?.onData(chunk);
    } catch (error) {
      this.onError(error);
    }
  }

  onEnd(): void {
    const listener = this.#listener;
    try {
      if (listener && this.#next) {
        this.#redirects++;
        this.#request = this.#next;
        this.start();
      } else {
        this.#listener = undefined;
        listener?.onEnd();
      }
    } catch (error) {
      listener?.onError(error);
    }
  }

  onError(error: unknown): void {
    const listener = this.#listener;
    this.abort();
    listener?.onError(this.#redirects > 0 ? new Error("It failed after a redirect.", { cause: error }) : error);
  }

  #following(head: ResponseHead): HttpRequest | undefined {
    const url = redirectOf(head);
    if (!url || url.username || url.password || this.#redirects === MAX_REDIRECTS || !this.#mayFollow(url, head))
      return undefined;
    const { method, headers } = this.#request;
    if (method === "GET" || method === "HEAD" || head.status > 303) return { ...this.#request, url };
    // After a 301 or 302, a write has not happened. Following it with a GET, as browsers do, would look like success.
    if (head.status < 303) return undefined;
    const { "content-type": _, ...others } = headers;
    return { url, method: "GET", headers: others };
  }
}

export interface WholeResponse {
  head: ResponseHead;
  /** Undefined if there are more than `maxBytes`, after decompression. */
  bytes: Uint8Array | undefined;
}

/** Sends a request and reads its response. It stops as soon as that is too large, or is cancelled. */
export function readResponse(
  send: Send,
  request: HttpRequest,
  options: { maxBytes: number; cancellation: Cancellation; mayFollow?: RedirectRule },
): Promise<WholeResponse> {
  const { maxBytes, cancellation, mayFollow = withinOrigin } = options;
  return new Promise((resolve, reject) => {
    const body = new BodyBuffer();
    let head: ResponseHead;
    const listener: ResponseListener = {
      onHead: (received) => void (head = received),
      onData(chunk) {
        body.add(chunk);
        if (body.length <= maxBytes) return;
        exchange.abort();
        resolve({ head, bytes: undefined });
      },
      onEnd: () => resolve({ head, bytes: body.bytes() }),
      onError: reject,
    };
    const exchange = new Exchange(send, request, listener, mayFollow);
    onCancel(cancellation, (reason) => {
      exchange.abort();
      reject(reason);
    });
    exchange.start();
  });
}
