/** What a bundler's plugin or loader does to one file. */
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import MagicString, { type SourceMap } from "magic-string";
import type { CompiledFile } from "../compiler/compiled-file.js";
import { StartupError } from "../protocol/errors.js";
import { TRANSFORMER_SOURCES } from "../schema/signature.js";
import { certainFaults, describeFaults } from "./faults.js";
import { isTypeScript, readText } from "./files.js";
import { insertionsFor, needsInjecting } from "./inject.js";

export interface Transformed {
  code: string;
  map: SourceMap;
}

const DEFAULT_ENTRY = fileURLToPath(new URL("index.js", import.meta.url));

const TRANSFORMER_STORAGE = /[\\/]class-transformer[\\/](cjs|esm\w+)[\\/]storage\.js$/;

/** What a build makes of a package's file, if it is one of the few that it changes. */
export function packageFile(code: string, file: string): Transformed | undefined {
  return productionEntry(code, file) ?? transformerStorage(code, file);
}

/** Has a bundled class-transformer make its record of classes known, so that results follow all of them. */
function transformerStorage(code: string, file: string): Transformed | undefined {
  const format = TRANSFORMER_STORAGE.exec(file)?.[1];
  if (!format) return undefined;
  const [imports, copy] =
    format === "cjs"
      ? ["", '[exports, require("./index.js")]']
      : ['import * as __plainmcpLibrary from "./index.js";', "[{ defaultMetadataStorage }, __plainmcpLibrary]"];
  const list = `globalThis[Symbol.for("${TRANSFORMER_SOURCES}")]`;
  return resultOf(new MagicString(code).append(`\n${imports}(${list} = ${list} || []).push(() => [${copy}]);\n`), file);
}

/**
 * For our default entry, the one that has no path to the compiler. Swapping the content, not the import, respects the
 * user's own externals and export conditions.
 */
function productionEntry(code: string, file: string): Transformed | undefined {
  const isDefault = /dist[\\/]index\.js$/.test(file) && fs.existsSync(file) && fs.realpathSync(file) === DEFAULT_ENTRY;
  if (!isDefault) return undefined;
  return resultOf(new MagicString(code).update(0, code.length, 'export * from "./production.js";'), file);
}

/** `code` with its signatures in it, if it has any. Throws the faults that are sure to stop its server. */
export function withSignatures(code: string, file: string, compiled: CompiledFile): Transformed | undefined {
  if (!needsInjecting(compiled)) return undefined;
  const faults = compiled.calls.flatMap(certainFaults);
  if (faults.length > 0) throw new StartupError(describeFaults(faults));
  const text = readText(file);
  const bomLength = code.startsWith("\uFEFF") ? 1 : 0;
  if (code.slice(bomLength) !== text)
    throw new StartupError(
      `Another plugin changed ${file} first. Put plainmcp's before any that loads or compiles it.`,
    );
  const output = new MagicString(code);
  for (const [offset, inserted] of insertionsFor(text, compiled, { typed: isTypeScript(file) }))
    output.appendLeft(bomLength + offset, inserted);
  return resultOf(output, file);
}

function resultOf(output: MagicString, file: string): Transformed {
  return {
    code: output.toString(),
    map: output.generateMap({ source: file, hires: "boundary", includeContent: true }),
  };
}
