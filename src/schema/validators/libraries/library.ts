/** What each schema library is asked. Nothing here checks a value: that is left to the schema itself. */
import type { JsonValue, NumberType, Property, StringType, Type } from "../../signature.js";

/** What a schema accepts. It may say too little, and then `type` is `any` or lacks a constraint. */
export interface Description {
  type: Type;
  optional?: boolean;
  default?: JsonValue | undefined;
  /** The schema also takes values that are not of `type`, as one that preprocesses or has a fallback does. */
  isLenient?: boolean;
}

export type Describe<Schema> = (schema: Schema) => Description;

export interface Library<Schema = never> {
  /** Describes one level of a schema, and calls `inner` for the schemas inside it. */
  describe(schema: Schema, inner: Describe<Schema>): Description;
  /** The schema of a property, or with `null` of an item. Nothing if parsing may change what is under that key. */
  member(schema: Schema, key: string | null): unknown;
  /** Whether a container's schema has a rule beside those of its members and its length. A check of its keys is one. */
  isRefined(schema: Schema): boolean;
}

/** A member of an intersection. If several sides have it, no one schema checks it. */
export function soleMember<Schema>(library: Library<Schema>, sides: readonly Schema[], key: string | null): unknown {
  const found = sides.flatMap((side) => library.member(side, key) ?? []);
  return found.length === 1 ? found[0] : undefined;
}

export const ANYTHING: Description = { type: { kind: "any" } };

export const ofKind = (kind: "boolean" | "null" | "date" | "bigint" | "never"): Description => ({ type: { kind } });

/** The description of a schema with nothing inside it. Zod and Valibot have the same names for these. */
export function scalarOf(kind: string): Description | undefined {
  if (kind === "undefined" || kind === "void") return literals([undefined]);
  return /^(?:string|number|boolean|null|date|bigint|never)$/.test(kind) ? { type: { kind } as Type } : undefined;
}

export function withText(described: Description, description: unknown): Description {
  return typeof description === "string" ? { ...described, type: { ...described.type, description } } : described;
}

export function choice(options: Description[]): Description {
  const types = options.map(({ type }) => type).filter(({ kind }) => kind !== "never");
  const type: Type = types.length > 1 ? { kind: "union", options: types } : (types[0] ?? { kind: "never" });
  return {
    type,
    optional: options.some((option) => option.optional),
    isLenient: options.some((option) => option.isLenient),
  };
}

export function nullable(described: Description): Description {
  const { description, ...type } = described.type;
  return withText({ ...described, type: choice([{ type }, ofKind("null")]).type }, description);
}

export function literals(all: unknown[]): Description {
  const values = all.filter(
    (each) => typeof each === "string" || typeof each === "number" || typeof each === "boolean",
  );
  if (all.some((each) => typeof each === "bigint")) return ANYTHING;
  const options: Description[] = values.length > 0 ? [{ type: { kind: "enum", values } }] : [];
  return { ...choice(all.includes(null) ? [...options, ofKind("null")] : options), optional: all.includes(undefined) };
}

/** The values of a TypeScript `enum`, whose object also maps each number back to its name. */
export function enumValues(entries: Record<string, unknown>): unknown[] {
  const numbers = Object.values(entries).filter((value) => typeof value === "number");
  return Object.entries(entries).flatMap(([key, value]) => (numbers.includes(Number(key)) ? [] : [value]));
}

export function objectOf<Schema>(
  shape: Record<string, Schema>,
  inner: Describe<Schema>,
  rest?: Description,
): Description {
  const properties = Object.entries(shape).map(([name, schema]): Property => {
    const { type, optional, default: fallback } = inner(schema);
    return { name, type, ...(optional && { optional }), ...(fallback !== undefined && { default: fallback }) };
  });
  const isOpen = rest !== undefined && rest.type.kind !== "never";
  return { type: { kind: "object", properties, ...(isOpen && { rest: { values: rest.type } }) } };
}

export const recordOf = (values: Description): Description => objectOf({}, () => ANYTHING, values);

export function tupleOf(items: Description[], rest: Description | undefined): Description {
  const required = items.findLastIndex(({ optional }) => !optional) + 1;
  return { type: { kind: "tuple", items: items.map(({ type }) => type), required, ...(rest && { rest: rest.type }) } };
}

