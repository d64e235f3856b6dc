import { isError, type MaskedError, type MaskError, MAX_RESULT_NESTING } from "../returned-errors.js";
import type { Type } from "../signature.js";
import type { Definitions } from "../types.js";
import type { Key } from "../wording.js";
import { pieceOf, Writer } from "./writer.js";

/** Why a value does not fit: what it must do, or the member that does not. */
export type Mismatch = { demand: string } | { key: Key; inner: Mismatch };

/** Checks a value and writes what its type declares. Unions try branches, so a mismatch is returned, not thrown. */
export type Encode = (value: unknown, out: Output) => Mismatch | undefined;

/** What an encoder is built with. */
export interface EncoderBuilder {
  definitions: Definitions;
  encoderOf: (type: Type) => Encode;
}

/** Stands in a path for a key that is data. */
export const ANY_KEY = "*";

const CYCLE: Mismatch = { demand: "not contain itself" };
const TOO_DEEP: Mismatch = { demand: `be nested no more than ${MAX_RESULT_NESTING} levels deep` };

const [NULL, TRUE, FALSE] = [pieceOf("null"), pieceOf("true"), pieceOf("false")];

/** The state of encoding one result. */
export class Output extends Writer {
  /** Whether the value at hand is only being tried against a branch of a union. */
  trying = false;
  /** Cached results of trying objects against branches and of their `toJSON`, kept until the outermost union is written. */
  findings: Map<unknown, Map<unknown, unknown>> | undefined = undefined;
  /** Set before each result is written. */
  maskError!: MaskError;
  /** A union may look at one error several times, and it must be logged once. */
  private maskedErrors: Map<Error, MaskedError> | undefined = undefined;
  private readonly ancestors: unknown[] = [];
  private readonly ancestorEncoders: Encode[] = [];

  override reset(): boolean {
    this.trying = false;
    this.findings = this.maskedErrors = undefined;
    if (this.ancestors.length > 0) this.ancestors.length = this.ancestorEncoders.length = 0;
    return super.reset();
  }

  /** The value itself or, if it is an `Error`, what is sent in its place. */
  masked<Value>(value: Value): Value | MaskedError {
    if (!isError(value)) return value;
    const known = (this.maskedErrors ??= new Map<Error, MaskedError>());
    if (!known.has(value)) known.set(value, this.maskError(value));
    return known.get(value)!;
  }

  literal(value: boolean | null): undefined {
    this.piece(value === null ? NULL : value ? TRUE : FALSE);
  }

  /** Encodes a value that may contain itself. It is a cycle only if it recurs with the same encoder: another may cut it off. */
  descend(encode: Encode, value: unknown): Mismatch | undefined {
    const { ancestors, ancestorEncoders } = this;
    if (ancestors.length === MAX_RESULT_NESTING) return TOO_DEEP;
    for (let level = 0; level < ancestors.length; level++) {
      if (ancestors[level] === value && ancestorEncoders[level] === encode) return CYCLE;
    }
    ancestors.push(value);
    ancestorEncoders.push(encode);
    const mismatch = encode(value, this);
    ancestors.pop();
    ancestorEncoders.pop();
    return mismatch;
  }

  /** The answer to `question` about `value`, worked out once for as long as `findings` are kept. */
  recall<Answer>(question: unknown, value: unknown, answer: () => Answer): Answer {
    if (!this.findings) return answer();
    let answers = this.findings.get(question);
    if (!answers) this.findings.set(question, (answers = new Map()));
    if (!answers.has(value)) answers.set(value, answer());
    return answers.get(value) as Answer;
  }

  /** Checks a value and takes back what that wrote. Remembering the answer keeps recursive unions linear. */
  attempt(encode: Encode, value: unknown): Mismatch | undefined {
    return this.recall(encode, value, () => {
      const { plainAt, quotedAt, trying } = this;
      this.trying = true;
      const mismatch = encode(value, this);
      this.plainAt = plainAt;
      this.quotedAt = quotedAt;
      this.trying = trying;
      return mismatch;
    });
  }

  /** Writes an array. `encodeItem` is also told each item's place. */
  items(
    items: readonly unknown[],
    encodeItem: (item: unknown, out: Output, index: number) => Mismatch | undefined,
  ): Mismatch | undefined {
    this.byte(0x5b);
    for (let index = 0; index < items.length; index++) {
      if (index > 0) this.byte(0x2c);
      const inner = encodeItem(items[index], this, index);
      if (inner) return { key: index, inner };
    }
    this.byte(0x5d);
    return undefined;
  }

  /** Starts a member of the object that began at `start`. */
  key(name: string, start: number): void {
    this.byte(this.plainAt === start ? 0x7b : 0x2c);
    this.string(name);
    this.byte(0x3a);
  }

  /** Ends the object that began at `start`. Its first member opens it, so an empty one is opened here. */
  endObject(start: number): undefined {
    if (this.plainAt === start) this.byte(0x7b);
    this.byte(0x7d);
  }
}
