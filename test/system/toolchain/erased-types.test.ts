import { build, buildSync } from "esbuild";
import { plainmcp } from "plainmcp/plugin";
import { expect, test } from "vitest";
import { Project } from "../../toolchain/project.js";

const INPUT = 'input: { type: "object" }';
const OUTPUT = 'output: { type: "object", properties: { name: { type: "string" } } }';

const server = (registration, returns = ": { name: string }") => `
  import { Server } from "plainmcp";
  function who()${returns} { const row = { name: "Ada", secret: "s3" }; return row; }
  await new Server({ name: "people" }).${registration}.run();`;

function built(registration, options, files = {}) {
  const project = new Project({ "src/server.ts": server(registration), ...files });
  buildSync({
    absWorkingDir: project.root,
    entryPoints: ["src/server.ts"],
    format: "esm",
    platform: "node",
    ...options,
  });
  return project;
}

const TSCONFIG = { "tsconfig.json": { compilerOptions: { outDir: "lib" } } };
const MANIFEST = { "package.json": { type: "module", devDependencies: { typescript: "^5.9.0" } } };
const BUNDLE = { bundle: true, packages: "external" };

test.each([
  ["a bundle, with no tsconfig", { ...BUNDLE, outfile: "app.js" }, {}],
  ["a minified bundle in dist", { ...BUNDLE, minify: true, outfile: "dist/app.js" }, TSCONFIG],
  ["a file in outDir", { outfile: "lib/server.js" }, TSCONFIG],
  ["a file beside its source", { outfile: "src/server.js" }, TSCONFIG],
  ["a file with a source map", { outfile: "app.js", sourcemap: true }, TSCONFIG],
  ["a file in dist, deployed with only its package.json", { outfile: "dist/server.js" }, MANIFEST],
  [
    "a workspace package's dist, where only the root names TypeScript",
    { outfile: "api/dist/server.js" },
    { ...MANIFEST, "api/package.json": { type: "module" } },
  ],
])("%s that has lost its return types does not start, even with `input`", async (_, options, files) => {
  const project = built(`tool(who, { ${INPUT} })`, options, files);

  expect(await project.refusal([options.outfile])).toMatch(/built from TypeScript without .* `plainmcp tsc`/);
});

test.each([false, true])(
  "a bundle that holds plainmcp does not start, wherever it lies (minify: %s)",
  async (minify) => {
    const options = { bundle: true, minify, external: ["lmdb"], outfile: "app.mjs" };
    const image = new Project({ "app.mjs": built(`tool(who, { ${INPUT} })`, options).read("app.mjs") }, []);

    expect(await image.refusal(["app.mjs"])).toMatch(/without the signatures .* plainmcp\/plugin/);
  },
);

test.each([`tool(who, { ${INPUT}, ${OUTPUT} })`, `tools({ who }, { who: { ${INPUT}, ${OUTPUT} } })`])(
  "%s needs no signatures",
  async (registration) => {
    const project = built(registration, { ...BUNDLE, outfile: "app.js" });

    expect(Object.keys((await project.serve(["app.js"])).tools)).toEqual(["who"]);
  },
);

test("JavaScript that is written by hand is served with `input`, also in a TypeScript project", async () => {
  const project = new Project({ ...TSCONFIG, ...MANIFEST, "src/server.js": server(`tool(who, { ${INPUT} })`, "") });

  const { results } = await project.serve(["src/server.js"], { who: {} });

  expect(results.who.structuredContent.name).toBe("Ada");
});

test("JavaScript in dist is served with `input` if its project has no TypeScript", async () => {
  const project = new Project({ "dist/server.js": server(`tool(who, { ${INPUT} })`, "") });

  const { results } = await project.serve(["dist/server.js"], { who: {} });

  expect(results.who.structuredContent.name).toBe("Ada");
});

test("JavaScript that is bundled with the plugin is served with `input`", async () => {
  const project = new Project({ "src/server.js": server(`tool(who, { name: "who", ${INPUT} })`, "") });
  const options = { bundle: true, minify: true, format: "esm", platform: "node", outfile: "app.mjs" } as const;
  await build({
    ...options,
    absWorkingDir: project.root,
    entryPoints: ["src/server.js"],
    plugins: [plainmcp.esbuild()],
  });

  const { results } = await project.serve(["app.mjs"], { who: {} });

  expect(results.who.structuredContent.name).toBe("Ada");
});
