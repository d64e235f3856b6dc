/** Finds the place in a schema that a type stands for. */
import type { SchemaValidator, Type } from "../signature.js";
import { type Definitions, resolve } from "../types.js";

export const schemasOn = ({ validators = [] }: Type) => validators.filter((each) => each.kind === "schema");

type Member = [key: string | null, type: Type];

/** Under a deep partial only the innermost values have validators, so a container's place is worked out from theirs. */
export function originFinder(definitions: Definitions): (type: Type) => SchemaValidator | undefined {
  const known = new Map<Type, SchemaValidator | undefined>();

  function originOf(written: Type): SchemaValidator | undefined {
    const type = resolve(written, definitions);
    if (known.has(type)) return known.get(type);
    // A type may hold itself.
    known.set(type, undefined);
    const inner = () => (type.kind === "union" ? type.options.map(originOf) : membersOf(type).map(holderOf));
    const origin = schemasOn(type)[0] ?? inner().find(Boolean);
    known.set(type, origin);
    return origin;
  }

  function holderOf([key, member]: Member): SchemaValidator | undefined {
    const origin = originOf(member);
    const { path = [], pickedDepth = 0 } = origin ?? {};
    return origin && path.length > pickedDepth && path.at(-1) === key
      ? { ...origin, path: path.slice(0, -1) }
      : undefined;
  }

  return originOf;
}

function membersOf(type: Type): Member[] {
  if (type.kind === "array") return [[null, type.items]];
  if (type.kind === "tuple") return type.items.map((item, index) => [String(index), item]);
  if (type.kind !== "object") return [];
  const named = type.properties.map((property): Member => [property.name, property.type]);
  return type.rest ? [...named, [null, type.rest.values]] : named;
}
