/** From a `Type` to its JSON Schema. */
import type { JsonObject } from "../../protocol/messages.js";
import { stringRules } from "../constraints.js";
import { mayBeAbsent } from "../encoding/containers.js";
import { setOwn } from "../repairs.js";
import type { ArrayType, ObjectType, Property, TupleType, Type, UnionType } from "../signature.js";
import { childrenOf, definitionOf, type Definitions, indexValues, optionsOf, resolve, tupleBounds } from "../types.js";
import { expected, listed } from "../wording.js";
import { mergeBranches } from "./merge.js";
import {
  anyOf,
  anySchema,
  type Audience,
  described,
  enumSchemas,
  noted,
  numberSchema,
  stringSchema,
} from "./scalars.js";

const MAX_QUOTED_LENGTH = 1000;

export interface Renderer extends Audience {
  definitions: Definitions;
  /** The schema of a type that has a name, without its description: inlined, referred to or cut short. */
  refer(name: string, type: Type): JsonObject;
}

export function schemaOf(
  type: Type,
  renderer: Renderer,
  description = descriptionOf(type, renderer.definitions),
): JsonObject {
  return described(bareSchema(type, renderer), description);
}

export function descriptionOf(type: Type, definitions: Definitions): string | undefined {
  return type.description ?? resolve(type, definitions).description;
}

export function bareSchema(type: Type, renderer: Renderer): JsonObject {
  switch (type.kind) {
    case "string":
      return stringSchema(type, renderer);
    case "number":
      return numberSchema(type, renderer);
    case "enum":
      return anyOf(enumSchemas(type, renderer));
    case "boolean":
      return { type: "boolean" };
    case "null":
    case "undefined":
      return { type: "null" };
    case "date":
      return { type: "string", format: "date-time" };
    case "url":
      // A URL may hold characters, such as `|`, that a client checking `uri` would reject in a result.
      return renderer.restricted || renderer.side === "output"
        ? noted({ type: "string" }, "An absolute URL.")
        : { type: "string", format: "uri" };
    case "bigint":
      return stringSchema({ kind: "string", patterns: ["^-?\\d+$"] }, renderer);
    case "bytes":
      if (!type.base64 && renderer.side === "input") return { type: "string" };
      return renderer.restricted ? noted({ type: "string" }, "Base64.") : { type: "string", contentEncoding: "base64" };
    case "array":
      return listSchema([type.items], type, renderer);
    case "tuple":
      return tupleSchema(type, renderer);
    case "object":
      return objectSchema(type, renderer);
    case "union":
      return unionSchema(type, renderer);
    case "toJSON":
      return bareSchema(type.json, renderer);
    case "ref":
      return renderer.refer(type.name, definitionOf(type.name, renderer.definitions));
    case "any":
      return anySchema();
    case "never":
      return anyOf([]);
  }
}

function isPossible(type: Type, { definitions }: Renderer): boolean {
  return optionsOf(type, definitions).length > 0;
}

function listSchema(
  types: Type[],
  { minItems, maxItems }: Pick<ArrayType, "minItems" | "maxItems">,
  renderer: Renderer,
): JsonObject {
  const items = types.filter((type) => isPossible(type, renderer)).map((type) => schemaOf(type, renderer));
  const most = items.length === 0 ? 0 : maxItems;
  // Clients demand typed items even of an array that must be empty.
  const schema: JsonObject = { type: "array", items: items.length === 0 ? { type: "string" } : anyOf(items) };
  if (minItems) schema.minItems = minItems;
  if (most !== undefined) schema.maxItems = most;
  return schema;
}

function tupleSchema(type: TupleType, renderer: Renderer): JsonObject {
  const slots = childrenOf(type);
  const schema = listSchema(slots, tupleBounds(type), renderer);
  if (slots.length < 2 || !(schema.items as JsonObject).anyOf) return schema;
  const names = slots.map((slot, index) => {
    const name = expected(slot, renderer.definitions);
    if (type.rest && index === type.items.length) return `any number of items, each ${name}`;
    return index >= type.required && index < type.items.length ? `optionally ${name}` : name;
  });
  return noted(schema, `In order: ${names.join("; ")}.`);
}

