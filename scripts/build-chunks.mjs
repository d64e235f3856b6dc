// esbuild makes a chunk for each set of entry points that reach some code, and Node takes about a millisecond to load each.
import fs from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

/** Each of these files becomes one chunk, with all that it imports and the earlier ones do not. */
const ROOTS = ["src/index.ts", "src/platforms/node/run.ts", "src/toolchain/precompile.ts"];
/** What these import is also needed where the toolchain must not be loaded or bundled, so it stays out of its chunk. */
const APART = ["src/toolchain/development-host.ts", "src/toolchain/env-files.ts", "src/toolchain/cache-directory.ts"];

/** A plugin that has an entry point import a whole root if it imports any part of it, so that nothing cuts the root up. */
export async function fewChunks(options) {
  const { inputs } = (await build({ ...options, write: false, metafile: true })).metafile;

  function importedBy(file, found = new Set()) {
    if (found.has(file) || !inputs[file]) return found;
    found.add(file);
    for (const { path, kind } of inputs[file].imports) if (kind !== "dynamic-import") importedBy(path, found);
    return found;
  }

  const apart = APART.flatMap((file) => [...importedBy(file)]).filter((file) =>
    /^src\/(toolchain|compiler)\//.test(file),
  );
  const taken = new Set(apart);
  const chunks = ROOTS.map((root) => {
    const files = [...importedBy(root)].filter((file) => !taken.has(file));
    for (const file of files) taken.add(file);
    return { root, files };
  });
  const onDemand = Object.values(inputs).flatMap(({ imports }) =>
    imports.filter(({ kind }) => kind === "dynamic-import"),
  );
  const entries = [...Object.values(options.entryPoints), ...onDemand.map(({ path }) => path)];
  const rootsOf = new Map(
    entries.map((entry) => {
      const own = importedBy(entry);
      const reached = chunks.filter(({ root, files }) => !own.has(root) && files.some((file) => own.has(file)));
      return [resolve(entry), reached.map(({ root }) => resolve(root))];
    }),
  );
  return {
    name: "few-chunks",
    setup({ onLoad }) {
      onLoad({ filter: /\.ts$/ }, ({ path }) => {
        const added = rootsOf.get(path)?.map((root) => `\nimport ${JSON.stringify(root)};`);
        return added?.length ? { contents: fs.readFileSync(path, "utf8") + added.join(""), loader: "ts" } : undefined;
      });
    },
  };
}
