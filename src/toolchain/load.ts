import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { StartupError } from "../protocol/errors.js";
import type { CompiledCall } from "../schema/signature.js";
import { Server } from "../server/server.js";
import { compileAndRelease } from "./cached-compiler.js";
import { launcher } from "./development-host.js";
import { readText } from "./files.js";
import { type LoadedServer, nothingToServe, type Serve } from "./find-server.js";
import { loadPrepared, NEEDS_LOADER, registerLoader } from "./loader/register.js";
import { transpileAhead } from "./loader/transpile.js";
import { injectedSources } from "./precompile.js";
import { callsRun, hasTypes, makesServer, noTypesMessage } from "./sources.js";

/** Failures to load that the message alone explains. */
const PLAIN_FAILURES = /^ERR_(MODULE_NOT_FOUND|UNKNOWN_FILE_EXTENSION|PACKAGE_PATH_NOT_EXPORTED)$/;

/**
 * Loads the file that the CLI was given, once in a process, and finds its server. The file's own `server.run()` calls
 * `serve` instead, which by default does nothing. To keep the file's output off stdout, guard it first.
 */
export async function loadServer(given: string, serve: Serve<Server> = async () => {}): Promise<LoadedServer<Server>> {
  const file = sourcePath(given);
  const text = readText(file);
  const [sources] = await Promise.all([injectedSources(file), registerLoader()]);
  if (NEEDS_LOADER) loadPrepared({ main: file, sources: await transpileAhead(sources) });
  return launcher.launch(
    {
      name: path.basename(file),
      load: () => import(pathToFileURL(file).href).catch(explain),
      functions: async () => (launcher.hasServer || makesServer(text) ? undefined : exportedFunctions(file)),
      serverOf: (name, functions) => new Server({ name }, launcher.host).tools(functions),
      finished: async () => (makesServer(text) && !callsRun(text) ? undefined : once(process, "beforeExit")),
    },
    serve,
  );
}

/** The real path of a file named on the command line. */
export function sourcePath(given: string): string {
  const stats = fs.statSync(given, { throwIfNoEntry: false });
  if (!stats) throw new StartupError(`There is no file ${given}.`);
  if (!stats.isFile()) throw new StartupError(`${given} is not a file. Name the one that holds the server.`);
  return fs.realpathSync(given);
}

/** The signatures of a file that has no server. */
export async function exportedFunctions(file: string): Promise<CompiledCall> {
  if (!hasTypes(file, readText(file))) throw new StartupError(noTypesMessage(file));
  const { exports } = await compileAndRelease({ file, exports: true });
  if (!exports?.signatures.length && !exports?.faults?.length) throw nothingToServe(path.basename(file));
  return exports;
}

function explain(error: unknown): never {
  const { name, code, message } = Object(error) as NodeJS.ErrnoException;
  const missing = name === "SyntaxError" && missingExport(error as Error);
  if (missing) throw new StartupError(missing);
  // Told by its name, since a class does not survive the trip from the hooks' thread.
  throw name === "StartupError" || PLAIN_FAILURES.test(String(code)) ? new StartupError(message) : error;
}

/** Node words this fault in two ways, and gives its place only at the head of the stack. */
function missingExport({ message, stack = "" }: Error): string | undefined {
  const name = /(?:^Named export|provide an export named) '(.+?)'/.exec(message)?.[1];
  const from = /requested module '(.+?)'/.exec(message)?.[1];
  if (!name || !from) return undefined;
  const place = /^.+:\d+(?=\n)/.exec(stack)?.[0];
  const remedy = from.startsWith(".")
    ? "Check its spelling, or use `import type` if it is a type."
    : `If it is a CommonJS package, write \`import all from "${from}"; const { ${name} } = all;\`.`;
  return `${place ? `${place}: ` : ""}Node finds no export \`${name}\` in "${from}". ${remedy}`;
}
