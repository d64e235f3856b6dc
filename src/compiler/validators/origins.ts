/** Recognises a type that comes from a schema value, such as `z.infer<typeof Invite>`, and the parts of such a type. */
import * as ast from "typescript/ast";
import { type Symbol, SymbolFlags, type Type, TypeFlags } from "typescript/async";
import type { SchemaValidator } from "../../schema/signature.js";
import type { MemberKey, SchemaOrigin, Scope } from "../hints/hint.js";
import { isUndefined, type Lookup } from "../lookup.js";
import { remember, weakMemo } from "../memo.js";
import { isInstalled } from "../packages.js";
import { fieldsOf, findAll, isAlias, isReference, nameOf, textOf } from "../syntax.js";
import { classOf } from "./decorators.js";
import { appliesGenericToSchema, isOtherSchemaType, isTypeBoxType, TYPE_PROPERTY } from "./other-libraries.js";

/** The aliases through which libraries give a schema's type: `z.infer`, `v.InferInput`, `StandardSchemaV1.InferOutput`. */
const INFERRING_ALIAS = /^(?:infer|input|output|TypeOf|Infer(?:Input|Output|Type)?)$/;
/** The properties that hold it: ArkType's, and Zod's older ones. */
const INFERRING_PROPERTY = /^(?:infer(?:In|Out)?|_input|_output|_type)$/;

const sideOf = (name: string) => (/input$|^inferIn$/i.test(name) ? "input" : "output");

type Found = NonNullable<SchemaOrigin["value"]> & { type: Type };

/** The types that a schema takes and gives. Nothing if `type` is no schema's. */
async function sidesOf(lookup: Lookup, type: Type): Promise<{ input: Type; output: Type } | undefined> {
  const standard = await typeAtPath(lookup, type, ["~standard", "types"]);
  if (!standard && !(await type.getProperty("safeParseAsync"))) return undefined;
  const [input, output] = await Promise.all(
    ["input", "output"].map(async (side) => {
      const symbol = await (standard ? standard.getProperty(side) : type.getProperty(`_${side}`));
      return symbol && lookup.typeOf(symbol);
    }),
  );
  return input && output && { input, output };
}

export async function isSchemaType(lookup: Lookup, type: Type): Promise<boolean> {
  const [member] = await lookup.members(type);
  return member !== undefined && ((await sidesOf(lookup, member)) !== undefined || isTypeBoxType(member));
}

async function typeAtPath(lookup: Lookup, root: Type, path: string[]): Promise<Type | undefined> {
  let type: Type | undefined = root;
  for (const name of path) {
    const symbol: Symbol | undefined = await type?.getProperty(name);
    type = symbol && (await lookup.checker.getNonNullableType(await lookup.typeOf(symbol)));
  }
  return type;
}

/** The syntax that names the schema, and the side of it, if `node` has the form of a type that comes from one. */
async function inference(lookup: Lookup, node: ast.Node): Promise<{ subject: ast.Node; name: string } | undefined> {
  const access = propertyAccess(node);
  if (access) return INFERRING_PROPERTY.test(access.name) ? access : undefined;
  const [subject, ...others] = (isReference(node) && fieldsOf(node).typeArguments) || [];
  const symbol = subject && others.length === 0 ? await lookup.referredTo(node) : undefined;
  if (!subject || !symbol || !(symbol.flags & SymbolFlags.TypeAlias) || !INFERRING_ALIAS.test(symbol.name))
    return undefined;
  return symbol.declarations.some(({ path }) => isInstalled(path)) ? { subject, name: symbol.name } : undefined;
}

/** The parts of `typeof subject.name` or `Subject["name"]`. */
function propertyAccess(node: ast.Node): { subject: ast.Node; name: string } | undefined {
  if (ast.isTypeQueryNode(node) && ast.isQualifiedName(node.exprName))
    return { subject: node.exprName.left, name: node.exprName.right.text };
  if (ast.isIndexedAccessTypeNode(node)) return { subject: node.objectType, name: literalOf(node.indexType) ?? "" };
  return undefined;
}

const literalOf = (node: ast.Node) => (ast.isLiteralTypeNode(node) ? textOf(node.literal) : undefined);

/** What the type at `node` comes from. It has no `value` if the schema is known only by its type. */
export async function originOf(lookup: Lookup, node: ast.Node, scope: Scope): Promise<SchemaOrigin | undefined> {
  return (
    (await runnableOrigin(lookup, node, scope)) ?? (await dtoOrigin(lookup, node)) ?? otherOrigin(lookup, node, scope)
  );
}

