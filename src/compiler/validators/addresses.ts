/** Works out how the file that registers a function can reach the schemas and classes that its signature needs. */
import path from "node:path";
import * as ast from "typescript/ast";
import { type Symbol, SymbolFlags } from "typescript/async";
import type { CompiledCall, Diagnostic, Reference, Signature, ValueAddress } from "../../schema/signature.js";
import type { CompiledFile } from "../compiled-file.js";
import type { Lookup } from "../lookup.js";
import { memo, weakMemo } from "../memo.js";
import { installedFrom, isInstalled, packageRoot } from "../packages.js";
import { findAll, nameOf } from "../syntax.js";
import { moduleKey } from "./module-key.js";
import type { Declared, LibraryExport, References } from "./references.js";
import { isExported, scopeOf, sharedDeclarations, sharedValues, usesTransformer } from "./shared.js";

/** Where the references are evaluated. */
interface Place {
  file: ast.SourceFile;
  /** Absent for a module's exports, which are read from outside. */
  position?: number;
  /** The call has an `input` schema, which stands in for the parameters' types. */
  hasInput?: boolean;
}

/** An address, or the remedy for there being none. */
type Outcome = ValueAddress | string;

/** `compiled` with the way to each value that its signatures need, and with the values that it shares. */
export async function withReferences(
  lookup: Lookup,
  references: References,
  file: ast.SourceFile,
  compiled: CompiledFile,
): Promise<CompiledFile> {
  const calls = compiled.calls.map(async (call) => {
    const place = {
      file,
      position: call.argumentsStart,
      hasInput: call.owner === "Server" && call.name === "tool" && call.optionNames?.includes("input"),
    };
    const all = call.arguments.map(async (each) =>
      each.compiled ? { ...each, compiled: await withAddresses(lookup, references, each.compiled, place) } : each,
    );
    return { ...call, arguments: await Promise.all(all) };
  });
  const [addressed, exports, shared, isImported] = await Promise.all([
    Promise.all(calls),
    compiled.exports && withAddresses(lookup, references, compiled.exports, { file }),
    sharedValues(lookup, file),
    usesTransformer(lookup, file),
  ]);
  return {
    calls: addressed,
    ...(exports && { exports }),
    ...(shared && { shared }),
    ...(isImported && { transformer: { isImported } }),
  };
}

/** Each reference that has no address is a fault. */
async function withAddresses(
  lookup: Lookup,
  references: References,
  compiled: CompiledCall,
  place: Place,
): Promise<CompiledCall> {
  const needs = compiled.signatures.map((signature) => references.listFor(signature));
  if (needs.every((each) => each === undefined)) return compiled;
  const addresses = new Map<string, ValueAddress>();

  async function located(list: Reference[] | undefined, { source }: Signature, faults: Diagnostic[]) {
    const found: Reference[] = [];
    for (const { id, name } of list ?? []) {
      const target = references.targetOf(id);
      const outcome = "library" in target ? libraryAddress(target, place) : await valueAddress(lookup, target, place);
      if (typeof outcome === "string") {
        faults.push({ ...source!, message: `The rules of \`${name}\` cannot be enforced. ${outcome}` });
        found.push({ id, name });
        continue;
      }
      const key = JSON.stringify(outcome);
      addresses.set(key, outcome);
      found.push({ id, name, index: [...addresses.keys()].indexOf(key) });
    }
    return list && found;
  }

  // In order, so that the indexes are the same in every build.
  const signatures: Signature[] = [];
  for (const [index, signature] of compiled.signatures.entries()) {
    const own = needs[index];
    const [faults, returnFaults] = [[...(signature.faults ?? [])], [...(signature.returnFaults ?? [])]];
    // A fault that is about one argument goes away if the server provides that, and the others then need their values.
    const isRefused = faults.some(({ argument }) => argument === undefined);
    const forArguments = place.hasInput || isRefused ? undefined : await located(own?.arguments, signature, faults);
    const result = await located(own?.result, signature, returnFaults);
    signatures.push({
      ...signature,
      ...((forArguments || result) && { references: { arguments: forArguments, result } }),
      ...(faults.length > 0 && { faults }),
      ...(returnFaults.length > 0 && { returnFaults }),
    });
  }
  return { ...compiled, signatures, references: [...addresses.values()] };
}

