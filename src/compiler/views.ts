/** Finds the `view` options in a file, so that the toolchain can bundle what they need. */
import * as ast from "typescript/ast";
import type { Type } from "typescript/async";
import { spanOf } from "./arguments.js";
import type { CallSite, ViewSite } from "./compiled-file.js";
import type { Lookup } from "./lookup.js";
import { markerOf } from "./markers.js";
import { fieldsOf, findAll, isFunctionValue, nameOf, sourceOf, unwrap } from "./syntax.js";

/** The file's components. It is undefined if the file gives no tool a view of any kind. */
export async function viewsIn(
  lookup: Lookup,
  file: ast.SourceFile,
  calls: CallSite[],
): Promise<ViewSite[] | undefined> {
  const candidates = /\bview\b/.test(file.text) ? findAll(file, isViewProperty) : [];
  const [typed, passed] = await Promise.all([
    Promise.all(candidates.map(async (each) => ((await isToolOption(lookup, each)) ? [each] : []))),
    passedViews(lookup, file, calls),
  ]);
  const options = [...new Set([...typed.flat(), ...passed])];
  if (options.length === 0) return undefined;
  const sites = options.filter((each) => each.getSourceFile().fileName === file.fileName).flatMap(siteOf);
  return [...new Map(sites.map((site) => [site.span[0], site])).values()];
}

const isViewProperty = (node: ast.Node): node is ast.Node =>
  (ast.isPropertyAssignment(node) || ast.isShorthandPropertyAssignment(node)) && nameOf(node) === "view";

/** Whether the object that has this property is expected to be a tool's options. */
async function isToolOption(lookup: Lookup, property: ast.Node): Promise<boolean> {
  const expected = await lookup.checker.getContextualType(property.parent as ast.Expression);
  const view = expected && (await (await lookup.checker.getNonNullableType(expected)).getProperty("view"));
  const type = view && (await lookup.typeOf(view));
  const symbols = type?.isUnionType() ? await Promise.all((await type.getTypes()).map((each) => each.getSymbol())) : [];
  const declarations = await Promise.all(symbols.map(async (symbol) => symbol?.declarations[0]?.resolve()));
  return declarations.some((declaration) => markerOf(declaration) === "ComponentView");
}

/** The `view` properties of the objects that are passed beside a function, wherever those objects are written. */
async function passedViews(lookup: Lookup, file: ast.SourceFile, calls: CallSite[]): Promise<ast.Node[]> {
  const suspects = new Map(
    calls.filter(({ optionNames }) => optionNames?.includes("view") ?? true).map((call) => [call.end, call]),
  );
  if (suspects.size === 0) return [];
  const found = findAll(file, ast.isCallExpression).flatMap((node) => {
    const [first] = suspects.get(node.end)?.arguments ?? [];
    return (first ? node.arguments.slice(first.index + 1) : []).map(async (argument) => {
      const type = await lookup.typeAt(argument);
      // The options for an object are by the names of its functions.
      const members = first!.compiled?.kind === "function" ? [] : await lookup.checker.getPropertiesOfType(type);
      const types = [type, ...(await Promise.all(members.map(lookup.typeOf)))];
      return (await Promise.all(types.map(writtenViews))).flat();
    });
  });
  return (await Promise.all(found)).flat();
}

async function writtenViews(type: Type): Promise<ast.Node[]> {
  const declarations = (await type.getProperty("view"))?.declarations ?? [];
  const nodes = await Promise.all(declarations.map((each) => each.resolve()));
  return nodes.filter((node) => node !== undefined && isViewProperty(node));
}

/** The `() => import("…")` of a `view` property, which is its value or that value's `component`. */
function siteOf(property: ast.Node): ViewSite[] {
  const valueOf = (node: ast.Node | undefined) => fieldsOf(node).initializer && unwrap(fieldsOf(node).initializer!);
  let value = valueOf(property);
  if (value && ast.isObjectLiteralExpression(value))
    value = valueOf(value.properties.find((each) => nameOf(each) === "component"));
  const body = value && isFunctionValue(value) ? unwrap(fieldsOf(value).body!) : undefined;
  if (!body || !ast.isCallExpression(body) || body.expression.kind !== ast.SyntaxKind.ImportKeyword) return [];
  const [path] = body.arguments;
  if (!path || !(ast.isStringLiteral(path) || ast.isNoSubstitutionTemplateLiteral(path))) return [];
  const holder = property.parent.parent;
  const key = ast.isPropertyAssignment(holder) ? nameOf(holder) : undefined;
  return [{ specifier: path.text, source: sourceOf(body), span: spanOf(value!), importStart: body.getStart(), key }];
}
