import { isPromise, type MaybePromise } from "../../protocol/maybe-async.js";
import type { CallToolResult, JsonObject } from "../../protocol/messages.js";
import { type Result, SerializedToolResult } from "../../protocol/results.js";
import type { AdoptedSchema } from "../../schema/custom.js";
import { createJsonEncoder, createResultEncoder, type EncodedResult, encodeJson } from "../../schema/encoder.js";
import { sentPart } from "../../schema/encoding/sent-part.js";
import { outputSchema, type SchemaProfile } from "../../schema/json-schema.js";
import { invalidResult, missingResult, ResultError } from "../../schema/problems.js";
import { resultShape } from "../../schema/results.js";
import { isError, type MaskError, withErrorsMasked } from "../../schema/returned-errors.js";
import type { Signature } from "../../schema/signature.js";
import { admitsNull } from "../../schema/types.js";
import { isMedia, toBlocks } from "./blocks.js";
import { type Content, ToolResult } from "./content.js";
import type { ToolOptions } from "./tool-options.js";

/** How a tool's return values are advertised, and turned into results. */
export interface ToolOutput {
  schema(): JsonObject | undefined;
  /** For the author's own `output`: whether the schema has the value under `result`. */
  wrapped?: boolean;
  shape(value: unknown): MaybePromise<Result>;
}

const UNTYPED: Signature = { parameters: [], returns: { kind: "any" } };

type OutputOptions = Pick<ToolOptions, "output" | "text">;
type Encode = (value: unknown) => EncodedResult;

/** @param isAdvertised Without a schema to call for `{ result }`, only an object is structured. */
export function typedOutput(
  signature: Signature = UNTYPED,
  profile: SchemaProfile,
  mask: MaskError,
  options: OutputOptions = {},
  isAdvertised = options.output !== false,
): ToolOutput {
  const mayBeContent = signature.content === true || signature.returns?.kind === "any";
  let built: Encode | undefined;
  const encode: Encode = (value) => (built ??= encoderFor(signature, mask, options, isAdvertised))(value);
  return {
    schema: () => (isAdvertised ? outputSchema(signature, profile) : undefined),
    shape(value) {
      if (isError(value)) throw value;
      if ((value === undefined || value === null) && promisesValue(signature)) throw missingResult();
      if (signature.structured && value instanceof ToolResult)
        return typedResult(value, encode, mask, !signature.content);
      if (mayBeContent) {
        if (value instanceof ToolResult) return fullResult(value, mask);
        if (isContent(value, signature.returns === undefined))
          return toBlocks(withErrorsMasked(value, mask)).then((content) => ({ content }));
      }
      const { text, structured } = encode(value);
      return new SerializedToolResult(text, structured);
    },
  };
}

function promisesValue(signature: Signature): boolean {
  return resultShape(signature) !== "void" && !admitsNull(signature.returns!, signature.definitions);
}

function encoderFor(
  signature: Signature,
  mask: MaskError,
  { text, output }: OutputOptions,
  isAdvertised: boolean,
): Encode {
  const isWrapped = resultShape(signature) === "wrapped";
  if (!text) {
    const encode = createResultEncoder(signature, mask);
    return isAdvertised || !isWrapped ? encode : (value) => ({ text: encode(value).text, structured: undefined });
  }
  const encode = createJsonEncoder(signature, mask);
  return (value) => {
    const json = encode(value);
    const structured = isWrapped && isAdvertised ? `{"result":${json}}` : json.startsWith("{") ? json : undefined;
    // Some clients show the model `structuredContent` whenever there is one, which would undo `text`.
    return { text: writeText(text, value, json), structured: output === false ? undefined : structured };
  };
}

/** The string literal of the text block, from the author's `text`. */
function writeText(write: NonNullable<ToolOptions["text"]>, value: unknown, json: string): string {
  let text: unknown;
  try {
    text = write(sentPart(value, JSON.parse(json)) as never);
  } catch (cause) {
    throw new ResultError("The tool's `text` function threw an error.", { cause });
  }
  if (typeof text === "string") return JSON.stringify(text);
  if (isPromise(text)) text.then(undefined, () => {});
  throw new ResultError("The tool's `text` function must return a string, and must not be async.");
}

/**
 * For a tool with its own `input`, whose return type is known only if its source or build says. Results take the form
 * of untyped ones either way, so that clients see one interface, but a written type still cuts them down. An inferred
 * one does not: for tools made from a list of handlers, it has only the fields that all of them return.
 */
