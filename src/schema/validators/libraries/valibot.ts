/** Valibot, whose schemas and actions are plain objects. */
import * as parts from "./library.js";
import type { LibraryCheck, Describe, Description, Library } from "./library.js";

/** A schema or an action. Each field is there only for the types that have it. */
interface Schema {
  kind: "schema" | "validation" | "transformation" | "metadata";
  type: string;
  pipe?: Schema[];
  fallback?: unknown;
  wrapped?: Schema;
  default?: unknown;
  getter(input: undefined): Schema;
  entries?: Record<string, Schema>;
  rest?: Schema;
  item: Schema;
  items: Schema[];
  key: Schema;
  value: Schema;
  options: Schema[];
  literal: unknown;
  description?: string;
  requirement: number & RegExp;
}

/** The transformations after which a value is of the same type, so that later checks still describe what is sent. */
const KEEPS_TYPE = /^(?:readonly|brand|flavor|trim\w*|to_(?:lower|upper)_case|normalize)$/;

const LENGTH = /^(?:(?:min_|max_)?length|non_empty)$/;

const FORMATS = new Map([
  ...["email", "uuid", "url", "ipv4", "ipv6"].map((name) => [name, name] as const),
  ["rfc_email", "email"],
  ["iso_date", "date"],
  ["iso_timestamp", "date-time"],
]);

/** The actions after a schema, through the pipes that it was itself made from. */
const actionsOf = ({ pipe: [first, ...actions] = [] }: Schema): Schema[] =>
  first ? [...actionsOf(first), ...actions] : [];

const changesType = ({ kind, type }: Schema) =>
  kind === "schema" || (kind === "transformation" && !KEEPS_TYPE.test(type));

export const valibot: Library<Schema> = {
  describe(schema, inner) {
    const described = structureOf(schema, inner);
    const actions = actionsOf(schema);
    const end = actions.findIndex(changesType);
    const type = parts.withChecks(described.type, actions.slice(0, end < 0 ? undefined : end).map(checkOf));
    return parts.withText(
      { ...described, type, ...("fallback" in schema && { isLenient: true }) },
      actions.findLast((action) => action.type === "description")?.description,
    );
  },
  isRefined(schema) {
    const rules = actionsOf(schema).filter(({ type }) => !LENGTH.test(type));
    const keyRules = schema.type === "record" ? actionsOf(schema.key) : [];
    if ([...rules, ...keyRules].some(({ kind }) => kind === "validation")) return true;
    if (schema.type === "lazy") return valibot.isRefined(schema.getter(undefined));
    const inner = schema.type === "intersect" ? schema.options : [schema.wrapped];
    return inner.some((each) => each && valibot.isRefined(each));
  },
  member(schema, key) {
    if (actionsOf(schema).some(changesType)) return undefined;
    if (schema.wrapped) return valibot.member(schema.wrapped, key);
    if (schema.entries) return key !== null && Object.hasOwn(schema.entries, key) ? schema.entries[key] : schema.rest;
    if (schema.type === "lazy") return valibot.member(schema.getter(undefined), key);
    if (schema.type === "array") return schema.item;
    if (schema.type === "record") return schema.value;
    if (schema.type !== "intersect") return key === null ? undefined : schema.items?.[Number(key)];
    return parts.soleMember(valibot, schema.options, key);
  },
};

function structureOf(schema: Schema, inner: Describe<Schema>): Description {
  const { type: kind, wrapped, entries, rest } = schema;
  if (wrapped) return wrapperOf(schema, inner(wrapped));
  if (entries) return parts.objectOf(entries, inner, kind === "loose_object" ? parts.ANYTHING : rest && inner(rest));
  if (kind.includes("tuple"))
    return parts.tupleOf(schema.items.map(inner), kind === "loose_tuple" ? parts.ANYTHING : rest && inner(rest));
  const scalar = parts.scalarOf(kind);
  if (scalar) return scalar;
  switch (kind) {
    case "literal":
      return parts.literals([schema.literal]);
    case "picklist":
    case "enum":
      return parts.literals(schema.options);
    case "record":
      return parts.recordOf(inner(schema.value));
    case "array":
      return { type: { kind, items: inner(schema.item).type } };
    case "union":
    case "variant":
      return parts.choice(schema.options.map(inner));
    case "intersect":
      return parts.intersection(schema.options.map(inner));
    case "lazy":
      return inner(schema.getter(undefined));
    default:
      return parts.ANYTHING;
  }
}

function wrapperOf({ type, default: fallback }: Schema, wrapped: Description): Description {
  if (type.startsWith("non_")) return { ...wrapped, optional: type === "non_nullable" && wrapped.optional === true };
  const described = type.startsWith("null") ? parts.nullable(wrapped) : wrapped;
  if (type === "nullable") return described;
  const isFixed = fallback !== undefined && typeof fallback !== "function";
  return isFixed ? parts.withDefault(described, () => fallback) : { ...described, optional: true };
}

function checkOf({ kind, type, requirement }: Schema): LibraryCheck | undefined {
  if (kind !== "validation") return undefined;
  switch (type) {
    case "min_value":
      return { minimum: requirement };
    case "max_value":
      return { maximum: requirement };
    case "gt_value":
      return { exclusiveMinimum: requirement };
    case "lt_value":
      return { exclusiveMaximum: requirement };
    case "multiple_of":
      return { multipleOf: requirement };
    case "integer":
    case "safe_integer":
      return { integer: true };
    case "non_empty":
      return { minSize: 1 };
    case "min_length":
      return { minSize: requirement };
    case "max_length":
      return { maxSize: requirement };
    case "length":
      return { minSize: requirement, maxSize: requirement };
    case "starts_with":
      return parts.holding(requirement, "^");
    case "ends_with":
      return parts.holding(requirement, "", "$");
    default:
      if (FORMATS.has(type)) return { format: FORMATS.get(type) };
      return (requirement as unknown) instanceof RegExp ? { pattern: requirement } : undefined;
  }
}
