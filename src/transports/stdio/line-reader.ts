import { isAscii } from "node:buffer";
import {
  guessId,
  ID_SEARCH_LENGTH,
  type Message,
  type NoRoom,
  parseMessage,
  parseMessageText,
  tooLarge,
} from "../../protocol/jsonrpc.js";
import type { Limits } from "../../protocol/limits.js";

export type Line = Buffer | string;

const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);

/** Cuts a byte stream into messages, one to a line. A line that is too long is refused at once, and never kept. */
export class LineReader {
  readonly #limits: Limits;
  readonly #receive: (message: Message, line?: Line) => void;
  readonly #noRoom: NoRoom | undefined;
  #pieces: Buffer[] = [];
  #size = 0;
  /** While a refused line is skipped: its last bytes, if its id is still unknown. */
  #skipping: { tail: Buffer | undefined } | undefined;

  constructor(limits: Limits, receive: (message: Message, line?: Line) => void, noRoom?: NoRoom) {
    this.#noRoom = noRoom;
    this.#limits = limits;
    this.#receive = receive;
  }

  /** Reads lines for as long as `mayGoOn` says, and returns what is left unread. */
  push(chunk: Buffer, mayGoOn: () => boolean): Buffer | undefined {
    const text = this.#textOf(chunk);
    for (let start = 0; start < chunk.length;) {
      if (!mayGoOn()) return chunk.subarray(start);
      const end = text ? text.indexOf("\n", start) : chunk.indexOf(NEWLINE, start);
      if (end < 0) {
        this.#keep(chunk.subarray(start));
        break;
      }
      if (text && text[start] === "{" && !this.#isInLine) this.#receiveText(text.slice(start, end));
      else this.#endLine(chunk.subarray(start, end));
      start = end + 1;
    }
    return undefined;
  }

  /** The last line needs no newline. */
  end(): void {
    this.#endLine(NOTHING);
  }

  get #isInLine(): boolean {
    return this.#size > 0 || this.#skipping !== undefined;
  }

  /** Decoding a chunk costs less than decoding each of its lines. In ASCII, bytes and characters have the same places. */
  #textOf(chunk: Buffer): string | undefined {
    const isWorthIt = chunk.length <= this.#limits.maxMessageBytes && chunk.includes(NEWLINE);
    return isWorthIt && isAscii(chunk) ? chunk.toString("latin1") : undefined;
  }

  #receiveText(line: string): void {
    this.#receive(parseMessageText(line, this.#limits, this.#noRoom), line);
  }

  #endLine(last: Buffer): void {
    let line = last;
    if (this.#isInLine) {
      this.#keep(last);
      if (this.#skipping) return this.#endSkipping(this.#skipping.tail);
      line = this.#take(this.#size);
    }
    if (!line.every(isBlank)) this.#receive(parseMessage(line, this.#limits, this.#noRoom), line);
  }

  #keep(piece: Buffer): void {
    const skipping = this.#skipping;
    if (skipping) {
      skipping.tail &&= Buffer.concat([skipping.tail, piece.subarray(-ID_SEARCH_LENGTH)]).subarray(-ID_SEARCH_LENGTH);
      return;
    }
    this.#pieces.push(piece);
    this.#size += piece.length;
    if (this.#size <= this.#limits.maxMessageBytes) return;
    const tail = Buffer.concat(this.#pieces.slice(-2)).subarray(-ID_SEARCH_LENGTH);
    const id = guessId(this.#take(Math.min(this.#size, ID_SEARCH_LENGTH)), NOTHING);
    this.#skipping = { tail: id === undefined ? tail : undefined };
    this.#receive(tooLarge(id, this.#limits));
  }

  /** Some clients write the id last. Their request is answered now that it is known. */
  #endSkipping(tail: Buffer | undefined): void {
    this.#skipping = undefined;
    const id = tail && guessId(NOTHING, tail);
    if (id !== undefined) this.#receive(tooLarge(id, this.#limits));
  }

  /** Gives the first `length` bytes of what was kept, and forgets the rest. */
  #take(length: number): Buffer {
    this.#size = 0;
    return Buffer.concat(this.#pieces.splice(0), length);
  }
}

function isBlank(byte: number): boolean {
  return byte === 0x20 || byte === 0x0d || byte === 0x09;
}
