/** Arguments that are instances: a `File`, or a class that is built from the one value that its `toJSON` gives. */
import * as ast from "typescript/ast";
import { type Type as CheckerType, type Symbol, SymbolFlags, TypeFlags } from "typescript/async";
import { fileType } from "../../schema/files.js";
import { isRequired, slotsOf } from "../callable.js";
import { hintOfAccepted, hintOfReturn } from "../hints/inferred.js";
import { isKnown } from "../hints/hint.js";
import type { Lookup } from "../lookup.js";
import { hasModifier } from "../syntax.js";
import type { Shape, TypeReader } from "./shape.js";
import { toJsonOf } from "./to-json.js";

/** What tells a decimal number, whose text is checked before a library may spend gigabytes on `1e999999999`. */
const ARITHMETIC = ["toFixed", "plus", "times"];

const BUILDABLE_FROM = new Set(["string", "number", "array", "tuple", "object"]);

export async function instanceShape(reader: TypeReader, type: CheckerType): Promise<Shape | undefined> {
  const { lookup, hints, references } = reader;
  const builtin = await lookup.builtinName(type);
  if (builtin) return builtin === "File" || builtin === "Blob" ? { type: fileType(builtin) } : undefined;
  const toJSON = references && (await toJsonOf(lookup, type));
  const json = await toJSON?.getReturnType();
  if (!json || json.flags & (TypeFlags.Any | TypeFlags.Unknown)) return undefined;
  if (json.isObjectType() && (await json.getProperty("toJSON"))) return undefined;
  const found = await constructorOf(lookup, type, json);
  if (!found) return undefined;

  // The constructor's parameter has the constraints, if it has the same type.
  const taken = found.parameter.type === json && found.parameter.declaration;
  const accepted = taken ? await hintOfAccepted(hints, taken) : [];
  const hint = isKnown(accepted) ? accepted : await hintOfReturn(hints, await toJSON!.declaration?.resolve());
  const inner = await (await reader.child("", json, hint)).read();
  if (inner.unfit || !BUILDABLE_FROM.has(inner.type.kind)) return undefined;
  const symbols = await lookup.properties(type);
  const isDecimal =
    inner.type.kind === "string" && ARITHMETIC.every((name) => symbols.some((each) => each.name === name));
  const reference = references!.toValue({ symbol: found.symbol, declaration: found.declaration, path: [] });
  const instanceOf = { reference, name: found.symbol.name === "default" ? "value" : found.symbol.name };
  return { ...inner, type: { ...inner.type, ...(isDecimal && { format: "decimal" }), instanceOf } };
}

/** The class whose public constructor makes a `type` of `json` alone. */
async function constructorOf(lookup: Lookup, type: CheckerType, json: CheckerType) {
  for (const symbol of await candidatesFor(lookup, type)) {
    const declaration = await symbol.valueDeclaration?.resolve();
    if (!declaration || hasModifier(declaration, ast.SyntaxKind.AbstractKeyword)) continue;
    for (const signature of await (await lookup.typeOf(symbol)).getConstructSignatures()) {
      const [parameter, ...others] = await slotsOf(lookup, signature);
      const node = await signature.declaration?.resolve();
      const isHidden = node && hasModifier(node, ast.SyntaxKind.PrivateKeyword, ast.SyntaxKind.ProtectedKeyword);
      if (!parameter || parameter.isRest || isHidden || others.some(isRequired)) continue;
      const makesIt = (await (await signature.getReturnType()).getSymbol()) === (await type.getSymbol());
      const takesIt =
        !(parameter.type.flags & TypeFlags.Any) && (await lookup.checker.isTypeAssignableTo(json, parameter.type));
      if (makesIt && takesIt) return { symbol, declaration, parameter };
    }
  }
  return undefined;
}

/** The type's own symbol or, for an interface, the variables of its name in its file, which is how big.js is declared. */
async function candidatesFor(lookup: Lookup, type: CheckerType): Promise<Symbol[]> {
  const symbol = await type.getSymbol();
  if (!symbol || symbol.flags & (SymbolFlags.Class | SymbolFlags.Variable)) return symbol ? [symbol] : [];
  const [declaration] = await lookup.declarations(symbol);
  const statements = declaration?.getSourceFile().statements.filter(ast.isVariableStatement) ?? [];
  const names = statements.flatMap(({ declarationList }) => declarationList.declarations.map(({ name }) => name));
  const namesakes = names.filter((name) => name.getText() === symbol.name);
  return (await Promise.all(namesakes.map(lookup.symbolAt))).filter((each) => each !== undefined);
}
