/** A result as its function made it, less what its type cut. */
import { isJsonObject, type JsonObject } from "../../protocol/messages.js";
import { isError } from "../returned-errors.js";
import { hasToJson } from "./to-json.js";

/**
 * A copy of `value` with only the members that `json`, its encoded form, has. A `Date` stays a `Date`, and an instance
 * keeps its methods.
 */
export function sentPart(value: unknown, json: unknown): unknown {
  // They differ if a `toJSON` has masked the value.
  if (typeof value !== "object" && typeof value === typeof json) return json;
  if (typeof value !== "object" || value === null || typeof json !== "object" || json === null) return value;
  if (isError(value)) return json;
  // Its members and those of its JSON need not correspond.
  if (hasToJson(value) && Object.getPrototypeOf(value) !== Object.prototype && !Array.isArray(value))
    return withMethodsOf(value, { ...(isJsonObject(json) && sentMembers(value, json)), toJSON: () => json });
  if (Array.isArray(json)) {
    const items = Array.from(value as Iterable<unknown>, (item, index) => sentPart(item, json[index]));
    return value instanceof Set ? new Set(items) : items;
  }
  if (value instanceof Map)
    return new Map(Object.entries(json).map(([key, member]) => [key, sentPart(value.get(key), member)]));
  const members = sentMembers(value, json as JsonObject);
  return Object.getPrototypeOf(value) === Object.prototype ? members : withMethodsOf(value, members);
}

function sentMembers(value: object, json: JsonObject): JsonObject {
  const entries = Object.entries(json).map(([key, member]) => [
    key,
    key in value ? sentPart((value as JsonObject)[key], member) : member,
  ]);
  return Object.fromEntries(entries) as JsonObject;
}

/** The methods run on the instance itself, since they may need its private fields. */
function withMethodsOf(instance: object, members: JsonObject): object {
  return new Proxy(members, {
    get(own, key) {
      if (Object.hasOwn(own, key)) return Reflect.get(own, key);
      const member: unknown = Reflect.get(instance, key);
      return typeof member === "function" ? member.bind(instance) : undefined;
    },
  });
}
