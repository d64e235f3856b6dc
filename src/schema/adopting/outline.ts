/**
 * A rough reading of an author's JSON Schema, enough to repair arguments and to tell which keys it names.
 * Where it is unsure it changes and refuses nothing: the author's validator has the last word.
 */
import { type JsonObject, isJsonObject } from "../../protocol/messages.js";
import {
  admitsType,
  compositionOf,
  itemSchema,
  type JsonType,
  jsonTypeOf,
  leadingItems,
  literalsOf,
  memberSchema,
  propertiesOf,
  requiredOf,
} from "../../protocol/schema-reader.js";
import { setOwn, spelledValue } from "../repairs.js";
import type { Key } from "../wording.js";
import { spend } from "../work-limit.js";
import { withinWorkLimit } from "./validator.js";

/** The schemas that may apply to one value. An empty one admits anything. */
export type Outline = JsonObject[];

const ANYTHING: JsonObject = {};

export function outlineOf(schema: unknown, root: JsonObject, seen = new Set<unknown>()): Outline {
  if (schema === false || seen.has(schema)) return [];
  if (!isJsonObject(schema)) return [ANYTHING];
  seen.add(schema);
  const { all, unions } = compositionOf(schema, root);
  const parts = [...unions.flat(), ...all];
  const saysMore =
    parts.length === 0 || "properties" in schema || "items" in schema || (schema.type ?? "object") !== "object";
  return [...(saysMore ? [schema] : []), ...joined(parts, root, seen)];
}

function joined(schemas: unknown[], root: JsonObject, seen = new Set<unknown>()): Outline {
  return schemas.flatMap((schema) => outlineOf(schema, root, seen));
}

/** What is asked of an outline for each value, worked out once. */
interface Summary {
  byType: Partial<Record<JsonType, Outline>>;
  /** For each schema, the properties that list their values. */
  tags: [name: string, values: unknown[]][][];
  names: Set<string>;
  required: Set<string>;
  tupleLength: number;
  /** By the root that references lead into, then by key. All the keys that no schema names share one entry. */
  members: WeakMap<JsonObject, Map<Key | undefined, Outline>>;
}

interface Interned {
  outline?: Outline;
  longer: WeakMap<JsonObject, Interned>;
}

const summaries = new WeakMap<Outline, Summary>();
const shortest: Interned = { longer: new WeakMap() };

/** One array for all outlines of the same schemas, so that a recursive schema has few however deep a value goes. */
export function interned(outline: Outline): Outline {
  let entry = shortest;
  for (const schema of outline) {
    if (!entry.longer.has(schema)) entry.longer.set(schema, { longer: new WeakMap() });
    entry = entry.longer.get(schema)!;
  }
  return (entry.outline ??= outline);
}

function summaryOf(outline: Outline): Summary {
  let summary = summaries.get(outline);
  if (summary) return summary;
  const properties = outline.map((schema) => Object.entries(propertiesOf(schema)));
  summary = {
    byType: {},
    tags: properties.map((own) =>
      own.flatMap(([name, property]): Summary["tags"][number] => {
        const values = literalsOf(property);
        return values ? [[name, values]] : [];
      }),
    ),
    names: new Set(properties.flat().map(([name]) => name)),
    required: new Set(outline.flatMap(requiredOf)),
    tupleLength: Math.max(0, ...outline.map((schema) => leadingItems(schema).length)),
    members: new WeakMap(),
  };
  summaries.set(outline, summary);
  return summary;
}

/** The part of an outline that admits the JSON type of `value`. */
export function admitting(outline: Outline, value: unknown): Outline {
  const type = jsonTypeOf(value);
  return (summaryOf(outline).byType[type] ??= interned(outline.filter((schema) => admitsType(schema, type))));
}

/** The branches that an object's tags leave possible. */
export function branchesFor(outline: Outline, value: JsonObject): Outline {
  const objects = admitting(outline, value);
  if (objects.length < 2) return objects;
  spend(objects.length);
  const { tags } = summaryOf(objects);
  const tagged = objects.filter((_, index) =>
    tags[index]!.every(([name, values]) => !Object.hasOwn(value, name) || values.includes(value[name])),
  );
  return tagged.length > 0 && tagged.length < objects.length ? interned(tagged) : objects;
}

export function outlineAt(outline: Outline, key: Key, root: JsonObject): Outline {
  const { members, names, tupleLength } = summaryOf(outline);
  const slot = typeof key === "number" ? Math.min(key, tupleLength) : names.has(key) ? key : undefined;
  let known = members.get(root);
  if (!known) members.set(root, (known = new Map()));
  let member = known.get(slot);
  if (member) return member;
  const schemas = outline.flatMap((schema) =>
    typeof key === "number"
      ? [itemSchema(schema, key)]
      : (memberSchema(schema, key) ?? (schema.properties ? [] : true)),
  );
  known.set(slot, (member = interned(joined(schemas, root))));
  return member;
}

/** `value` with the lossless repairs made wherever the schema does not admit the type that was sent. It is copied only if it changes. */
export function repaired(value: unknown, outline: Outline, root: JsonObject): unknown {
  if (outline.length === 0 || (outline.length === 1 && outline[0] === ANYTHING)) return value;
  spend(2);
  if (typeof value === "string" && admitting(outline, value).length === 0) {
    const spelled = spelledValue(value);
    return spelled !== undefined && admitting(outline, spelled).length > 0 ? repaired(spelled, outline, root) : value;
  }
  if (Array.isArray(value)) return repairedItems(value, admitting(outline, value), root);
  return isJsonObject(value) ? repairedMembers(value, branchesFor(outline, value), root) : value;
}

function repairedItems(items: unknown[], lists: Outline, root: JsonObject): unknown[] {
  let copy: unknown[] | undefined;
  for (let index = 0; index < items.length; index++) {
    const sent = items[index];
    if (typeof sent === "number") continue;
    const item = repaired(sent, outlineAt(lists, index, root), root);
    if (item !== sent) (copy ??= [...items])[index] = item;
  }
  return copy ?? items;
}

function repairedMembers(object: JsonObject, branches: Outline, root: JsonObject): JsonObject {
  const { names, required } = summaryOf(branches);
  const keys = Object.keys(object);
  let copy: JsonObject | undefined;
  for (const [index, key] of keys.entries()) {
    const sent = object[key];
    const outline = outlineAt(branches, key, root);
    const isListed = (schema: JsonObject) => sent === null || (literalsOf(schema)?.includes(sent) ?? true);
    const leftOut =
      (sent === null || sent === "") &&
      names.has(key) &&
      !required.has(key) &&
      !admitting(outline, sent).some(isListed);
    const member = leftOut ? undefined : repaired(sent, outline, root);
    if (!copy && member !== sent) {
      copy = {};
      for (const earlier of keys.slice(0, index)) setOwn(copy, earlier, object[earlier]);
    }
    if (copy && !leftOut) setOwn(copy, key, member);
  }
  return copy ?? object;
}

/**
 * A tool's arguments as it will read them, with repairs such as 3 for `"3"`, for code that must judge them beforehand.
 * @example
 * const args = repairedArguments(call.params.arguments, tool.define().inputSchema);
 */
export function repairedArguments(args: JsonObject, inputSchema: JsonObject): JsonObject {
  return withinWorkLimit(args, () =>
    repaired(args, interned(outlineOf(inputSchema, inputSchema)), inputSchema),
  ) as JsonObject;
}
