/** Zod 4 and Zod Mini, read through the definitions that https://zod.dev/packages/core documents. */
import * as parts from "./library.js";
import type { LibraryCheck, Describe, Description, Library } from "./library.js";

interface Schema {
  _zod: { def: Definition; innerType: Schema };
  description?: string;
}

/** Each field is there only for the types or the checks that have it. */
interface Definition {
  type: string;
  checks?: Schema[];
  innerType: Schema;
  defaultValue: unknown;
  shape: Record<string, Schema>;
  catchall?: Schema;
  element: Schema;
  keyType?: Schema;
  valueType: Schema;
  items: Schema[];
  rest: Schema | null;
  options: Schema[];
  left: Schema;
  right: Schema;
  in: Schema;
  out: Schema;
  entries: Record<string, unknown>;
  values: unknown[];
  check?: string;
  format: string;
  pattern?: RegExp;
  inclusive: boolean;
  value: number;
  minimum: number;
  maximum: number;
  length: number;
}

/** Zod Mini keeps a description nowhere but in this registry. */
interface Globals {
  __zod_globalRegistry?: { get(schema: Schema): { description?: string } | undefined };
}

const WRAPPERS = /^(?:optional|nullable|default|prefault|nonoptional|readonly|catch)$/;

export const zod: Library<Schema> = {
  describe(schema, inner) {
    const { def } = schema._zod;
    const described = structureOf(schema, inner);
    const checks = [def, ...(def.checks ?? []).map((check) => check._zod.def)].map(checkOf);
    const text = schema.description ?? (globalThis as Globals).__zod_globalRegistry?.get(schema)?.description;
    return parts.withText({ ...described, type: parts.withChecks(described.type, checks) }, text);
  },
  isRefined({ _zod: { def, innerType } }) {
    const inner = [def.innerType, def.left, def.right, def.type === "lazy" && innerType];
    const key = def.keyType?._zod.def;
    if (key && (key.check ?? key.checks?.[0])) return true;
    return (
      (def.checks ?? []).some((check) => !check._zod.def.check?.includes("length")) ||
      inner.some((each) => each && zod.isRefined(each))
    );
  },
  member({ _zod: { def, innerType } }, key) {
    if (WRAPPERS.test(def.type)) return zod.member(def.innerType, key);
    switch (def.type) {
      case "lazy":
        return zod.member(innerType, key);
      case "object":
        return key !== null && Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall;
      case "array":
        return def.element;
      case "record":
        return def.valueType;
      case "tuple":
        return key === null ? undefined : def.items[Number(key)];
      case "intersection":
        return parts.soleMember(zod, [def.left, def.right], key);
      default:
        return undefined;
    }
  },
};

function structureOf({ _zod: { def, innerType } }: Schema, inner: Describe<Schema>): Description {
  const scalar = parts.scalarOf(def.type);
  if (scalar) return scalar;
  switch (def.type) {
    case "literal":
      return parts.literals(def.values);
    case "enum":
      return parts.literals(parts.enumValues(def.entries));
    case "object":
      return parts.objectOf(def.shape, inner, def.catchall && inner(def.catchall));
    case "record":
      return parts.recordOf(inner(def.valueType));
    case "array":
      return { type: { kind: "array", items: inner(def.element).type } };
    case "tuple":
      return parts.tupleOf(def.items.map(inner), def.rest ? inner(def.rest) : undefined);
    case "union":
      return parts.choice(def.options.map(inner));
    case "intersection":
      return parts.intersection([def.left, def.right].map(inner));
    case "optional":
    case "nonoptional":
      return { ...inner(def.innerType), optional: def.type === "optional" };
    case "nullable":
      return parts.nullable(inner(def.innerType));
    case "default":
    case "prefault":
      return parts.withDefault(inner(def.innerType), () => def.defaultValue);
    case "catch":
      return { ...inner(def.innerType), isLenient: true };
    case "readonly":
      return inner(def.innerType);
    case "lazy":
      return inner(innerType);
    case "pipe":
      return def.in._zod.def.type === "transform" ? { ...inner(def.out), isLenient: true } : inner(def.in);
    default:
      return parts.ANYTHING;
  }
}

function checkOf(def: Definition): LibraryCheck | undefined {
  switch (def.check) {
    case "greater_than":
      return def.inclusive ? { minimum: def.value } : { exclusiveMinimum: def.value };
    case "less_than":
      return def.inclusive ? { maximum: def.value } : { exclusiveMaximum: def.value };
    case "multiple_of":
      return { multipleOf: def.value };
    case "number_format":
      return def.format.includes("int") ? { integer: true } : undefined;
    case "min_length":
      return { minSize: def.minimum };
    case "max_length":
      return { maxSize: def.maximum };
    case "length_equals":
      return { minSize: def.length, maxSize: def.length };
    case "string_format": {
      const format = parts.ZOD_FORMATS.get(def.format);
      return format ? { format } : def.pattern && { pattern: def.pattern };
    }
    default:
      return undefined;
  }
}
