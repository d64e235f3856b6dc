/** Gives the value that a function's result stands for, where that is not the result itself. */
import { after } from "../../protocol/maybe-async.js";
import { createJsonEncoder } from "../../schema/encoder.js";
import { sentPart } from "../../schema/encoding/sent-part.js";
import type { LinkedSignature } from "../../schema/linked.js";
import { isError, type MaskError } from "../../schema/returned-errors.js";
import type { Overload } from "../../schema/signature.js";
import { isMedia } from "./blocks.js";
import type { Call } from "./call.js";
import { ToolResult } from "./content.js";
import { mayBeWrapped, unwrap } from "./unwrap.js";

export type Invoke = (values: unknown[], call: Call) => unknown;

export function invoker(apply: Invoke, signature: LinkedSignature | undefined): Invoke {
  const { serialize, yields } = signature ?? {};
  const invoke: Invoke = mayBeWrapped(signature)
    ? (values, call) => after(apply(values, call), (value) => unwrap(value, yields, call.channel))
    : apply;
  return serialize ? (values, call) => after(invoke(values, call), (value) => mapData(value, serialize)) : invoke;
}

/** The output schema has what any overload returns, so each result is first cut down to the one that was called. */
export function overloadInvoker(
  apply: Invoke,
  signature: LinkedSignature,
  overload: Overload,
  maskFor: (call: Call) => MaskError,
): Invoke {
  const invoke = invoker(apply, { ...signature, yields: overload.yields });
  const isWhole = JSON.stringify(overload.returns) === JSON.stringify(signature.returns);
  if (isWhole || signature.returnFaults || overload.returns?.kind === "any") return invoke;
  if (!overload.returns) {
    const onlyError = (value: unknown) => (isError(value) ? value : undefined);
    return overload.content ? invoke : (values, call) => after(invoke(values, call), onlyError);
  }
  let encode: ReturnType<typeof createJsonEncoder> | undefined;
  return (values, call) => {
    encode ??= createJsonEncoder({ ...overload, definitions: signature.definitions }, maskFor(call));
    const cut = (data: unknown) => sentPart(data, JSON.parse(encode!(data)));
    return after(invoke(values, call), (value) => mapData(value, cut));
  };
}

/** Changes the data in a result, and leaves alone whatever is an error or content. */
function mapData(value: unknown, change: (data: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null || isError(value) || [value].flat().some(isMedia)) return value;
  if (!(value instanceof ToolResult)) return change(value);
  const { options } = value as ToolResult<unknown>;
  if (options.structuredContent === undefined) return value;
  return new ToolResult<unknown>({ ...options, structuredContent: change(options.structuredContent) });
}
