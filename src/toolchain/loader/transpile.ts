import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Loader, TransformFailure, TransformOptions } from "esbuild";
import { StartupError } from "../../protocol/errors.js";
import { needsDecoratorMetadata, withDecoratorMetadata } from "../decorator-metadata.js";
import { readEntry, writeEntry } from "../disk-cache.js";
import { esbuild } from "../esbuild.js";
import { isTypeScript, readText } from "../files.js";
import { COMMONJS_GLOBALS, withCommonJsImports } from "./commonjs.js";
import { preparedFor, type PreparedSource } from "./prepared.js";
import { projectOf } from "./project.js";

/** A TypeScript, JSX or JSON file as an ES module for this version of Node, with its source map. */
export function transpile(file: string): string {
  const text = readText(file);
  const prepared = preparedFor(file, text);
  if (prepared?.transpiled !== undefined) return prepared.transpiled;
  const source = prepared?.injected ?? text;
  const { options, cached, finish } = jobFor(file, source);
  if (cached !== undefined) return cached;
  const withMetadata = options.loader !== "json" && transformWithMetadata(file, source, options);
  return finish(withMetadata || transform(file, source, options));
}

/**
 * Transpiles a program's TypeScript files all at once, which costs a fraction of one synchronous call for each.
 * A file that fails is left to `transpile`, which reports it if it is ever imported.
 */
export async function transpileAhead(sources: PreparedSource[]): Promise<PreparedSource[]> {
  let hasStartedEsbuild = false;
  async function ahead({ file, original, injected = original }: PreparedSource): Promise<string | undefined> {
    if (!isTypeScript(file)) return undefined;
    const { options, cached, finish } = jobFor(file, injected);
    if (cached !== undefined || needsDecoratorMetadata(file, injected, projectOf(file).compilerOptions)) return cached;
    hasStartedEsbuild = true;
    return finish((await esbuild().transform(injected, options)).code);
  }
  const modules = await Promise.all(sources.map((source) => ahead(source).catch(() => undefined)));
  if (hasStartedEsbuild) await esbuild().stop();
  return sources.map((source, index) =>
    modules[index] === undefined
      ? source
      : { file: source.file, original: source.original, transpiled: modules[index] },
  );
}

/** The module for `source` if it is in the cache, and otherwise how to get it: `finish` takes what esbuild has made. */
function jobFor(file: string, source: string) {
  const options = optionsFor(file);
  const key = `module ${process.version} ${file}`;
  const stamp = JSON.stringify(options) + source;
  // Whether an import is an alias or a package depends on which files exist, so with aliases that step is not cached.
  const hasAliases = Boolean(options.banner && projectOf(file).aliases);
  const afterCache = (code: string) => (hasAliases ? withCommonJsImports(code, file) : code);
  const entry = readEntry(key, stamp);
  function finish(transformed: string): string {
    const code = options.banner && !hasAliases ? withCommonJsImports(transformed, file) : transformed;
    writeEntry(key, code, stamp);
    return afterCache(code);
  }
  return { options, cached: entry && afterCache(entry), finish };
}

function transformWithMetadata(file: string, source: string, options: TransformOptions): string | undefined {
  const emitted = withDecoratorMetadata(file, source, projectOf(file).compilerOptions);
  if (!emitted) return undefined;
  const map = `//# sourceMappingURL=data:application/json;base64,${Buffer.from(emitted.map).toString("base64")}`;
  // TypeScript writes `let User = class User`, and esbuild would rename the second, by which an ORM may name a table.
  return transform(file, emitted.code + map, { ...options, keepNames: true });
}

function optionsFor(file: string): TransformOptions {
  const loader = path.extname(file).replace(/^\.[cm]?/, "") as Loader;
  const common: TransformOptions = { loader, format: "esm", target: `node${process.versions.node}` };
  if (loader === "json") return common;
  const { compilerOptions, isCommonJs } = projectOf(file);
  const needsGlobals = file.endsWith(".cts") || (isCommonJs && !file.endsWith(".mts"));
  return {
    ...common,
    tsconfigRaw: JSON.stringify({ compilerOptions }),
    sourcefile: pathToFileURL(file).href,
    sourcemap: "inline",
    sourcesContent: false,
    ...(needsGlobals && COMMONJS_GLOBALS),
  };
}

function transform(file: string, source: string, options: TransformOptions): string {
  try {
    return esbuild().transformSync(source, options).code;
  } catch (error) {
    const [first] = (error as Partial<TransformFailure>).errors ?? [];
    if (!first?.location) throw error;
    throw new StartupError(`${file}:${first.location.line}: ${first.text}`);
  }
}
