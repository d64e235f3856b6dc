import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { addressOf, CLI, expectShop, Project, ROOT, SHOP, withBomAndCrlf } from "../../toolchain/project.js";

const NO_EVAL = "--disallow-code-generation-from-strings";

/** Builds `file`, and moves the result to a folder that holds nothing else. */
async function shipped(project, file, ...flags) {
  await project.succeed([CLI, "build", file, "--outfile", "out/app.mjs", ...flags]);
  return new Project({ "app.mjs": project.read("out/app.mjs") }, []);
}

test("a built file runs alone, without eval, and takes the flags of run", async () => {
  const project = new Project(withBomAndCrlf(SHOP));

  const production = await shipped(project, "src/server.ts");

  await expectShop(production, [NO_EVAL, "app.mjs"]);
  for (const secret of ["mon caf", ROOT, "typescript"]) expect(production.read("app.mjs")).not.toContain(secret);
  const url = await addressOf(production.spawn(["app.mjs", "--transport", "http", "--port", "0", "--path", "/x"]));
  expect(url.pathname).toBe("/x");
  expect(await production.refusal(["app.mjs", "--port", "x"])).toMatch(/^.*--port.*$/);
  const again = ["--transport", "http", "--port", url.port];
  expect(await production.refusal(["app.mjs", ...again])).toMatch(/^Port \d+ is already in use.*$/);
  expect(await project.refusal([CLI, "run", "src/server.ts", ...again])).toMatch(/^Port \d+ is already in use.*$/);
});

test("a built file reuses its compiled code, but not after an edit or damage, and needs no cache", async () => {
  const production = await shipped(new Project({ "tools.ts": 'export const word = () => "first";' }), "tools.ts");
  const word = async (env) => (await production.serve(["app.mjs"], { word: {} }, { env })).results.word.content[0].text;
  const entries = () => fs.readdirSync(production.cache).map((name) => path.join(production.cache, name));

  expect(await word({ NODE_DISABLE_COMPILE_CACHE: "1" })).toBe("first");
  expect(await word({ PLAINMCP_CACHE_DIR: production.path("app.mjs/cache") })).toBe("first");
  expect(fs.existsSync(production.cache)).toBe(false);

  await word();
  const [entry] = entries();
  const written = fs.statSync(entry).ino;
  expect(await word()).toBe("first");
  expect(fs.statSync(entry).ino).toBe(written);

  // V8 itself compares only the length of the source.
  production.write({ "app.mjs": production.read("app.mjs").replace('=>"first"', '=>"other"') });
  expect(await word()).toBe("other");
  fs.writeFileSync(entry, fs.readFileSync(entry).fill(7, fs.statSync(entry).size - 50_000));
  expect(await word()).toBe("other");
  expect(entries()).toEqual([entry]);
});

test("a built file has its own `import.meta`, and imports by a computed name from beside itself", async () => {
  const source = `
    export async function plugin(name: string): Promise<string[]> {
      return [(await import(name)).default, import.meta.filename, "import(name) import.meta"];
    }`;
  const production = await shipped(new Project({ "tools.ts": source }), "tools.ts");
  production.write({ "beside.mjs": 'export default "found";' });

  const { results } = await production.serve(["app.mjs"], { plugin: { name: "./beside.mjs" } });

  const expected = ["found", production.path("app.mjs"), "import(name) import.meta"];
  expect(results.plugin.structuredContent.result).toEqual(expected);
});

test("a file of functions builds with no plainmcp installed, to under 200 KB, and leaves node:http unloaded", async () => {
  const project = new Project(
    {
      "node_modules/old/package.json": {},
      "node_modules/old/index.js": 'console.log("loading"); exports.sep = require("path").posix.sep;',
      "tools.ts": `
        import { sep } from "old";
        export function join(a: string, b: string): string { return a + sep + b; }
        export function loaded(): string[] { return (process as any).moduleLoadList; }`,
    },
    [],
  );

  const production = await shipped(project, "tools.ts");

  const { results } = await production.serve(["app.mjs"], { join: { a: "x", b: "y" }, loaded: {} });
  expect(results.join.structuredContent).toEqual({ result: "x/y" });
  expect(results.loaded.structuredContent.result).toContain("NativeModule path");
  expect(results.loaded.structuredContent.result).not.toContain("NativeModule http");
  expect(fs.statSync(production.path("app.mjs")).size).toBeLessThan(200_000);
});

