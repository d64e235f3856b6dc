import { parse } from "es-module-lexer";
import MagicString from "magic-string";

const META = "__plainmcpMeta";
const IMPORT = "__plainmcpImport";

/**
 * A module that runs `code`, a module without exports or top-level await, as a script whose compiled code is kept.
 * Nothing if it has static imports, which a script cannot have.
 */
export function runAsScript(code: string): string | undefined {
  const script = new MagicString(code);
  for (const found of parse(code)[0]) {
    if (found.type === "import-meta") script.update(found.start, found.end, META);
    else if (found.type === "dynamic" && !found.phase) script.update(found.importStart, found.dynamicStart, IMPORT);
    else return undefined;
  }
  const source = `(function(${META},${IMPORT}){"use strict";${script.toString()}\n})`;
  return `
    import { evaluate } from "./cached-script.js";
    evaluate(${JSON.stringify(source)}, import.meta.url)(import.meta, (name, options) => import(name, options));`;
}
