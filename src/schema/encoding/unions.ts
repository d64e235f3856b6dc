/** A value may fit several branches of a union. It then keeps what any of them declares, and nothing else. */
import { byIndexKey, checkOf, stringRules } from "../constraints.js";
import type { ArrayType, ObjectType, TupleType, Type, UnionType } from "../signature.js";
import { childrenOf, findTag, onlyMatch, type Option, optionsOf, tupleSlot } from "../types.js";
import { literals } from "../wording.js";
import { entriesOf, mayBeAbsent, presentItems, readProperty } from "./containers.js";
import { ANY_KEY, type EncoderBuilder, type Encode, type Mismatch, type Output } from "./encode.js";
import { hasToJson, jsonOf, visibleFields } from "./to-json.js";
import { encodeUntyped } from "./untyped.js";

export function unionEncoder(type: UnionType, wrongKind: Mismatch, builder: EncoderBuilder): Encode {
  const options = optionsOf(type, builder.definitions);
  if (options.some(({ kind }) => kind === "any")) return encodeUntyped;
  const encoders = new Map<string, Encode>();
  for (const category of new Set(options.flatMap(categoriesOf))) {
    const branches = options.filter((option) => categoriesOf(option).includes(category));
    encoders.set(category, taggedEncoder(branches, builder) ?? branchEncoder(branches, builder));
  }
  // An array or a Date with no branch of its own is tried against the object branches, which it may also satisfy.
  const encodeObject = encoders.get("object");
  // A lone object branch masks an error itself. Otherwise the branch must be chosen by what will be sent.
  const objects = options.filter((option) => categoriesOf(option).includes("object"));
  const masks = objects.length > 1 || objects.some(({ kind }) => kind !== "object");
  return (returned, out) => {
    const value = masks ? out.masked(returned) : returned;
    const encode = encoders.get(categoryOf(value)) ?? (typeof value === "object" && value ? encodeObject : undefined);
    return encode ? encode(value, out) : wrongKind;
  };
}

function categoryOf(value: unknown): string {
  if (typeof value !== "object") return typeof value;
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (Object.getPrototypeOf(value) === Object.prototype) return "object";
  if (value instanceof Date) return "date";
  if (value instanceof Set) return "set";
  if (value instanceof Map) return "map";
  if (value instanceof Uint8Array) return "bytes";
  return value instanceof URL ? "url" : "object";
}

/** The categories of the values that may fit `option`. */
function categoriesOf(option: Option): string[] {
  switch (option.kind) {
    case "enum":
      return option.values.map((value) => typeof value);
    case "array":
      return option.arrayLike ? ["array", "bytes", "object"] : [option.set ? "set" : "array"];
    case "tuple":
      return ["array"];
    case "object":
      return [option.map ? "map" : "object"];
    case "toJSON":
      return ["object", "string", "number"];
    default:
      return [option.kind];
  }
}

function taggedEncoder(branches: Option[], builder: EncoderBuilder): Encode | undefined {
  const tag = findTag(branches, builder.definitions);
  if (!tag) return undefined;
  const encoders = new Map(Array.from(tag.branches, ([value, objects]) => [value, branchEncoder(objects, builder)]));
  const unknownTag = { key: tag.name, inner: { demand: `be ${literals(encoders.keys())}` } };
  return (value, out) => {
    const encode = encoders.get(readProperty(value as object, tag.name));
    return encode ? encode(value, out) : unknownTag;
  };
}

function branchEncoder(branches: Option[], builder: EncoderBuilder): Encode {
  const encoders = branches.map(builder.encoderOf);
  if (encoders.length === 1) return encoders[0]!;
  const keyTests = branches.map((branch) => keyTest(branch, builder));
  return (value, out) => {
    const only = onlyMatch(keyTests, value as object);
    if (only >= 0) return encoders[only]!(value, out);
    const { findings } = out;
    if (typeof value === "object") out.findings ??= new Map();
    const mismatches = encoders.map((encode) => out.attempt(encode, value));
    const fitting = branches.filter((_, index) => !mismatches[index]);
    let mismatch: Mismatch | undefined;
    if (fitting.length === 0) mismatch = mismatches.reduce((a, b) => (depthOf(b!) > depthOf(a!) ? b : a));
    else if (!out.trying) mismatch = encodeMerged(fitting, value, out, builder);
    out.findings = findings;
    return mismatch;
  };
}

