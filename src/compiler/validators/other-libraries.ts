/** Recognises the types of schema libraries that cannot be run, so that their rules are not dropped in silence. */
import * as ast from "typescript/ast";
import { type Symbol, SymbolFlags, type Type } from "typescript/async";
import { isBuiltin, type Lookup } from "../lookup.js";
import { isInstalled, packageOf } from "../packages.js";
import { fieldsOf, parametersOf } from "../syntax.js";

const TYPEBOX = /\/node_modules\/(?:@sinclair\/)?typebox\//;

/** Whether a type is that of a TypeBox schema, which is a JSON Schema and so can be run. */
export async function isTypeBoxType(type: Type): Promise<boolean> {
  const mark = (await type.getProperty("~kind")) ?? (await type.getProperty("static"));
  return mark?.declarations.some(({ path }) => TYPEBOX.test(path)) ?? false;
}

/** Properties that together mark a schema: Effect's, TypeBox's before and since 1.0, Superstruct's, io-ts's and Yup's. */
const MARKS = [
  ["ast", "Type"],
  ["static", "params"],
  ["~kind"],
  ["TYPE", "refiner"],
  ["_A", "decode"],
  ["__outputType"],
];

/** The properties in which those libraries keep a schema's type. */
export const TYPE_PROPERTY = /^(?:Type|Encoded|static|TYPE|_A|_O|__outputType)$/;

/** Generics that take a schema, even one that is plain data, as a JSON Schema is. */
const SCHEMA_GENERIC =
  /^(?:X?Static\w*|[iI]nfer(?:Input|Output|Type)?|Type|Encoded|Input|Output|(?:Type|Output)Of|From\w*Schema|JTDDataType)$/;

/** Generics that mostly describe a row or what a call gives back, which is no rule for a caller. */
const RESULT_GENERIC = /Model|Output|Payload|Response|Result/;

export async function isOtherSchemaType(lookup: Lookup, type: Type): Promise<boolean> {
  const [member] = await lookup.members(type);
  if (!member?.isObjectType() && !member?.isIntersectionType()) return false;
  const properties = await lookup.properties(member);
  const has = (mark: string) =>
    properties.some(({ name, declarations }) => name === mark && declarations.some(({ path }) => isInstalled(path)));
  return MARKS.some((marks) => marks.every(has));
}

/**
 * Whether `node` applies a package's generic to a schema: to a value that the same package made, or to a known kind.
 * @param typeOfValue Gives the type of the value that a type argument names, if it names one.
 */
export async function appliesGenericToSchema(
  lookup: Lookup,
  node: ast.Node,
  subject: ast.Node,
  typeOfValue: () => Promise<Type | undefined>,
): Promise<boolean> {
  const generic = await lookup.referredTo(node);
  if (!generic || !(generic.flags & SymbolFlags.TypeAlias) || isBuiltin(generic)) return false;
  const library = packageOf(generic.declarations[0]?.path ?? "");
  // Drizzle's tables describe columns, and check nothing.
  if (library === undefined || library === "drizzle-orm") return false;
  if (SCHEMA_GENERIC.test(generic.name))
    return (await typeOfValue()) !== undefined || isOtherSchemaType(lookup, await lookup.typeAt(subject));
  if (isInstalled(node.getSourceFile().fileName)) return false;
  const value = await typeOfValue();
  if (!value) return false;
  if (RESULT_GENERIC.test(generic.name))
    return (await isOtherSchemaType(lookup, value)) || checksValues(lookup, value, library);
  const symbols = await Promise.all((await lookup.constituents(value)).map((each) => each.getSymbol()));
  const isOwn = (symbol: Symbol | undefined) => symbol?.declarations.some(({ path }) => packageOf(path) === library);
  return symbols.some(isOwn) || isOtherSchemaType(lookup, value);
}

/** Whether a value of `library`, or a method of it, must be given an `unknown`, as whatever checks data must. */
async function checksValues(lookup: Lookup, value: Type, library: string): Promise<boolean> {
  const methods = (await lookup.properties(value)).filter(
    ({ name, declarations }) => name !== "equals" && declarations.some(({ path }) => packageOf(path) === library),
  );
  const callables = [value, ...(await Promise.all(methods.map(lookup.typeOf)))];
  const signatures = (await Promise.all(callables.map(lookup.signatures))).flat();
  const declarations = await Promise.all(signatures.map(async ({ declaration }) => declaration?.resolve()));
  return declarations.some((declaration) => {
    const [first] = parametersOf(declaration);
    const isRequired = first !== undefined && ast.isParameterDeclaration(first) && !first.questionToken;
    return (
      isRequired &&
      fieldsOf(first).type?.kind === ast.SyntaxKind.UnknownKeyword &&
      packageOf(first.getSourceFile().fileName) === library
    );
  });
}
