/** A form holds the value that it will send. Its controls show that value, and edit it. */
import { isJsonObject, type JsonObject } from "../../../protocol/messages.js";
import { jsonTypeOf } from "../../../protocol/schema-reader.js";
import type { Field } from "./fields.js";

export interface Draft {
  value: JsonObject;
  /** While it is edited as JSON, the text, which takes the place of `value`. */
  json?: string | undefined;
}

/** As `JSON.parse`, but a number that would be rounded stays text, so that no other number is sent in its place. */
export function parseJson(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) => {
    const source = context?.source ?? text.trim();
    if (typeof value !== "number") return value;
    return !Number.isFinite(value) || (/^-?\d+$/.test(source) && !Number.isSafeInteger(value)) ? source : value;
  });
}

export function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function memberOf(object: unknown, name: string): unknown {
  return isJsonObject(object) && Object.hasOwn(object, name) ? object[name] : undefined;
}

/** A copy of `object` with this member, or without it if `value` is undefined. */
export function withMember(object: JsonObject, name: string, value: unknown): JsonObject {
  return Object.fromEntries(Object.entries({ ...object, [name]: value }).filter(([, each]) => each !== undefined));
}

/** A required group or list in which nothing is filled in goes as an empty one. */
export function withRequired(fields: Field[], object: JsonObject): JsonObject {
  return fields.reduce((all, { name, control, required, members }) => {
    const given = memberOf(all, name);
    const value = given === undefined && required ? { group: {}, choices: [] }[control as string] : given;
    return withMember(all, name, control === "group" && isJsonObject(value) ? withRequired(members, value) : value);
  }, object);
}

/** The field's own control, unless that cannot show `value`, which has then come from JSON or an earlier schema. */
export function controlFor({ control, types }: Field, value: unknown): Field["control"] {
  if (value === undefined || control === "choice" || (value === null && types.has("null"))) return control;
  if (control === "text" && typeof value === "string") return control;
  if (control === "group" && isJsonObject(value)) return control;
  const isSet = Array.isArray(value) && new Set(value.map((item) => JSON.stringify(item))).size === value.length;
  return control === "choices" && isSet ? control : "json";
}

/**
 * What was typed into a JSON field. It is text if it is no JSON, or JSON of a type that a field which takes text does not
 * take. Nothing else is checked, since the server's own refusal is worth seeing.
 */
export function valueOfText(text: string, { types }: Field): unknown {
  try {
    const value = parseJson(text);
    return types.has("string") && !types.has(jsonTypeOf(value)) ? text : value;
  } catch {
    return text;
  }
}

/** The text that `valueOfText` reads as `value`. */
export function textOfValue(value: unknown, field: Field): string {
  return typeof value === "string" && valueOfText(value, field) === value ? value : JSON.stringify(value);
}
