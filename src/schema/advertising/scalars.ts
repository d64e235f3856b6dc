/** Schemas of strings, numbers and literals. What a keyword cannot safely say is said in words. */
import type { JsonObject } from "../../protocol/messages.js";
import { numberRules, type ValueRule, stringRules, unicodePattern } from "../constraints.js";
import { FORMATS } from "../formats.js";
import type { EnumType, NumberType, StringType } from "../signature.js";
import { literals } from "../wording.js";

/** Whom a schema is for. */
export interface Audience {
  side: "input" | "output";
  restricted: boolean;
}

const RESTRICTED_KEYWORDS = new Set(["minimum", "maximum", "minLength", "maxLength"]);

/** Adds a sentence to a schema's description. */
export function noted(schema: JsonObject, note: string): JsonObject {
  const { description } = schema;
  if (typeof description !== "string") return { ...schema, description: note };
  return { ...schema, description: `${description}${/[.!?]$/.test(description) ? " " : "\n"}${note}` };
}

/** Puts the author's description ahead of any notes. It changes `schema`, as copying would slow the first list. */
export function described(schema: JsonObject, description: string | undefined): JsonObject {
  if (!description) return schema;
  const notes = schema.description;
  schema.description = description;
  return typeof notes === "string" ? noted(schema, notes) : schema;
}

/** `keywordValue` gives what to advertise under a rule's keyword, or undefined to put the rule in words. */
export function withRules<Value>(
  base: JsonObject,
  rules: ValueRule<Value>[],
  keywordValue: (rule: ValueRule<Value>) => unknown,
): JsonObject {
  let schema = base;
  for (const rule of rules) {
    const value = rule.keyword in schema ? undefined : keywordValue(rule);
    if (value === undefined) schema = noted(schema, `Must ${rule.demand}${rule.keyword === "pattern" ? "" : "."}`);
    else schema[rule.keyword] = value;
  }
  return schema;
}

export function stringSchema(type: StringType, { restricted }: Audience): JsonObject {
  return withRules({ type: "string" }, stringRules(type), ({ keyword, limit }) => {
    if (restricted && !RESTRICTED_KEYWORDS.has(keyword) && !(keyword === "format" && limit === "date-time"))
      return undefined;
    if (keyword === "format") return FORMATS.get(String(limit))?.advertised;
    // A client that cannot compile one pattern rejects the whole tool.
    return keyword === "pattern" && !unicodePattern(String(limit)) ? undefined : limit;
  });
}

export function numberSchema(type: NumberType, { side, restricted }: Audience): JsonObject {
  return withRules({ type: type.integer ? "integer" : "number" }, numberRules(type), ({ keyword, limit }) => {
    if (restricted && !RESTRICTED_KEYWORDS.has(keyword)) return undefined;
    // Clients divide in binary, and would reject a result of 0.07 as no multiple of 0.01.
    const inexact = keyword === "multipleOf" && !(type.integer && Number.isInteger(limit));
    return inexact && side === "output" ? undefined : limit;
  });
}

/** One schema for each JSON type among the values. */
export function enumSchemas({ values }: EnumType, { restricted }: Audience): JsonObject[] {
  if (values.length > 0 && values.every((value) => typeof value === "string"))
    return [{ type: "string", enum: [...values] }];
  return Array.from(new Set(values.map((value) => typeof value)), (type) => {
    const group = values.filter((value) => typeof value === type);
    if (type === "boolean" && group.length === 2) return { type };
    return restricted && type !== "string" ? noted({ type }, `Must be ${literals(group)}.`) : { type, enum: group };
  });
}

/** Some clients send an argument that has no `type` as a string, so "anything" lists every type. */
export function anySchema(): JsonObject {
  const scalars = ["string", "number", "boolean", "null"].map((type) => ({ type }));
  return { anyOf: [...scalars, { type: "object" }, { type: "array", items: {} }] };
}

/** A choice among schemas, with nested choices flattened and repeats dropped. */
export function anyOf(schemas: JsonObject[]): JsonObject {
  if (schemas.length === 1 && !schemas[0]!.anyOf) return schemas[0]!;
  const flat = schemas.flatMap((schema): JsonObject[] =>
    schema.anyOf && Object.keys(schema).length === 1 ? (schema.anyOf as JsonObject[]) : [schema],
  );
  const distinct =
    flat.length === 1 ? flat : [...new Map(flat.map((schema) => [JSON.stringify(schema), schema])).values()];
  if (distinct.length === 0) return { not: {} };
  return distinct.length === 1 ? distinct[0]! : { anyOf: distinct };
}
