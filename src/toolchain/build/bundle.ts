/**
 * A build has two passes. The first joins the author's code and keeps its function and class names, which it may rely
 * on. The second adds our runtime, which does not.
 */
import fs from "node:fs";
import path from "node:path";
import { build, type BuildFailure, type BuildOptions, type BuildResult, type OutputFile } from "esbuild";
import type { RunOptions } from "../../index.js";
import { createEsbuildPlugin } from "unplugin";
import { StartupError } from "../../protocol/errors.js";
import type { CompiledCall } from "../../schema/signature.js";
import { needsExtras } from "../../server/extras.js";
import { readText } from "../files.js";
import { notServed } from "../find-server.js";
import { describeFaults, faultsOf } from "../faults.js";
import { signatureLiteral } from "../inject.js";
import { exportedFunctions } from "../load.js";
import { definePlugin } from "../define-plugin.js";
import { plainmcp } from "../plugin.js";
import { callsRun, makesServer } from "../sources.js";
import { checkTsconfigOf } from "../tsconfig.js";
import { runAsScript } from "./as-script.js";
import { declaringMain, DEFINE_MAIN } from "./main-module.js";
import { packageName } from "./packages.js";
import * as resolvers from "./resolvers.js";

export interface BundleOptions {
  target: "node" | "worker";
  outfile: string;
  /** Packages to leave out, besides native add-ons. */
  external: string[];
  sourcemap?: boolean;
  /** Transport flags to build in. The file then reads none from its command line, which is left to the author's code. */
  flags?: RunOptions;
}

export interface Bundle {
  files: OutputFile[];
  /** The packages that must be installed beside it, each with its folder on this machine. */
  needs: Map<string, string | undefined>;
  /** Those that the author's code imports. Our runtime imports the others, and only when a feature is used. */
  ownNeeds: string[];
}

/** The author's code as one module. */
interface Application {
  code: string;
  exports: string[];
  /** The text of each file that went into it. */
  sources: Map<string, string>;
}

const TARGETS = {
  node: {
    platform: "node",
    target: "node20.19",
    define: { __dirname: "import.meta.dirname", __filename: "import.meta.filename" },
  },
  worker: {
    platform: "browser",
    target: "es2023",
    conditions: ["workerd", "worker"],
    external: ["cloudflare:*", "@modelcontextprotocol/client/stdio"],
  },
} satisfies Record<string, BuildOptions>;

/** For CommonJS packages. A Worker has only built-in modules to give, and those only under `nodejs_compat`. */
const DEFINE_REQUIRE = {
  node: 'const require=process.getBuiltinModule("node:module").createRequire(import.meta.url);',
  worker: "const require=(name)=>process.getBuiltinModule(name);",
};

/** Bundles the server in `entry`, a real path, with its signatures inside. Nothing is run, and nothing is written. */
export async function bundle(entry: string, options: BundleOptions): Promise<Bundle> {
  checkTsconfigOf(entry);
  const needs: Bundle["needs"] = new Map();
  const application = await joinApplication(entry, options, needs);
  const ownNeeds = [...needs.keys()];
  const isNode = options.target === "node";
  const { outputFiles, metafile } = await run(options, {
    stdin: { contents: await starter(entry, application, options), resolveDir: resolvers.OWN_DIRECTORY },
    plugins: [
      resolvers.application(application.code, options.outfile),
      resolvers.ownCopy(isNode ? "standalone.js" : "worker.js"),
      isNode ? resolvers.lazyBuiltins : resolvers.hostBuiltins,
      resolvers.leaveOut(ownNeeds),
      resolvers.externals(options.external, needs),
      plainmcp.esbuild(),
    ],
    banner: { js: DEFINE_REQUIRE[options.target] },
    define: DEFINE_MAIN.secondPass,
    minify: true,
    metafile: true,
    sourcemap: options.sourcemap,
  });
  // A package may be named by code of ours that nothing reaches, and that is therefore not in the file.
  const imported = Object.values(metafile!.outputs).flatMap(({ imports }) =>
    imports.map((each) => packageName(each.path)),
  );
  for (const name of needs.keys()) if (!imported.includes(name) && !ownNeeds.includes(name)) needs.delete(name);
  // Node does not apply a source map to a script.
  const files = isNode && !options.sourcemap ? await withCodeCache(outputFiles!, options) : outputFiles!;
  return { files, needs, ownNeeds };
}

