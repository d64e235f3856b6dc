/** Zod 3, which has no JSON Schema of its own. */
import * as parts from "./library.js";
import type { LibraryCheck, Describe, Description, Library } from "./library.js";

interface Schema {
  _def: Definition;
}

/** Each field is there only for the types that have it. */
interface Definition {
  typeName: string;
  description?: string;
  checks?: { kind: string; value: number; inclusive?: boolean; regex: RegExp }[];
  minLength?: { value: number } | null;
  maxLength?: { value: number } | null;
  exactLength?: { value: number } | null;
  innerType: Schema;
  defaultValue(): unknown;
  getter(): Schema;
  shape(): Record<string, Schema>;
  catchall: Schema;
  unknownKeys: string;
  /** The items of an array, or what a brand is put on. */
  type: Schema;
  keyType?: Schema;
  valueType: Schema;
  items: Schema[];
  rest: Schema | null;
  options: Schema[];
  left: Schema;
  right: Schema;
  in: Schema;
  schema: Schema;
  effect: { type: string };
  value: unknown;
  values: unknown[] & Record<string, unknown>;
}

const WRAPPERS = /^Zod(?:Optional|Nullable|Default|Readonly|Catch)$/;

export const zod3: Library<Schema> = {
  describe({ _def: def }, inner) {
    const described = structureOf(def, inner);
    const type = parts.withChecks(described.type, [
      ...(def.checks ?? []).map(checkOf),
      { minSize: (def.exactLength ?? def.minLength)?.value, maxSize: (def.exactLength ?? def.maxLength)?.value },
    ]);
    return parts.withText({ ...described, type }, def.description);
  },
  isRefined({ _def: def }) {
    if (def.typeName === "ZodLazy") return zod3.isRefined(def.getter());
    if (def.keyType?._def.checks?.length) return true;
    const inner = [def.innerType, def.left, def.right, def.keyType, def.typeName === "ZodBranded" && def.type];
    return def.typeName === "ZodEffects" || inner.some((each) => each && zod3.isRefined(each));
  },
  member({ _def: def }, key) {
    if (WRAPPERS.test(def.typeName)) return zod3.member(def.innerType, key);
    switch (def.typeName) {
      case "ZodLazy":
        return zod3.member(def.getter(), key);
      case "ZodBranded":
        return zod3.member(def.type, key);
      case "ZodEffects":
        return def.effect.type === "refinement" ? zod3.member(def.schema, key) : undefined;
      case "ZodObject":
        if (key !== null && Object.hasOwn(def.shape(), key)) return def.shape()[key];
        return def.catchall._def.typeName === "ZodNever" ? undefined : def.catchall;
      case "ZodArray":
        return def.type;
      case "ZodRecord":
        return def.valueType;
      case "ZodTuple":
        return key === null ? undefined : def.items[Number(key)];
      case "ZodIntersection":
        return parts.soleMember(zod3, [def.left, def.right], key);
      default:
        return undefined;
    }
  },
};

function structureOf(def: Definition, inner: Describe<Schema>): Description {
  const kind = def.typeName.slice("Zod".length).toLowerCase();
  const scalar = parts.scalarOf(kind);
  if (scalar) return scalar;
  switch (kind) {
    case "literal":
      return parts.literals([def.value]);
    case "enum":
      return parts.literals(def.values);
    case "nativeenum":
      return parts.literals(parts.enumValues(def.values));
    case "object":
      return parts.objectOf(
        def.shape(),
        inner,
        def.unknownKeys === "passthrough" ? parts.ANYTHING : inner(def.catchall),
      );
    case "record":
      return parts.recordOf(inner(def.valueType));
    case "array":
      return { type: { kind, items: inner(def.type).type } };
    case "tuple":
      return parts.tupleOf(def.items.map(inner), def.rest ? inner(def.rest) : undefined);
    case "union":
    case "discriminatedunion":
      return parts.choice(def.options.map(inner));
    case "intersection":
      return parts.intersection([def.left, def.right].map(inner));
    case "optional":
      return { ...inner(def.innerType), optional: true };
    case "nullable":
      return parts.nullable(inner(def.innerType));
    case "default":
      return parts.withDefault(inner(def.innerType), () => def.defaultValue());
    case "catch":
      return { ...inner(def.innerType), optional: true, isLenient: true };
    case "readonly":
      return inner(def.innerType);
    case "branded":
      return inner(def.type);
    case "lazy":
      return inner(def.getter());
    case "pipeline":
      return inner(def.in);
    case "effects":
      return { ...inner(def.schema), ...(def.effect.type === "preprocess" && { isLenient: true }) };
    default:
      return { ...parts.ANYTHING, optional: kind === "any" || kind === "unknown" };
  }
}

function checkOf({
  kind,
  value,
  inclusive,
  regex,
}: NonNullable<Definition["checks"]>[number]): LibraryCheck | undefined {
  switch (kind) {
    // Strings and numbers have checks of the same names, and each takes the keyword that fits it.
    case "min":
      return inclusive === false ? { exclusiveMinimum: value } : { minimum: value, minSize: value };
    case "max":
      return inclusive === false ? { exclusiveMaximum: value } : { maximum: value, maxSize: value };
    case "length":
      return { minSize: value, maxSize: value };
    case "int":
      return { integer: true };
    case "multipleOf":
      return { multipleOf: value };
    case "regex":
      return { pattern: regex };
    case "startsWith":
      return parts.holding(value, "^");
    case "endsWith":
      return parts.holding(value, "", "$");
    case "includes":
      return parts.holding(value);
    default:
      return { format: parts.ZOD_FORMATS.get(kind) };
  }
}