export function unadvertisedOutput(
  signature: Signature | undefined,
  profile: SchemaProfile,
  mask: MaskError,
  options: OutputOptions,
): ToolOutput {
  const untyped = typedOutput(UNTYPED, profile, mask, options);
  if (!signature?.returns || !signature.written) return untyped;
  const typed = typedOutput(signature, profile, mask, options, false);
  return {
    schema: () => undefined,
    shape(value) {
      if (value === undefined) return (promisesValue(signature) ? typed : untyped).shape(value);
      if (value instanceof ToolResult) return (signature.structured ? typed : untyped).shape(value);
      const hasFields = typeof value === "object" && !(value instanceof Uint8Array) && !isContent(value, false);
      return (hasFields ? typed : untyped).shape(value);
    },
  };
}

/** The string literal of a value's text block. */
const textOf = (json: string) => (json.startsWith('"') ? json : JSON.stringify(json));

/** Strings alone are data, unless the function returns nothing but content. */
function isContent(value: unknown, onlyContent: boolean): value is Content | Content[] {
  const items: unknown[] = Array.isArray(value) ? value : [value];
  return items.every((item) => typeof item === "string" || isMedia(item)) && (onlyContent || items.some(isMedia));
}

export function customOutput(schema: AdoptedSchema, mask: MaskError, text?: ToolOptions["text"]): ToolOutput {
  const wrapped = schema.jsonSchema.type !== "object";
  return {
    wrapped,
    schema: () => (wrapped ? wrapSchema(schema.jsonSchema) : schema.jsonSchema),
    async shape(returned) {
      if (isError(returned)) throw returned;
      // The schema would copy an error's `message` into a plain object, where it could no longer be recognised.
      const value = withErrorsMasked(returned, mask);
      if (value instanceof ToolResult) {
        const { structuredContent } = value.options;
        if (value.options.isError) return fullResult(value, mask);
        if (!structuredContent)
          throw invalidResult([], "have structuredContent, since the tool has an `output` schema");
        const checked = await schema.parse(wrapped ? (structuredContent as JsonObject).result : structuredContent);
        return fullResult(
          new ToolResult({ ...value.options, structuredContent: wrapped ? { result: checked } : (checked as object) }),
          mask,
        );
      }
      let parsed;
      try {
        parsed = await schema.parse(value);
      } catch (error) {
        throw value === undefined && error instanceof ResultError ? missingResult() : error;
      }
      const json = encodeJson(parsed ?? null, mask);
      return new SerializedToolResult(
        text ? writeText(text, parsed, json) : textOf(json),
        wrapped ? `{"result":${json}}` : json,
      );
    },
  };
}

/**
 * Puts a schema under `result`, since legacy revisions need an object at the root.
 * @example
 * const outputSchema = wrapSchema({ type: "number" }); // For results such as { result: 3 }
 */
export function wrapSchema({ $schema, ...schema }: JsonObject): JsonObject {
  const text = JSON.stringify(schema);
  // A schema with an `$id` stays the root of its own references.
  const moved = schema.$id ? text : text.replaceAll(/"\$ref":"#(?=["/])/g, "$&/properties/result");
  return { $schema, type: "object", properties: { result: JSON.parse(moved) as JsonObject }, required: ["result"] };
}

/** A `ToolResult<T>`, whose `structuredContent` is encoded as a returned `T` would be. */
function typedResult(result: ToolResult, encode: Encode, mask: MaskError, needsData: boolean): Promise<CallToolResult> {
  const { structuredContent, isError } = result.options;
  if (structuredContent !== undefined) return assemble(result, encode(structuredContent), mask);
  if (needsData && !isError) throw invalidResult([], "have structuredContent, since its type is a `ToolResult<T>`");
  return fullResult(result, mask);
}

async function fullResult(result: ToolResult, mask: MaskError): Promise<CallToolResult> {
  const { structuredContent } = result.options;
  const json = structuredContent === undefined ? undefined : encodeJson(structuredContent, mask);
  const structured = json?.startsWith("{") === false ? `{"result":${json}}` : json;
  return assemble(result, { text: json && JSON.stringify(json), structured }, mask);
}

async function assemble(
  { options }: ToolResult,
  { text, structured }: EncodedResult,
  mask: MaskError,
): Promise<CallToolResult> {
  const { content, meta, isError } = options;
  return {
    content: await toBlocks(withErrorsMasked(content, mask) ?? (text ? (JSON.parse(text) as string) : [])),
    ...(structured !== undefined && !isError && { structuredContent: JSON.parse(structured) as unknown }),
    ...(meta && { _meta: JSON.parse(encodeJson(meta, mask)) as JsonObject }),
    ...(isError && { isError }),
  };
}
