/** Follows indexed, mapped, conditional and `typeof` types as far as it safely can. */
import * as ast from "typescript/ast";
import { SymbolFlags, TypeFlags } from "typescript/async";
import type { Lookup } from "../lookup.js";
import { lazy, weakMemo } from "../memo.js";
import { fieldsOf, findAll, nameOf, unwrap } from "../syntax.js";
import {
  bound,
  type Branch,
  type Budget,
  extend,
  hasSchema,
  type SchemaOrigin,
  type SyntaxReader,
  type TypeSyntax,
  isKnown,
  type MemberKey,
  keyLeaf,
  leaf,
  literalText,
  type Lost,
  NO_SCOPE,
  type Scope,
  unsure,
  withLost,
  withOwnConstraints,
  typeOfPart,
} from "./hint.js";
import { keyNames } from "./keys.js";
import { homomorphicSource, item, project, property, typeArgument } from "./members.js";

export async function readIndexed(
  reader: SyntaxReader,
  node: ast.IndexedAccessTypeNode,
  scope: Scope,
  budget: Budget,
): Promise<TypeSyntax> {
  const object = await reader.read(node.objectType, scope, budget);
  const chosen = await keysIn(reader.lookup, await reader.read(node.indexType, scope, budget));
  const found = (chosen ?? (await keyNames(reader, object, budget)) ?? []).map(async (each) => {
    const value = await property(reader, object, each, budget);
    if (isKnown(value) || !/^\d*$/.test(each ?? "")) return value;
    return item(reader, object, each ? { index: Number(each) } : undefined, budget);
  });
  let values = (await Promise.all(found)).flat();
  // Inside a generic such as `DeepPartial<T>`, the same syntax takes a list apart only to build it again.
  if (hasSchema(values) && (scope.size === 0 || (await reader.lookup.isClosed(node)))) values = values.map(asPicked);
  if (isKnown(values)) return chosen ? values : unsure(values);
  const isChosen = ({ within }: Lost) => within && scope.size === 0 && chosen?.includes(nameOf(within) ?? "");
  const own = object.flatMap(({ lost = [] }) => lost.filter(isChosen).map((each) => ({ ...each, within: undefined })));
  const stopped = withLost([...values, ...(await reader.giveUp({ node, scope }, object))], own);
  // As in `(typeof SIZES)[number]`, where the checker's own types can still give the order.
  if (scope.size === 0 && !stopped.some(({ lost, notes }) => lost ?? notes.length > 0)) return leaf({ node, scope });
  return stopped;
}

function asPicked(branch: Branch): Branch {
  return {
    ...branch,
    parts: branch.parts.map((part) => (part.schema ? { ...part, schema: picked(part.schema) } : part)),
  };
}

/** Remembered, because shapes are told apart by the identity of their origins. */
const picked = weakMemo((origin: SchemaOrigin): SchemaOrigin => ({ ...origin, pickedDepth: origin.path.length }));

/** The keys that an index type stands for, if they are known. */
async function keysIn(lookup: Lookup, index: TypeSyntax): Promise<MemberKey[] | undefined> {
  const branches = index.map(async ({ parts: [part], unsure: isUnsure }): Promise<(MemberKey | undefined)[]> => {
    if (!part || isUnsure) return [undefined];
    if (part.key !== undefined) return [part.key];
    return (await lookup.members(await typeOfPart(lookup, part))).map((type) => {
      if (type.isLiteralType()) return String(type.value);
      return type.flags & (TypeFlags.String | TypeFlags.Number) ? null : undefined;
    });
  });
  const keys = (await Promise.all(branches)).flat();
  return keys.every((key) => key !== undefined) ? keys : undefined;
}

export async function readKeyof(
  reader: SyntaxReader,
  node: ast.TypeOperatorNode,
  scope: Scope,
  budget: Budget,
): Promise<TypeSyntax> {
  const names = await keyNames(reader, await reader.read(node.type, scope, budget), budget);
  return names ? names.flatMap((name) => keyLeaf(node, name)) : leaf({ node, scope });
}

/** `Partial<T>` and its like distribute over a union, and leave a primitive as it is. */
export async function readMapped(
  reader: SyntaxReader,
  node: ast.MappedTypeNode,
  scope: Scope,
  budget: Budget,
): Promise<TypeSyntax> {
  const source = homomorphicSource(node);
  const parameter = source && (await boundParameter(reader.lookup, source, scope));
  if (!parameter) return leaf({ node, scope });
  const branches = (await reader.read(source, scope, budget)).map(async (branch): Promise<Branch> => {
    if (await isPrimitive(reader.lookup, branch)) return branch;
    return { ...branch, instance: undefined, parts: [{ node, scope: extend(scope, parameter, bound([branch])) }] };
  });
  return Promise.all(branches);
}

export async function readConditional(
  reader: SyntaxReader,
  node: ast.ConditionalTypeNode,
  scope: Scope,
  budget: Budget,
): Promise<TypeSyntax> {
  const parameter = await boundParameter(reader.lookup, node.checkType, scope);
  const checked = await reader.read(node.checkType, scope, budget);
  const outcomes = (
    parameter
      ? checked.map((branch): TypeSyntax => [checked.length > 1 ? { ...branch, isPicked: true } : branch])
      : [checked]
  ).map(async (subject) => {
    const outer = parameter ? extend(scope, parameter, bound(subject)) : scope;
    let inner = outer;
    for (const infer of findAll(node.extendsType, ast.isInferTypeNode)) {
      const hint = lazy(() => inferredAt(reader, infer, node, subject, outer));
      inner = extend(inner, infer.typeParameter, { hint });
    }
    const verdict = await holds(reader.lookup, subject, await reader.read(node.extendsType, scope, budget));
    if (verdict !== undefined) return reader.read(verdict ? node.trueType : node.falseType, inner, budget);
    const both = await Promise.all([node.trueType, node.falseType].map((each) => reader.read(each, inner, budget)));
    return unsure(both.flat());
  });
  return (await Promise.all(outcomes)).flat();
}

