/** Finds the decorators of class-validator and class-transformer, also inside decorators that are made from them. */
import * as ast from "typescript/ast";
import type { Lookup } from "../lookup.js";
import { memo, weakMemo } from "../memo.js";
import { dependsOn, isInstalled, packageOf } from "../packages.js";
import { basesOf, fieldsOf, findAll, nameOf, unwrap } from "../syntax.js";

export type DecoratorLibrary = "class-validator" | "class-transformer";

export interface Decorator {
  library: DecoratorLibrary;
  /** As the library exports it. Absent for a decorator that another package builds on the library. */
  name?: string;
  call: ast.CallExpression;
}

const LIBRARY_FILE = /\/node_modules\/(class-validator|class-transformer)\//;

export const decoratorsOn = weakMemo((lookup: Lookup) =>
  memo(async (declaration: ast.Node): Promise<Decorator[]> => {
    const found: Decorator[] = [];
    const pending = new Set(writtenOn(declaration));
    for (const node of pending) {
      const calls = findAll(node, ast.isCallExpression);
      for (const callee of ast.isIdentifier(node) ? [node] : calls.map(({ expression }) => expression)) {
        const target = await lookup.declarationAt(callee);
        if (!target || ast.isParameterDeclaration(target)) continue;
        const file = target.getSourceFile().fileName;
        const call = callee.parent as ast.CallExpression;
        const library = LIBRARY_FILE.exec(file)?.[1] as DecoratorLibrary | undefined;
        if (library) found.push({ library, name: (await lookup.symbolAt(callee))?.name, call });
        else if (!isInstalled(file) && !target.getSourceFile().isDeclarationFile) pending.add(target);
        else if (dependsOn(file, "class-validator")) found.push({ library: "class-validator", call });
      }
    }
    return found;
  }),
);

/** The decorators on a field that a package declares, by the names that it gives them. */
export async function packageDecorators(lookup: Lookup, declarations: ast.Node[]) {
  const calls = declarations.flatMap(writtenOn).flatMap((node) => findAll(node, ast.isCallExpression));
  const targets = await Promise.all(calls.map((call) => lookup.declarationAt(call.expression)));
  return calls.flatMap((call, index) => {
    const library = packageOf(targets[index]?.getSourceFile().fileName ?? "");
    return library ? [{ library, name: nameOf(targets[index]) ?? "", call }] : [];
  });
}

function writtenOn(declaration: ast.Node): ast.Node[] {
  const { modifiers = [] } = declaration as { modifiers?: readonly ast.Node[] };
  return modifiers.filter(ast.isDecorator).map(({ expression }) => unwrap(expression));
}

/** The class that declares a field, a method or a constructor's parameter property. */
export function classOf({ parent }: ast.Node): ast.Node | undefined {
  const holder = ast.isConstructorDeclaration(parent) ? parent.parent : parent;
  return ast.isClassDeclaration(holder) || ast.isClassExpression(holder) ? holder : undefined;
}

/** A field's declarations, and then those that it overrides, whose decorators it inherits. */
export async function withOverridden(lookup: Lookup, name: string, declarations: ast.Node[]): Promise<ast.Node[]> {
  const all = new Set(declarations.filter(classOf));
  for (const declaration of all) {
    for (const base of basesOf(classOf(declaration))) {
      const inherited = await lookup.declarations(await (await lookup.typeAt(base)).getProperty(name));
      for (const each of inherited.filter(classOf)) all.add(each);
    }
  }
  return [...all];
}

/** A declaration file shows no decorators, so any class in one may have those of the libraries that its package needs. */
export function hiddenLibraries(declaration: ast.Node): DecoratorLibrary[] {
  const { fileName, isDeclarationFile } = declaration.getSourceFile();
  if (!isDeclarationFile || LIBRARY_FILE.test(fileName) || !fieldsOf(declaration).members) return [];
  return (["class-validator", "class-transformer"] as const).filter((library) => dependsOn(fileName, library));
}
