/** Compares what two schemas of one type demand of a value itself, leaving its members aside. */
import { canonicalJson } from "../../../protocol/canonical-json.js";
import type { JsonObject } from "../../../protocol/messages.js";
import { type Alternative, allowedValues, stated } from "../../../protocol/schema-reader.js";
import { schemaChecker } from "../../../schema/adopting/plain-schema.js";

/** A range of up to this many integers is compared value by value, so that 1 to 3 equals the enum [1, 2, 3]. */
const MAX_ENUMERATED = 100;

const SIZES = {
  string: ["minLength", "maxLength", "characters"],
  array: ["minItems", "maxItems", "items"],
  object: ["minProperties", "maxProperties", "keys"],
} as const;

/** Keywords that cannot be compared as wider or narrower. They pass only if both schemas give the same value. */
const VERBATIM = {
  string: ["pattern", "format", "contentEncoding"],
  array: ["uniqueItems", "contains", "minContains", "maxContains", "unevaluatedItems"],
  object: [
    "propertyNames",
    "patternProperties",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "unevaluatedProperties",
  ],
  any: ["not", "if", "then", "else"],
};

const BOUNDS = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const SCALAR_KEYWORDS = new Set(["type", "enum", "const", "minLength", "maxLength", "pattern", "format", ...BOUNDS]);
const checkers = new WeakMap<JsonObject, ReturnType<typeof schemaChecker>>();

/** Every value that `alternative` allows, if it is an enum or a short range of integers. */
export function valuesOf(alternative: Alternative): unknown[] | undefined {
  return (allowedValues(alternative) ?? integersOf(alternative))?.filter((value) => allows(alternative, value));
}

function integersOf(alternative: Alternative): number[] | undefined {
  if (alternative.type !== "number" || !isInteger(alternative)) return undefined;
  const least = -bound(alternative, -1).limit;
  const length = bound(alternative, 1).limit - least + 1;
  return length <= MAX_ENUMERATED ? Array.from({ length }, (_, index) => least + index) : undefined;
}

export function allows({ parts }: Alternative, value: unknown): boolean {
  return parts.every((part) => {
    if (!checkers.has(part)) {
      const own = Object.entries(part).filter(([keyword]) => SCALAR_KEYWORDS.has(keyword));
      checkers.set(part, schemaChecker(Object.fromEntries(own)));
    }
    return checkers.get(part)!(value).length === 0;
  });
}

/** In words, each kind of value that `from` allows and `to` does not. */
export function excesses(from: Alternative, to: Alternative): string[] {
  const named = allowedValues(to);
  if (named) return [`a value other than ${named.map((value) => JSON.stringify(value)).join(", ")}`];
  const { type } = from;
  if (type === "number") return [...numberExcesses(from, to), ...unmatched(from, to, VERBATIM.any)];
  if (type === "boolean" || type === "null") return [];
  const [least, most, unit] = SIZES[type];
  return [
    ...(highest(from, least) < highest(to, least) ? [`shorter than ${highest(to, least)} ${unit}`] : []),
    ...(lowest(from, most) > lowest(to, most) ? [`longer than ${lowest(to, most)} ${unit}`] : []),
    ...unmatched(from, to, [...VERBATIM[type], ...VERBATIM.any]),
    ...(type === "array" ? misordered(from, to) : []),
  ];
}

/** A tuple is advertised as a list, with the order of its items in a sentence. That too passes only if it is the same. */
function misordered(from: Alternative, to: Alternative): string[] {
  const ordersOf = (alternative: Alternative) =>
    stated(alternative, "description").flatMap((text) => /In order: (.+)\.$/.exec(String(text))?.[1] ?? []);
  const met = ordersOf(from);
  return ordersOf(to).flatMap((order) => (met.includes(order) ? [] : `in another order than: ${order}`));
}

function unmatched(from: Alternative, to: Alternative, keywords: string[]): string[] {
  return keywords.flatMap((keyword) => {
    const met = stated(from, keyword).map((demand) => canonicalJson(demand));
    return stated(to, keyword)
      .filter((demand) => !met.includes(canonicalJson(demand)) && !(keyword === "uniqueItems" && !demand))
      .map((demand) => `a value that fails ${keyword}: ${JSON.stringify(demand)}`);
  });
}

function numbers(alternative: Alternative, keyword: string): number[] {
  return stated(alternative, keyword).filter((value) => typeof value === "number");
}

function highest(alternative: Alternative, keyword: string): number {
  return Math.max(0, ...numbers(alternative, keyword));
}

export function lowest(alternative: Alternative, keyword: string): number {
  return Math.min(...numbers(alternative, keyword));
}

function isInteger(alternative: Alternative): boolean {
  const isWhole = (type: unknown) => ![type].flat().includes("number");
  return stated(alternative, "type").some(isWhole) || numbers(alternative, "multipleOf").some(Number.isInteger);
}

/** The upper bound, or with a `sign` of -1 the lower one negated, so that less is always tighter. */
function bound(alternative: Alternative, sign: 1 | -1): { limit: number; isOpen: boolean } {
  const tightest = (keyword: string) => Math.min(...numbers(alternative, keyword).map((limit) => sign * limit));
  const closed = tightest(sign > 0 ? "maximum" : "minimum");
  const open = tightest(sign > 0 ? "exclusiveMaximum" : "exclusiveMinimum");
  if (isInteger(alternative)) return { limit: Math.min(Math.floor(closed), Math.ceil(open) - 1), isOpen: false };
  return { limit: Math.min(closed, open), isOpen: open <= closed && open < Infinity };
}

function numberExcesses(from: Alternative, to: Alternative): string[] {
  const found = isInteger(to) && !isInteger(from) ? ["a fraction"] : [];
  for (const sign of [-1, 1] as const) {
    const [had, has] = [bound(from, sign), bound(to, sign)];
    if (had.limit < has.limit || (had.limit === has.limit && (had.isOpen || !has.isOpen))) continue;
    const side = sign > 0 ? "more" : "less";
    found.push(has.isOpen ? `${sign * has.limit} or ${side}` : `${side} than ${sign * has.limit}`);
  }
  const steps = [...numbers(from, "multipleOf"), ...(isInteger(from) ? [1] : [])];
  for (const multipleOf of numbers(to, "multipleOf")) {
    const isKept = steps.some((step) => schemaChecker({ multipleOf })(step).length === 0);
    if (!isKept) found.push(`a number that is no multiple of ${multipleOf}`);
  }
  return found;
}
