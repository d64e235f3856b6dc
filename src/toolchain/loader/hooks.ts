/** Module hooks that run TypeScript. They never await `next`, so they suit both `registerHooks` and `register`. */
import { createRequire, isBuiltin, type LoadHook, type ResolveHook } from "node:module";
import { fileURLToPath } from "node:url";
import { isInPackage, isTypeScript, readText } from "../files.js";
import { prepend } from "../sources.js";
import { isMain } from "./prepared.js";
import { resolveSource } from "./resolve.js";
import { transpile } from "./transpile.js";

export { initialize } from "./prepared.js";

const OWN_DIRECTORY = new URL(".", import.meta.url).href;

export const resolve: ResolveHook = (specifier, context, next) => {
  // The CLI's own copy, whatever is installed beside the file: two copies would not know each other's classes.
  if (/^plainmcp(\/|$)/.test(specifier)) return next(specifier, { ...context, parentURL: import.meta.url });
  const importer = authorsFile(context.parentURL);
  const isOurJob = importer && !isBuiltin(specifier) && !isRequire(context);
  return next((isOurJob && resolveSource(specifier, importer)) || specifier, context);
};

export const load: LoadHook = (url, context, next) => {
  if (!url.startsWith("file:") || isRequire(context)) return next(url, context);
  const file = fileURLToPath(url);
  const isBareJson = file.endsWith(".json") && context.importAttributes.type !== "json";
  const asModule = (code: string) => ({
    format: "module",
    source: isMain(file) && usesImportMeta(code) ? prepend("import.meta.main = true;", code) : code,
    shortCircuit: true,
  });
  if (isTypeScript(file) || file.endsWith(".jsx") || isBareJson) return asModule(transpile(file));
  if (isMain(file) && usesImportMeta(readText(file))) return asModule(readText(file));
  // Node would garble a file that is not UTF-8. Reading refuses it.
  if (/\.([cm]?js|json)$/.test(file) && authorsFile(url)) readText(file);
  return next(url, context);
};

/** The path of `url`, unless it is JavaScript of ours or of an installed package, which follows Node's own rules. */
function authorsFile(url: string | undefined): string | undefined {
  if (!url?.startsWith("file:") || url.startsWith(OWN_DIRECTORY)) return undefined;
  const file = fileURLToPath(url);
  return isTypeScript(file) || !isInPackage(file) ? file : undefined;
}

/** Hooks on this thread see `require` too, which is left as it is. */
function isRequire({ conditions = [] }: { conditions?: Iterable<string> }): boolean {
  return [...conditions].includes("require");
}

/** Only an ES module can, whatever its extension and its package say. */
function usesImportMeta(code: string): boolean {
  if (!code.includes("import.meta")) return false;
  const { parse } = createRequire(import.meta.url)("es-module-lexer") as typeof import("es-module-lexer");
  return parse(code)[0].some(({ type }) => type === "import-meta");
}
