import fs from "node:fs";
import type { UnpluginBuildContext, UnpluginContext, UnpluginContextMeta, UnpluginOptions } from "unplugin";
import type { CompileRequest } from "../compiler/compiled-file.js";
import { checkOptions } from "../core/check-options.js";
import { StartupError } from "../protocol/errors.js";
import { authorsInputs, CachedCompiler, searchedSources } from "./cached-compiler.js";
import { withDecoratorMetadata } from "./decorator-metadata.js";
import { isFile, readText } from "./files.js";
import { needsInjecting } from "./inject.js";
import { projectOf } from "./loader/project.js";
import { needsCompiling } from "./sources.js";
import { packageFile, withSignatures } from "./transform.js";
import { ViewFault, viewSources } from "./views/bundle.js";

/** The embedded store's native add-on. It loads on first use, so a server that keeps nothing runs without it. */
const NATIVE_STORE = "lmdb";

/** @param served A file that is served by its exported functions, and so must also export what their signatures need. */
export function definePlugin(
  options: object | undefined,
  { framework }: UnpluginContextMeta,
  served?: string,
): UnpluginOptions {
  checkOptions(`plainmcp.${framework}()`, options, []);
  const compiler = new CachedCompiler();
  // Vite's development server is one endless build, during which files change.
  let isDevServer = false;
  // esbuild keeps one list of files to watch, where the others keep one for each module.
  const watched = framework === "esbuild" ? new Set<string>() : undefined;
  const resolveId = (id: string) => (id === NATIVE_STORE ? { id, external: true } : undefined);
  return {
    name: "plainmcp",
    enforce: "pre",
    transform: {
      filter: { id: /\.[cm]?[jt]sx?$/ },
      async handler(code, file) {
        const changed = packageFile(code, file);
        if (changed) return changed;
        // The bundler decodes leniently, which leaves these marks in a file that is not UTF-8. Reading refuses it.
        if ((code.includes("\uFFFD") || code.includes("\0")) && isFile(file)) readText(file);
        if (!needsCompiling(file, code.replace(/^\uFEFF/, "")) || !isFile(file)) return undefined;
        const injected = await inject(this, compiler, code, { file, exports: file === served }, watched);
        if (framework !== "esbuild") return injected;
        // Injecting moves no line, so the later step's source map serves for both.
        return withDecoratorMetadata(file, injected?.code ?? code, projectOf(file).compilerOptions) ?? injected;
      },
    },
    buildStart() {
      watched?.clear();
      if (!isDevServer) compiler.beginBuild();
    },
    buildEnd: () => compiler.close(),
    esbuild: {
      config(options) {
        if (options.bundle) options.external = [...(options.external ?? []), NATIVE_STORE];
      },
    },
    rollup: { resolveId },
    vite: { resolveId, configureServer: () => void (isDevServer = true) },
    webpack: (host) => new host.webpack.ExternalsPlugin("import", NATIVE_STORE).apply(host),
  };
}

async function inject(
  bundler: UnpluginBuildContext & UnpluginContext,
  compiler: CachedCompiler,
  code: string,
  { file, exports }: CompileRequest,
  watched: Set<string> | undefined,
) {
  const entry = await compiler.compile({ file: fs.realpathSync(file), exports, imports: true });
  if (!needsInjecting(entry)) return undefined;
  function watch(input: string): void {
    if (!watched?.has(input)) bundler.addWatchFile(input);
    watched?.add(input);
  }
  // A bundler does not follow imports of types by itself, and never sees those of a view.
  [...authorsInputs(entry), ...searchedSources(entry.inputs)].forEach(watch);
  try {
    viewSources(entry.views).forEach(watch);
    return withSignatures(code, file, entry);
  } catch (error) {
    if (error instanceof ViewFault) error.suspects.filter(isFile).forEach(watch);
    if (error instanceof StartupError) return bundler.error(error.message);
    throw error;
  }
}
