/** Tells whose file a path is: the platform's, an installed package's or the author's. */
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { lazy } from "./memo.js";

interface Manifest {
  name?: string;
  exports?: Record<string, { types?: string }>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
}

/** A directory and those above it, nearest first. */
export function ancestors(directory: string): string[] {
  const parent = path.dirname(directory);
  return parent === directory ? [directory] : [directory, ...ancestors(parent)];
}

function readManifest(directory: string): Manifest | undefined {
  try {
    return JSON.parse(fs.readFileSync(path.join(directory, "package.json"), "utf8")) as Manifest;
  } catch {
    return undefined;
  }
}

/** The folder of the package that holds a file. A package.json that only sets the module type has no name. */
export function packageRoot(file: string): string | undefined {
  const withManifest = ancestors(path.dirname(file)).filter((each) => fs.existsSync(path.join(each, "package.json")));
  return withManifest.find((each) => readManifest(each)?.name) ?? withManifest[0];
}

/** Whether the package that holds a file cannot do without another. */
export function dependsOn(file: string, name: string): boolean {
  const root = packageRoot(file);
  const { dependencies, peerDependencies, peerDependenciesMeta } = (root && readManifest(root)) || {};
  return Boolean(dependencies?.[name] ?? (!peerDependenciesMeta?.[name]?.optional && peerDependencies?.[name]));
}

/** The real folder of the package that `name` means in a file. */
export function installedFrom(file: string, name: string): string | undefined {
  const folders = ancestors(path.dirname(file)).map((each) => path.join(each, "node_modules", name));
  const found = folders.find((each) => fs.existsSync(each));
  return found && fs.realpathSync(found);
}

const isOurPackage = (directory: string): boolean => readManifest(directory)?.name === "plainmcp";

/** `paths` that lead each of our entry points to the declarations of the running copy. */
export const ourPaths = lazy((): Record<string, string[]> => {
  const root = ancestors(path.dirname(fileURLToPath(import.meta.url))).find(isOurPackage);
  if (root === undefined) return {};
  const entries = Object.entries(readManifest(root)?.exports ?? {});
  return Object.fromEntries(
    entries.flatMap(([entry, { types }]) => (types ? [[`plainmcp${entry.slice(1)}`, [path.join(root, types)]]] : [])),
  );
});

/** One of the `lib` files of the pinned TypeScript. */
export const isStandardLibrary = (file: string): boolean =>
  /\/@typescript\/typescript-[\w-]+\/(?:[\d.]+\/)?lib\/lib\.[\w.]*d\.ts$/.test(file);

export const isPlatform = (file: string): boolean =>
  isStandardLibrary(file) || /\/(?:@types\/node|bun-types|undici-types)\//.test(file);

/** A file that the author cannot edit. Workspace packages are links, whose real paths lie outside `node_modules`. */
export const isInstalled = (file: string): boolean => file.includes("/node_modules/");

/** The name of the installed package that a file is in. */
export const packageOf = (file: string): string | undefined =>
  /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1];
