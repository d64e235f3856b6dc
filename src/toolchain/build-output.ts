import path from "node:path";
import { ancestors } from "../compiler/packages.js";
import { StartupError } from "../protocol/errors.js";
import { findUp, isFile, isInPackage, isTypeScript, readText } from "./files.js";
import { projectOf } from "./loader/project.js";

const OUTPUT_FOLDERS = ["dist", "build", "out"];
/** What esbuild and Rolldown write above each source's code. */
const SOURCE_COMMENT = /^\s*\/\/(?:#region)? \S+\.[cm]?tsx?$/m;
/** Minifying keeps strings, so this code also shows that plainmcp has been bundled into a file. */
const TYPES_ERASED = "ERR_TYPES_ERASED";

/**
 * Throws for the author's JavaScript that shows signs of being built from TypeScript, and has been given no signatures.
 * A tool with its own `input` is served from other JavaScript, but here it would lose the return type that cuts its result.
 */
export function refuseBuildOutput(file: string): void {
  if (isTypeScript(file) || isInPackage(file) || !isFile(file)) return;
  const text = readText(file);
  // The plugin leaves this module out of a bundle, so one that holds it was built without the plugin.
  const holdsThisModule = text.includes(TYPES_ERASED);
  if (!holdsThisModule && text.includes("__plainmcpAttach")) return;
  const isFromTypeScript = SOURCE_COMMENT.test(text) || isEmitted(file, text);
  if (!isFromTypeScript && !holdsThisModule) return;
  const message =
    `${file} was ${isFromTypeScript ? "built from TypeScript" : "bundled"} without the signatures of its functions. ` +
    "Build it with `plainmcp tsc` in place of `tsc`, with `plainmcp build`, or with the bundler plugin in " +
    "plainmcp/plugin. A tool that has both `input` and `output` schemas needs none.";
  throw Object.assign(new StartupError(message), { code: TYPES_ERASED });
}

function isEmitted(file: string, text: string): boolean {
  const tsconfig = findUp("tsconfig.json", path.dirname(file));
  // In a workspace, only the root's package.json may name TypeScript.
  const manifests = ancestors(path.dirname(file))
    .map((each) => path.join(each, "package.json"))
    .filter(isFile);
  // A container often gets the output and package.json, and no tsconfig.json.
  if (!tsconfig && !manifests.some(dependsOnTypeScript)) return false;
  if (/^\/\/# sourceMappingURL=/m.test(text) || isFile(file.replace(/\.([cm]?)js$|$/, ".$1ts"))) return true;
  const roots = (tsconfig ? [tsconfig, ...manifests] : manifests).map((each) => path.dirname(each));
  const folders = roots.flatMap((root) => OUTPUT_FOLDERS.map((name) => path.join(root, name)));
  const outDir = tsconfig && projectOf(file).compilerOptions.outDir;
  if (outDir && path.resolve(tsconfig, "..", outDir) !== path.dirname(tsconfig))
    folders.push(path.resolve(tsconfig, "..", outDir));
  return folders.some((folder) => file.startsWith(folder + path.sep));
}

function dependsOnTypeScript(manifest: string): boolean {
  return /"typescript"\s*:\s*"/.test(readText(manifest));
}
