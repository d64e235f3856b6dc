/** Decides how a file is compiled: under which tsconfig, with which options and beside which ambient declarations. */
import path from "node:path";
import {
  type API,
  type CompilerOptions,
  JsxEmit,
  ModuleDetectionKind,
  ModuleKind,
  ModuleResolutionKind,
  type ParsedCommandLine,
  type ProjectReference,
  type RawCompilerOptions,
  ScriptTarget,
} from "typescript/async";
import type { Inputs } from "./inputs.js";
import { memo } from "./memo.js";
import { ancestors, ourPaths } from "./packages.js";

export interface Project {
  directory: string;
  options: RawCompilerOptions;
  references: readonly ProjectReference[];
  /** Nothing imports these, so they must be roots. */
  ambient: string[];
  /** Every file that the tsconfig includes. */
  files: readonly string[];
}

const isDeclarationFile = (file: string) => /\.d\.[cm]?ts$/.test(file);

/** Returns a function that finds a file's project. Files of one project get the same object. */
export function projectFinder(api: API, inputs: Inputs): (file: string) => Promise<Project> {
  const parse = memo((file: string) => parseConfig(api, file, inputs));
  const filesOf = memo((config: ParsedCommandLine) => new Set(config.fileNames.map((name) => path.normalize(name))));
  const configured = memo((config: ParsedCommandLine) => configuredProject(config, inputs));
  const unconfigured = memo((directory: string) => unconfiguredProject(directory, inputs));

  /** A tsconfig may only list others, one of which holds the file. */
  async function owner(configFile: string, file: string, seen: Set<string>): Promise<ParsedCommandLine | undefined> {
    if (seen.has(configFile) || !inputs.has(configFile)) return undefined;
    seen.add(configFile);
    const config = await parse(configFile);
    if (filesOf(config).has(file)) return config;
    for (const { path: target } of config.projectReferences ?? []) {
      const found = await owner(target.endsWith(".json") ? target : path.join(target, "tsconfig.json"), file, seen);
      if (found) return found;
    }
    return undefined;
  }

  return async (file) => {
    const nearest = ancestors(path.dirname(file))
      .flatMap((directory) => [path.join(directory, "tsconfig.json"), path.join(directory, "jsconfig.json")])
      .find((candidate) => inputs.has(candidate));
    if (nearest === undefined) return unconfigured(path.dirname(file));
    return configured((await owner(nearest, file, new Set())) ?? (await parse(nearest)));
  };
}

async function parseConfig(api: API, file: string, inputs: Inputs): Promise<ParsedCommandLine> {
  // Only the second reports a syntax error in the file itself.
  const [config, { error }] = await Promise.all([api.parseConfigFile(file), api.readConfigFile(file)]);
  for (const { code, fileName = file, startPosition, text } of [...(error ? [error] : []), ...config.errors]) {
    if (!isUnreadableConfig(code)) continue;
    inputs.unreadable[fileName] ??= (startPosition ? `line ${startPosition.line + 1}: ` : "") + text;
  }
  return config;
}

/**
 * The codes of a syntax error, of a root that is no object, and of an `extends` that is missing or circular. The other
 * errors are about options, and TypeScript 7 reports many that the project's own version accepts.
 */
function isUnreadableConfig(code: number): boolean {
  return code < 2000 || [5012, 5083, 5092, 6053, 18000].includes(code);
}

function configuredProject(config: ParsedCommandLine, inputs: Inputs): Project {
  const { options, fileNames } = config;
  const directory = path.dirname(options.configFilePath ?? "");
  const isOutput = (file: string) => [options.outDir, options.declarationDir].some((out) => file.startsWith(`${out}/`));
  const hasDom = options.lib?.some((name) => name.startsWith("lib.dom")) ?? true;
  return {
    directory,
    options: compilerOptions(directory, options, hasDom, inputs),
    references: config.projectReferences ?? [],
    ambient: fileNames.filter((file) => isDeclarationFile(file) && !isOutput(file)),
    files: fileNames,
  };
}

