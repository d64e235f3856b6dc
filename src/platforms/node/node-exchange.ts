import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Endpoint } from "../../transports/http/endpoint.js";
import type { Body, BodyReader, Exchange, ReplyHeaders } from "../../transports/http/exchange.js";
import { COUNTED_FROM_BYTES } from "../../core/memory.js";
import type { ServerCore } from "../../core/server-core.js";

/** A smaller body is not counted, and a smaller reply fits in the socket's own buffer whether or not the client reads. */
const LARGE_BYTES = COUNTED_FROM_BYTES - 1;

const LONG_TEXT = 1 << 20;

/** The last reply of each connection, until it has left. Node's own idea of an idle connection ignores unwritten bytes. */
export const openReplies = new WeakMap<Socket, ServerResponse | undefined>();

/**
 * The connections that a closing server keeps, because their port is still open. A client that is told to close its
 * connection opens another at once, and closing the port would reset that one with the request already sent.
 */
export const keptConnections = new WeakSet<Socket>();

/** Hands each request of node:http to `endpoint`. */
export function requestListener(endpoint: Endpoint, core: ServerCore) {
  return (request: IncomingMessage, response: ServerResponse, parsedBody?: unknown): void =>
    endpoint.handle(new NodeExchange(request, response, core, parsedBody));
}

/** A request and its reply on node:http. */
class NodeExchange implements Exchange {
  readonly method: string;
  readonly path: string;
  readonly query: string;
  extraHeaders: ReplyHeaders | undefined;
  readonly #request: IncomingMessage;
  readonly #response: ServerResponse;
  readonly #core: ServerCore;
  readonly #parsedBody: unknown;
  #headers: Headers | undefined;

  /** @param parsedBody What a framework's body parser made of the body, if one has read it. */
  constructor(request: IncomingMessage, response: ServerResponse, core: ServerCore, parsedBody?: unknown) {
    const url = request.url!;
    const queryAt = url.indexOf("?");
    this.method = request.method!;
    this.path = queryAt < 0 ? url : url.slice(0, queryAt);
    this.query = queryAt < 0 ? "" : url.slice(queryAt + 1);
    this.#request = request;
    this.#response = response;
    this.#core = core;
    this.#parsedBody = parsedBody;
    openReplies.set(request.socket, response);
  }

  get address(): string | undefined {
    return this.#request.socket.remoteAddress;
  }