/** A class that extends nestjs-zod's `createZodDto(schema)`, and adds no field. It keeps the schema as a static. */
async function dtoOrigin(lookup: Lookup, node: ast.Node): Promise<SchemaOrigin | undefined> {
  const symbol = isReference(node) ? await lookup.referredTo(node) : undefined;
  if (!symbol || !(symbol.flags & SymbolFlags.Class)) return undefined;
  const statics = await lookup.typeOf(symbol);
  if (!(await lookup.properties(statics)).some(({ name }) => name === "isZodDto")) return undefined;
  const [schema, type, [declaration]] = await Promise.all([
    typeAtPath(lookup, statics, ["schema"]),
    lookup.typeAt(node),
    lookup.declarations(symbol),
  ]);
  const sides = schema && (await sidesOf(lookup, schema));
  const fields = (await Promise.all((await lookup.properties(type)).map(lookup.declarations))).flat();
  if (!sides || !declaration || fields.some(classOf)) return undefined;
  return {
    node,
    value: { symbol, declaration, path: ["schema"] },
    gives: "output",
    path: [],
    type,
    input: sides.input,
  };
}

/** The origin of a type that comes from a schema of a library that is no Standard Schema. */
async function otherOrigin(lookup: Lookup, node: ast.Node, scope: Scope): Promise<SchemaOrigin | undefined> {
  const access = propertyAccess(node);
  const subject = access?.subject ?? (isReference(node) ? fieldsOf(node).typeArguments?.[0] : undefined);
  if (!subject || (access && !TYPE_PROPERTY.test(access.name))) return undefined;
  const typeOfValue = async () => (await valueOf(lookup, subject, scope))?.type;
  const isSchema = access
    ? await isOtherSchemaType(lookup, (await typeOfValue()) ?? (await lookup.typeAt(subject)))
    : await appliesGenericToSchema(lookup, node, subject, typeOfValue);
  if (!isSchema) return undefined;
  const type = await lookup.typeAt(node);
  const origin: SchemaOrigin = { node, gives: "input", path: [], type, input: type };
  const found = await valueOf(lookup, subject, scope);
  // A choice of literals is enforced by its type alone, with no loader.
  const isChoice = (await lookup.members(type)).every(({ flags }) => flags & TypeFlags.Literal);
  if (!found || isChoice || !(await isTypeBoxType(found.type)) || !(await lookup.isClosed(node)))
    return { ...origin, isOtherLibrary: true };
  const { type: _, ...value } = found;
  return { ...origin, value };
}

async function runnableOrigin(lookup: Lookup, node: ast.Node, scope: Scope): Promise<SchemaOrigin | undefined> {
  const inferred = await inference(lookup, node);
  if (!inferred) return undefined;
  const gives = sideOf(inferred.name);
  const found = await valueOf(lookup, inferred.subject, scope);
  const sides = found && (await sidesOf(lookup, found.type));
  if (!found || !sides) {
    if (!(await isSchemaType(lookup, await lookup.typeAt(inferred.subject)))) return undefined;
    const type = await lookup.typeAt(node);
    return { node, gives, path: [], type, input: type };
  }
  const isClosed = scope.size === 0 || (await lookup.isClosed(node));
  const type = isClosed ? await lookup.typeAt(node) : sides[gives];
  const { type: _, ...value } = found;
  const isDefaulted =
    gives === "output" && (await admitsUndefined(lookup, sides.input)) && !(await admitsUndefined(lookup, type));
  return { node, value, gives, path: [], type, input: sides.input, ...(isDefaulted && { presence: "defaulted" }) };
}

const admitsUndefined = async (lookup: Lookup, type: Type) => (await lookup.members(type)).some(isUndefined);

/** The value whose type `node` is, or that the name `node` refers to. */
async function valueOf(lookup: Lookup, node: ast.Node, scope: Scope, depth = 0): Promise<Found | undefined> {
  const follow = (inner: ast.Node | undefined, within = scope) =>
    inner && depth < 20 ? valueOf(lookup, inner, within, depth + 1) : undefined;
  if (ast.isParenthesizedTypeNode(node)) return follow(node.type);
  if (ast.isTypeQueryNode(node)) return follow(node.exprName);
  if (ast.isIndexedAccessTypeNode(node))
    return propertyOf(lookup, await follow(node.objectType), literalOf(node.indexType));
  if (ast.isQualifiedName(node) || ast.isPropertyAccessExpression(node)) {
    const [left, right] = ast.isQualifiedName(node) ? [node.left, node.right] : [node.expression, node.name];
    const holder = await follow(left);
    return holder ? propertyOf(lookup, holder, textOf(right)) : rootOf(lookup, right);
  }
  if (ast.isIdentifier(node)) return rootOf(lookup, node);
  if (!isReference(node)) return undefined;
  const declarations = await lookup.declarations(await lookup.referredTo(node));
  if (ast.isImportTypeNode(node) && node.isTypeOf) return follow(node.qualifier);
  const written = declarations.map((each) => scope.get(each)).find((each) => each !== undefined)?.written;
  if (written) return follow(written.node, written.scope);
  const alias = declarations.find((each) => isAlias(each) && !fieldsOf(each).typeParameters);
  return follow(fieldsOf(alias).type);
}

