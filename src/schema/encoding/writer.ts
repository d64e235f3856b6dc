/**
 * Writes JSON twice in one pass: as it is, and as the inside of a JSON string. A tool's reply carries both, and
 * filling two byte buffers costs far less than `JSON.stringify` of a cut copy and then of its output.
 */

import { calendarDate, MS_PER_DAY } from "../dates.js";

const utf8 = new TextEncoder();
const fromUtf8 = new TextDecoder();

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const INITIAL_BYTES = 1 << 16;
/** Buffers that have grown past this are not kept for the next result. */
const KEPT_BYTES = 1 << 20;
/** From this length on, a native scan and copy beat a loop. */
const LONG_STRING = 96;
/** From this length on, a result that is one string is left to `JSON.stringify`. It needs no second form. */
const LONG_RESULT = 4096;
/** Up to this length, as for most numbers, a loop makes a string sooner than the native decoder does. */
const SHORT_RESULT = 8;
const NOT_PLAIN_ASCII = /[^ !#-[\]-~]/;
/**
 * One character outside ASCII makes a whole reply several times slower to decode, join and encode again, so a reply
 * spells such characters as escapes for as long as there is at most one in this many bytes.
 */
const BYTES_PER_ESCAPE = 16;

/** Fixed JSON text, such as `,"name":`, ready to be copied eight bytes at a time. */
export interface Piece {
  plain: number[];
  plainLength: number;
  quoted: number[];
  quotedLength: number;
}

export function pieceOf(json: string): Piece {
  const plain = utf8.encode(json);
  const quoted = utf8.encode(JSON.stringify(json).slice(1, -1));
  return { plain: wordsOf(plain), plainLength: plain.length, quoted: wordsOf(quoted), quotedLength: quoted.length };
}

/** No eight bytes of valid UTF-8 read as NaN, the only double whose bits an engine may change. */
function wordsOf(bytes: Uint8Array): number[] {
  const padded = new Uint8Array(Math.ceil(bytes.length / 8) * 8);
  padded.set(bytes);
  const view = new DataView(padded.buffer);
  return Array.from({ length: padded.length / 8 }, (_, index) => view.getFloat64(index * 8, true));
}

/** How JSON writes each ASCII character that it escapes. Made on first use. */
const asciiEscapes: (Piece | undefined)[] = [];

function isPlainAscii(code: number): boolean {
  return code >= 0x20 && code < 0x80 && code !== QUOTE && code !== BACKSLASH;
}

/** Four characters packed into one number, or 0 unless all are plain ASCII. */
function plainWord(text: string, index: number): number {
  const a = text.charCodeAt(index);
  const b = text.charCodeAt(index + 1);
  const c = text.charCodeAt(index + 2);
  const d = text.charCodeAt(index + 3);
  if ((a | b | c | d) >= 0x80) return 0;
  const word = a | (b << 8) | (c << 16) | (d << 24);
  // A subtraction sets the top bit of a byte that is a control character, a quote or a backslash, in that order.
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return borrows & 0x80808080 ? 0 : word;
}

export class Writer {
  /** How many more characters outside ASCII may be escaped, beyond one per `BYTES_PER_ESCAPE`. */
  spareEscapes = -Infinity;
  plainAt = 0;
  /** Starts past the opening quote. The quoted form is never the shorter, so room for it is room for both. */
  quotedAt = 1;
  private plain = new Uint8Array(INITIAL_BYTES);
  private quoted = new Uint8Array(INITIAL_BYTES);
  private plainView = new DataView(this.plain.buffer);
  private quotedView = new DataView(this.quoted.buffer);
  private capacity = INITIAL_BYTES;
  /** The whole result, if that is one long string. */
  private onlyString: string | undefined = undefined;

  /** Empties the writer, and says whether it is worth keeping. */
  reset(): boolean {
    this.plainAt = 0;
    this.quotedAt = 1;
    this.onlyString = undefined;
    this.spareEscapes = -Infinity;
    return this.capacity <= KEPT_BYTES;
  }

  json(): string {
    if (this.plainAt === 0) return JSON.stringify(this.onlyString);
    return (this.plainAt <= SHORT_RESULT && this.asciiJson()) || fromUtf8.decode(this.plain.subarray(0, this.plainAt));
  }

  /** The first of `json()`. Reading it there would make V8 copy the whole of a long string. */
  firstCharacter(): string {
    return this.plainAt === 0 ? '"' : String.fromCharCode(this.plain[0]!);
  }

  /** Empty unless all that was written is ASCII. */
  private asciiJson(): string {
    let json = "";
    for (let index = 0; index < this.plainAt; index++) {
      if (this.plain[index]! >= 0x80) return "";
      json += String.fromCharCode(this.plain[index]!);
    }
    return json;
  }

  /** The JSON string literal whose value is `json()`. */
  quotedJson(): string {
    this.reserve(1);
    this.quoted[0] = this.quoted[this.quotedAt] = QUOTE;
    return fromUtf8.decode(this.quoted.subarray(0, this.quotedAt + 1));
  }

  /** A byte that is the same in both forms. */
  byte(code: number): void {
    this.reserve(1);
    this.plain[this.plainAt++] = code;
    this.quoted[this.quotedAt++] = code;
  }

  piece({ plain, plainLength, quoted, quotedLength }: Piece): undefined {
    this.reserve(quotedLength + 8);
    const { plainView, quotedView, plainAt, quotedAt } = this;
    for (let word = 0; word < plain.length; word++) plainView.setFloat64(plainAt + word * 8, plain[word]!, true);
    for (let word = 0; word < quoted.length; word++) quotedView.setFloat64(quotedAt + word * 8, quoted[word]!, true);
    this.plainAt = plainAt + plainLength;
    this.quotedAt = quotedAt + quotedLength;
  }

  /** `value` must be finite. */
  number(value: number): undefined {
    const size = Math.abs(value);
    const hundredths = Math.round(size * 100);
    // Counts and prices are most of the numbers in results, and need no search for their shortest digits.
    if (hundredths >= 2 ** 31 || hundredths / 100 !== size) return void this.plainRun(String(value), 0);
    if (value < 0) this.byte(0x2d);
    const whole = (hundredths / 100) | 0;
    const fraction = (hundredths | 0) - whole * 100;
    let width = 1;
    for (let bound = 10; bound <= whole; bound *= 10) width++;
    this.digits(whole, width);
    if (fraction === 0) return;
    this.byte(0x2e);
    if (fraction % 10 === 0) this.digits((fraction / 10) | 0, 1);
    else this.digits(fraction, 2);
  }

  /** As `toISOString` writes it. The year must have four digits. */
  date(date: Date): undefined {
    const time = date.getTime();
    const days = Math.floor(time / MS_PER_DAY);
    const { year, month, day } = calendarDate(days);
    const ms = (time - days * MS_PER_DAY) | 0;
    this.quote();
    this.field(year, 4, "-");
    this.field(month, 2, "-");
    this.field(day, 2, "T");
    this.field((ms / 3_600_000) | 0, 2, ":");
    this.field(((ms / 60_000) | 0) % 60, 2, ":");
    this.field(((ms / 1000) | 0) % 60, 2, ".");
    this.field(ms % 1000, 3, "Z");
    this.quote();
  }

  string(text: string): undefined {
    const { length } = text;
    if (length >= LONG_RESULT && this.plainAt === 0) return void (this.onlyString = text);
    this.quote();
    if (length >= LONG_STRING && !NOT_PLAIN_ASCII.test(text)) this.copy(text);
    else
      for (let index = this.plainRun(text, 0); index < length;) index = this.plainRun(text, this.otherRun(text, index));
    this.quote();
  }

  /** Writes characters for as long as they are plain ASCII, and says where that ended. */
  private plainRun(text: string, from: number): number {
    const { length } = text;
    this.reserve(length - from);
    const { plain, quoted, plainView, quotedView } = this;
    let { plainAt, quotedAt } = this;
    let index = from;
    for (; index + 4 <= length; index += 4, plainAt += 4, quotedAt += 4) {
      const word = plainWord(text, index);
      if (word === 0) break;
      plainView.setInt32(plainAt, word, true);
      quotedView.setInt32(quotedAt, word, true);
    }
    for (; index < length; index++) {
      const code = text.charCodeAt(index);
      if (!isPlainAscii(code)) break;
      plain[plainAt++] = quoted[quotedAt++] = code;
    }
    this.plainAt = plainAt;
    this.quotedAt = quotedAt;
    return index;
  }

  /** Writes characters for as long as they are not plain ASCII, and says where that ended. */
  private otherRun(text: string, from: number): number {
    let index = from;
    while (index < text.length) {
      const point = text.codePointAt(index)!;
      if (isPlainAscii(point)) break;
      if (point < 0x80) this.piece((asciiEscapes[point] ??= pieceOf(JSON.stringify(text[index]).slice(1, -1))));
      // Half a surrogate pair has no UTF-8. Escaped in the quoted form too, it stays an escape in the text.
      else if (point >= 0xd800 && point <= 0xdfff) this.escape(point, true);
      else if (--this.spareEscapes * BYTES_PER_ESCAPE + this.plainAt < 0) this.multibyte(point);
      else {
        this.escape(text.charCodeAt(index), false);
        if (point > 0xffff) this.escape(text.charCodeAt(index + 1), false);
      }
      index += point > 0xffff ? 2 : 1;
    }
    return index;
  }

  private escape(unit: number, twice: boolean): void {
    this.reserve(1);
    if (twice) this.quoted[this.quotedAt++] = BACKSLASH;
    this.byte(BACKSLASH);
    this.byte(0x75);
    for (let shift = 12; shift >= 0; shift -= 4) this.byte("0123456789abcdef".charCodeAt((unit >> shift) & 15));
  }

  /** The UTF-8 of a code point outside ASCII. */
  private multibyte(point: number): void {
    // The reply is no longer ASCII, so more escapes would only lengthen it.
    this.spareEscapes = -Infinity;
    const following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    this.byte(((0xff80 >> following) & 0xff) | (point >> (6 * following)));
    for (let shift = 6 * (following - 1); shift >= 0; shift -= 6) this.byte(0x80 | ((point >> shift) & 63));
  }

  private copy(ascii: string): void {
    this.reserve(ascii.length);
    const bytes = this.plain.subarray(this.plainAt, (this.plainAt += ascii.length));
    utf8.encodeInto(ascii, bytes);
    this.quoted.set(bytes, this.quotedAt);
    this.quotedAt += ascii.length;
  }

  private quote(): void {
    this.reserve(2);
    const { quoted, quotedAt } = this;
    quoted[quotedAt] = BACKSLASH;
    this.plain[this.plainAt++] = quoted[quotedAt + 1] = QUOTE;
    this.quotedAt = quotedAt + 2;
  }

  private field(value: number, width: number, separator: string): void {
    this.digits(value, width);
    this.byte(separator.charCodeAt(0));
  }

  private digits(value: number, width: number): void {
    this.reserve(width);
    const { plain, quoted, plainAt, quotedAt } = this;
    for (let index = width - 1, rest = value; index >= 0; index--, rest = (rest / 10) | 0) {
      plain[plainAt + index] = quoted[quotedAt + index] = 0x30 + (rest % 10);
    }
    this.plainAt = plainAt + width;
    this.quotedAt = quotedAt + width;
  }

  private reserve(bytes: number): void {
    if (this.quotedAt + bytes > this.capacity) this.grow(bytes);
  }

  private grow(bytes: number): void {
    this.capacity = Math.max(this.capacity * (this.capacity < 1 << 24 ? 4 : 2), this.quotedAt + bytes + INITIAL_BYTES);
    const { plain, quoted } = this;
    this.plain = new Uint8Array(this.capacity);
    this.quoted = new Uint8Array(this.capacity);
    this.plain.set(plain.subarray(0, this.plainAt));
    this.quoted.set(quoted.subarray(0, this.quotedAt));
    this.plainView = new DataView(this.plain.buffer);
    this.quotedView = new DataView(this.quoted.buffer);
  }
}