/** class-transformer keeps its decorators' data in its own module, so another copy would know nothing of the class. */
function libraryAddress({ library, name, user }: LibraryExport, { file }: Place): Outcome {
  const own = installedFrom(file.fileName, library);
  if (own !== undefined && own === (installedFrom(user, library) ?? own))
    return { in: "module", module: library, path: [name] };
  return `Add it to this package's dependencies, at the version that ${path.basename(user)} uses.`;
}

async function valueAddress(lookup: Lookup, target: Declared, place: Place): Promise<Outcome> {
  const { declaration, symbol } = target;
  const home = declaration.getSourceFile();
  const name = nameOf(declaration);
  const own = name === undefined ? undefined : [name, ...target.path];
  const scope = scopeOf(declaration);
  if (scope !== home && !home.isDeclarationFile) {
    return own && isVisible(declaration, scope, place)
      ? { in: "scope", path: own }
      : "It is declared inside a function or a block. Move it to the top level of its module.";
  }
  if (home === place.file) {
    return own ? { in: "file", path: own, ...(isExported(declaration) && { isExported: true }) } : "Give it a name.";
  }

  const { sources, packages } = await importsFrom(lookup)(place.file);
  if (sources.has(home)) {
    const module = relativeSpecifier(place.file.fileName, home.fileName);
    const exported = await exportPath(lookup, home, await lookup.checker.getSymbolOfSourceFile(home.fileName), symbol);
    if (exported) return { in: "module", module, path: [...exported, ...target.path] };
    if (own && (await sharedDeclarations(lookup, home)).includes(declaration))
      return { in: "module", module, path: own, sharedAs: moduleKey(home.fileName, home.text) };
    return `Export it from ${path.basename(home.fileName)}.`;
  }
  // The nearest package first, since another that passes the value on may load much more.
  const isHome = ({ file }: Imported) => Number(packageRoot(file.fileName) === packageRoot(home.fileName));
  for (const { file, module, specifier } of packages.toSorted((a, b) => isHome(b) - isHome(a))) {
    const exported = await exportPath(lookup, file, module, symbol);
    if (exported) return { in: "module", module: specifier, path: [...exported, ...target.path] };
  }
  return "Its package must export it, and be a dependency of this one. Or pass a schema as `input`.";
}

/** Whether the name means this declaration at the place. Another of the same name in its scope might hide it. */
function isVisible(declaration: ast.Node, scope: ast.Node, { file, position = -1 }: Place): boolean {
  if (scope.getSourceFile() !== file || position < scope.pos || position >= scope.end) return false;
  const declares = (node: ast.Node): node is ast.Node =>
    ast.isVariableDeclaration(node) ||
    ast.isParameterDeclaration(node) ||
    ast.isBindingElement(node) ||
    ast.isClassDeclaration(node) ||
    ast.isFunctionDeclaration(node);
  const encloses = ({ pos, end }: ast.Node) => pos <= position && position < end;
  return findAll(scope, declares).every(
    (each) => each === declaration || nameOf(each) !== nameOf(declaration) || !encloses(scopeOf(each)),
  );
}

/** A module that is used through its declarations or its package's name, and so never by the path of its source. */
interface Imported {
  file: ast.SourceFile;
  module: Symbol;
  specifier: string;
}