test.each([
  [
    "a schema",
    'import { z } from "zod"; const Id = z.string().min(2); export const get = (id: z.infer<typeof Id>) => id;',
  ],
  [
    "a context in one overload",
    `import type { Context } from "plainmcp";
    export function get(other: number): string;
    export function get(/** @minLength 2 */ id: string, ctx: Context): string;
    export function get(id: unknown, ctx?: Context) { return ctx!.signal.aborted ? "" : String(id); }`,
  ],
])("a file of functions that needs %s gets it, and no embedded store", async (_, source) => {
  const project = new Project({ "tools.ts": source }, ["plainmcp", "zod"]);

  const { stdout } = await project.succeed([CLI, "build", "tools.ts"]);

  expect(stdout).not.toContain("lmdb");
  const answer = async (id) => (await project.serve(["dist/tools.mjs"], { get: { id } })).results.get;
  expect((await answer("ab")).structuredContent).toEqual({ result: "ab" });
  expect((await answer("a")).isError).toBe(true);
});

test("a feature is kept when it is named only in a package, or in options that are read at run time", async () => {
  const project = new Project({
    "options.json": { input: { type: "object", properties: { n: { type: "integer" } } } },
    "node_modules/muse/package.json": {},
    "node_modules/muse/index.js": 'exports.think = (ctx) => ctx.sample("Why?");',
    "thinks.ts": `
      import type { Context } from "plainmcp";
      import { think } from "muse";
      export async function ponder(ctx: Context): Promise<string> { return (await think(ctx)).text; }`,
    "reads.ts": `
      import fs from "node:fs";
      import { Server } from "plainmcp";
      const options = JSON.parse(fs.readFileSync("options.json", "utf8"));
      export default new Server({ name: "a" }).tool(function echo(given) { return given; }, options);`,
  });

  for (const flags of [[], ["--external", "muse"]]) {
    await project.succeed([CLI, "build", "thinks.ts", ...flags]);
    const { results } = await project.serve(["dist/thinks.mjs"], { ponder: {} });
    expect(Object.values(results.ponder.inputRequests)[0].method).toBe("sampling/createMessage");
  }
  await project.succeed([CLI, "build", "reads.ts"]);
  const { results } = await project.serve(["dist/reads.mjs"], { echo: { n: "1" } });
  expect(results.echo.structuredContent).toEqual({ n: 1 });
});

test("an exported server builds, and says which native add-on it needs", async () => {
  const project = new Project({
    "server.ts": `
      import { Server } from "plainmcp";
      const server = new Server({ name: "till" });
      server.tool(function charge(order: string) { return order; }, { once: { key: (order) => order } });
      export default server;`,
  });

  const { stdout } = await project.succeed([CLI, "build", "server.ts"]);
  project.link("node_modules/lmdb", path.join(ROOT, "node_modules/lmdb"));

  expect(stdout).toMatch(/dist.server\.mjs[^]*installed beside it: lmdb/);
  const env = { XDG_STATE_HOME: project.root, XDG_DATA_HOME: project.root };
  const { results } = await project.serve(["dist/server.mjs"], { charge: { order: "7" } }, { env });
  expect(results.charge.structuredContent).toEqual({ result: "7" });
});

test("names that the code relies on, a JSON Schema given by name, and the source map all survive", async () => {
  const project = new Project({
    "refuse.cjs": 'const { ToolError } = require("plainmcp"); exports.refuse = () => { throw new ToolError("No."); };',
    "server.ts": `
      import { Server } from "plainmcp";
      import { refuse } from "./refuse.cjs";
      class Ledger {}
      const options = { input: { type: "object", properties: { n: { type: "integer" } } } };
      const server = new Server({ name: "till" });
      server.tool(function className() { return Ledger.name; }, options);
      server.tools({ refuse: (): string => refuse(), fail(): string { throw new Error("line eight"); } });
      await server.run();`,
  });
  await project.succeed([CLI, "build", "server.ts", "--sourcemap"]);
  project.remove("node_modules");

  const calls = { className: { n: 1 }, refuse: {}, fail: {} };
  const { results, stderr } = await project.serve(["--enable-source-maps", "dist/server.mjs"], calls);

  expect(results.className.content[0].text).toBe("Ledger");
  expect(results.refuse.content[0].text).toBe("No.");
  expect(stderr).toContain(`${project.path("server.ts")}:8:`);
});