  get onLoopback(): boolean | undefined {
    return isLoopbackSocket(this.#request.socket);
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined;
  }

  headers(): Headers {
    // HTTP/2's pseudo-headers are not valid names.
    const named = () => Object.entries(this.#request.headers).filter(([name]) => !name.startsWith(":"));
    return (this.#headers ??= new Headers(named().map(([name, value]) => [name, String(value)])));
  }

  read(reader: BodyReader): void {
    const request = this.#request;
    const declared = Number(request.headers["content-length"] ?? 0);
    if (!reader.accepts(declared, false)) return;
    if (request.readableEnded) {
      const body = toBytes(this.#parsedBody, request.headers["content-type"]);
      if (reader.accepts(body?.length ?? Infinity, false)) reader.end(body!);
      return;
    }
    let chunks: Buffer[] | undefined = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      if (!chunks) return;
      if (size <= LARGE_BYTES && size + chunk.length > LARGE_BYTES) request.on("close", () => reader.drop());
      if (reader.accepts((size += chunk.length), true)) chunks.push(chunk);
      else chunks = undefined;
    });
    request.on("end", () => {
      const body = chunks?.length === 1 ? chunks[0] : chunks && Buffer.concat(chunks, size);
      // A running call keeps its request, and must not keep the body with it.
      chunks = undefined;
      if (body) reader.end(body);
    });
  }

  reply(status: number, json?: string): void {
    // Node would measure a long string a second time before it encodes it.
    const body = json !== undefined && json.length > LONG_TEXT ? Buffer.from(json) : json;
    const length = body === undefined ? 0 : Buffer.byteLength(body);
    this.#writeHead(
      status,
      length > 0 ? { "content-type": "application/json", "content-length": String(length) } : emptyHeaders(status),
    );
    // Text with one byte for each character is ASCII, which needs copying but no encoding.
    this.#response.end(body, length === json?.length ? "latin1" : "utf8");
    this.#forgetWhenSent();
    if (length > LARGE_BYTES) this.#dropIfUnread();
  }

  stream(status: number, headers: ReplyHeaders): Body {
    const response = this.#response;
    this.#writeHead(status, headers);
    response.flushHeaders();
    return {
      get buffered() {
        return response.destroyed ? 0 : response.writableLength;
      },
      write: (chunk) => void response.write(chunk),
      end: () => {
        response.end();
        this.#forgetWhenSent();
        this.#dropIfUnread();
      },
      abort: () => void response.destroy(),
    };
  }

  onHangUp(listener: () => void): void {
    const response = this.#response;
    if (response.destroyed) queueMicrotask(listener);
    else response.setMaxListeners(0).on("close", () => response.writableEnded || listener());
  }

  onSent(listener: () => void): void {
    const { socket } = this.#request;
    if (socket.destroyed || this.#response.destroyed) return listener();
    const sent = () => {
      socket.off("close", sent);
      listener();
    };
    // A reply that is queued behind another on its connection does not hear that the connection has closed.
    socket.setMaxListeners(0).on("close", sent);
    this.#response.setMaxListeners(0).on("close", sent);
  }

  #writeHead(status: number, headers: ReplyHeaders): void {
    // A closing server answers what reaches it, but sends the client elsewhere for its next request.
    if (this.#core.lifecycle.phase !== "serving" && !keptConnections.has(this.#request.socket))
      headers = { ...headers, connection: "close" };
    this.#response.writeHead(status, this.extraHeaders ? { ...this.extraHeaders, ...headers } : headers);
  }

  /** Keeping each reply until the next would have them outlive collections, and V8 would grow its heap by 20 MB. */
  #forgetWhenSent(): void {
    const { socket } = this.#request;
    const forget = () => openReplies.get(socket) === this.#response && openReplies.set(socket, undefined);
    if (this.#response.writableFinished) forget();
    else this.#response.on("close", forget);
  }

  #dropIfUnread(): void {
    const response = this.#response;
    // Node lets a time-out pass if any byte has left since it began, and the first always do, into the socket's buffer.
    if (response.writableLength > 0)
      response.setTimeout(this.#core.config.limits.requestTimeoutMs / 2, () => response.destroy());
  }
}

function emptyHeaders(status: number): ReplyHeaders {
  return status === 204 ? {} : { "content-length": "0" };
}

function isLoopbackSocket({ localAddress }: Socket): boolean | undefined {
  if (localAddress === undefined) return undefined;
  return localAddress.startsWith("127.") || localAddress === "::1" || localAddress.startsWith("::ffff:127.");
}

/** The body again, as bytes. One that nests too deeply to be written counts as too large. */
function toBytes(parsed: unknown, contentType: string | undefined): Uint8Array | undefined {
  if (parsed instanceof Uint8Array) return parsed;
  if (typeof parsed === "string") return Buffer.from(parsed);
  try {
    const isForm = /^application\/x-www-form-urlencoded/i.test(contentType ?? "");
    return Buffer.from(isForm ? String(new URLSearchParams(formFields(parsed))) : (JSON.stringify(parsed) ?? ""));
  } catch {
    return undefined;
  }
}

/** A form parser makes a list of a repeated field, and may make an object of `a[b]`. */
function formFields(value: unknown, name = ""): [string, string][] {
  if (Array.isArray(value)) return value.flatMap((item) => formFields(item, name));
  if (typeof value !== "object" || value === null) return name ? [[name, String(value)]] : [];
  return Object.entries(value).flatMap(([key, item]) => formFields(item, name ? `${name}[${key}]` : key));
}
