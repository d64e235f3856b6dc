// Builds the scripts and styles that go into the page of every view, and into that of a table or a chart.
import fs from "node:fs";
import { build } from "esbuild";

const FOLDER = "src/extensions/views/page";

/** A page takes a few functions from the toolkit, and must not get the server that the toolkit's other files set up. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^\./ }, async ({ path, importer, kind, resolveDir, pluginData }) => {
      if (pluginData || importer.includes("node_modules") || kind !== "import-statement") return undefined;
      return { ...(await resolve(path, { kind, resolveDir, pluginData: true })), sideEffects: false };
    });
  },
};

/** The licence of each package that is in the output. */
function noticesOf({ outputs }) {
  const inputs = Object.values(outputs).flatMap((output) => Object.entries(output.inputs));
  const folders = inputs.flatMap(
    ([file, { bytesInOutput }]) => (bytesInOutput > 0 && /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0]) || [],
  );
  const names = new Map();
  for (const folder of new Set(folders)) {
    const licence = fs.readFileSync(`${folder}/LICENSE`, "utf8");
    names.set(licence, [...(names.get(licence) ?? []), folder.split("node_modules/").at(-1)]);
  }
  return Array.from(names, ([licence, packages]) => `${packages.join(", ")}:\n${licence}`);
}

async function bundle(name, extension) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`${FOLDER}/${name}.${extension}`, `${FOLDER}/${name}.css`],
    outdir: "unwritten",
    target: ["chrome120", "firefox121", "safari17.2"],
    format: "esm",
    jsx: "automatic",
    jsxImportSource: "preact",
    bundle: true,
    minify: true,
    // The official transport would log every message, with its result.
    pure: ["console.debug"],
    metafile: true,
    write: false,
    plugins: [onlyWhatIsUsed],
  });
  const [script, style] = outputFiles.map(({ text }) => text);
  return JSON.stringify(JSON.stringify({ script: `${script}/*\n${noticesOf(metafile).join("\n")}*/`, style }));
}

/** The constants that src/extensions/views/html.ts declares. */
export async function viewConstants() {
  const [frame, builtIns] = await Promise.all([bundle("frame", "ts"), bundle("built-ins", "tsx")]);
  return { VIEW_FRAME: frame, VIEW_BUILT_INS: builtIns };
}