const ADD = "function add(a: number) { return a; }";
const LATE = `setTimeout(() => server.tool(${ADD}).run()); export function helper(secret: string) { return secret; }`;

test.each([
  ["an aliased Server", `import { Server as Mcp } from "plainmcp"; const server = new Mcp({ name: "a" }); ${LATE}`],
  ["a namespace", `import * as mcp from "plainmcp"; const server = new mcp.Server({ name: "a" }); ${LATE}`],
  [
    "a subclass",
    `import { Server } from "plainmcp"; class Own extends Server {} const server = new Own({ name: "a" }); ${LATE}`,
  ],
  ["a re-exported Server", `import { Server } from "./deps.js"; const server = new Server({ name: "a" }); ${LATE}`],
  [
    "another package's Server",
    `import { Server } from "node:net"; import type { Int } from "plainmcp"; new Server(); export ${ADD}`,
  ],
  ["export =", `import mcp = require("plainmcp"); export = new mcp.Server({ name: "a" }).tool(${ADD});`],
  [
    "decorators",
    `import { Server } from "plainmcp";
    const keep = <T,>(value: T, _: DecoratorContext) => value;
    @keep class Till { @keep add(a: number) { return a; } }
    export default new Server({ name: "a" }).tools(new Till(), { add: {} });`,
  ],
  [
    "CommonJS exports",
    "// @ts-check\n/** @param {number} a */\nexports.add = function add(a) { return a; };",
    "app.cjs",
  ],
])("a file with %s serves the same tools, run or built", async (_, source, file = "app.ts") => {
  const project = new Project({ "package.json": {}, "deps.ts": 'export { Server } from "plainmcp";', [file]: source });
  await project.succeed([CLI, "build", file]);

  for (const args of [[CLI, "run", file], ["dist/app.mjs"]]) {
    const { tools, results } = await project.serve(args, { add: { a: 1 } });
    expect(Object.keys(tools)).toEqual(["add"]);
    expect(results.add.structuredContent).toEqual({ result: 1 });
  }
});

test("--target worker gives a fetch handler with no Node in it", async () => {
  const project = new Project(SHOP);

  const production = await shipped(project, "src/server.ts", "--target", "worker");

  expect(production.read("app.mjs")).not.toMatch(/(?:from|import\(?|require\()\s*["']node:/);
  const body = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "quote", arguments: { line: { units: 1 } } },
  };
  const { default: worker } = await import(production.path("app.mjs"));
  const headers = { "content-type": "application/json", "mcp-protocol-version": "2025-11-25" };
  const reply = await worker.fetch(
    new Request("http://localhost/mcp", { method: "POST", headers, body: JSON.stringify(body) }),
  );
  expect((await reply.json()).result.structuredContent).toEqual({ total: 3 });
});

test.each([
  ["a syntax error", "\nconst = 1;", [], /^app\.ts:2: /],
  ["a missing package", 'import "gone";', [], /^app\.ts:1: .*"gone"/],
  [
    "a mistyped import",
    'import { Sever } from "plainmcp"; export const f = () => `${Sever}`;',
    [],
    /^No matching export.*"Sever"/,
  ],
  ["an exported function's fault", "\nexport function f(x) {}", [], /^app\.ts:2: .*x/],
  ["an unused server", 'import { Server } from "plainmcp"; new Server({ name: "a" });', [], /neither exports nor runs/],
  ["a source as the output", 'import "./lib.js";', ["--outfile", "lib.js"], /one of the server's sources/],
  ["an unknown target", "", ["--target", "lambda"], /lambda.*node, worker/],
])("%s fails the build with one line", async (_, source, flags, message) => {
  const project = new Project({ "app.ts": source, "lib.js": "console.log(1);" });

  const said = await project.refusal([CLI, "build", "app.ts", ...flags]);

  expect(said).toMatch(message);
  expect(said).not.toContain("\n");
  expect(fs.existsSync(project.path("dist"))).toBe(false);
});
