/** HTTP requests and responses as plain data. `Request`, `Response` and Web streams cost many times a small exchange. */

export interface HttpRequest {
  url: URL;
  method: string;
  /** The names are in lower case. */
  headers: Record<string, string>;
  body?: string | Uint8Array | Blob | undefined;
}

export interface ResponseHead {
  readonly status: number;
  /** The address that answered. */
  readonly url: URL;
  /** @param name In lower case. */
  header(name: string): string | undefined;
}

/** Hears of a response as it arrives, in no particular async context. */
export interface ResponseListener {
  onHead(head: ResponseHead): void;
  /** The next bytes of the body, decompressed. */
  onData(chunk: Uint8Array): void;
  onEnd(): void;
  onError(error: unknown): void;
}

/** Gives up a request, and closes its connection if the response is still on its way. */
export type Abort = () => void;

/** Sends one request, and follows no redirect. */
export type Send = (request: HttpRequest, listener: ResponseListener) => Abort;

/** What is needed of a `fetch`. */
export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** A body that is collected as it arrives. */
export class BodyBuffer {
  length = 0;
  readonly #chunks: Uint8Array[] = [];

  add(chunk: Uint8Array): void {
    this.length += chunk.length;
    this.#chunks.push(chunk);
  }

  bytes(): Uint8Array {
    if (this.#chunks.length === 1) return this.#chunks[0]!;
    const bytes = new Uint8Array(this.length);
    this.#chunks.reduce((offset, chunk) => (bytes.set(chunk, offset), offset + chunk.length), 0);
    return bytes;
  }
}
