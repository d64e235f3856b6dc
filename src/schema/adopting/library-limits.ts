/**
 * Brings the costly parts of a Zod or Valibot schema under the work limit. The libraries have no hook for this, so methods
 * of the schema's own objects are wrapped. Their answers stay the same, and outside a check of ours so does all else.
 */
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "../../protocol/messages.js";
import { patternTest } from "../patterns/pattern-test.js";
import { hostOf, spendOnHost } from "../urls.js";
import { isWorkLimited, spend } from "../work-limit.js";
import { addShortcuts, shortcutOptions } from "./zod-shortcuts.js";

/** For a schema that makes a new one at each level, and so never ends. */
const MAX_PARTS = 50_000;
/** What trying the branches of a union on an object costs. */
const UNION_STEPS = 40;
/** For each whole schema, the options with which it checks a large value. */
const roots = new WeakMap<object, object>();
const wrapped = new WeakSet<object>();

/** Gives the options with which the library should check a large value, so that it stops at the first few problems. */
export function limitLibrary(schema: object): object {
  const known = roots.get(schema);
  if (known) return known;
  const vendor = (schema as Partial<StandardSchemaV1>)["~standard"]?.vendor ?? "zod";
  const parts = new Set(vendor === "zod" || vendor === "valibot" ? [schema] : []);
  for (const part of parts) {
    if (parts.size < MAX_PARTS)
      for (const inner of partsOf(part as JsonObject)) if (Object(inner) === inner) parts.add(inner as object);
  }
  const added = [...parts].filter((part) => !wrapped.has(part) && wrapped.add(part)) as JsonObject[];
  for (const part of added) limitPart(part);
  addShortcuts(added);
  const isIntersection = (part: { _zod?: { def: JsonObject } }) => part._zod?.def.type === "intersection";
  const options = shortcutOptions(parts.size >= MAX_PARTS || [...parts].some(isIntersection));
  roots.set(schema, options);
  return options;
}

function limitPart(part: JsonObject): void {
  if (part instanceof RegExp) return replaceTest(part);
  const zod = part._zod as (JsonObject & { def: JsonObject }) | undefined;
  if (zod?.def.type === "union" && !zod.def.discriminator) limitUnion(zod, "run");
  else if (zod?.def.format === "url") limitUrl(zod, "check");
  else if (part.type === "union") limitUnion(part, "~run");
  else if (part.type === "url") limitUrl(part, "~run");
}

/** Both libraries pass the value at hand in an object, as a method's first argument. */
function wrap(owner: JsonObject, name: string, around: (value: unknown, run: () => unknown) => unknown): void {
  const method = owner[name];
  if (typeof method !== "function") return;
  Reflect.set(owner, name, function (this: unknown, payload: { value: unknown }, context: unknown): unknown {
    return around(payload.value, () => method.call(this, payload, context));
  });
}

/** A union within itself checks all the levels below once for each branch, which takes exponential time. */
function limitUnion(owner: JsonObject, name: string): void {
  let depth = 0;
  wrap(owner, name, (value, run) => {
    if (depth > 0 && typeof value === "object") spend(UNION_STEPS);
    depth++;
    try {
      return run();
    } finally {
      depth--;
    }
  });
}

function limitUrl(owner: JsonObject, name: string): void {
  wrap(owner, name, (value, run) => {
    if (typeof value === "string") spendOnHost(hostOf(value.trim()));
    return run();
  });
}

function partsOf(part: JsonObject): unknown[] {
  if (ArrayBuffer.isView(part)) return [];
  const zod = part._zod as { def: JsonObject; innerType?: unknown } | undefined;
  const def = (zod?.def ?? part._def ?? part) as JsonObject;
  if (typeof def === "function") return [];
  // A default is the author's data, or a getter that would make some.
  const skipped = def !== part ? "defaultValue" : "~run" in part ? "default" : undefined;
  const members = Object.keys(def).flatMap((key) => (key === skipped || key === "~standard" ? [] : [def[key]]));
  if (zod) return [zod.innerType, ...members];
  // Zod 3 keeps an object's shape and a lazy schema behind functions.
  const made = def === part ? [] : [def.shape, def.getter].map((make) => typeof make === "function" && make());
  return [...made, ...members];
}

function replaceTest(expression: RegExp): void {
  if (/[gyv]/.test(expression.flags) || Object.hasOwn(expression, "test") || !Object.isExtensible(expression)) return;
  const copy = new RegExp(expression);
  const linear = patternTest(copy);
  const test = (text: string) => (isWorkLimited() && typeof text === "string" ? linear(text) : copy.test(text));
  Object.defineProperty(expression, "test", { value: test, configurable: true, writable: true });
}
