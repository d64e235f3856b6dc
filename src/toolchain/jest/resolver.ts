/**
 * Jest's `require` cannot load ES modules, so it is given CommonJS copies of ours and of those that ours import.
 * Loading them outside Jest's sandbox would not do: a test's `Date` or `Map` would be a stranger to `instanceof` there.
 */
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { hashContent } from "../../compiler/hash.js";
import { remember } from "../../compiler/memo.js";
import { esbuild } from "../esbuild.js";
import { findUp, isFile, readText } from "../files.js";

export interface ResolverOptions {
  basedir: string;
  rootDir?: string;
  conditions?: string[];
  defaultResolver(request: string, options: ResolverOptions): string;
}

const OWN_DIRECTORY = fileURLToPath(new URL(".", import.meta.url));

const copies = new Map<string, string>();
/** By the folder of a copy, that of its original. */
const originalFolders = new Map<string, string>();

export function resolve(request: string, options: ResolverOptions): string {
  const from = originalFolders.get(options.basedir);
  const file = from ? resolveImport(request, { ...options, basedir: from }) : resolveSource(request, options);
  // Jest offers `module-sync` where its own `require` can load an ES module.
  const needsCommonJs = options.conditions?.includes("require") && !options.conditions.includes("module-sync");
  if (!needsCommonJs || !(from || file.startsWith(OWN_DIRECTORY)) || !isModule(file)) return file;
  return remember(copies, file, () => copyAsCommonJs(file, options.rootDir ?? process.cwd()));
}

/** As for the type checker, `./a.js` may mean `./a.ts`. Injected code reaches a schema's module by such a name. */
function resolveSource(request: string, options: ResolverOptions): string {
  const isMissing = /^\.\.?\/.*\.[cm]?js$/.test(request) && !isFile(path.resolve(options.basedir, request));
  const sources = isMissing ? [request.replace(/js$/, "ts"), request.replace(/js$/, "tsx")] : [];
  return options.defaultResolver(
    sources.find((each) => isFile(path.resolve(options.basedir, each))) ?? request,
    options,
  );
}

/** Prefers a package's own CommonJS, since that is the instance which the tests get too. */
function resolveImport(request: string, options: ResolverOptions): string {
  try {
    return options.defaultResolver(request, options);
  } catch {
    return options.defaultResolver(request, { ...options, conditions: ["import", ...(options.conditions ?? [])] });
  }
}

function isModule(file: string): boolean {
  if (!file.endsWith(".js")) return file.endsWith(".mjs");
  const manifest = findUp("package.json", path.dirname(file));
  return manifest !== undefined && (JSON.parse(readText(manifest)) as { type?: string }).type === "module";
}

/** The copy lies in node_modules, where Jest neither transforms it nor counts its coverage. */
function copyAsCommonJs(file: string, root: string): string {
  const source = readText(file);
  const modules = findUp("node_modules", root) ?? path.join(root, "node_modules");
  const folder = path.join(modules, ".cache/plainmcp", hashContent(path.dirname(file)).slice(0, 12));
  const copy = path.join(folder, `${path.parse(file).name}.${hashContent(source).slice(0, 12)}.cjs`);
  originalFolders.set(folder, path.dirname(file));
  if (fs.existsSync(copy)) return copy;
  const meta = { url: pathToFileURL(file).href, filename: file, dirname: path.dirname(file) };
  const { code } = esbuild().transformSync(source, {
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta": JSON.stringify(meta) },
  });
  // Jest's workers all do this at once, and none may read half a file.
  const draft = `${copy}.${randomUUID()}`;
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(draft, `"use strict";${code}`);
  fs.renameSync(draft, copy);
  return copy;
}
