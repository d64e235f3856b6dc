import { createRequire } from "node:module";
import path from "node:path";
import type { TsConfigJson } from "get-tsconfig";
import { remember } from "../../compiler/memo.js";
import { readEntry, writeEntry } from "../disk-cache.js";
import { findUp, reading, readText } from "../files.js";
import { readTsconfig } from "../tsconfig.js";

/** What the tsconfig.json and package.json above a file say about running it. */
export interface LoaderProject {
  compilerOptions: TsConfigJson.CompilerOptions;
  /** The places that `paths` and `baseUrl` give for a bare specifier. */
  aliases?: ((specifier: string) => string[]) | null;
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
    const [key, text] = [`compiler options of ${file}`, readText(file)];
    const cached = readEntry(key, text);
    if (cached !== undefined) return { compilerOptions: JSON.parse(cached) as TsConfigJson.CompilerOptions };
    const config = readTsconfig(file);
    const { compilerOptions = {} } = config;
    // Loading the parser takes 5 ms, which is saved where the options come from this text alone and give no aliases.
    const hasAliases = compilerOptions.paths || compilerOptions.baseUrl;
    if (!hasAliases && !/extends|\\u/.test(text)) writeEntry(key, JSON.stringify(compilerOptions), text);
    const { createPathsMatcher } = require("get-tsconfig") as typeof import("get-tsconfig");
    return { compilerOptions, aliases: reading(file, () => createPathsMatcher({ path: file, config })) };
  });
}

function packageType(directory: string): string | undefined {
  const file = findUp("package.json", directory);
  return file && reading(file, () => JSON.parse(readText(file)) as { type?: string }).type;
}