/** Whether `subject extends wanted`, where the checker can tell without the type arguments. */
async function holds(lookup: Lookup, subject: TypeSyntax, wanted: TypeSyntax): Promise<boolean | undefined> {
  const [branch, ...otherBranches] = subject;
  const [part, ...otherParts] = branch?.parts ?? [];
  if (!branch || !part || part.key === null || otherBranches.length + otherParts.length > 0) return undefined;
  const from = await (typeof part.key === "string"
    ? lookup.checker.getStringLiteralType(part.key)
    : typeOfPart(lookup, part));
  // `boolean` or an enum would be taken a member at a time.
  if (from.isUnionType()) return undefined;
  const verdicts = wanted.map(async (option) => {
    const [target, ...others] = option.parts;
    if (!target || others.length > 0 || option.unsure) return undefined;
    if (literalText(branch) !== undefined && literalText(option) !== undefined)
      return literalText(branch) === literalText(option);
    if (target.key !== undefined) return undefined;
    const to = await lookup.typeAt(target.node);
    if (await lookup.checker.isTypeAssignableTo(from, to)) return true;
    const isPlain = from.flags & TypeFlags.Primitive;
    const isSettled =
      (isPlain && to.isObjectType()) ||
      ((isPlain || (await lookup.isClosed(part.node))) && (await lookup.isClosed(target.node)));
    return isSettled ? false : undefined;
  });
  const all = await Promise.all(verdicts);
  return all.includes(true) || (all.includes(undefined) ? undefined : false);
}

const PASSED_THROUGH = new Set([
  ast.SyntaxKind.ParenthesizedType,
  ast.SyntaxKind.TypeOperator,
  ast.SyntaxKind.TypeLiteral,
]);

/** The hint for an `infer`: the path from the `extends` type down to it, followed in the type that is being tested. */
async function inferredAt(
  reader: SyntaxReader,
  node: ast.Node,
  conditional: ast.ConditionalTypeNode,
  subject: TypeSyntax,
  scope: Scope,
): Promise<TypeSyntax> {
  if (node === conditional.extendsType) return subject;
  const { parent } = node;
  const outer = await inferredAt(reader, parent, conditional, subject, scope);
  const isRestParameter = [node, parent].some((each) => ast.isParameterDeclaration(each) && each.dotDotDotToken);
  if (PASSED_THROUGH.has(parent.kind) || isRestParameter) return outer;
  if (ast.isArrayTypeNode(parent)) return item(reader, outer);
  if (ast.isPropertySignatureDeclaration(parent)) return property(reader, outer, nameOf(parent) ?? null);
  if (ast.isFunctionTypeNode(parent) && parent.type === node) {
    return project(outer, (part) => reader.read(fieldsOf(part.node).type, part.scope));
  }
  if (ast.isTypeReferenceNode(parent)) {
    if (/^(?:Readonly)?Array$/.test(parent.typeName.getText())) return item(reader, outer);
    const symbol = await reader.lookup.referredTo(parent);
    const isSame = outer.every(({ parts }) => parts.length === 1 && parts[0]?.symbol === symbol);
    if (isSame) return typeArgument(outer, [...(fieldsOf(parent).typeArguments ?? [])].indexOf(node));
  }
  return reader.giveUp({ node: conditional.checkType, scope }, subject);
}

/** `typeof value` is followed as far as the value has a written type. */
export async function readQuery(reader: SyntaxReader, node: ast.TypeQueryNode, budget: Budget): Promise<TypeSyntax> {
  const declaration = await reader.lookup.declarationAt(node.exprName);
  const { type, initializer, members } = fieldsOf(declaration);
  const callable = [declaration, initializer, members?.find(ast.isConstructorDeclaration)].find(
    (each) => fieldsOf(each).parameters,
  );
  if (callable) return leaf({ node: callable, scope: NO_SCOPE });
  const value = initializer && unwrap(initializer);
  const written = type ?? (value && ast.isAsExpression(value) ? value.type : undefined);
  const part = { node, scope: NO_SCOPE };
  const hint = written ? await reader.read(written, NO_SCOPE, budget) : leaf(part);
  return withLost(declaration ? withOwnConstraints(hint, declaration) : hint, (await reader.giveUp(part))[0]?.lost);
}

async function boundParameter(lookup: Lookup, node: ast.Node, scope: Scope): Promise<ast.Node | undefined> {
  const symbol = ast.isTypeReferenceNode(node) ? await lookup.referredTo(node) : undefined;
  if (!symbol || !(symbol.flags & SymbolFlags.TypeParameter)) return undefined;
  return (await lookup.declarations(symbol)).find((each) => scope.has(each));
}

async function isPrimitive(lookup: Lookup, { parts }: Branch): Promise<boolean> {
  if (parts.some(({ key }) => key !== undefined)) return true;
  const types = await Promise.all(parts.map((part) => typeOfPart(lookup, part)));
  return types.some(({ flags }) => flags & TypeFlags.Primitive);
}