async function withCodeCache(files: OutputFile[], options: BundleOptions): Promise<OutputFile[]> {
  const [main, ...others] = files;
  const contents = runAsScript(main!.text);
  if (!contents) return files;
  const { outputFiles } = await run(options, {
    stdin: { contents, resolveDir: resolvers.OWN_DIRECTORY },
    plugins: [resolvers.builtinDefaults],
    minify: true,
  });
  return [...outputFiles!, ...others];
}

async function joinApplication(entry: string, options: BundleOptions, needs: Bundle["needs"]): Promise<Application> {
  const { metafile, outputFiles } = await run(options, {
    entryPoints: [entry],
    plugins: [
      resolvers.laterPass,
      resolvers.hostBuiltins,
      resolvers.externals(options.external, needs),
      declaringMain(
        entry,
        createEsbuildPlugin((_, meta) =>
          definePlugin(undefined, meta, makesServer(readText(entry)) ? undefined : entry),
        )(),
      ),
    ],
    define: DEFINE_MAIN.firstPass,
    keepNames: true,
    metafile: true,
    sourcemap: options.sourcemap && "inline",
  });
  const files = Object.keys(metafile!.inputs).map((input) => path.resolve(input));
  if (files.includes(path.resolve(options.outfile))) {
    throw new StartupError(`${options.outfile} is one of the server's sources. Choose another --outfile.`);
  }
  return {
    code: outputFiles![0]!.text,
    exports: Object.values(metafile!.outputs).flatMap((output) => output.exports),
    sources: new Map(files.filter((file) => fs.existsSync(file)).map((file) => [file, readText(file)])),
  };
}

/** The built file's own top level, which loads the author's only once stdout is guarded. */
async function starter(
  entry: string,
  { code, sources, exports }: Application,
  options: BundleOptions,
): Promise<string> {
  const name = path.basename(entry);
  // Only the joined code shows a `Server` that came through a re-export, and only a source one that was required.
  const hasServer = [code, ...sources.values()].some(makesServer);
  const runs = [...sources.values()].some(callsRun);
  if (hasServer && !runs && exports.length === 0) throw notServed(name);
  const fields = [
    `name: ${JSON.stringify(name)}`,
    `load: () => import("${resolvers.APPLICATION}")`,
    `callsRun: ${runs}`,
  ];
  const functions = hasServer ? undefined : await soundFunctions(entry);
  if (functions) fields.push(`functions: JSON.parse(${signatureLiteral(functions)})`);
  if (functions?.signatures.some(needsExtras)) fields.push("extras");
  const start = `start({ ${fields.join(", ")} }, ${JSON.stringify(options.flags)})`;
  return `import { extras, start } from "plainmcp"; ${options.target === "node" ? "" : "export default "}${start};`;
}

async function soundFunctions(entry: string): Promise<CompiledCall> {
  const compiled = await exportedFunctions(entry);
  const faults = faultsOf(compiled);
  if (faults.length > 0) throw new StartupError(describeFaults(faults));
  return compiled;
}

async function run({ target, outfile }: BundleOptions, pass: BuildOptions): Promise<BuildResult> {
  try {
    const common = { outfile, bundle: true, format: "esm", write: false, logLevel: "silent" } as const;
    const defaults: BuildOptions = TARGETS[target];
    return await build({ ...defaults, ...common, ...pass, define: { ...defaults.define, ...pass.define } });
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    if (!errors) throw error;
    // A plugin's message says where the fault is; its location is only the import that led there.
    // The first pass's output is no file that the author can open.
    const lines = errors.map(({ location, pluginName, text }) =>
      location && !pluginName && !resolvers.FIRST_PASS.test(location.file)
        ? `${location.file}:${location.line}: ${text}`
        : text,
    );
    throw new StartupError([...new Set(lines)].join("\n"));
  }
}
