import { StartupError } from "../protocol/errors.js";
import { type CompiledCall, EXPORTED_REFERENCES } from "../schema/signature.js";
import { attach } from "../core/compiled.js";
import type { Extras } from "../core/components/environment.js";
import { functionsServer } from "../server/functions-server.js";
import type { Host, RunOptions } from "../server/host.js";
import { isServable, type Servable } from "../server/parts.js";

export interface LoadedServer<Server> {
  server: Server;
  /** What the file passed to `server.run()`, if it made that call. */
  runOptions: RunOptions;
}

/** The file given to the CLI, on disk or inside a bundle. */
export interface EntryFile<Server> {
  /** Its name, with the extension. */
  name: string;
  load(): Promise<Record<string, unknown>>;
  /** The signatures of its exported functions, or nothing if it makes a server. Asked once it has loaded. */
  functions(): Promise<CompiledCall | undefined>;
  /** Makes the server of those functions. */
  serverOf(name: string, functions: object): Server;
  /** Resolves once a call to `server.run()` can no longer come, as it might from an `async main()`. */
  finished(): Promise<unknown>;
}

/** Called in place of `server.run()`. `isMain` is false for any further server that the file runs. */
export type Serve<Server> = (server: Server, options: RunOptions, isMain: boolean) => Promise<void>;

/**
 * Stands between a file and its platform, for `plainmcp run` and for built files. Servers get its `host`, so that it
 * hears of them, and while it launches a file their `run()` comes to it.
 */
export class Launcher<Server extends Servable> {
  readonly host: Host<Server>;
  /** Some code has constructed a server. */
  hasServer = false;
  #run: Host<Server>["run"];

  constructor(platform: Host<Server>) {
    this.#run = platform.run;
    this.host = {
      ...platform,
      run: async (server, options) => this.#run?.(server, options),
      onServer: () => void (this.hasServer = true),
    };
  }

  /** Loads a file and hands `serve` the server that it runs, or exports, or that its exported functions make. */
  launch(entry: EntryFile<Server>, serve: Serve<Server>): Promise<LoadedServer<Server>> {
    return new Promise((resolve, reject) => {
      const served = new Map<Server, Promise<void>>();
      const run = (server: Server, runOptions: RunOptions) => {
        const serving = served.get(server) ?? serve(server, runOptions, served.size === 0);
        served.set(server, serving);
        resolve({ server, runOptions });
        return serving;
      };
      this.#run = run;

      const load = async (): Promise<void> => {
        const exports = await entry.load();
        if (served.size > 0) return;
        const server = (exportedServer(exports) as Server | undefined) ?? (await serverOfFunctions(entry, exports));
        if (server) return served.size > 0 ? undefined : run(server, {});
        await entry.finished();
        if (served.size === 0) throw notServed(entry.name);
      };

      void load().catch((error: unknown) => {
        // Once the server is found nobody is waiting, so this ends the process as it would without us.
        if (served.size > 0) throw error;
        reject(error);
      });
    });
  }
}

/** An entry file as a build describes it. */
export interface BundledFile extends Pick<EntryFile<Servable>, "name" | "load"> {
  functions?: CompiledCall;
  /** Given if one of `functions` needs them. */
  extras?: Extras;
  callsRun: boolean;
}

/** @param idle Resolves when the process has nothing left to do. */
export function bundledEntry(file: BundledFile, idle: () => Promise<unknown>): EntryFile<Servable> {
  return {
    ...file,
    functions: async () => file.functions,
    serverOf: (name, functions) => functionsServer(name, functions, file.extras),
    finished: async () => file.callsRun && idle(),
  };
}

export function notServed(name: string): StartupError {
  return new StartupError(
    `${name} makes a server but neither exports nor runs it. ` +
      "End it with `export default server` or `await server.run()`.",
  );
}

export function nothingToServe(name: string): StartupError {
  return new StartupError(`${name} has nothing to serve. Export a function, or make a Server the default export.`);
}

function exportedServer(exports: Record<string, unknown>): Servable | undefined {
  if (isServable(exports.default)) return exports.default;
  const named = new Set(Object.values(exports).filter(isServable));
  return named.size === 1 ? [...named][0] : undefined;
}

async function serverOfFunctions<Server>(
  entry: EntryFile<Server>,
  exports: Record<string, unknown>,
): Promise<Server | undefined> {
  const compiled = await entry.functions();
  if (compiled === undefined) return undefined;
  // A default export's signature has the function's own name. A CommonJS file's exports are all in its default.
  const fromDefault = (name: string): unknown =>
    typeof exports.default === "function" ? exports.default : Object(exports.default)[name];
  const functions = Object.fromEntries(
    compiled.signatures.map(({ name = "" }) => [name, exports[name] ?? fromDefault(name)]),
  );
  attach(functions, { ...compiled, references: exports[EXPORTED_REFERENCES] as (() => unknown[]) | undefined });
  return entry.serverOf(entry.name.replace(/\.[^.]+$/, ""), functions);
}
