/** What strings, numbers and lengths must satisfy, in arguments and results alike. */
import { FORMATS } from "./formats.js";
import { patternTest } from "./patterns/pattern-test.js";
import type { IndexSignature, NumberType, StringType, Type } from "./signature.js";
import { spend } from "./work-limit.js";

export interface ValueRule<Value> {
  /** The JSON Schema keyword that says the same, and its value. */
  keyword: string;
  limit: string | number;
  /** Completes "must …". */
  demand: string;
  test: (value: Value) => boolean;
}

/** Gives the demand of the first rule that a value breaks. */
export type ValueCheck<Value> = (value: Value) => string | undefined;

/** Undefined when there is nothing to check, which lets callers skip a call. */
export function checkOf<Value>(rules: ValueRule<Value>[]): ValueCheck<Value> | undefined {
  if (rules.length === 0) return undefined;
  return (value) => {
    for (const rule of rules) if (!rule.test(value)) return rule.demand;
    return undefined;
  };
}

export function stringRules({ minLength, maxLength, format, patterns = [] }: StringType): ValueRule<string>[] {
  const rules: ValueRule<string>[] = [];
  const add = (keyword: string, limit: string | number, demand: string, test: (text: string) => boolean) =>
    rules.push({ keyword, limit, demand, test });
  // A code point is one or two UTF-16 units, so the length alone settles most cases.
  if (minLength !== undefined) {
    const test = (text: string) => text.length >= minLength * 2 || codePoints(text) >= minLength;
    add("minLength", minLength, `have at least ${counted(minLength, "character")}`, test);
  }
  if (maxLength !== undefined) {
    const test = (text: string) =>
      text.length <= maxLength || (text.length <= maxLength * 2 && codePoints(text) <= maxLength);
    add("maxLength", maxLength, `have at most ${counted(maxLength, "character")}`, test);
  }
  const known = format === undefined ? undefined : FORMATS.get(format);
  if (known) add("format", format!, `be ${known.expected}`, known.test);
  for (const pattern of patterns) {
    const expression = unicodePattern(pattern) ?? new RegExp(pattern);
    add("pattern", pattern, `match the pattern ${pattern}`, patternTest(expression));
  }
  return rules;
}

/** Builds something for each value type of an index signature, and gives a way to pick the one for a key. */
export function byIndexKey<Built>(rest: IndexSignature, build: (type: Type) => Built): (key: string) => Built {
  const widest = build(rest.values);
  if (!rest.narrower) return () => widest;
  const narrower = rest.narrower.map(({ keys, values }) => ({ rules: stringRules(keys), built: build(values) }));
  return (key) => narrower.find(({ rules }) => rules.every(({ test }) => test(key)))?.built ?? widest;
}

const NUMBER_RULES = [
  ["minimum", "be at least", (limit: number) => (value: number) => value >= limit],
  ["maximum", "be at most", (limit: number) => (value: number) => value <= limit],
  ["exclusiveMinimum", "be greater than", (limit: number) => (value: number) => value > limit],
  ["exclusiveMaximum", "be less than", (limit: number) => (value: number) => value < limit],
  ["multipleOf", "be a multiple of", multipleTest],
] as const;

export function numberRules(type: NumberType): ValueRule<number>[] {
  return NUMBER_RULES.filter((rule) => type[rule[0]] !== undefined).map(([keyword, words, test]) => {
    const limit = type[keyword]!;
    return { keyword, limit, demand: `${words} ${limit}`, test: test(limit) };
  });
}

/** Whether a value is of the kind that `type` asks for, before its rules. */
export function numberTest(type: NumberType): (value: unknown) => value is number {
  return (type.integer ? Number.isSafeInteger : Number.isFinite) as (value: unknown) => value is number;
}

export function countCheck(
  {
    minItems = 0,
    maxItems = Infinity,
  }: {
    minItems?: number;
    maxItems?: number;
  },
  noun = "item",
): ValueCheck<number> {
  return (count) => {
    if (count >= minItems && count <= maxItems) return undefined;
    if (minItems === maxItems) return `have exactly ${counted(minItems, noun)}`;
    return count < minItems ? `have at least ${counted(minItems, noun)}` : `have at most ${counted(maxItems, noun)}`;
  };
}

/** A pattern as JSON Schema validators compile it. Undefined for one that only JavaScript's older syntax allows. */
export function unicodePattern(pattern: string): RegExp | undefined {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return undefined;
  }
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function codePoints(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return count;
}

/** Compares the decimals that JSON would write, since in binary 0.07 is no multiple of 0.01. */
function multipleTest(step: number): (value: number) => boolean {
  const scale = Number(`1e${Math.max(0, -decimal(step)[1])}`);
  const scaledStep = Math.round(step * scale);
  return (value) => {
    if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
    // Up to 15 digits, and powers of ten up to 10²², are exact in binary too.
    const scaled = Math.round(value * scale);
    if (scale > 1e22 || scaledStep >= 1e15 || Math.abs(scaled) >= 1e15) return isMultiple(value, step);
    return scaled / scale === value && scaled % scaledStep === 0;
  };
}

function isMultiple(value: number, step: number): boolean {
  spend(60);
  const [valueDigits, valueExponent] = decimal(value);
  const [stepDigits, stepExponent] = decimal(step);
  const shift = 10n ** BigInt(Math.abs(valueExponent - stepExponent));
  return (
    (valueExponent > stepExponent ? (valueDigits * shift) % stepDigits : valueDigits % (stepDigits * shift)) === 0n
  );
}

function decimal(value: number): [digits: bigint, exponent: number] {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}
