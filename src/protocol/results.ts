import { brand } from "./brand.js";
import type { JsonObject } from "./messages.js";

/** What a request is answered with. The two classes spare the commonest results from being serialised again. */
export type Result = JsonObject | SerializedToolResult | ConstantResult;

/**
 * A tool's return value, as the finished JSON of its text block's text and of its structured content.
 * @example
 * const json = '{"id":9007199254740993}';
 * return new SerializedToolResult(JSON.stringify(json), json);
 */
export class SerializedToolResult {
  static {
    brand(this, "SerializedToolResult");
  }

  readonly text: string | undefined;
  readonly structured: string | undefined;

  constructor(text: string | undefined, structured: string | undefined) {
    this.text = text;
    this.structured = structured;
  }

  /** The result's JSON, without its braces. */
  members(withStructure: boolean): string {
    const content = this.text === undefined ? '"content":[]' : `"content":[{"type":"text","text":${this.text}}]`;
    return withStructure && this.structured !== undefined
      ? `${content},"structuredContent":${this.structured}`
      : content;
  }
}

/** As `instanceof`, which is slow for a branded class, and is needed only for the results of another copy of this package. */
export function isSerialized(result: Result): result is SerializedToolResult {
  return result.constructor === SerializedToolResult || result instanceof SerializedToolResult;
}

/** A result that is sent many times, such as a list. */
export class ConstantResult {
  static {
    brand(this, "ConstantResult");
  }

  readonly fields: JsonObject;
  /** Its JSON, by the version of each revision that has sent it. */
  readonly texts = new Map<string, string>();

  constructor(fields: JsonObject) {
    this.fields = fields;
  }
}

/** The result as an ordinary object that no other call shares. */
export function plainResult(result: Result): JsonObject {
  if (result instanceof SerializedToolResult) return JSON.parse(`{${result.members(true)}}`) as JsonObject;
  return result instanceof ConstantResult ? (JSON.parse(JSON.stringify(result.fields)) as JsonObject) : result;
}

export function errorResult(text: string): JsonObject {
  return { content: [{ type: "text", text }], isError: true };
}

const privateCopies = new WeakMap<ConstantResult, ConstantResult>();

/** The result, marked so that no cache gives it to another user. */
export function privately(result: Result): Result {
  if (result instanceof SerializedToolResult) return result;
  if (!(result instanceof ConstantResult))
    return result.cacheScope === "public" ? { ...result, cacheScope: "private" } : result;
  if (result.fields.cacheScope !== "public") return result;
  if (!privateCopies.has(result))
    privateCopies.set(result, new ConstantResult({ ...result.fields, cacheScope: "private" }));
  return privateCopies.get(result)!;
}
