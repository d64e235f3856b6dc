import { createHash } from "node:crypto";
import { parse } from "es-module-lexer";
import MagicString from "magic-string";

const META = "__plainmcpMeta";
const IMPORT = "__plainmcpImport";
/**
 * V8 would take a buffer of a megabyte to scan the script as one literal. Once glibc has freed so large a block, it keeps
 * twice as much unused memory for each thread: see M_MMAP_THRESHOLD in mallopt(3).
 */
const PIECE_LENGTH = 60_000;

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
  const pieces = Array.from({ length: Math.ceil(source.length / PIECE_LENGTH) }, (_, n) =>
    source.slice(n * PIECE_LENGTH, (n + 1) * PIECE_LENGTH),
  );
  const hash = createHash("sha1").update(source).digest("base64");
  return `
    import { evaluate } from "./cached-script.js";
    evaluate(${JSON.stringify(pieces)}, "${hash}", import.meta.url)(import.meta, (name, options) => import(name, options));`;
}