function objectSchema(type: ObjectType, renderer: Renderer): JsonObject {
  const { side, definitions } = renderer;
  const properties: JsonObject = {};
  const required: string[] = [];
  for (const property of type.properties) {
    if (property.optional && !isPossible(property.type, renderer)) continue;
    setOwn(properties, property.name, propertySchema(property, renderer));
    if (!(side === "output" ? mayBeAbsent(property, definitions) : property.optional)) required.push(property.name);
  }
  const schema = required.length > 0 ? { type: "object", properties, required } : { type: "object", properties };
  return type.rest ? withRest(schema, type, renderer) : schema;
}

function withRest(schema: JsonObject, { rest, map }: ObjectType, renderer: Renderer): JsonObject {
  const types = indexValues(rest).filter((type) => isPossible(type, renderer));
  if (!rest || types.length === 0) return schema;
  const values: Type = types.length === 1 ? types[0]! : { kind: "union", options: types };
  const demands = rest.keys ? stringRules(rest.keys).map((rule) => rule.demand) : [];
  // In a result, another branch of a union may keep a key that this one does not describe.
  const partial = renderer.side === "output" && demands.length > 0 && !map;
  const withValues =
    renderer.restricted || partial
      ? noted(schema, `Takes further keys, each holding ${inWords(values, renderer)}.`)
      : { ...schema, additionalProperties: schemaOf(values, renderer) };
  const notes = (rest.narrower ?? []).map(({ keys, values: own }) => {
    const matching = listed(
      stringRules(keys).map((rule) => rule.demand),
      "and",
    );
    return `Keys that ${matching} hold ${inWords(own, renderer)}.`;
  });
  if (demands.length > 0) notes.push(`Keys must ${listed(demands, "and")}`);
  return notes.reduce((each, note) => noted(each, note), withValues);
}

/** A short schema is quoted, since a model can read in a description what its client would refuse as a keyword. */
function inWords(type: Type, renderer: Renderer): string {
  const schema = schemaOf(type, renderer);
  const json = JSON.stringify(schema);
  const isWorthQuoting = Object.keys(schema).length > 1 && json.length <= MAX_QUOTED_LENGTH;
  return isWorthQuoting ? `a value that matches ${json}` : expected(type, renderer.definitions);
}

function propertySchema(property: Property, renderer: Renderer): JsonObject {
  const { side, restricted, definitions } = renderer;
  const hidesNull = side === "input" && property.optional && (restricted || property.default === null);
  const type = hidesNull ? withoutNull(property.type, definitions) : property.type;
  const schema = schemaOf(type, renderer, property.description ?? descriptionOf(property.type, definitions));
  if (property.default === undefined || (hidesNull && property.default === null)) return schema;
  return restricted
    ? noted(schema, `Default: ${JSON.stringify(property.default)}.`)
    : { ...schema, default: property.default };
}

export function withoutNull(type: Type, definitions: Definitions): Type {
  const resolved = resolve(type, definitions);
  if (resolved.kind !== "union") return type;
  const options = resolved.options.filter(({ kind }) => kind !== "null" && kind !== "undefined");
  if (options.length === 0 || options.length === resolved.options.length) return type;
  return options.length === 1 ? options[0]! : { kind: "union", options };
}

function unionSchema(type: UnionType, renderer: Renderer): JsonObject {
  const { side, restricted, definitions } = renderer;
  const options = type.options.filter((option) => isPossible(option, renderer));
  const branches = options.map((option) => resolve(option, definitions));
  const objects = branches.filter((branch) => branch.kind === "object").filter((object) => !object.rest);
  if (!restricted || side === "output" || objects.length < 2)
    return anyOf(options.map((option) => schemaOf(option, renderer)));
  const { merged, note } = mergeBranches(objects, definitions);
  const others = options.filter((_, index) => !objects.some((object) => object === branches[index]));
  // Merging looks through references, so it must count as following them or recursion would not end.
  const name = [...new Set(options.flatMap((option) => (option.kind === "ref" ? option.name : [])))].join(" or ");
  const schema = name ? renderer.refer(name, merged) : objectSchema(merged, renderer);
  return anyOf([noted(schema, note), ...others.map((option) => schemaOf(option, renderer))]);
}