/** Whether a value has the keys that a branch requires. */
function keyTest(branch: Option, { definitions }: EncoderBuilder): (value: object) => boolean {
  if (branch.kind !== "object") return () => true;
  const needed = branch.properties.filter((property) => !mayBeAbsent(property, definitions));
  return (value) => needed.every(({ name }) => name in value) || hasToJson(value);
}

function depthOf(mismatch: Mismatch): number {
  return "inner" in mismatch ? depthOf(mismatch.inner) + 1 : 0;
}

/** Writes a value that fits every one of `types`. */
function encodeMerged(types: Type[], returned: unknown, out: Output, builder: EncoderBuilder): Mismatch | undefined {
  const value = out.masked(returned);
  const { encoderOf, definitions } = builder;
  if (typeof value !== "object" || value === null || types.every((type) => type === types[0])) {
    return encoderOf(types[0]!)(value, out);
  }
  const options = [...new Set(types.flatMap((type) => optionsOf(type, definitions)))];
  const fitting = options.filter((option) => !out.attempt(encoderOf(option), value));
  if (fitting.some(({ kind }) => kind === "any")) return encodeUntyped(value, out);

  const converted = fitting.flatMap((option) => (option.kind === "toJSON" ? option.json : []));
  const lists = fitting.filter((option) => option.kind === "array" || option.kind === "tuple");
  const objects = fitting.filter((option) => option.kind === "object");
  if (converted.length > 0 && hasToJson(value)) return encodeMerged(converted, jsonOf(value, out), out, builder);
  if (lists.length > 0) return mergeLists(lists, Array.from(value as Iterable<unknown>), out, builder);
  if (objects.length > 1 && objects.length === fitting.length)
    return mergeObjects(objects, visibleFields(value, out)!, out, builder);
  return encoderOf(fitting.find(({ kind }) => kind !== "object") ?? fitting[0] ?? types[0]!)(value, out);
}

function mergeLists(
  lists: (ArrayType | TupleType)[],
  all: unknown[],
  out: Output,
  builder: EncoderBuilder,
): Mismatch | undefined {
  const items = lists.reduce((present, list) => (list.kind === "tuple" ? presentItems(list, present) : present), all);
  return out.items(items, (item, _, index) => {
    const types = lists.map((list) =>
      list.kind === "array" ? list.items : childrenOf(list)[tupleSlot(list, index, items.length)]!,
    );
    return encodeMerged(types, item, out, builder);
  });
}

function mergeObjects(
  objects: ObjectType[],
  value: object,
  out: Output,
  builder: EncoderBuilder,
): Mismatch | undefined {
  const members = new Map<string, { member: unknown; types: Type[]; shown: string }>();
  const declare = (key: string, member: unknown, type: Type, shown: string) => {
    if (members.has(key)) members.get(key)!.types.push(type);
    else if (member !== undefined) members.set(key, { member, types: [type], shown });
  };
  for (const { properties, rest } of objects) {
    for (const { name, type } of properties) declare(name, readProperty(value, name), type, name);
    if (!rest) continue;
    const checkKey = rest.keys && checkOf(stringRules(rest.keys));
    const typeFor = byIndexKey(rest, (type) => type);
    for (const [key, member] of entriesOf(value) as Iterable<[string, unknown]>) {
      if (!checkKey?.(key) && !properties.some(({ name }) => name === key)) declare(key, member, typeFor(key), ANY_KEY);
    }
  }
  const start = out.plainAt;
  for (const [key, { member, types, shown }] of members) {
    out.key(key, start);
    const inner = encodeMerged(types, member, out, builder);
    if (inner) return { key: shown, inner };
  }
  return out.endObject(start);
}
