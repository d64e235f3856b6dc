/** How an emitted file comes to load class-transformer, which a later bundler may put out of the runtime's sight. */
import path from "node:path";
import type { CompiledFile } from "../../compiler/compiled-file.js";
import { packageRoot } from "../../compiler/packages.js";
import { findPackage, packageName, readManifest } from "../build/packages.js";

const LIBRARY = "class-transformer";
const IMPORT = /(?:\bfrom|^import|\b(?:import|require)\()\s*["']([^"'\s.#/][^"'\s]*)["']/gm;

/** By a package's folder, the folders of the copies that it may load. */
const copies = new Map<string, string[]>();

/**
 * `compiled` with the copies that its file loads through packages, or as JavaScript that the compiler does not read.
 * @param code What `source` has become. Imports of types alone are gone from it.
 */
export function withTransformerUse(compiled: CompiledFile, source: string, code: string): CompiledFile {
  const directory = path.dirname(source);
  const names = new Set([...code.matchAll(IMPORT)].map(([, specifier]) => packageName(specifier!)));
  const users = [...names].flatMap((name) => {
    const folder = name === "plainmcp" || name === LIBRARY ? undefined : findPackage(name, directory);
    return folder ? copiesBehind(folder).map((copy) => ({ name, copy })) : [];
  });
  if (users.length === 0 && !names.has(LIBRARY)) return compiled;
  const importsItself = compiled.transformer?.isImported ?? names.has(LIBRARY);
  const own = importsItself || isListed(source) ? findPackage(LIBRARY, directory) : undefined;
  const isImported = own !== undefined && (importsItself || users.some(({ copy }) => copy === own));
  const hiddenIn = users.find(({ copy }) => copy !== own)?.name;
  return isImported || hiddenIn ? { ...compiled, transformer: { isImported, hiddenIn } } : compiled;
}

/** A package that is only installed beside others may be missing wherever the output is installed next. */
function isListed(source: string): boolean {
  const root = packageRoot(source);
  const { dependencies, devDependencies, peerDependencies } = root ? readManifest(root) : {};
  return LIBRARY in { ...dependencies, ...devDependencies, ...peerDependencies };
}

function copiesBehind(start: string): string[] {
  const known = copies.get(start);
  if (known) return known;
  const found = new Set<string>();
  const folders = new Set([start]);
  for (const folder of folders) {
    const { dependencies, peerDependencies, peerDependenciesMeta } = readManifest(folder);
    const peers = Object.keys(peerDependencies ?? {}).filter((name) => !peerDependenciesMeta?.[name]?.optional);
    for (const name of [...Object.keys(dependencies ?? {}), ...peers]) {
      const next = name === "plainmcp" ? undefined : findPackage(name, folder);
      if (next) (name === LIBRARY ? found : folders).add(next);
    }
  }
  copies.set(start, [...found]);
  return [...found];
}
