import { type TransformerCopy, transformerSources } from "../../schema/encoding/transformer-copies.js";

const STORAGE_FILE = /(?<=[\\/]class-transformer[\\/](?:cjs|esm\w+)[\\/])storage\.js$/;

/**
 * Has results follow the copies of class-transformer that are not bundled. A bundled one makes itself known.
 * @param modules Gives `require.cache`.
 */
export function followLoadedTransformers(modules = nodeModules): void {
  transformerSources.push(() => {
    const cache = modules();
    const files = Object.keys(cache).filter((file) => STORAGE_FILE.test(file));
    return files.map(
      (file) => [cache[file]!.exports, cache[file.replace(STORAGE_FILE, "index.js")]?.exports ?? {}] as TransformerCopy,
    );
  });
}

/** Bundlers rewrite an imported `createRequire`, and Next's edge runtime has no modules to give. */
function nodeModules(): NodeJS.Require["cache"] {
  return globalThis.process?.getBuiltinModule?.("node:module").createRequire(process.execPath).cache ?? {};
}
