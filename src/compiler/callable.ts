/** Finds out which function an expression is, and what its parameters are. */
import * as ast from "typescript/ast";
import { ElementFlags, type Signature, SymbolFlags, type Type } from "typescript/async";
import type { Lookup } from "./lookup.js";
import { fieldsOf, isFunctionValue, nameOf, unwrap } from "./syntax.js";

export interface Slot {
  name: string;
  type: Type;
  declaration?: ast.Node;
  /** The same parameter in the function that implements a declared function type. */
  implementation?: ast.Node;
  isOptional: boolean;
  isRest: boolean;
}

/** The declarations that a function value passes through on its way to being registered. */
export interface CallableOrigin {
  name?: string;
  /** Outermost first. Their doc comments describe the function. */
  declarations: ast.Node[];
  /** The parameters of the function that is wrapped, which have the better names. */
  wrapped?: Slot[];
  /** The function as it is handed to a wrapper. */
  argument?: ast.Node;
  /** The object that it is registered as a member of. */
  holder?: ast.Node;
  /** The object that it is read from, as `api` in `api.find`. */
  receiver?: ast.Node;
  /** Set if the source does not say which function it is: the expression that may be one of several. */
  unfixed?: ast.Node;
  /** The parameters that their decorators fill, whose types are not read. */
  decorated?: ast.Node[];
}

/** A signature's parameters. The `...args` of a wrapper stands for the parameters that it passes on. */
export async function slotsOf(lookup: Lookup, signature: Signature): Promise<Slot[]> {
  const symbols = await signature.getParameters();
  const slots = symbols.map(async (symbol, position): Promise<Slot[]> => {
    const [type, [declaration]] = await Promise.all([lookup.typeOf(symbol), lookup.declarations(symbol)]);
    const isRest = signature.hasRestParameter && position === symbols.length - 1;
    const own = {
      name: symbol.name,
      type,
      declaration,
      // The type does not always tell: `unknown | undefined` is `unknown`.
      isOptional: (symbol.flags & SymbolFlags.Optional) !== 0 || isMarkedOptional(declaration),
      isRest,
    };
    if (!isRest || !type.isTupleType()) return [own];
    const [target, types] = await Promise.all([type.getTarget(), lookup.checker.getTypeArguments(type)]);
    const elements = target.elementFlags.map(async (flags, index): Promise<Slot> => {
      const label = await target.labeledElementDeclarations?.[index]?.resolve();
      const isUnnamed = !label || (flags & ElementFlags.Variable) !== 0;
      const isOptional = (flags & ElementFlags.Optional) !== 0;
      return {
        name: nameOf(label) ?? own.name,
        type: types[index] as Type,
        declaration: label ?? declaration,
        isOptional,
        isRest: isUnnamed,
      };
    });
    return Promise.all(elements);
  });
  return (await Promise.all(slots)).flat();
}

/** The declaration with the body, among those of an overloaded function or method. */
export async function implementationOf(lookup: Lookup, overload: ast.Node | undefined): Promise<ast.Node | undefined> {
  const { name } = fieldsOf(overload);
  const declarations = name ? await lookup.declarations(await lookup.symbolAt(name)) : [];
  return declarations.find((each) => fieldsOf(each).body && fieldsOf(each).parameters);
}

export async function originOf(lookup: Lookup, expression: ast.Node, seen: ast.Node[] = []): Promise<CallableOrigin> {
  const node = unwrap(expression);
  if (isFunctionValue(node)) return { name: nameOf(node), declarations: [node] };
  if (ast.isAsExpression(node) || ast.isAwaitExpression(node) || ast.isExpressionWithTypeArguments(node)) {
    return originOf(lookup, node.expression, seen);
  }
  if (ast.isCallExpression(node)) return originOfCall(lookup, node, seen);
  if (ast.isObjectLiteralExpression(node) || ast.isNewExpression(node) || node.kind === ast.SyntaxKind.ThisKeyword) {
    return { declarations: [] };
  }
  const isAccess = ast.isPropertyAccessExpression(node) || ast.isElementAccessExpression(node);
  const name = ast.isElementAccessExpression(node) ? node.argumentExpression : node;
  const isNamed = ast.isElementAccessExpression(node) ? ast.isStringLiteral(name) : isAccess || ast.isIdentifier(node);
  if (!isNamed) return { declarations: [], unfixed: node };
  const declaration = await lookup.declarationAt(name);
  if (!declaration) return { declarations: [], ...(isAccess && { unfixed: node }) };
  // Object literals that look alike share one type, so `each.run` would get the first one's parameters.
  if (isAccess && ast.isObjectLiteralExpression(declaration.parent)) {
    const { unfixed } = await originOf(lookup, node.expression, seen);
    if (unfixed) return { declarations: [], unfixed };
  }
  const origin = await originOfDeclaration(lookup, declaration, seen);
  return isAccess ? { receiver: node.expression, ...origin } : origin;
}

