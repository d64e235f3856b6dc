import type { JsonObject } from "../../protocol/messages.js";
import { byIndexKey, checkOf, countCheck, stringRules } from "../constraints.js";
import { getOwn } from "../repairs.js";
import type { ArrayType, ObjectType, Property, TupleType } from "../signature.js";
import { childrenOf, type Definitions, optionsOf, tupleBounds, tupleSlot } from "../types.js";
import { ANY_KEY, type EncoderBuilder, type Encode, type Mismatch, type Output } from "./encode.js";
import { pieceOf } from "./writer.js";
import { serializedClassesOf, serializedForm } from "./serialized-classes.js";
import { JSON_IS_NO_OBJECT, NOT_IN_JSON, visibleFields } from "./to-json.js";

export function arrayEncoder(type: ArrayType, wrongKind: Mismatch, { encoderOf }: EncoderBuilder): Encode {
  const encodeItem = encoderOf(type.items);
  const checkCount = (type.minItems ?? type.maxItems) === undefined ? undefined : countCheck(type);
  const { set, arrayLike } = type;
  return (value, out) => {
    const items: unknown = set ? value instanceof Set && [...value] : arrayLike ? listOf(value) : value;
    if (!Array.isArray(items)) return wrongKind;
    const demand = checkCount?.(items.length);
    return demand === undefined ? out.items(items, encodeItem) : { demand };
  };
}

function listOf(value: unknown): unknown {
  const isArrayLike = Number.isSafeInteger((value as ArrayLike<unknown> | null | undefined)?.length);
  return isArrayLike ? Array.from(value as ArrayLike<unknown>) : value;
}

export function tupleEncoder(type: TupleType, wrongKind: Mismatch, { encoderOf }: EncoderBuilder): Encode {
  const slots = childrenOf(type).map(encoderOf);
  const encoderAt = (index: number, length: number) => slots[tupleSlot(type, index, length)]!;
  const checkCount = countCheck(tupleBounds(type));
  return (value, out) => {
    if (!Array.isArray(value)) return wrongKind;
    const items = presentItems(type, value);
    const demand = checkCount(items.length);
    return demand === undefined
      ? out.items(items, (item, _, index) => encoderAt(index, items.length)(item, out))
      : { demand };
  };
}

/** A tuple's items, less the optional ones at its end that are `undefined`. */
export function presentItems(type: TupleType, items: unknown[]): unknown[] {
  let { length } = items;
  if (length > type.items.length) return items;
  while (length > type.required && items[length - 1] === undefined) length--;
  return items.slice(0, length);
}

/** Whether a result may lack a property. `unknown` includes `undefined`, which JSON can only leave out. */
export function mayBeAbsent(property: Property, definitions: Definitions): boolean {
  return (
    property.optional === true ||
    optionsOf(property.type, definitions).some(({ kind }) => kind === "any" || kind === "undefined")
  );
}

/** Reads a declared property. Getters of a class count, but not what every object inherits or the class redacts. */
export function readProperty(value: object, name: string): unknown {
  if (serializedClassesOf(value)?.some(([, , isRedacted]) => isRedacted(name)))
    return getOwn(serializedForm(value) as JsonObject, name);
  return name in Object.prototype ? getOwn(value as JsonObject, name) : (value as JsonObject)[name];
}

/** The entries that an index signature or a `Map` may describe. */
export function entriesOf(value: object): Iterable<[unknown, unknown]> {
  return value instanceof Map ? value : Object.entries(serializedForm(value) ?? value);
}

export function objectEncoder(type: ObjectType, wrongKind: Mismatch, builder: EncoderBuilder): Encode {
  const members = type.properties.map((property) => ({
    name: property.name,
    inherited: property.name in Object.prototype,
    required: !property.optional,
    omissible: mayBeAbsent(property, builder.definitions),
    partlyJson: property.partlyJson === true,
    first: pieceOf(`{${JSON.stringify(property.name)}:`),
    later: pieceOf(`,${JSON.stringify(property.name)}:`),
    encode: builder.encoderOf(property.type),
  }));
  const encodeRest = restEncoder(type, builder);
  // If no property is required, an array or an unawaited promise would be sent as `{}`, so those are refused.
  const fitsAnything = encodeRest !== undefined || members.every((member) => !member.required);

  return (returned, out) => {
    if (typeof returned !== "object" || returned === null) return wrongKind;
    const whole = out.masked(returned);
    if (fitsAnything && (type.map ? !(whole instanceof Map) : isBuiltIn(whole))) return wrongKind;
    const value = visibleFields(whole, out);
    if (!value) return JSON_IS_NO_OBJECT;
    const start = out.plainAt;
    const isSerialized = serializedClassesOf(value) !== undefined;
    for (let index = 0; index < members.length; index++) {
      const { name, inherited, required, omissible, partlyJson, first, later, encode } = members[index]!;
      const member = inherited || isSerialized ? readProperty(value, name) : (value as JsonObject)[name];
      if (member === undefined && omissible) {
        // Otherwise every object would fit a branch such as `{ error: unknown }`, and be cut down to nothing.
        if (required && !(name in whole || name in value)) return { key: name, inner: { demand: "be present" } };
        continue;
      }
      if (member === undefined && value !== whole) return { key: name, inner: NOT_IN_JSON };
      if (partlyJson && isNotData(member) && out.attempt(encode, member)) continue;
      out.piece(out.plainAt === start ? first : later);
      const inner = encode(member, out);
      if (inner) return { key: name, inner };
    }
    return encodeRest?.(value, out, start) ?? out.endObject(start);
  };
}

/** A function, a symbol or an instance of a class. Plain data that breaks its type is an error, and is never left out. */
function isNotData(value: unknown): boolean {
  if (typeof value !== "object") return typeof value === "function" || typeof value === "symbol";
  return value !== null && !Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype;
}

function isBuiltIn(value: object): boolean {
  if (Object.getPrototypeOf(value) === Object.prototype) return false;
  return (
    Array.isArray(value) ||
    ArrayBuffer.isView(value) ||
    [Map, Set, Date, URL, Promise].some((kind) => value instanceof kind)
  );
}

function restEncoder({ properties, rest, map }: ObjectType, { encoderOf }: EncoderBuilder) {
  if (!rest) return undefined;
  const named = new Set(properties.map((property) => property.name));
  const checkKey = rest.keys && checkOf(stringRules(rest.keys));
  const encoderFor = byIndexKey(rest, encoderOf);
  return (value: object, out: Output, start: number): Mismatch | undefined => {
    for (const [key, member] of entriesOf(value)) {
      if (typeof key !== "string") return { demand: "have only strings as keys" };
      if (member === undefined || named.has(key)) continue;
      const demand = checkKey?.(key);
      // An object may have more keys than its type declares, which are cut. A Map may not.
      if (demand !== undefined && map)
        return { key: ANY_KEY, inner: { demand: `have a valid key: keys must ${demand}` } };
      if (demand !== undefined) continue;
      out.key(key, start);
      const inner = encoderFor(key)(member, out);
      if (inner) return { key: ANY_KEY, inner };
    }
    return undefined;
  };
}
