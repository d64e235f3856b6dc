/** Any file may call a helper that registers tools, so an entry file and all that it imports are compiled together. */
import { authorsInputs, CachedCompiler, lookupsOf } from "./cached-compiler.js";
import { readText } from "./files.js";
import { inject, needsInjecting } from "./inject.js";
import type { PreparedSource } from "./loader/prepared.js";
import { hasTypes, makesServer, needsCompiling } from "./sources.js";
import { viewSources } from "./views/bundle.js";

/** What to watch for a change. */
export interface Dependencies {
  /** The author's own files. */
  sources: string[];
  /** What was looked for on the disk, and the result. */
  lookups: Map<string, string>;
}

/** The entry first, and then each of its imports that has types, with the text that was read for each. */
export async function compileProgram(file: string, compiler: CachedCompiler) {
  const text = readText(file);
  const entry = await compiler.compile({ file, exports: !makesServer(text), imports: true });
  const imported = authorsInputs(entry)
    .filter((each) => each !== file)
    .map((each) => ({ file: each, text: readText(each) }))
    .filter((each) => needsCompiling(each.file, each.text))
    .map(async (each) => ({ ...each, entry: await compiler.compile({ file: each.file }) }));
  return [{ file, text, entry }, ...(await Promise.all(imported))];
}

/** Fills the cache for `file` and the files that it imports, so that a process which then loads it needs no compiler. */
export async function precompile(file: string, compiler: CachedCompiler): Promise<Dependencies> {
  const entries = (await compileProgram(file, compiler)).map(({ entry }) => entry);
  // Files that were compiled together share their inputs.
  const distinct = new Map(entries.map((entry) => [entry.inputs, entry]));
  const sources = new Set([...authorsInputs(entries[0]!), ...entries.flatMap(({ views }) => viewSources(views))]);
  return { sources: [...sources], lookups: new Map([...distinct.values()].flatMap(lookupsOf)) };
}

/** `file` and its imports that have types, with their signatures injected. */
export async function injectedSources(file: string): Promise<PreparedSource[]> {
  if (!hasTypes(file, readText(file))) return [];
  const compiler = new CachedCompiler();
  compiler.beginBuild();
  const compiled = await compileProgram(file, compiler).finally(() => compiler.close());
  return compiled.map(({ file, text, entry }) => ({
    file,
    original: text,
    injected: needsInjecting(entry) ? inject(text, entry, { keepPaths: true }) : undefined,
  }));
}