export function intersection(parts: Description[]): Description {
  const objects = parts.flatMap(({ type }) => (type.kind === "object" ? type : []));
  if (objects.length < parts.length) return ANYTHING;
  const properties = new Map(objects.flatMap((object) => object.properties.map((each) => [each.name, each])));
  const rest = objects.find((object) => object.rest)?.rest;
  return { type: { kind: "object", properties: [...properties.values()], ...(rest && { rest }) } };
}

/** Makes a value optional, and advertises its default unless that is made afresh for each call. */
export function withDefault(described: Description, make: () => unknown): Description {
  const value = make();
  const isFixed = isJson(value) && JSON.stringify(value) === JSON.stringify(make()) && !isNow(value);
  return { ...described, optional: true, default: isFixed ? value : undefined };
}

function isJson(value: unknown): value is JsonValue {
  if (typeof value !== "object")
    return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  const isPlain = value === null || Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
  return isPlain && Object.values(value ?? {}).every(isJson);
}

const TWO_DAYS_MS = 2 * 86_400_000;

/** Two readings of the clock can be equal, so a default that looks like one is taken for one. */
function isNow(value: JsonValue): boolean {
  if (typeof value === "object") return Object.values(value ?? {}).some(isNow);
  const times = typeof value === "number" ? [value, value * 1000] : [Date.parse(String(value))];
  return times.some((time) => Math.abs(time - Date.now()) < TWO_DAYS_MS);
}

/** A check in JSON Schema's words, except that a `size` is a string's length or a list's count of items. */
export type LibraryCheck = Omit<NumberType, "kind"> & {
  minSize?: number;
  maxSize?: number;
  format?: string;
  pattern?: RegExp;
};

/** Adds to a type those of the checks that fit it. Of two limits, the stricter stays. */
export function withChecks(type: Type, checks: (LibraryCheck | undefined)[]): Type {
  if (type.kind === "union") return { ...type, options: type.options.map((option) => withChecks(option, checks)) };
  const all = checks.filter((check) => check !== undefined);
  const limit = (key: keyof LibraryCheck, choose: (...limits: number[]) => number, name: string = key) => {
    const limits = [Reflect.get(type, name), ...all.map((check) => check[key])].filter(Number.isFinite) as number[];
    return limits.length > 0 ? { [name]: choose(...limits) } : {};
  };
  const sizes = (unit: string) => ({
    ...limit("minSize", Math.max, `min${unit}`),
    ...limit("maxSize", Math.min, `max${unit}`),
  });
  if (type.kind === "array") return { ...type, ...sizes("Items") };
  if (type.kind === "string") return { ...type, ...sizes("Length"), ...textChecks(type, all) };
  if (type.kind !== "number") return type;
  return {
    ...type,
    ...(all.some((check) => check.integer) && { integer: true }),
    ...limit("minimum", Math.max),
    ...limit("maximum", Math.min),
    ...limit("exclusiveMinimum", Math.max),
    ...limit("exclusiveMaximum", Math.min),
    ...limit("multipleOf", Math.max),
  };
}

function textChecks(type: StringType, checks: LibraryCheck[]): Partial<StringType> {
  const format = checks.find((check) => check.format)?.format;
  // JSON Schema has no flags, and without these the pattern would refuse what the schema takes.
  const sources = checks.flatMap(({ pattern }) => (pattern && !/[ims]/.test(pattern.flags) ? pattern.source : []));
  const patterns = [...new Set([...(type.patterns ?? []), ...sources])];
  return { ...(format && { format }), ...(patterns.length > 0 && { patterns }) };
}

/** The check that a string holds `text`, after `before` and ahead of `after`, which are anchors or nothing. */
export function holding(text: unknown, before = "", after = ""): LibraryCheck {
  return { pattern: new RegExp(before + String(text).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + after) };
}

/** Our names for the formats that Zod has too. */
export const ZOD_FORMATS = new Map([
  ...["email", "uuid", "url", "date", "duration", "ipv4", "ipv6", "hostname"].map((name) => [name, name] as const),
  ["guid", "uuid"],
  ["datetime", "date-time"],
]);
