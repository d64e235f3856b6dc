import { isLoopbackPeer } from "../../core/loopback.js";
import { toUtf8 } from "../../schema/bytes.js";
import type { Endpoint } from "./endpoint.js";
import type { Body, BodyReader, Exchange, ReplyHeaders } from "./exchange.js";
import { peerAddress } from "./peer-address.js";

const BODILESS = [204, 205, 304];

/** Serves a Web-standard request. */
export function serveFetch(endpoint: Endpoint, request: Request, platform: unknown): Promise<Response> {
  return new Promise((resolve) => endpoint.handle(new FetchExchange(request, peerAddress(request, platform), resolve)));
}

class FetchExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  readonly address: string | undefined;
  extraHeaders: ReplyHeaders | undefined;
  readonly #host: string;
  readonly #request: Request;
  readonly #respond: (response: Response) => void;
  #hangUpListeners: (() => void)[] | undefined;
  #state: "open" | "ended" | "hung up" = "open";

  constructor(request: Request, address: string | undefined, respond: (response: Response) => void) {
    const url = new URL(request.url);
    this.method = request.method;
    this.path = url.pathname;
    this.query = url.search.slice(1);
    this.address = address;
    this.#host = url.host;
    this.#request = request;
    this.#respond = respond;
  }

  /** Never true: a peer on loopback may be a proxy, whose Host an app with `auth: "none"` need not know. */
  get onLoopback(): false | undefined {
    return this.address === undefined || isLoopbackPeer(this.address) ? undefined : false;
  }

  header(name: string): string | undefined {
    return this.#request.headers.get(name) ?? (name === "host" ? this.#host : undefined);
  }

  headers(): Headers {
    const { headers } = this.#request;
    // HTTP/2 has the host only in the URL.
    return headers.has("host") ? headers : new Headers([...headers, ["host", this.#host]]);
  }

  read(reader: BodyReader): void {
    this.#readBody(reader).then(
      (body) => body && reader.end(body),
      () => {
        reader.drop();
        this.reply(400);
      },
    );
  }

  reply(status: number, json?: string): void {
    this.#state = "ended";
    this.#respond(
      new Response(json, {
        status,
        headers: this.#headersWith(json === undefined ? {} : { "content-type": "application/json" }),
      }),
    );
  }

  stream(status: number, headers: ReplyHeaders): Body {
    let controller!: ReadableStreamDefaultController<Uint8Array>;
    const source = { start: (given: typeof controller) => void (controller = given), cancel: () => this.#hangUp() };
    const readable = new ReadableStream(source, new ByteLengthQueuingStrategy({ highWaterMark: 0 }));
    this.#respond(
      new Response(BODILESS.includes(status) ? null : readable, { status, headers: this.#headersWith(headers) }),
    );
    const isOpen = () => this.#state === "open";
    return {
      get buffered() {
        return isOpen() ? -(controller.desiredSize ?? 0) : 0;
      },
      write: (chunk) => isOpen() && controller.enqueue(typeof chunk === "string" ? toUtf8(chunk) : chunk),
      end: () => {
        if (isOpen()) controller.close();
        this.#state = "ended";
      },
      abort: () => {
        if (isOpen()) controller.error(new Error("The reply was dropped."));
        this.#hangUp();
      },
    };
  }

  onHangUp(listener: () => void): void {
    const { signal } = this.#request;
    if (!this.#hangUpListeners) signal.addEventListener("abort", () => this.#hangUp());
    (this.#hangUpListeners ??= []).push(listener);
    if (signal.aborted || this.#state === "hung up") queueMicrotask(() => this.#hangUp());
  }

  #hangUp(): void {
    if (this.#state === "ended") return;
    this.#state = "hung up";
    // The platform may still wait for a response that no one will read.
    this.#respond(new Response(null, { status: 499 }));
    for (const listener of this.#hangUpListeners?.splice(0) ?? []) listener();
  }

  async #readBody(reader: BodyReader): Promise<Uint8Array | undefined> {
    const declared = this.header("content-length");
    if (declared !== undefined && !reader.accepts(Number(declared) || 0, true)) return undefined;
    // The platform holds a body to its declared length, and reads it faster whole.
    if (declared !== undefined || !this.#request.body) return new Uint8Array(await this.#request.arrayBuffer());
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of this.#request.body as AsyncIterable<Uint8Array>) {
      if (!reader.accepts((size += chunk.length), true)) return undefined;
      chunks.push(chunk);
    }
    return chunks.length === 1 ? chunks[0] : new Uint8Array(await new Blob(chunks).arrayBuffer());
  }

  #headersWith(headers: ReplyHeaders): [string, string][] {
    const all = Object.entries({ ...this.extraHeaders, ...headers });
    return all.flatMap(([name, values]) => [values].flat().map((value): [string, string] => [name, value]));
  }
}
