import { createRequire } from "node:module";
import path from "node:path";
import type { TsConfigJson } from "get-tsconfig";
import { remember } from "../../compiler/memo.js";
import { readEntry, writeEntry } from "../disk-cache.js";
import { findUp, reading, readText } from "../files.js";
import { readTsconfig } from "../tsconfig.js";

type Options = TsConfigJson.CompilerOptions;

/** What the tsconfig.json and package.json above a file say about running it. */
export interface LoaderProject {
  compilerOptions: Options;
  /** The places that `paths` and `baseUrl` give for a bare specifier. */
  aliases?: (specifier: string) => string[];
  /** There is no `"type": "module"`, so the author expects what TypeScript's CommonJS output provides. */
  isCommonJs: boolean;
}

const require = createRequire(import.meta.url);
const projects = new Map<string, LoaderProject>();
const tsconfigs = new Map<string, Omit<LoaderProject, "isCommonJs">>();

export function projectOf(file: string): LoaderProject {
  const directory = path.dirname(file);
  return remember(projects, directory, () => ({
    ...tsconfigOf(directory),
    isCommonJs: packageType(directory) !== "module",
  }));
}

function tsconfigOf(directory: string): Omit<LoaderProject, "isCommonJs"> {
  const file = findUp("tsconfig.json", directory);
  if (!file) return { compilerOptions: {} };
  return remember(tsconfigs, file, () => {
    // Loading get-tsconfig takes 5 ms, so options that come from one file's text alone are cached.
    const [key, text] = [`compiler options of ${file}`, readText(file)];
    const cached = readEntry(key, text);
    const compilerOptions = cached ? (JSON.parse(cached) as Options) : (readTsconfig(file).compilerOptions ?? {});
    let matcher = cached ? undefined : pathsMatcher(file, compilerOptions);
    if (!cached && !/extends|\\u/.test(text)) writeEntry(key, JSON.stringify(compilerOptions), text);
    if (!compilerOptions.paths && !compilerOptions.baseUrl) return { compilerOptions };
    return { compilerOptions, aliases: (specifier) => (matcher ??= pathsMatcher(file, compilerOptions))!(specifier) };
  });
}

function pathsMatcher(file: string, compilerOptions: Options) {
  const { createPathsMatcher } = require("get-tsconfig") as typeof import("get-tsconfig");
  return reading(file, () => createPathsMatcher({ path: file, config: { compilerOptions } }));
}

function packageType(directory: string): string | undefined {
  const file = findUp("package.json", directory);
  return file && reading(file, () => JSON.parse(readText(file)) as { type?: string }).type;
}
