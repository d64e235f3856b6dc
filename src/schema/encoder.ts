/** From what a function returned to JSON text: checked against its type and cut down to it. */
import { toBase64, utf8OrUndefined } from "./bytes.js";
import { isWritable } from "./dates.js";
import { arrayEncoder, objectEncoder, tupleEncoder } from "./encoding/containers.js";
import { type EncoderBuilder, type Encode, type Mismatch, Output } from "./encoding/encode.js";
import { enumEncoder, numberEncoder, stringEncoder } from "./encoding/scalars.js";
import { hasToJson, jsonOf } from "./encoding/to-json.js";
import { unionEncoder } from "./encoding/unions.js";
import { encodeUntyped } from "./encoding/untyped.js";
import { invalidResult, type ResultError } from "./problems.js";
import { resultShape } from "./results.js";
import type { MaskError } from "./returned-errors.js";
import type { Signature } from "./signature.js";
import { oncePerType, optionsOf, type Resolved } from "./types.js";
import { expected, type Key } from "./wording.js";

/** Finished JSON text, to be spliced into a reply. */
export interface EncodedResult {
  /** The string literal for the text block, quotes included. */
  text: string | undefined;
  /** The value of `structuredContent`. */
  structured: string | undefined;
}

/** Encodes a tool's result, other than content blocks and a `ToolResult`. The encoder throws a `ResultError`. */
export function createResultEncoder(
  signature: Signature,
  mask: MaskError = refuseError,
): (value: unknown) => EncodedResult {
  const encodeValue = valueEncoder(signature, mask);
  if (!signature.content) return encodeValue;
  return (value) => (typeof value === "string" ? textOnly(value) : encodeValue(value));
}

/** Encodes a result as its JSON alone, never wrapped. The encoder throws a `ResultError`. */
export function createJsonEncoder(signature: Signature, mask: MaskError = refuseError): (value: unknown) => string {
  const encode = rootEncoder(signature);
  return (value) => write(encode, value, mask, readJson);
}

/** The JSON of a value that has no declared type. Throws a `ResultError` if any part of it has no JSON form. */
export function encodeJson(value: unknown, mask: MaskError = refuseError): string {
  return write(encodeUntyped, value, mask, readJson);
}

/** Where there is no log to put an error in, it has no JSON form. */
function refuseError(): never {
  throw invalidResult([], "hold no Error");
}

const SPARE_ESCAPES = 32;

function valueEncoder(signature: Signature, mask: MaskError): (value: unknown) => EncodedResult {
  const { returns, definitions } = signature;
  const shape = resultShape(signature);
  if (!returns || shape === "void") return nothing;
  const encodeRoot = rootEncoder(signature);
  const encode: Encode = (value, out) => {
    // Escapes keep the reply ASCII, which is faster. The client's JSON parser undoes them, so the model never sees one.
    out.spareEscapes = SPARE_ESCAPES;
    return encodeRoot(value, out);
  };
  const takesRawBytes =
    shape === "untyped" || optionsOf(returns, definitions).some((option) => option.kind === "bytes" && !option.base64);

  function read(out: Output): EncodedResult {
    const json = out.json();
    const first = out.firstCharacter();
    const text = first === '"' ? json : first === "{" || first === "[" ? out.quotedJson() : `"${json}"`;
    return { text, structured: shape === "wrapped" ? `{"result":${json}}` : first === "{" ? json : undefined };
  }

  return (value) => {
    if (value === undefined && shape === "untyped") return nothing();
    if (!takesRawBytes || !(value instanceof Uint8Array)) return write(encode, value, mask, read);
    const { text } = textOnly(utf8OrUndefined(value) ?? toBase64(value));
    return { text, structured: shape === "wrapped" ? write(encode, value, mask, read).structured : undefined };
  };
}

function nothing(): EncodedResult {
  return { text: undefined, structured: undefined };
}

function textOnly(text: string): EncodedResult {
  return { text: JSON.stringify(text), structured: undefined };
}

function readJson(out: Output): string {
  return out.json();
}

/** The last result's buffers, for reuse. Unset while in use, since a getter or `toJSON` may encode another value. */
let spare: Output | undefined;

function write<Result>(encode: Encode, value: unknown, mask: MaskError, read: (out: Output) => Result): Result {
  const out = spare ?? new Output();
  spare = undefined;
  out.maskError = mask;
  try {
    const mismatch = encode(value, out);
    if (mismatch) throw errorOf(mismatch);
    return read(out);
  } finally {
    if (out.reset()) spare = out;
  }
}

const MAX_PATH_KEYS = 20;

function errorOf(mismatch: Mismatch, keys: Key[] = []): ResultError {
  if ("demand" in mismatch) return invalidResult(keys, mismatch.demand);
  return errorOf(mismatch.inner, keys.length < MAX_PATH_KEYS ? [...keys, mismatch.key] : keys);
}

function rootEncoder({ returns, definitions }: Signature): Encode {
  if (!returns) return (_, out) => out.literal(null);
  const builder: EncoderBuilder = {
    definitions,
    encoderOf: oncePerType<Encode>(
      definitions,
      (type) => build(type, builder),
      (finished) => (value, out) => out.descend(finished.built, value),
    ),
  };
  return builder.encoderOf(returns);
}

function build(type: Resolved, builder: EncoderBuilder): Encode {
  const wrongKind: Mismatch = { demand: `be ${expected(type, builder.definitions, "returned")}` };
  switch (type.kind) {
    case "string":
      return stringEncoder(type, wrongKind);
    case "number":
      return numberEncoder(type, wrongKind);
    case "enum":
      return enumEncoder(type, wrongKind);
    case "boolean":
      return (value, out) => (typeof value === "boolean" ? out.literal(value) : wrongKind);
    case "null":
      return (value, out) => (value === null ? out.literal(null) : wrongKind);
    case "undefined":
      return (value, out) => (value === undefined ? out.literal(null) : wrongKind);
    case "bigint":
      return (value, out) => (typeof value === "bigint" ? out.string(String(value)) : wrongKind);
    case "date":
      return (value, out) => (value instanceof Date && isWritable(value) ? out.date(value) : wrongKind);
    case "url":
      return (value, out) => (value instanceof URL ? out.string(value.href) : wrongKind);
    case "bytes":
      return (value, out) => (value instanceof Uint8Array ? out.string(toBase64(value)) : wrongKind);
    case "array":
      return arrayEncoder(type, wrongKind, builder);
    case "tuple":
      return tupleEncoder(type, wrongKind, builder);
    case "object":
      return objectEncoder(type, wrongKind, builder);
    case "union":
      return unionEncoder(type, wrongKind, builder);
    case "toJSON": {
      const encode = builder.encoderOf(type.json);
      return (value, out) => {
        if (hasToJson(value)) return encode(jsonOf(value, out), out);
        // The `toJSON` of the object that holds the value may have converted it already.
        return (typeof value === "string" || typeof value === "number") && !encode(value, out) ? undefined : wrongKind;
      };
    }
    case "any":
      return encodeUntyped;
    case "never":
      return () => wrongKind;
  }
}
