/** Calls a function, and gives the value that its result stands for. */
import { after } from "../../protocol/maybe-async.js";
import { createJsonEncoder } from "../../schema/encoder.js";
import { sentPart } from "../../schema/encoding/sent-part.js";
import type { LinkedSignature } from "../../schema/linked.js";
import { isError, type MaskError } from "../../schema/returned-errors.js";
import type { Overload } from "../../schema/signature.js";
import { isMedia } from "./blocks.js";
import type { Call } from "./call.js";
import { ToolResult } from "./content.js";
import type { AnyFunction } from "./options.js";
import { mayBeWrapped, unwrap } from "./unwrap.js";

/** A function as it was registered. */
export interface Target {
  fn: AnyFunction;
  /** The object whose method it is. */
  self?: object | undefined;
}

export type Invoke = (values: unknown[], call: Call) => unknown;

export function invoker({ fn, self }: Target, signature: LinkedSignature | undefined): Invoke {
  const { serialize, yields } = signature ?? {};
  const apply = (values: unknown[]) => fn.apply(self, values as never[]);
  const invoke: Invoke = mayBeWrapped(signature)
    ? (values, { channel }) => after(apply(values), (value) => unwrap(value, yields, channel))
    : apply;
  return serialize ? (values, call) => after(invoke(values, call), (value) => mapData(value, serialize)) : invoke;
}

/** The output schema has what any overload returns, so each result is first cut down to the one that was called. */
export function overloadInvoker(
  target: Target,
  signature: LinkedSignature,
  overload: Overload,
  maskFor: (call: Call) => MaskError,
): Invoke {
  const invoke = invoker(target, { ...signature, yields: overload.yields });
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
