import type { JsonObject } from "./messages.js";

/**
 * A deep copy of parsed JSON, several times quicker than `structuredClone`.
 * @example
 * const before = copyJson(call.params.arguments);
 */
export function copyJson<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyJson) as Value;
  const copy = { ...value } as JsonObject;
  for (const key of Object.keys(copy)) if (typeof copy[key] === "object") copy[key] = copyJson(copy[key]);
  return copy as Value;
}
