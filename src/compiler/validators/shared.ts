/** What a module must make known as it loads, since it cannot tell which other modules' signatures will need it. */
import * as ast from "typescript/ast";
import type { SharedValues } from "../compiled-file.js";
import type { Lookup } from "../lookup.js";
import { installedFrom } from "../packages.js";
import { basesOf, fieldsOf, findAll, hasModifier, nameOf } from "../syntax.js";
import { decoratorsOn } from "./decorators.js";
import { moduleKey } from "./module-key.js";
import { isSchemaType } from "./origins.js";

/** The file, block or function in which a declaration's name is visible. */
export function scopeOf(declaration: ast.Node): ast.Node {
  let node = declaration;
  while (ast.isBindingElement(node)) node = node.parent.parent;
  if (!ast.isVariableDeclaration(node)) return node.parent;
  const holder = node.parent.parent;
  return ast.isVariableStatement(holder) ? holder.parent : holder;
}

/** Whether a variable's own statement exports it. In CommonJS output it is then only a property of `exports`. */
export function isExported(declaration: ast.Node): boolean {
  if (ast.isBindingElement(declaration)) return isExported(declaration.parent.parent);
  const statement = ast.isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
  return hasModifier(statement, ast.SyntaxKind.ExportKeyword) && !hasModifier(statement, ast.SyntaxKind.DefaultKeyword);
}

/** The schemas and the decorated classes that a module keeps to itself, though its types may come from them. */
export async function sharedDeclarations(lookup: Lookup, file: ast.SourceFile): Promise<ast.Node[]> {
  const variables = file.statements
    .filter(ast.isVariableStatement)
    .flatMap(({ declarationList }) => [...declarationList.declarations]);
  const own = [...variables, ...file.statements.filter(ast.isClassDeclaration)].filter(
    (each) => nameOf(each) !== undefined && !isExported(each),
  );
  const queries = own.length > 0 && file.text.includes("typeof") ? findAll(file, ast.isTypeQueryNode) : [];
  const verdicts = own.map(async (declaration) => {
    if (ast.isClassDeclaration(declaration)) return (await decoratorsIn(lookup, declaration)).length > 0;
    const names = queries
      .map(({ exprName }) => exprName)
      .filter((name) => name.getText().split(".")[0] === nameOf(declaration));
    const subjects = names.flatMap((name): ast.Node[] => (ast.isQualifiedName(name) ? [name, name.left] : [name]));
    return (await Promise.all(subjects.map(async (each) => isSchemaType(lookup, await lookup.typeAt(each))))).includes(
      true,
    );
  });
  const chosen = await Promise.all(verdicts);
  return own.filter((_, index) => chosen[index]);
}

/** The decorators on a class and on its members, the inherited ones included. */
async function decoratorsIn(lookup: Lookup, declaration: ast.Node) {
  const inherited = basesOf(declaration).length > 0 ? await lookup.properties(await lookup.typeAt(declaration)) : [];
  const members = [
    ...(fieldsOf(declaration).members ?? []),
    ...(await Promise.all(inherited.map(lookup.declarations))).flat(),
  ];
  return (await Promise.all([declaration, ...members].map(decoratorsOn(lookup)))).flat();
}

export async function sharedValues(lookup: Lookup, file: ast.SourceFile): Promise<SharedValues | undefined> {
  const names = (await sharedDeclarations(lookup, file)).map((each) => nameOf(each)!);
  return names.length > 0 ? { key: moduleKey(file.fileName, file.text), names } : undefined;
}

/** Whether a module may give a class, its own or another's, a decorator of class-transformer. */
export async function usesTransformer(lookup: Lookup, file: ast.SourceFile): Promise<boolean> {
  const decorators = await Promise.all(
    file.statements.filter(ast.isClassDeclaration).map((each) => decoratorsIn(lookup, each)),
  );
  const isUsed =
    decorators.flat().some(({ library, name }) => library === "class-transformer" && name !== "Type") ||
    file.statements.some(importsDecorator);
  return isUsed && installedFrom(file.fileName, "class-transformer") !== undefined;
}

function importsDecorator(statement: ast.Node): boolean {
  const text = ast.isImportDeclaration(statement) ? statement.getText() : "";
  return (
    /(?:\*|\b(?:Exclude|Expose|Transform)\b)[^]*["']class-transformer["']/.test(text) && !/^import\s+type\b/.test(text)
  );
}
