/** The esbuild plugins that decide what goes into a built file. */
import { builtinModules } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Plugin } from "esbuild";
import { findPackage, isNative, packageName } from "./packages.js";

export const OWN_DIRECTORY = fileURLToPath(new URL(".", import.meta.url));
export const APPLICATION = "application:main";
export const FIRST_PASS = /\.first-pass$/;

const OURS = /^plainmcp(\/|$)/;
const PACKAGE = /^[@\w][^:]*$/;
const BUILTIN = new RegExp(`^(node:.+|${builtinModules.join("|")})$`);

/** These go into the first pass, where they share the author's copy of their framework. */
const ADAPTERS = /^plainmcp\/(?:nest|trpc)$/;

/** Leaves plainmcp for the second pass, as an `import` even where the author's code has a `require`. */
export const laterPass: Plugin = {
  name: "plainmcp-later-pass",
  setup(build) {
    const namespace = "required";
    build.onResolve({ filter: OURS }, ({ path, kind }) => {
      if (ADAPTERS.test(path)) return undefined;
      return kind === "require-call" ? { path, namespace } : { external: true };
    });
    build.onLoad({ filter: /^/, namespace }, ({ path }) => ({ contents: `export * from ${JSON.stringify(path)};` }));
  },
};

/** Gives the second pass the first one's output, as a file in the folder to which its source map is relative. */
export function application(contents: string, outfile: string): Plugin {
  return {
    name: "plainmcp-application",
    setup(build) {
      build.onResolve({ filter: new RegExp(`^${APPLICATION}$`) }, () => ({ path: `${resolve(outfile)}.first-pass` }));
      build.onLoad({ filter: FIRST_PASS }, () => ({ contents, loader: "js" }));
    },
  };
}

/** Keeps the packages in `names` as imports, wherever they are asked for. */
export function leaveOut(names: string[]): Plugin {
  return {
    name: "plainmcp-leave-out",
    setup(build) {
      build.onResolve({ filter: PACKAGE }, ({ path }) =>
        names.includes(packageName(path)) ? { external: true } : undefined,
      );
    },
  };
}

/**
 * As under `plainmcp run`, the file gets the CLI's own copy and need not have one installed.
 * @param entry Our entry point for the target, which stands in for the package's main one.
 */
export function ownCopy(entry: string): Plugin {
  const name = "plainmcp-own-copy";
  return {
    name,
    setup(build) {
      build.onResolve({ filter: /^plainmcp$/ }, () => ({ path: resolve(OWN_DIRECTORY, entry) }));
      build.onResolve({ filter: OURS }, ({ path, kind, pluginData }) =>
        pluginData === name ? undefined : build.resolve(path, { kind, resolveDir: OWN_DIRECTORY, pluginData: name }),
      );
    },
  };
}

/**
 * esbuild lifts every `import` of a built-in module to the top of the file, even from code that loads on demand.
 * Turned into a `require`, it stays where it was, so a stdio server never loads node:http.
 */
export const lazyBuiltins: Plugin = {
  name: "plainmcp-lazy-builtins",
  setup(build) {
    const namespace = "builtin";
    build.onResolve({ filter: BUILTIN }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /^/, namespace }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)});`,
    }));
  },
};

/** For code that imports only the default export of built-in modules. An `import` would load each of their lazy members. */
export const builtinDefaults: Plugin = {
  name: "plainmcp-builtin-defaults",
  setup(build) {
    const namespace = "builtin";
    build.onResolve({ filter: BUILTIN }, ({ path }) => ({ path, namespace }));
    build.onLoad({ filter: /^/, namespace }, ({ path }) => ({
      contents: `export default process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};

/** Built-in modules come from the host. A Worker knows them only by their `node:` names. */
export const hostBuiltins: Plugin = {
  name: "plainmcp-host-builtins",
  setup(build) {
    build.onResolve({ filter: BUILTIN }, ({ path }) => ({ path: path.replace(/^(node:)?/, "node:"), external: true }));
  },
};

/** Leaves out native add-ons and the packages in `named`, and notes in `left` where each is installed. */
export function externals(named: string[], left: Map<string, string | undefined>): Plugin {
  return {
    name: "plainmcp-externals",
    setup(build) {
      build.onResolve({ filter: PACKAGE }, ({ path, kind, resolveDir }) => {
        if (BUILTIN.test(path) || OURS.test(path)) return undefined;
        const name = packageName(path);
        const directory = findPackage(name, resolveDir);
        // Our optional peers load on demand, and say what to install when they are missed.
        if (!directory && kind === "dynamic-import" && OWN_DIRECTORY.startsWith(resolveDir)) return { external: true };
        if (!named.includes(name) && !(directory && isNative(directory))) return undefined;
        left.set(name, directory);
        return { external: true };
      });
    },
  };
}