export async function originOfDeclaration(
  lookup: Lookup,
  declaration: ast.Node,
  seen: ast.Node[] = [],
): Promise<CallableOrigin> {
  if (seen.includes(declaration) || ast.isSourceFile(declaration)) return { declarations: [] };
  const name = nameOf(declaration);
  if (await isUnfixed(lookup, declaration)) return { declarations: [], unfixed: fieldsOf(declaration).name };
  const value = valueOf(declaration);
  const inner = value ? await originOf(lookup, value, [...seen, declaration]) : { declarations: [] };
  // `const plus = add` is still the function `add`, but `const safeAdd = guard(add)` is a new one.
  const isSame = value && !ast.isCallExpression(unwrap(value));
  return {
    ...inner,
    name: isSame ? (inner.name ?? name) : (name ?? inner.name),
    declarations: [declaration, ...inner.declarations],
  };
}

function valueOf(declaration: ast.Node): ast.Node | undefined {
  if (ast.isShorthandPropertyAssignment(declaration)) return declaration.name;
  if (ast.isExportAssignment(declaration)) return declaration.expression;
  if (ast.isBinaryExpression(declaration)) return declaration.right;
  return ast.isBindingElement(declaration) || ast.isParameterDeclaration(declaration)
    ? undefined
    : fieldsOf(declaration).initializer;
}

async function isUnfixed(lookup: Lookup, declaration: ast.Node): Promise<boolean> {
  let root = declaration;
  while (ast.isBindingElement(root)) root = root.parent.parent;
  if (ast.isParameterDeclaration(root)) return !root.getModifiers()?.length;
  if (!ast.isVariableDeclaration(root)) return false;
  if (ast.isForOfStatement(root.parent.parent)) return true;
  if (root !== declaration && root.initializer && (await originOf(lookup, root.initializer, [declaration])).unfixed)
    return true;
  return !(root.parent.flags & ast.NodeFlags.Const) && lookup.isReassigned(declaration);
}

/** `fn.bind(x)` and `wrap(fn)` are still `fn` if they take its parameters, or the last of them. */
async function originOfCall(lookup: Lookup, call: ast.CallExpression, seen: ast.Node[]): Promise<CallableOrigin> {
  const signatureOf = async (node: ast.Node) =>
    (await lookup.signatures(await lookup.checker.getNonNullableType(await lookup.typeAt(node))))[0];
  const result = await signatureOf(call);
  if (!result) return { declarations: [] };
  const slots = await slotsOf(lookup, result);
  const callee = call.expression;
  const isBind = ast.isPropertyAccessExpression(callee) && callee.name.text === "bind";
  for (const argument of isBind ? [callee.expression] : call.arguments) {
    const signature = await signatureOf(argument);
    if (!signature) continue;
    const all = await slotsOf(lookup, signature);
    const wrapped = all.slice(Math.max(all.length - slots.length, 0));
    const isPassedOn = (slot: Slot, index: number) =>
      slot.declaration === wrapped[index]?.declaration || slot.type === wrapped[index]?.type;
    if (slots.every(isPassedOn) && (isBind || slots.length > 0 || all.length === 0)) {
      return { wrapped, argument, ...(await originOf(lookup, argument, seen)) };
    }
  }
  // The function is known if the factory itself makes it, or declares its type. `list.find(…)` may give any of several.
  const made = await result.declaration?.resolve();
  const factory = await (await lookup.checker.getResolvedSignature(call)).declaration?.resolve();
  let holder: ast.Node | undefined = made;
  while (holder && holder !== factory) holder = holder.parent;
  return holder || !fieldsOf(made).body ? { declarations: [] } : { declarations: [], unfixed: call };
}

/** Whether a call must give this parameter a value. */
export const isRequired = ({ isOptional, isRest, declaration }: Slot): boolean =>
  !isOptional && !isRest && !fieldsOf(declaration).initializer;

function isMarkedOptional(declaration: ast.Node | undefined): boolean {
  return (
    declaration !== undefined && ast.isParameterDeclaration(declaration) && declaration.questionToken !== undefined
  );
}
