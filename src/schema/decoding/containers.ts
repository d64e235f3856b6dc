import { type JsonObject, isJsonObject } from "../../protocol/messages.js";
import { byIndexKey, checkOf, countCheck, stringRules } from "../constraints.js";
import { getOwn, setOwn } from "../repairs.js";
import type { ArrayType, ObjectType, Property, TupleType, Type } from "../signature.js";
import { admitsNull, childrenOf, type Definitions, optionsOf, tupleBounds, tupleSlot } from "../types.js";
import { expected, unknownKey } from "../wording.js";
import { type DecoderBuilder, type Decode, repairOr, type DecodeState } from "./decode.js";
import { must, Refusal } from "./refusal.js";
import { setOf } from "./sets.js";

export function arrayDecoder(type: ArrayType, wrongKind: Refusal, { decoderOf }: DecoderBuilder): Decode {
  const decodeItem = decoderOf(type.items);
  const checkCount = countCheck(type);
  const decodeList = listDecoder(type, () => decodeItem, wrongKind);
  if (!type.set) return decodeList;
  return (value, run) => {
    const items = decodeList(value, run);
    if (items instanceof Refusal) return items;
    const set = setOf(items as unknown[]);
    const demand = checkCount(set.size);
    return demand === undefined ? set : must(`${demand}, not counting repeats`);
  };
}

export function tupleDecoder(type: TupleType, wrongKind: Refusal, builder: DecoderBuilder): Decode {
  const slots = childrenOf(type).map((item, slot) =>
    slot >= type.required && slot < type.items.length ? optionalDecoder(item, builder) : builder.decoderOf(item),
  );
  return listDecoder(tupleBounds(type), (index, length) => slots[tupleSlot(type, index, length)]!, wrongKind);
}

function listDecoder(
  bounds: { minItems?: number; maxItems?: number },
  decoderAt: (index: number, length: number) => Decode,
  wrongKind: Refusal,
): Decode {
  const checkCount = countCheck(bounds);
  return function decode(value, run) {
    if (!Array.isArray(value)) return repairOr(wrongKind, decode, value, run);
    const demand = checkCount(value.length);
    if (demand !== undefined) return must(demand);
    const items: unknown[] = [];
    let refusal: Refusal | undefined;
    for (let index = 0; index < value.length && !refusal?.isFull; index++) {
      const item = decoderAt(index, value.length)(value[index], run);
      if (item instanceof Refusal) (refusal ??= new Refusal()).add(index, item);
      else items.push(item);
    }
    return refusal ?? items;
  };
}

/** Gives `undefined` for a null or an empty string that can only mean "left out". */
function optionalDecoder(type: Type, { decoderOf, definitions }: DecoderBuilder): Decode {
  const decode = decoderOf(type);
  const takesNull = admitsNull(type, definitions);
  const takesEmptyText = optionsOf(type, definitions).some((option) =>
    option.kind === "enum" ? option.values.includes("") : ["string", "bytes", "any"].includes(option.kind),
  );
  return (value, run) => {
    const isLeftOut = typeof value === "string" ? !takesEmptyText && value.length === 0 : value === null && !takesNull;
    return isLeftOut && run.repair ? undefined : decode(value, run);
  };
}

export function missing({ type }: Pick<Property, "type">, definitions: Definitions): Refusal {
  return new Refusal(() => `is required and must be ${expected(type, definitions)}`);
}

export function objectDecoder(type: ObjectType, wrongKind: Refusal, builder: DecoderBuilder): Decode {
  const inOrder = type.properties.map(({ name, type: member, optional }, position) => ({
    name,
    position,
    optional,
    decode: optional ? optionalDecoder(member, builder) : builder.decoderOf(member),
  }));
  const members = new Map(inOrder.map((member) => [member.name, member]));
  const { map } = type;
  const required = type.properties.filter((property) => !property.optional);
  const filled = type.properties.filter((property) => property.filled);
  const decodeOther = otherKeyDecoder(type, builder);

  /** Gives the fields of a class their initial values, and adds to `refusal` any that breaks its own type. */
  function fill(result: JsonObject, run: DecodeState, refusal: Refusal | undefined): Refusal | undefined {
    for (const { name, default: initial } of filled) {
      if (Object.hasOwn(result, name)) continue;
      // Copied for each call, so that no two calls share an array.
      const decoded = members.get(name)!.decode(structuredClone(initial), run);
      if (decoded instanceof Refusal) (refusal ??= new Refusal()).add(name, decoded);
      else setOwn(result, name, decoded);
    }
    return refusal;
  }

  function withMissing(value: JsonObject, refusal = new Refusal()): Refusal {
    for (const property of required) {
      if (getOwn(value, property.name) === undefined)
        refusal.add(property.name, missing(property, builder.definitions));
    }
    return refusal;
  }

  return function decode(value, run) {
    if (!isJsonObject(value)) return repairOr(wrongKind, decode, value, run);
    const result: JsonObject | Map<string, unknown> = map ? new Map() : {};
    let refusal: Refusal | undefined;
    let found = 0;
    let expectedAt = 0;
    // V8 reads the members of a `for…in` loop without looking them up, and keys mostly come in their declared order.
    for (const key in value) {
      const sent = value[key];
      if (sent === undefined || !Object.prototype.hasOwnProperty.call(value, key)) continue;
      const member =
        expectedAt < inOrder.length && inOrder[expectedAt]!.name === key ? inOrder[expectedAt] : members.get(key);
      if (member) expectedAt = member.position + 1;
      if (member && !member.optional) found++;
      const decoded = member ? member.decode(sent, run) : decodeOther(key, sent, run);
      if (decoded instanceof Refusal) {
        if ((refusal ??= new Refusal()).add(key, decoded).isFull) return refusal;
      } else if (map) (result as Map<string, unknown>).set(key, decoded);
      else if (decoded !== undefined || !member?.optional) setOwn(result as JsonObject, key, decoded);
    }
    if (filled.length > 0) refusal = fill(result as JsonObject, run, refusal);
    return found < required.length ? withMissing(value, refusal) : (refusal ?? result);
  };
}

/** Decodes the value under a key that is none of the properties. */
function otherKeyDecoder({ properties, rest }: ObjectType, { decoderOf }: DecoderBuilder) {
  if (!rest) {
    const names = properties.map((property) => property.name);
    return (key: string): unknown => new Refusal(() => unknownKey(key, names));
  }
  const checkKey = rest.keys && checkOf(stringRules(rest.keys));
  const decoderFor = byIndexKey(rest, decoderOf);
  return (key: string, value: unknown, run: DecodeState): unknown => {
    const demand = checkKey?.(key);
    return demand === undefined ? decoderFor(key)(value, run) : new Refusal(`is not a valid key: keys must ${demand}`);
  };
}
