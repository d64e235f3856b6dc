/** Gives a result the fields that class-transformer renames or computes. Those that it excludes are not in the type. */
import type { JsonObject } from "../../protocol/messages.js";
import { entriesOf, readProperty } from "../encoding/containers.js";
import { hasToJson, jsonOf, visibleFields } from "../encoding/to-json.js";
import { setOwn } from "../repairs.js";
import type { ObjectType, Property, Serialized, Type } from "../signature.js";
import { childrenOf, type Definitions, optionsOf, reaches } from "../types.js";
import type { Class } from "./classes.js";

type InstanceToPlain = (instance: object, options: object) => JsonObject;

const isSerialized = (type: Type) => type.kind === "object" && type.properties.some((each) => each.serialized);

/** The function that it returns copies what it changes, and leaves whatever does not fit `returns` to the encoder. */
export function createSerializer(
  returns: Type,
  definitions: Definitions,
  valueOf: (reference: string) => unknown,
): (result: unknown) => unknown {
  const known = new Map<Type, boolean>();
  const matters = (type: Type) =>
    known.get(type) ?? known.set(type, reaches(type, definitions, isSerialized)).get(type)!;

  function serialize(value: unknown, types: Type[], above: Set<unknown>): unknown {
    if (typeof value !== "object" || value === null || value instanceof Error || above.has(value)) return value;
    if (!types.some(matters)) return value;
    const options = types.flatMap((type) => optionsOf(type, definitions));
    const objects = options.filter((option) => option.kind === "object");
    const inner = (member: unknown, memberTypes: Type[]) => serialize(member, memberTypes, above);
    above.add(value);
    try {
      const converted = options.flatMap((option) => (option.kind === "toJSON" ? option.json : []));
      if (converted.length > 0 && hasToJson(value)) return { toJSON: () => inner(jsonOf(value), converted) };
      if (Array.isArray(value) || value instanceof Set) {
        const itemTypes = options.filter(({ kind }) => kind === "array" || kind === "tuple").flatMap(childrenOf);
        const items = Array.from(value, (item) => inner(item, itemTypes));
        return value instanceof Set ? new Set(items) : items;
      }
      const others = objects.flatMap(({ rest }) => rest?.values ?? []);
      if (value instanceof Map) return new Map(Array.from(value, ([key, member]) => [key, inner(member, others)]));
      const isBuiltIn =
        value instanceof Date || value instanceof URL || value instanceof Promise || ArrayBuffer.isView(value);
      return isBuiltIn ? value : copy(value as JsonObject, objects, others, inner);
    } finally {
      above.delete(value);
    }
  }

  function copy(
    value: JsonObject,
    objects: ObjectType[],
    others: Type[],
    inner: (member: unknown, types: Type[]) => unknown,
  ) {
    const fields = visibleFields(value);
    if (!fields) return value;
    const all = objects.flatMap((object) => object.properties);
    const plains = new Map<string, JsonObject>();
    const result: JsonObject = {};
    for (const [key, member] of others.length > 0 ? entriesOf(fields) : [])
      setOwn(result, key as string, inner(member, others));
    for (const name of new Set(all.map((property) => property.name))) {
      const namesakes = all.filter((property) => property.name === name);
      const serialized = namesakes.find((property) => appliesTo(value, property))?.serialized;
      if (!serialized && !(name in value || name in fields)) continue;
      const member = serialized?.by
        ? plainOf(value, serialized.by, plains)[name]
        : readProperty(fields, serialized?.from ?? name);
      setOwn(
        result,
        name,
        inner(
          member,
          namesakes.map(({ type }) => type),
        ),
      );
    }
    return result;
  }

  /** In a union, the value may be of another branch. */
  function appliesTo(value: object, { serialized }: Property): boolean {
    if (!serialized) return false;
    if (serialized.by && value instanceof (valueOf(serialized.by.class) as Class)) return true;
    return serialized.from in value;
  }

  function plainOf(value: object, by: NonNullable<Serialized["by"]>, plains: Map<string, JsonObject>): JsonObject {
    const Class = valueOf(by.class) as Class;
    if (!plains.has(by.class)) {
      // An object that only has the class's type, such as a row or a spread copy, is redacted all the same.
      const instance: object =
        value instanceof Class
          ? value
          : Object.create(Class.prototype as object, Object.getOwnPropertyDescriptors(value));
      plains.set(by.class, (valueOf(by.instanceToPlain) as InstanceToPlain)(instance, { enableCircularCheck: true }));
    }
    return plains.get(by.class)!;
  }

  return (result) => serialize(result, [returns], new Set());
}