/** The modules that a file leads to. Importing one in any other way than the author does could run a second copy. */
const importsFrom = weakMemo((lookup: Lookup) =>
  memo(async (start: ast.SourceFile) => {
    const sources = new Set([start]);
    const packages: Imported[] = [];
    for (const importer of sources) {
      for (const { file, module, specifier } of await directImports(lookup)(importer)) {
        const name = /^(?:@[^/]+\/)?[^./#][^/]*/.exec(specifier)?.[0];
        const installed = name && installedFrom(importer.fileName, name);
        const homes = installed ? [installed, installedFrom(importer.fileName, typesPackageOf(name))] : [];
        if (name && homes.some((home) => home && path.normalize(file.fileName).startsWith(home + path.sep))) {
          if (installed === installedFrom(start.fileName, name)) packages.push({ file, module, specifier });
        } else if (file.isDeclarationFile) {
          const built = file.fileName.replace(/\.d\.([cm]?)ts$/, ".$1js");
          if (!isInstalled(built)) packages.push({ file, module, specifier: relativeSpecifier(start.fileName, built) });
        } else {
          // A project reference leads from a built file to its source, which is not what runs.
          const written = path.resolve(path.dirname(importer.fileName), specifier);
          const isRedirected =
            specifier.startsWith(".") &&
            !path.normalize(file.fileName).startsWith(written.replace(/\.[cm]?[jt]sx?$/, ""));
          if (isRedirected) packages.push({ file, module, specifier: relativeSpecifier(start.fileName, written) });
          else sources.add(file);
        }
      }
    }
    return { sources, packages };
  }),
);

const typesPackageOf = (name: string) => `@types/${name.replace(/^@(.*)\//, "$1__")}`;

const directImports = weakMemo((lookup: Lookup) =>
  memo(async (importer: ast.SourceFile): Promise<Imported[]> => {
    const found = findAll(importer, ast.isStringLiteral)
      .filter(isSpecifier)
      .map(async (node) => {
        const module = await lookup.symbolAt(node);
        const declarations = await lookup.declarations(module);
        // Some packages, such as Mongoose, put their types in `declare module "…"`.
        const file =
          declarations.find(ast.isSourceFile) ??
          declarations.map((each) => each.getSourceFile()).find(({ fileName }) => isInstalled(fileName));
        return file && module ? { file, module, specifier: node.text } : [];
      });
    return (await Promise.all(found)).flat();
  }),
);

function isSpecifier({ parent }: ast.Node): boolean {
  if (ast.isCallExpression(parent)) return parent.expression.kind === ast.SyntaxKind.ImportKeyword;
  return (
    ast.isImportDeclaration(parent) ||
    ast.isExportDeclaration(parent) ||
    ast.isExternalModuleReference(parent) ||
    ast.isImportTypeNode(parent.parent)
  );
}

function relativeSpecifier(from: string, to: string): string {
  return `./${path.relative(path.dirname(from), to).replaceAll("\\", "/")}`.replace(/^\.\/(?=\.\.\/)/, "");
}

/** The name under which a module exports a value, after that of the namespace that holds it, if one does. */
async function exportPath(
  lookup: Lookup,
  file: ast.SourceFile,
  module: Symbol | undefined,
  wanted: Symbol | undefined,
): Promise<string[] | undefined> {
  const all = module ? await exportsOf(lookup)(module) : [];
  const direct = all.find(({ target }) => isSame(target, wanted));
  if (direct) return [direct.name];
  // With `export = value`, the module is the value.
  const assigned = file.statements.find(ast.isExportAssignment);
  if (assigned?.isExportEquals && wanted && (await lookup.symbolAt(assigned.expression)) === wanted) return ["default"];
  for (const { name, target } of all.filter(({ target: { flags } }) => flags & SymbolFlags.ValueModule)) {
    const inner = (await exportsOf(lookup)(target)).find((each) => isSame(each.target, wanted));
    if (inner) return [name, inner.name];
  }
  return undefined;
}

/** A package that is read partly from its sources has some values twice: there, and in its declarations. */
function isSame(first: Symbol, second: Symbol | undefined): boolean {
  if (first === second || first.name !== second?.name) return first === second;
  const [built = "", source = ""] = [first, second].map(({ declarations }) => declarations[0]?.path);
  const stem = (file: string) => `${packageRoot(file)} ${path.basename(file).replace(/(?:\.d)?\.[cm]?tsx?$/, "")}`;
  return /\.d\.[cm]?ts$/.test(built) && built !== source && !isInstalled(built) && stem(built) === stem(source);
}

const exportsOf = weakMemo((lookup: Lookup) =>
  memo(async (module: Symbol) => {
    // The properties of a module's type are its values, without what it exports only as types.
    const symbols = await lookup.properties(await lookup.typeOf(module));
    return Promise.all(symbols.map(async (symbol) => ({ name: symbol.name, target: await lookup.target(symbol) })));
  }),
);