/** With no tsconfig to list them, declarations are looked for where people keep them, up to the package's root. */
function unconfiguredProject(directory: string, inputs: Inputs): Project {
  const above = ancestors(directory);
  const root = above.findIndex((each) => inputs.has(path.join(each, "package.json")));
  const ambient = above
    .slice(0, Math.max(root, 0) + 1)
    .flatMap((each) => ["", "types", "@types", "typings"].map((folder) => path.join(each, folder)))
    .flatMap((folder) => inputs.list(folder).map((name) => path.join(folder, name)))
    .filter(isDeclarationFile);
  return { directory, options: compilerOptions(directory, {}, false, inputs), references: [], ambient, files: [] };
}

/**
 * Keeps what the author's options say about where types are. The rest is fixed: `null` vanishes from types unless
 * `strict` is on, and bundler resolution accepts an import in the style of any runtime.
 */
function compilerOptions(directory: string, own: CompilerOptions, hasDom: boolean, inputs: Inputs): RawCompilerOptions {
  const typeRoots = ancestors(directory).map((each) => path.join(each, "node_modules/@types"));
  const isInstalled = (name: string) => typeRoots.some((root) => inputs.has(path.join(root, name, "package.json")));
  const runtimes = ["node", "bun", "deno"].filter(isInstalled);
  // `URL`, `File` and `AbortSignal` have to come from somewhere.
  const dom = hasDom || !runtimes.includes("node") ? ["lib.dom.d.ts"] : [];
  return {
    configFilePath: own.configFilePath,
    rootDirs: own.rootDirs,
    moduleSuffixes: own.moduleSuffixes,
    preserveSymlinks: own.preserveSymlinks,
    noUncheckedIndexedAccess: own.noUncheckedIndexedAccess,
    experimentalDecorators: own.experimentalDecorators,
    jsxImportSource: own.jsxImportSource,
    jsx: own.jsx ?? JsxEmit.Preserve,
    customConditions: [...(own.customConditions ?? []), "node"],
    paths: { ...pathsToUs(directory, inputs), ...absolutePaths(own) },
    typeRoots: [...(own.typeRoots ?? []), ...typeRoots],
    types: [...new Set([...(own.types ?? (own.typeRoots ? ["*"] : [])), ...runtimes])],
    lib: ["lib.esnext.d.ts", ...dom],
    target: ScriptTarget.ESNext,
    module: ModuleKind.Preserve,
    moduleResolution: ModuleResolutionKind.Bundler,
    moduleDetection: ModuleDetectionKind.Force,
    strict: true,
    allowJs: true,
    allowImportingTsExtensions: true,
    resolveJsonModule: true,
    noEmit: true,
  };
}

/** TypeScript 7 still parses `baseUrl`, which older projects rely on, but no longer applies it. */
type PathOptions = CompilerOptions & { baseUrl?: string; pathsBasePath?: string };

function absolutePaths({ paths = {}, baseUrl, pathsBasePath }: PathOptions): Record<string, string[]> {
  const base = baseUrl ?? pathsBasePath ?? "";
  const entries = Object.entries(baseUrl ? { "*": ["*"], ...paths } : paths);
  return Object.fromEntries(entries.map(([name, targets]) => [name, targets.map((each) => path.resolve(base, each))]));
}

/** A CLI that is installed globally, or Deno's `npm:` prefix, leaves TypeScript no way to find us. */
function pathsToUs(directory: string, inputs: Inputs): Record<string, string[]> {
  const isFound = ancestors(directory).some((each) =>
    inputs.has(path.join(each, "node_modules/plainmcp/package.json")),
  );
  const { plainmcp } = ourPaths();
  return { ...(plainmcp && { "npm:plainmcp": plainmcp, "npm:plainmcp@*": plainmcp }), ...(!isFound && ourPaths()) };
}
