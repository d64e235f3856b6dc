/** What the decorators of MikroORM and TypeORM say about a field of a result. */
import * as ast from "typescript/ast";
import type { Type as CheckerType } from "typescript/async";
import type { JsonValue, Type } from "../../schema/signature.js";
import { literalValue } from "../defaults.js";
import { UNKNOWN } from "../hints/hint.js";
import { isUndefined, type Lookup } from "../lookup.js";
import { packageOf } from "../packages.js";
import { fieldsOf, nameOf } from "../syntax.js";
import { packageDecorators } from "../validators/decorators.js";
import { ANY, type Child, composite, type TypeReader } from "./shape.js";

export interface EntityField {
  isHidden: boolean;
  /** A query loads it only on request. */
  isOptional: boolean;
  /** A relation of MikroORM, which sends the primary key of an entity that was not populated. */
  mayBeKey: boolean;
  /** The entity's `toJSON` makes its value, so its declared type says nothing of that. */
  isComputed: boolean;
  /** Its name in what `toJSON` returns, if that is another. */
  key: string | undefined;
}

const ORM = /^(?:typeorm$|@mikro-orm\/)/;
const RELATION = /^(?:One|Many)To(?:One|Many)$/;

/** Nothing unless one of a field's declarations has such a decorator. */
export async function entityField(lookup: Lookup, declarations: ast.Node[]): Promise<EntityField | undefined> {
  const decorators = (await packageDecorators(lookup, declarations)).filter(({ library }) => ORM.test(library));
  if (decorators.length === 0) return undefined;
  const relation = decorators.find(({ name }) => RELATION.test(name));
  const options = new Map<string | undefined, JsonValue | undefined>();
  for (const literal of decorators.flatMap(({ call }) => call.arguments.filter(ast.isObjectLiteralExpression))) {
    for (const option of literal.properties)
      options.set(nameOf(option), await literalValue(lookup, fieldsOf(option).initializer));
  }
  const key = options.get("serializedName");
  return {
    isHidden: options.get("hidden") === true,
    isOptional: relation !== undefined || options.get("select") === false || options.get("lazy") === true,
    mayBeKey: relation !== undefined && relation.library !== "typeorm",
    isComputed: options.has("serializer"),
    key: typeof key === "string" ? key : undefined,
  };
}

/** What MikroORM sends for a relation: an entity or its primary key, or a list of those for a `Collection`. */
export async function relationShape(reader: TypeReader, type: CheckerType): Promise<Child["read"]> {
  const { lookup } = reader;
  const keys = await Promise.all([lookup.checker.getStringType(), lookup.checker.getNumberType()]);
  const orKey = async (types: CheckerType[]) => {
    const members = (await Promise.all(types.map(lookup.members))).flat().filter((each) => !isUndefined(each));
    return reader.union([...new Set([...members, ...keys])], UNKNOWN);
  };
  const members = await lookup.members(type);
  const collected = (await Promise.all(members.map((each) => heldBy(lookup, each, /Collection$/)))).find(Boolean);
  if (!collected) {
    return orKey(await Promise.all(members.map(async (each) => (await heldBy(lookup, each, /Reference$/)) ?? each)));
  }
  const item: Child = { step: "[]", read: await orKey([collected]) };
  const list = composite<Type & { kind: "toJSON" }>({ kind: "toJSON", json: ANY }, [item], ([items = ANY]) => ({
    json: { kind: "array", items },
  }));
  return async () => list;
}

/** The entity in one of MikroORM's wrappers. A populated one is an intersection, whose last part says the most. */
async function heldBy(lookup: Lookup, type: CheckerType, wrapper: RegExp): Promise<CheckerType | undefined> {
  for (const part of (await lookup.constituents(type)).toReversed()) {
    const symbol = await part.getSymbol();
    const isWrapper =
      symbol && wrapper.test(symbol.name) && symbol.declarations.some(({ path }) => ORM.test(packageOf(path) ?? ""));
    if (isWrapper && part.isTypeReference()) return (await lookup.checker.getTypeArguments(part))[0];
  }
  return undefined;
}
