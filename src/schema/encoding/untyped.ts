/** Values with no declared type. Unlike `JSON.stringify`, this never writes NaN as null or a `Map` as `{}`. */
import type { JsonObject } from "../../protocol/messages.js";
import { toBase64 } from "../bytes.js";
import { isWritable } from "../dates.js";
import { ANY_KEY, type Mismatch, type Output } from "./encode.js";
import { serializedForm } from "./serialized-classes.js";
import { hasToJson, isPlain, jsonOf } from "./to-json.js";

const NO_JSON_FORM: Mismatch = { demand: "have a JSON form" };

export function encodeUntyped(value: unknown, out: Output): Mismatch | undefined {
  switch (typeof value) {
    case "string":
      return out.string(value);
    case "number":
      return Number.isFinite(value) ? out.number(value) : { demand: "be a finite number" };
    case "boolean":
      return out.literal(value);
    case "bigint":
      return out.string(String(value));
    case "undefined":
      return out.literal(null);
    case "object":
      return value === null ? out.literal(null) : out.descend(encodeObject, out.masked(value));
    default:
      return NO_JSON_FORM;
  }
}

function encodeObject(value: unknown, out: Output): Mismatch | undefined {
  if (value instanceof Date) return isWritable(value) ? out.date(value) : { demand: "be a valid Date" };
  if (value instanceof Uint8Array) return out.string(toBase64(value));
  if (!hasToJson(value)) return encodeMembers(value as object, out);
  const json = jsonOf(value);
  return json === value ? encodeMembers(value, out) : encodeUntyped(json, out);
}

function encodeMembers(value: object, out: Output): Mismatch | undefined {
  if (Array.isArray(value)) return out.items(value, encodeUntyped);
  if (isPlain(value)) return encodeEntries(Object.keys(value), (key) => (value as JsonObject)[key], out);
  if (value instanceof ArrayBuffer) return encodeUntyped(new Uint8Array(value), out);
  if (value instanceof Set || (ArrayBuffer.isView(value) && Symbol.iterator in value)) {
    return out.items([...(value as Iterable<unknown>)], encodeUntyped);
  }
  if (value instanceof Map) {
    const keys = [...value.keys()];
    if (!keys.every((key) => typeof key === "string")) return { demand: "have only strings as keys" };
    return encodeEntries(keys, (key) => value.get(key), out);
  }
  const serialized = serializedForm(value);
  if (serialized) return encodeMembers(serialized, out);
  // A promise, or an instance with only private state, would be written as `{}` and lose its data.
  const keys = Object.keys(value);
  if (keys.length === 0 || value instanceof Promise) return NO_JSON_FORM;
  return encodeEntries(keys, (key) => (value as JsonObject)[key], out);
}

function encodeEntries(keys: string[], read: (key: string) => unknown, out: Output): Mismatch | undefined {
  const start = out.plainAt;
  for (const key of keys) {
    const member = read(key);
    if (member === undefined || typeof member === "function") continue;
    out.key(key, start);
    const inner = encodeUntyped(member, out);
    if (inner) return { key: ANY_KEY, inner };
  }
  return out.endObject(start);
}
