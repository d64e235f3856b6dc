import { buildSync } from "esbuild";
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
const BUNDLE = { bundle: true, packages: "external" };

test.each([
  ["a bundle, with no tsconfig", { ...BUNDLE, outfile: "app.js" }, {}],
  ["a minified bundle in dist", { ...BUNDLE, minify: true, outfile: "dist/app.js" }, TSCONFIG],
  ["a file in outDir", { outfile: "lib/server.js" }, TSCONFIG],
  ["a file beside its source", { outfile: "src/server.js" }, TSCONFIG],
  ["a file with a source map", { outfile: "app.js", sourcemap: true }, TSCONFIG],
])("%s that has lost its return types does not start, even with `input`", async (_, options, files) => {
  const project = built(`tool(who, { ${INPUT} })`, options, files);

  expect(await project.refusal([options.outfile])).toMatch(/built from TypeScript without .* `plainmcp tsc`/);
});

test.each([`tool(who, { ${INPUT}, ${OUTPUT} })`, `tools({ who }, { who: { ${INPUT}, ${OUTPUT} } })`])(
  "%s needs no signatures",
  async (registration) => {
    const project = built(registration, { ...BUNDLE, outfile: "app.js" });

    expect(Object.keys((await project.serve(["app.js"])).tools)).toEqual(["who"]);
  },
);

test("JavaScript that is written by hand is served with `input`, also in a TypeScript project", async () => {
  const project = new Project({ ...TSCONFIG, "src/server.js": server(`tool(who, { ${INPUT} })`, "") });

  const { results } = await project.serve(["src/server.js"], { who: {} });

  expect(results.who.structuredContent.name).toBe("Ada");
});
