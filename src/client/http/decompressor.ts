import type { Transform } from "node:stream";
import type { ResponseListener } from "./messages.js";

/** Each coding needs memory of its own, so a response cannot ask for any number of them. */
const MAX_CODINGS = 5;
const KNOWN_CODING = /^(?:(?:x-)?gzip|deflate|br|zstd)$/;

/** Undoes a response's `Content-Encoding` as its bytes arrive. */
export class Decompressor {
  /** The last that was applied comes first. */
  readonly #codings: string[];
  readonly #listener: ResponseListener;
  readonly #resume: () => void;
  #streams: Transform[] = [];

  /**
   * Gives nothing if a coding is unknown, as `fetch` then leaves the body as it is.
   * @param resume Called when more can be written, after `write` has returned false.
   */
  static for(encoding: string, listener: ResponseListener, resume: () => void): Decompressor | undefined {
    const codings = encoding.split(",").map((coding) => coding.trim().toLowerCase());
    if (codings.length > MAX_CODINGS) throw new Error(`The response is compressed ${codings.length} times over.`);
    const isKnown = codings.every((coding) => KNOWN_CODING.test(coding));
    return isKnown ? new Decompressor(codings.toReversed(), listener, resume) : undefined;
  }

  private constructor(codings: string[], listener: ResponseListener, resume: () => void) {
    this.#codings = codings;
    this.#listener = listener;
    this.#resume = resume;
  }

  write(chunk: Uint8Array): boolean {
    if (chunk.length === 0) return true;
    if (this.#streams.length === 0) this.#open(chunk[0]!);
    return this.#streams[0]!.write(chunk);
  }

  end(): void {
    // The response to a HEAD, and some others, name a coding and have no body.
    if (this.#streams.length === 0) this.#listener.onEnd();
    else this.#streams[0]!.end();
  }

  destroy(): void {
    for (const stream of this.#streams) stream.destroy();
  }

  #open(firstByte: number): void {
    const zlib = process.getBuiltinModule("node:zlib");
    this.#streams = this.#codings.map((coding, index) => {
      if (coding === "br") return zlib.createBrotliDecompress();
      if (coding === "zstd")
        return (zlib as typeof zlib & { createZstdDecompress(): Transform }).createZstdDecompress();
      // Some servers send "deflate" without the zlib header that it should have, whose first byte ends in 8.
      const isRaw = coding === "deflate" && index === 0 && (firstByte & 0x0f) !== 8;
      return isRaw ? zlib.createInflateRaw() : zlib.createUnzip();
    });
    for (const stream of this.#streams) stream.on("error", (error) => this.#listener.onError(error));
    this.#streams[0]!.on("drain", this.#resume);
    this.#streams
      .reduce((from, to) => from.pipe(to))
      .on("data", (chunk: Uint8Array) => this.#listener.onData(chunk))
      .on("end", () => this.#listener.onEnd());
  }
}
