import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { CLI, expectShop, Project, SHOP, withBomAndCrlf } from "../../toolchain/project.js";

const run = (file) => [CLI, "run", file];

const LEGACY_PACKAGE = {
  "node_modules/legacy/package.json": { name: "legacy" },
  "node_modules/legacy/index.js": `Object.assign(module.exports, { ["tw" + "ice"]: (n) => n * 2 });`,
  "node_modules/legacy/index.d.ts": "export function twice(n: number): number;",
};

test("runs TypeScript as a bundler would, with no copy of plainmcp installed", async () => {
  const project = new Project(
    {
      "base.json": `\uFEFF{ // shared\r\n "compilerOptions": { "experimentalDecorators": true, "paths": { "@lib/*": ["./lib/*"] }, }, }`,
      "tsconfig.json": { extends: "./base.json" },
      "lib/size.ts": `export enum Size { Small = "s", Large = "l" }`,
      "lib/where/index.ts": "export const url = import.meta.url;",
      "lib/fresh.ts": `export const origin = "source";`,
      "lib/fresh.js": `export const origin = "old build";`,
      "lib/late.ts": "export default 7 as number;",
      "data.json": `\uFEFF{ "rate": 3 }`,
      "packages/shared/package.json": { name: "@acme/shared", type: "module", exports: "./src/index.ts" },
      "packages/shared/src/index.ts": `export * from "./refuse";`,
      "packages/shared/src/refuse.ts": `
        import { ToolError } from "plainmcp";
        export function refuse(): string { throw new ToolError("Not today."); }`,
      ...LEGACY_PACKAGE,
      "tools.ts": `
        import legacy from "legacy";
        import { Size } from "@lib/size";
        import { url } from "./lib/where";
        import { origin } from "./lib/fresh.js";
        import data, { rate } from "./data.json";
        export { refuse } from "@acme/shared";

        const decorated: string[] = [];
        const mark = (_: object, key: string) => void decorated.push(key);
        class Till { @mark open() {} }

        export async function facts(size: Size): Promise<unknown> {
          const late = (await import("./lib/" + "late")).default;
          return { large: size === Size.Large, url, origin, rate: rate + data.rate, decorated, late, four: legacy.twice(2) };
        }`,
    },
    [],
  );
  project.link("node_modules/@acme/shared", "packages/shared");

  const { results } = await project.serve(run("tools.ts"), { facts: { size: "l" }, refuse: {} });

  expect(results.facts.structuredContent).toEqual({
    large: true,
    url: pathToFileURL(project.path("lib/where/index.ts")).href,
    origin: "source",
    rate: 6,
    decorated: ["open"],
    late: 7,
    four: 4,
  });
  expect(results.refuse.content[0].text).toBe("Not today.");
});

test("gives a project without type: module what CommonJS would, and top-level await", async () => {
  const project = new Project({
    "package.json": {},
    ...LEGACY_PACKAGE,
    "own.ts": `
      import { createRequire } from "node:module";
      const require = createRequire(import.meta.url), __dirname = "mine";
      export const own = [typeof require, __dirname];`,
    "server.ts": `
      import { Server } from "plainmcp";
      import whole, { twice as double } from "legacy";
      import * as all from "legacy";
      import { own } from "./own";
      const template = \`
import { twice } from "legacy";\`;
      const facts = (): unknown => ({
        sums: [double(1), all.twice(2), whole.twice(3), require("legacy").twice(4)], __dirname, own, template,
      });
      const server = new Server({ name: "old" });
      server.tool(facts);
      await server.run();`,
  });

  const { results } = await project.serve(run("server.ts"), { facts: {} });

  expect(results.facts.structuredContent).toEqual({
    sums: [2, 4, 6, 8],
    __dirname: project.root,
    own: ["function", "mine"],
    template: '\nimport { twice } from "legacy";',
  });
});

test("a CommonJS package gets Node's own require", async () => {
  const project = new Project(
    {
      "node_modules/dual/package.json": { exports: { import: "./for-import.mjs", require: "./for-require.cjs" } },
      "node_modules/dual/for-import.mjs": 'export default "import";',
      "node_modules/dual/for-require.cjs": 'module.exports = "require";',
      "node_modules/old/package.json": {},
      "node_modules/old/modern.mjs": 'export { default as condition } from "dual";',
      "node_modules/old/cycle.js": 'exports.early = require("./index.js").early;',
      "node_modules/old/index.js": `
        exports.early = 1;
        exports.facts = {
          isCached: require.cache[__filename] === module,
          extensions: typeof require.extensions,
          conditions: [require("dual"), require("./modern.mjs").condition],
          cycle: require("./cycle").early,
        };`,
      "tools.ts": `
        import { Redis } from "ioredis";
        import old from "old";
        export const facts = (): unknown => ({ ...old.facts, redis: typeof Redis });`,
    },
    ["ioredis"],
  );

  const { results } = await project.serve(run("tools.ts"), { facts: {} });

  expect(results.facts.structuredContent).toEqual({
    isCached: true,
    extensions: "object",
    conditions: ["require", "import"],
    cycle: 1,
    redis: "function",
  });
});

test("reads files with a BOM and CRLF, and its stack traces point at the source", async () => {
  const project = new Project(withBomAndCrlf(SHOP));

  expect(await expectShop(project, run("src/server.ts"))).toMatch(/src\/server\.ts:12:13/);
});

test.each([
  [`export { twice } from "legacy";`, /tools\.ts:1: .*`twice` in "legacy".*const { twice } = all/],
  [`export { Size } from "./size.js";`, /tools\.ts:1: .*`Size` in "\.\/size\.js".*import type/],
])("explains in one line an export that Node cannot find: %s", async (source, message) => {
  const project = new Project({ ...LEGACY_PACKAGE, "size.ts": "export type Size = 1;", "tools.ts": source });

  expect(await project.refusal(run("tools.ts"))).toMatch(message);
});

test("a source that is searched for an implementation, and that nothing imports, is not compiled", async () => {
  const spare = Array.from({ length: 30 }, (_, n) => [`spare/${n}.ts`, `export const value = ${n};`]);
  const project = new Project({
    ...Object.fromEntries(spare),
    "server.ts": `
      import { Server } from "plainmcp";
      interface Api { ping(): string }
      const serve = (api: Api) => new Server({ name: "api" }).tools(api);
      export default serve({ ping: () => "pong" });`,
  });

  const { results } = await project.serve(run("server.ts"), { ping: {} });

  expect(results.ping.structuredContent).toEqual({ result: "pong" });
  // Newer Nodes keep their compiled code in a folder there.
  const files = fs.readdirSync(project.cache, { withFileTypes: true }).filter((entry) => entry.isFile());
  const entries = files.map(({ name }) => project.read(`.cache/${name}`));
  expect(entries.join()).toContain("spare/29.ts");
  expect(entries.length).toBeLessThan(10);
});
