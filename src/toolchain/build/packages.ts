import fs from "node:fs";
import path from "node:path";
import { findUp, reading, readText } from "../files.js";

export interface Manifest {
  name?: string;
  version?: string;
  description?: string;
  author?: string | { name?: string };
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  peerDependenciesMeta?: Record<string, { optional?: boolean }>;
  optionalDependencies?: Record<string, string>;
  napi?: unknown;
  binary?: unknown;
}

export function readManifest(directory: string): Manifest {
  const file = path.join(directory, "package.json");
  return reading(file, () => JSON.parse(readText(file)) as Manifest);
}

/** `@scope/name` of `@scope/name/file.js`. */
export function packageName(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/** The real folder of the package that code in `directory` gets under this name. */
export function findPackage(name: string, directory: string): string | undefined {
  const manifest = findUp(path.join("node_modules", name, "package.json"), directory);
  return manifest && fs.realpathSync(path.dirname(manifest));
}

/** Whether a package compiles an add-on, downloads one, or depends on a binary for each platform. */
export function isNative(directory: string): boolean {
  const { napi, binary, optionalDependencies = {} } = readManifest(directory);
  const hasBinaries = Object.keys(optionalDependencies).some((name) => /(linux|darwin|win32)-(x64|arm64)/.test(name));
  return Boolean(napi ?? binary) || hasBinaries || fs.existsSync(path.join(directory, "binding.gyp"));
}

/** Every file of a package and of its installed dependencies, as `[its path under node_modules, its real path]`. */
export function* packageFiles(name: string, directory: string, above: string[] = []): Generator<[string, string]> {
  for (const file of fs.readdirSync(directory, { recursive: true, encoding: "utf8" })) {
    const parts = file.split(path.sep);
    const real = path.join(directory, file);
    if (!parts.includes("node_modules") && fs.statSync(real).isFile()) yield [[name, ...parts].join("/"), real];
  }
  const { dependencies, optionalDependencies } = readManifest(directory);
  for (const dependency of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const found = findPackage(dependency, directory);
    if (!found || found === directory || above.includes(found)) continue;
    yield* packageFiles(`${name}/node_modules/${dependency}`, found, [...above, directory]);
  }
}
