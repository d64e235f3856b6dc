/** esbuild ignores `emitDecoratorMetadata`, so a file that needs it goes through TypeScript's own emitter first. */
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type { TsConfigJson } from "get-tsconfig";
import type { API } from "typescript/sync";
import { isTypeScript } from "./files.js";

export interface Transpiled {
  code: string;
  map: string;
}

const require = createRequire(import.meta.url);

/** An `@` that may begin a decorator: one that starts a line, or follows `(`, `,`, `{`, `}`, `;` or `export`. */
const DECORATOR = /(?:^|[(,;{}]|\bexport|\*\/)[ \t]*@[\p{ID_Start}_$(]/mu;
const NAMED_IMPORT = /^import (?:[^\s,]+, )?\{ (.*) \} (from .+;)/gm;
/** How TypeScript names a type that may or may not be a class too. */
const MAYBE_CLASS = /typeof ([\p{ID_Continue}$]+) !== "undefined" && \1(?=\) === "function")/gu;
const READ_EXPORT = "\nfunction __exportOf(namespace, name) { try { return namespace[name]; } catch {} }\n";
const IDLE_MS = 1000;

let api: API | undefined;
let idle: NodeJS.Timeout | undefined;

export function needsDecoratorMetadata(file: string, source: string, options: TsConfigJson.CompilerOptions): boolean {
  return (
    Boolean(options.emitDecoratorMetadata && options.experimentalDecorators) &&
    isTypeScript(file) &&
    DECORATOR.test(source)
  );
}

/**
 * A TypeScript file with its types gone and its decorators applied, still to be read by a TypeScript loader, which
 * drops its unused imports. Nothing for a file that needs no metadata, or has a syntax error for that loader to report.
 */
export function withDecoratorMetadata(
  file: string,
  source: string,
  options: TsConfigJson.CompilerOptions,
): Transpiled | undefined {
  if (!needsDecoratorMetadata(file, source, options)) return undefined;
  const { API, JsxEmit, ModuleKind, ScriptTarget } = require("typescript/sync") as typeof import("typescript/sync");
  api ??= new API({ cwd: process.cwd() });
  clearTimeout(idle);
  idle = setTimeout(release, IDLE_MS).unref();
  const { outputText, sourceMapText, diagnostics } = api.transpileModule(source, {
    // The module format follows from the extension, and every file here is an ES module.
    fileName: file.replace(/\.[cm]ts$/, ".ts"),
    reportDiagnostics: true,
    compilerOptions: {
      target: ScriptTarget.ESNext,
      module: ModuleKind.Preserve,
      jsx: JsxEmit.Preserve,
      sourceMap: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      strictNullChecks: options.strictNullChecks ?? options.strict ?? true,
      verbatimModuleSyntax: options.verbatimModuleSyntax ?? false,
      useDefineForClassFields:
        options.useDefineForClassFields ?? !/^es(?:[356]|201\d|202[01])$/i.test(options.target ?? ""),
    },
  });
  if (diagnostics?.length) return undefined;
  return {
    code: withLenientImports(outputText.replace(/\n\/\/# sourceMappingURL=.*\s*$/, "")),
    map: JSON.stringify({ ...(JSON.parse(sourceMapText!) as object), sources: [pathToFileURL(file).href] }),
  };
}

function release(): void {
  api?.close();
  api = undefined;
}

/**
 * From one file alone, an imported interface looks like a class, and importing it by name would fail. So would reading
 * a class from a module in the same import cycle. Metadata therefore reads from the namespace, and may find nothing.
 */
function withLenientImports(code: string): string {
  const wanted = new Set(Array.from(code.matchAll(MAYBE_CLASS), ([, name]) => name));
  const readers = new Map<string, string>();
  const withNamespaces = code.replace(NAMED_IMPORT, (statement, list: string, from: string, offset: number) => {
    const names = list.split(", ").map((each) => each.split(" as "));
    const read = names.filter((pair) => wanted.has(pair.at(-1)));
    for (const pair of read) readers.set(pair.at(-1)!, `__exportOf(__module${offset}, ${JSON.stringify(pair[0])})`);
    return read.length > 0 ? `${statement} import * as __module${offset} ${from}` : statement;
  });
  return withNamespaces.replace(MAYBE_CLASS, (found, name: string) => readers.get(name) ?? found) + READ_EXPORT;
}