const NAMED_VALUE = SymbolFlags.Variable | SymbolFlags.Class | SymbolFlags.ValueModule;

/** A variable, a class or a namespace. A module's own namespace is none, so that the export after it is the root. */
async function rootOf(lookup: Lookup, name: ast.Node): Promise<Found | undefined> {
  const symbol = await lookup.symbolAt(name);
  const declaration = await symbol?.valueDeclaration?.resolve();
  if (!symbol || !declaration || ast.isSourceFile(declaration)) return undefined;
  if (!(symbol.flags & NAMED_VALUE) && !ast.isExportAssignment(declaration)) return undefined;
  return { symbol, declaration, path: [], type: await lookup.typeOf(symbol) };
}

async function propertyOf(
  lookup: Lookup,
  holder: Found | undefined,
  name: string | undefined,
): Promise<Found | undefined> {
  const type = holder && name !== undefined ? await typeAtPath(lookup, holder.type, [name]) : undefined;
  return type && { ...holder!, path: [...holder!.path, name!], type };
}

const knownMembers = weakMemo<SchemaOrigin, Map<MemberKey, Promise<SchemaOrigin | undefined>>>(() => new Map());

/** The origin of a property or, for `null`, of an item or an index signature's value. */
export function memberOf(lookup: Lookup, owner: SchemaOrigin, key: MemberKey): Promise<SchemaOrigin | undefined> {
  return remember(knownMembers(owner), key, async () => {
    if (!owner.value) return owner;
    const [own, sent] = await Promise.all([owner.type, owner.input].map((type) => memberType(lookup, type, key)));
    // A loose object has no schema for the keys that it does not name.
    if (!own || (!own.symbol && own.type.flags & TypeFlags.Unknown)) return undefined;
    const isOptional = (symbol: Symbol | undefined) => Boolean(symbol && symbol.flags & SymbolFlags.Optional);
    let presence: SchemaValidator["presence"];
    if (isOptional(own.symbol)) presence = "optional";
    else if (isOptional(sent?.symbol)) presence = "defaulted";
    return {
      ...owner,
      path: [...owner.path, own.symbol ? key : null],
      type: own.type,
      input: (sent ?? own).type,
      symbol: own.symbol,
      presence,
      siblings: own.siblings,
    };
  });
}

async function memberType(lookup: Lookup, owner: Type, key: MemberKey) {
  const type = await lookup.checker.getNonNullableType(owner);
  const symbol = key === null ? undefined : await type.getProperty(key);
  if (symbol) return { symbol, type: await lookup.typeOf(symbol), siblings: (await lookup.properties(type)).length };
  const values = (await lookup.isArray(type)) ? await type.getNumberIndexType() : await type.getStringIndexType();
  return values && { type: values };
}

/** The types inside `node` that come from a schema. */
export async function schemaTypesIn(
  lookup: Lookup,
  node: ast.Node,
  enter: (node: ast.Node) => boolean,
): Promise<ast.Node[]> {
  const mayInfer = (each: ast.Node): each is ast.Node =>
    isReference(each) || ast.isTypeQueryNode(each) || ast.isIndexedAccessTypeNode(each);
  const candidates = findAll(node, mayInfer, enter);
  const origins = await Promise.all(candidates.map((each) => originOf(lookup, each, new Map())));
  return candidates.filter((_, index) => origins[index]);
}

/** Whether a property is declared in the object that a schema is made from, as `seats` is in `z.object({ seats })`. */
export async function isDeclaredBySchema(lookup: Lookup, declaration: ast.Node): Promise<boolean> {
  const object = declaration.parent;
  if (!ast.isObjectLiteralExpression(object) || nameOf(declaration) === undefined) return false;
  const type = await lookup.typeAt(declaration);
  if ((await isSchemaType(lookup, type)) || (await isOtherSchemaType(lookup, type))) return true;
  // ArkType's properties are strings.
  return ast.isCallExpression(object.parent) && isSchemaType(lookup, await lookup.typeAt(object.parent));
}
