/**
 * One request over Streamable HTTP, and the messages that come back for it:
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#sending-messages-to-the-server
 */
import { type JSONRPCMessage, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { createParser, type EventSourceParser } from "eventsource-parser";
import { after, isJsonObject, type MaybePromise, pause, startTimer } from "../toolkit.js";
import { Exchange, redirectOf, type RedirectRule, withinOrigin } from "./http/exchange.js";
import { BodyBuffer, type ResponseHead, type ResponseListener, type Send } from "./http/messages.js";
import { mirroredHeaders, type OutgoingRequest, statelessVersion } from "./mirrored-headers.js";

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
/** How often in a row a broken stream may fail to resume, and the first pause, unless the server names another. */
const RESUME_ATTEMPTS = 2;
const RESUME_DELAY_MS = 1000;
/** How long an answered stream may take to end. Closing it at once would close a connection that can be used again. */
const LINGER_MS = 1000;
const POST_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const UTF8 = new TextDecoder();

/** A 303 would turn the POST into a GET, which opens a stream on which no answer comes. */
const mayFollow: RedirectRule = (to, response) => response.status !== 303 && withinOrigin(to, response);

export interface Endpoint {
  url: URL;
  send: Send;
  /** A new object with the user's headers and the session's. It is asked for in the async context of the request. */
  headers(): MaybePromise<Record<string, string>>;
}

export class RequestStream implements ResponseListener {
  readonly #endpoint: Endpoint;
  readonly #request: OutgoingRequest;
  readonly #onMessage: (message: JSONRPCMessage) => void;
  #exchange: Exchange | undefined;
  #settle: { resolve(): void; reject(error: unknown): void } | undefined;
  #head: ResponseHead | undefined;
  #body: BodyBuffer | undefined;
  #events: { parser: EventSourceParser; decoder: InstanceType<typeof TextDecoder> } | undefined;
  #lastEventId: string | undefined;
  #retryMs: number | undefined;
  #lingering: ReturnType<typeof setTimeout> | undefined;
  /** It has been answered or closed. */
  #isOver = false;

  /** @param onMessage Gets each message, the answer last, in no particular async context. */
  constructor(endpoint: Endpoint, request: OutgoingRequest, onMessage: (message: JSONRPCMessage) => void) {
    this.#endpoint = endpoint;
    this.#request = request;
    this.#onMessage = onMessage;
  }

  /** Resolves when the answer has come, or the stream was closed. The request is never sent twice. */
  async send(headers?: Record<string, string>): Promise<void> {
    const own = Object.assign(mirroredHeaders(this.#request), headers, POST_HEADERS);
    try {
      await this.#open("POST", own, JSON.stringify(this.#request));
    } catch (error) {
      if (!this.#canResume) throw error;
    }
    if (!this.#isOver) await this.#resume();
  }

  close(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#exchange?.abort();
    this.#settle?.resolve();
  }

  get #canResume(): boolean {
    return this.#lastEventId !== undefined;
  }

  /** Asks for the rest of a stream that ended early, if the server gave its events ids. */
  async #resume(): Promise<void> {
    let cause: unknown;
    for (let failures = 0; this.#canResume && failures < RESUME_ATTEMPTS;) {
      await pause(this.#retryMs ?? RESUME_DELAY_MS * 2 ** failures);
      if (this.#isOver) return;
      const headers = { accept: "text/event-stream", "last-event-id": this.#lastEventId! };
      await this.#open("GET", headers).catch((error: unknown) => (cause = error));
      if (this.#isOver) return;
      failures = this.#events ? 0 : failures + 1;
    }
    throw new Error("The stream ended before the answer.", { cause });
  }

  /** Resolves when the response has ended, or has brought the answer. */
  #open(method: string, own: Record<string, string>, body?: string): Promise<void> {
    const { url, send } = this.#endpoint;
    this.#events = undefined;
    return new Promise((resolve, reject) => {
      this.#settle = { resolve, reject };
      const sending = after(this.#endpoint.headers(), (shared) => {
        const request = { url, method, headers: Object.assign(shared, own), body };
        this.#exchange = new Exchange(send, request, this, mayFollow);
        if (!this.#isOver) this.#exchange.start();
      });
      sending?.then(undefined, reject);
    });
  }

  onHead(head: ResponseHead): void {
    this.#head = head;
    const isStream = head.status < 300 && /^\s*text\/event-stream/i.test(head.header("content-type") ?? "");
    if (isStream) this.#events = { parser: this.#createParser(), decoder: new TextDecoder() };
    else this.#body = new BodyBuffer();
  }

  onData(chunk: Uint8Array): void {
    if (this.#isOver) return;
    if (this.#events) {
      this.#events.parser.feed(this.#events.decoder.decode(chunk, { stream: true }));
      if (this.#isOver) this.#lingering = startTimer(() => this.#exchange!.abort(), LINGER_MS);
    } else {
      this.#body!.add(chunk);
      if (this.#body!.length > MAX_MESSAGE_BYTES) this.#refuseAsTooLarge();
    }
  }

  onEnd(): void {
    clearTimeout(this.#lingering);
    if (!this.#events) this.#readBody(this.#head!, UTF8.decode(this.#body!.bytes()));
    this.#settle!.resolve();
  }

  onError(error: unknown): void {
    clearTimeout(this.#lingering);
    this.#settle!.reject(error);
  }

  #readBody(head: ResponseHead, text: string): void {
    const { status } = head;
    // The server has taken the request, and can now answer only on the session's own stream.
    if (status === 202) this.#isOver = true;
    else if (status >= 300) this.#readRefusal(head, text);
    else {
      const parsed: unknown = JSON.parse(text);
      for (const message of Array.isArray(parsed) ? parsed : [parsed]) this.#receive(message);
    }
  }

  #readRefusal(head: ResponseHead, text: string): void {
    const { status } = head;
    // On 2026-07-28, some JSON-RPC errors come with a 400. Before that, a 400 says that the session is not known.
    if (status === 400 && statelessVersion(this.#request)) {
      const message = parseOrNothing(text);
      if (isJsonObject(message) && message.error) this.#receive(message);
      if (this.#isOver) return;
    }
    const target = redirectOf(head);
    const reason = target ? `It redirects to ${target.origin}${target.pathname}, which was not followed.` : text;
    throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, `HTTP ${status}: ${reason}`, { status, text });
  }

  #createParser(): EventSourceParser {
    return createParser({
      maxBufferSize: MAX_MESSAGE_BYTES,
      onEvent: ({ id, event, data }) => {
        if (id) this.#lastEventId = id;
        if (data && (!event || event === "message")) this.#receive(parseOrNothing(data));
      },
      onRetry: (retryMs) => void (this.#retryMs = retryMs),
      onError: ({ type }) => type === "max-buffer-size-exceeded" && this.#refuseAsTooLarge(),
    });
  }

  #refuseAsTooLarge(): never {
    // Resuming would bring the same message again.
    this.#lastEventId = undefined;
    throw new Error(`The server sent a message of more than ${MAX_MESSAGE_BYTES} bytes.`);
  }

  #receive(message: unknown): void {
    if (this.#isOver || !isJsonObject(message)) return;
    const { id } = this.#request;
    // Some servers give a numeric id back as a string.
    const isAnswer = !("method" in message) && (message.id === id || message.id === String(id));
    // An answer with another id must not reach whoever waits for that one.
    if (isAnswer || "method" in message) this.#onMessage(message as JSONRPCMessage);
    if (!isAnswer) return;
    this.#isOver = true;
    this.#settle!.resolve();
  }
}

function parseOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
