import type { Signature, Type } from "./signature.js";
import { type Definitions, type Option, optionsOf } from "./types.js";

/** How a function's result is sent, which the encoder and the output schema must agree on. */
export type ResultShape =
  /** Nothing is sent. */
  | "void"
  /** There is no schema: an object is structured, and anything else is only text. */
  | "untyped"
  /** Only text, with no schema. */
  | "bytes"
  | "object"
  /** Structured as `{ result }`. */
  | "wrapped";

export function resultShape({ returns, definitions }: Signature): ResultShape {
  const options = returns ? sentOptions(returns, definitions) : [];
  if (options.length === 0) return "void";
  if (options.some(({ kind }) => kind === "any")) return "untyped";
  if (options.every((option) => option.kind === "bytes" && !option.base64)) return "bytes";
  return options.every(({ kind }) => kind === "object") ? "object" : "wrapped";
}

function sentOptions(type: Type, definitions: Definitions): Option[] {
  const options = optionsOf(type, definitions);
  if (options.every(({ kind }) => kind !== "toJSON")) return options;
  return options.flatMap((option) => (option.kind === "toJSON" ? sentOptions(option.json, definitions) : option));
}
