/** The loader that `withPlainmcp` gives to Turbopack and to webpack. */
import fs from "node:fs";
import path from "node:path";
import { MISSING } from "../../compiler/hash.js";
import { isLookup, type DiskLookup } from "../../compiler/lookups.js";
import { StartupError } from "../../protocol/errors.js";
import { type CacheEntry, CachedCompiler } from "../cached-compiler.js";
import { isFile, isInPackage, UnreadableFiles } from "../files.js";
import { scanImports } from "../import-scan.js";
import { needsCompiling } from "../sources.js";
import { packageFile, withSignatures } from "../transform.js";
import { ViewFault, viewSources } from "../views/bundle.js";

/** The part of webpack's loader API that is used here. Turbopack has it too. */
interface LoaderContext {
  resourcePath: string;
  rootContext: string;
  async(): (error: Error | null, code?: string, map?: unknown) => void;
  cacheable(flag: boolean): void;
  addDependency(file: string): void;
  addMissingDependency(file: string): void;
  addContextDependency(folder: string): void;
}

const IS_DEV = process.env.NODE_ENV === "development";
/** No loader is told that a build has ended. Under `next dev`, a warm compiler makes the next save quicker. */
const IDLE_MS = IS_DEV ? 60_000 : 3000;

/**
 * Turbopack runs only a changed module and its importers again. One that registers on a server from another module
 * would find its tools' names taken by their old versions. If it declines, Next runs every module again.
 */
const DECLINE_HOT_UPDATE = "\n;import.meta.turbopackHot?.decline();\n";
const hasHotUpdates = (file: string) => IS_DEV && Boolean(process.env.TURBOPACK) && /\.(m?ts|tsx|mjs)$/.test(file);

const compiler = new CachedCompiler();
const idle = setTimeout(() => void compiler.close(), IDLE_MS).unref();

export default function load(this: LoaderContext, code: string, map: unknown): void {
  const done = this.async();
  transform(this, code).then(
    (result) => (result ? done(null, result.code, result.map ?? map) : done(null, code, map)),
    (error: Error) => done(error instanceof StartupError ? withoutStack(error) : error),
  );
}

async function transform(loader: LoaderContext, code: string): Promise<{ code: string; map: unknown } | undefined> {
  const file = loader.resourcePath;
  if (!isFile(file)) return undefined;
  if (!needsCompiling(file, code.replace(/^\uFEFF/, ""))) return packageFile(code, file);
  const { mayNeedSignatures, files } = scanImports(fs.realpathSync(file));
  for (const each of files) loader.addDependency(each);
  if (!mayNeedSignatures) return undefined;
  neverReuse(loader);
  try {
    const entry = await compiler.compile({ file: fs.realpathSync(file), imports: true });
    watchInputs(loader, entry);
    for (const each of viewSources(entry.views)) loader.addDependency(each);
    const result = withSignatures(code, file, entry) ?? { code, map: undefined };
    return { ...result, code: result.code + (hasHotUpdates(file) ? DECLINE_HOT_UPDATE : "") };
  } catch (error) {
    if (error instanceof UnreadableFiles) for (const each of error.suspects) loader.addDependency(each);
    if (error instanceof ViewFault) for (const each of error.suspects.filter(isFile)) loader.addDependency(each);
    throw error;
  } finally {
    idle.refresh();
  }
}

/**
 * A signature depends on more than a loader can declare, such as which files a folder holds. So Next's caches keep
 * none for a later run. Ours does, and checks every input first.
 */
function neverReuse(loader: LoaderContext): void {
  loader.cacheable(false);
  // Turbopack ignores that, but runs a loader again when a variable that it read has changed.
  Reflect.get(process.env, "PLAINMCP_NEXT_RUN");
}

/** Has `next dev` run the loader again when a type changes. A bundler does not follow imports of types by itself. */
function watchInputs(loader: LoaderContext, { inputs }: CacheEntry): void {
  if (!IS_DEV) return;
  const isInApp = (target: string) =>
    target.startsWith(loader.rootContext + path.sep) && !isInPackage(target + path.sep);
  for (const [key, value] of Object.entries(inputs)) {
    if (!isLookup(key)) {
      if (value !== MISSING) loader.addDependency(path.normalize(key));
      continue;
    }
    const [kind, folder, ...names] = JSON.parse(key) as DiskLookup;
    // A new file may take over an import, or declare a global.
    if (kind === "probes") {
      for (const target of names.map((name) => path.join(folder, name)))
        if (isInApp(target) && !fs.existsSync(target)) loader.addMissingDependency(target);
    } else if (
      isInApp(path.normalize(folder)) &&
      value !== "" &&
      !/[\\/]\./.test(folder.slice(loader.rootContext.length))
    )
      loader.addContextDependency(path.normalize(folder));
  }
}

/** The message has the author's file and line. Next would print our own frames around it. */
function withoutStack({ message }: Error): Error {
  return Object.assign(new Error(message), { stack: message, hideStack: true });
}
