import path from "node:path";
import { StartupError } from "../protocol/errors.js";
import { findUp, isFile, isInPackage, isTypeScript, readText } from "./files.js";
import { projectOf } from "./loader/project.js";

const OUTPUT_FOLDERS = ["dist", "build", "out"];
/** What esbuild and Rolldown write above each source's code. */
const SOURCE_COMMENT = /^\s*\/\/(?:#region)? \S+\.[cm]?tsx?$/m;

/**
 * Throws for the author's JavaScript that shows signs of being built from TypeScript, and has been given no signatures.
 * A tool with its own `input` is served from other JavaScript, but here it would lose the return type that cuts its result.
 */
export function refuseBuildOutput(file: string): void {
  if (isTypeScript(file) || isInPackage(file) || !isFile(file)) return;
  const text = readText(file);
  if (text.includes("__plainmcpAttach") || !(SOURCE_COMMENT.test(text) || isEmitted(file, text))) return;
  const message =
    `${file} was built from TypeScript without the signatures of its functions. Build it with \`plainmcp tsc\` in ` +
    "place of `tsc`, with `plainmcp build`, or with the bundler plugin in plainmcp/plugin. A tool that has both " +
    "`input` and `output` schemas needs none.";
  throw Object.assign(new StartupError(message), { code: "ERR_TYPES_ERASED" });
}

function isEmitted(file: string, text: string): boolean {
  const tsconfig = findUp("tsconfig.json", path.dirname(file));
  if (!tsconfig) return false;
  if (/^\/\/# sourceMappingURL=/m.test(text) || isFile(file.replace(/\.([cm]?)js$|$/, ".$1ts"))) return true;
  const { outDir } = projectOf(file).compilerOptions;
  const folders = [...OUTPUT_FOLDERS, ...(outDir ? [outDir] : [])].map((name) => path.resolve(tsconfig, "..", name));
  return folders.some((folder) => folder !== path.dirname(tsconfig) && file.startsWith(folder + path.sep));
}
