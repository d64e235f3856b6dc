/** Values with a `toJSON`. It says what may be sent of them, whether or not their declared type mentions it. */
import { isJsonObject, type JsonObject } from "../../protocol/messages.js";
import { parseDate } from "../dates.js";
import { getOwn, setOwn } from "../repairs.js";
import { isError } from "../returned-errors.js";
import type { Mismatch, Output } from "./encode.js";
import { type SerializedClass, serializedClassesOf } from "./serialized-classes.js";

type HasToJson = { toJSON(): unknown };

export const NOT_IN_JSON: Mismatch = {
  demand: "be in what toJSON returns. Take it out of the return type, or copy it into a plain object",
};

export const JSON_IS_NO_OBJECT: Mismatch = {
  demand: "have a toJSON that returns an object. Declare its class, or copy its fields into a plain object",
};

export function hasToJson(value: unknown): value is HasToJson {
  // An error's own `toJSON` would reveal what masking hides: Axios puts the request's headers in it.
  return typeof (value as Partial<HasToJson> | null | undefined)?.toJSON === "function" && !isError(value);
}

/** What is sent of a value whose type has the `toJSON`, or that has no type. */
export function jsonOf(value: HasToJson, out?: Output): unknown {
  const make = () => align(value.toJSON(), value, false);
  return out ? out.recall(jsonOf, value, make) : make();
}

/**
 * What an object type's properties are read from: the value or, if it has a `toJSON`, what that returns. The type then
 * describes the value itself, so each `Date`, `Set` and the like is given back its form. Nothing if that is no object.
 */
export function visibleFields(value: object, out?: Output): object | undefined {
  if (!hasToJson(value) || value instanceof Date || value instanceof URL || value instanceof Uint8Array) return value;
  const make = () => align(value.toJSON(), value, true);
  const fields = out ? out.recall(visibleFields, value, make) : make();
  return isJsonObject(fields) ? fields : undefined;
}

/**
 * Copies what a `toJSON` returned, beside the value that it was made from. An ORM's `toJSON` converts nested entities
 * too, and knows nothing of class-transformer's decorators on them, so those are applied here.
 * @param revives Whether what was only converted, such as a `Date` to a string, is converted back.
 * @param copies By the part of `json` that each is made from, which may contain itself.
 */
function align(json: unknown, original: unknown, revives: boolean, copies?: Map<unknown, unknown>): unknown {
  if (json === original) return json;
  if (typeof json !== "object" || json === null) return revives ? revivedScalar(json, original) : json;
  if (typeof original !== "object" || original === null || !(Array.isArray(json) || isPlain(json))) return json;
  if (copies?.has(json)) return copies.get(json);

  const isNested = copies !== undefined;
  const copy: JsonObject | unknown[] = Array.isArray(json) ? [] : {};
  const inner = (member: unknown, own: unknown) =>
    align(member, own, revives, typeof member === "object" ? (copies ??= new Map()).set(json, copy) : undefined);
  if (Array.isArray(copy)) {
    const items = Symbol.iterator in original ? [...(original as Iterable<unknown>)] : [];
    for (const [index, item] of (json as unknown[]).entries()) copy.push(inner(item, items[index]));
  } else {
    const classes = serializedClassesOf(original);
    for (const key of Object.keys(json)) {
      let member = (json as JsonObject)[key];
      const redacting = classes?.find(([, , isRedacted]) => key in original && isRedacted(key));
      if (redacting) member = serializedField(original, key, redacting);
      else if (revives || typeof member === "object")
        member = inner(member, original instanceof Map ? original.get(key) : (original as JsonObject)[key]);
      setOwn(copy, key, member);
    }
  }
  if (!revives) return copy;
  // The declared type of a nested value may be one that has the `toJSON`.
  if (isNested && hasToJson(original))
    Object.defineProperty(copy, "toJSON", { value: () => align(json, original, false) });
  return revived(copy, original);
}

/** What class-transformer makes of one field. Given a whole entity, it would follow relations into the ORM itself. */
function serializedField(instance: object, name: string, [, instanceToPlain]: SerializedClass): unknown {
  const alone = Object.create(instance, {
    [name]: { value: (instance as JsonObject)[name], enumerable: true },
  }) as object;
  return getOwn(instanceToPlain(alone, { enableCircularCheck: true }) as JsonObject, name);
}

function revivedScalar(json: unknown, original: unknown): unknown {
  if (typeof original === "bigint") return json === String(original) || json === Number(original) ? original : json;
  if (original instanceof URL) return json === original.href ? original : json;
  if (!(original instanceof Date)) return json;
  // Made from what `toJSON` gave, which may be less exact than the original.
  return typeof json === "string" ? (parseDate(json) ?? json) : json === original.getTime() ? original : json;
}

function revived(copy: JsonObject | unknown[], original: object): object {
  if (Array.isArray(copy)) return original instanceof Set ? new Set(copy) : copy;
  if (original instanceof Map) return new Map(Object.entries(copy));
  // Mongoose's `id` is a getter for the `_id` that it sends.
  const hasId = "_id" in copy && !("id" in copy) && "id" in original && original.id === String(copy._id);
  return hasId ? Object.defineProperty(copy, "id", { value: original.id }) : copy;
}

/** Whether an object is a literal, from this realm or another. */
export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}
