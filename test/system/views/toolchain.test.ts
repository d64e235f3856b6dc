import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { startDev } from "../../support/dev.js";
import { enveloped, httpClient, MODERN, request } from "../../support/wire.js";
import { CLI, Project, ROOT, TSX, withBomAndCrlf } from "../../toolchain/project.js";
import { buildFiles, BUNDLER_PACKAGES, BUNDLERS } from "../support/bundlers.js";

const SERVER = `
  import { Server, type ToolOptions } from "plainmcp";
  import { asTable, sales } from "./sales.js";
  const server = new Server({ name: "shop" });
  server.tool(sales, { name: "table", ...asTable });
  server.tool(sales, { view: () => import("./card.js") });
  void server.run();`;

const FILES = {
  "src/server.ts": SERVER,
  "src/sales.ts": `
    export const sales = () => [{ day: "Monday", total: 1 }];
    export const asTable = { view: "table" } as const;`,
  // It would throw in the server.
  "src/card.tsx": `
    import "./card.css";
    document.title = "Café";
    export default () => <p>A card</p>;`,
  "src/card.css": "p { color: #123456; background: url(./dot.svg) }",
  "src/dot.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
};

const shop = (files = {}, packages = ["plainmcp"]) =>
  new Project({ ...withBomAndCrlf(FILES), ...files }, [...packages, "preact"]);

async function expectViews(project, args) {
  const reads = ["table", "sales"].map((name) =>
    enveloped(request("resources/read", { uri: `ui://shop/${name}` }, name)),
  );
  const { stdout } = await project.succeed(args, { input: reads.map((each) => `${JSON.stringify(each)}\n`).join("") });
  const replies = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const pages = Object.fromEntries(replies.map(({ id, result }) => [id, result.contents[0].text]));
  expect(pages.table.includes("Filter the rows")).toBe(true);
  expect(["A card", "#123456", "data:image/svg+xml"].filter((text) => !pages.sales.includes(text))).toEqual([]);
  expect(pages.sales.includes(project.root)).toBe(false);
}

describe("views are served", () => {
  test("under `plainmcp run`, under tsx, and from a file that `plainmcp build` made", async () => {
    const project = shop();
    await expectViews(project, [CLI, "run", "src/server.ts"]);
    await expectViews(project, [TSX, "src/server.ts"]);
    await project.succeed([CLI, "build", "src/server.ts", "--outfile", "out/server.mjs"]);
    project.remove("src", "node_modules", ".cache");
    await expectViews(project, ["out/server.mjs"]);
  });

  test.each(Object.entries(BUNDLERS))("from a bundle of %s", async (_, script) => {
    // webpack's minifier would take longer than all the others together.
    const project = shop(buildFiles(script.replace('mode: "production"', 'mode: "none"')), BUNDLER_PACKAGES);
    await project.succeed(["build.js"]);
    project.remove("src", "node_modules", ".cache");
    await expectViews(project, ["out/server.js"]);
  });

  test.each(["module", "commonjs"])("from what `plainmcp tsc` emits as %s", async (type) => {
    const compilerOptions = {
      module: type === "module" ? "nodenext" : "commonjs",
      outDir: "out",
      rootDir: "src",
      jsx: "react-jsx",
      jsxImportSource: "preact",
      noCheck: true,
    };
    const project = shop({ "package.json": { type }, "tsconfig.json": { compilerOptions } });
    await project.succeed([CLI, "tsc"]);
    project.remove("src");
    await expectViews(project, ["out/server.js"]);
  });
});

test("a server with no view bundles none of their code", async () => {
  const project = shop(
    {
      ...buildFiles(BUNDLERS.esbuild),
      "src/server.ts": `
      import { Server, type ToolOptions } from "plainmcp";
      const server = new Server({ name: "shop" });
      const screen = { view: "table" };
      const serve = (options: ToolOptions) => server.tool(() => screen, options);
      await serve({ name: "screen" }).run();`,
    },
    BUNDLER_PACKAGES,
  );
  await project.succeed(["build.js"]);
  await project.succeed([CLI, "build", "src/server.ts", "--outfile", "out/built.mjs"]);

  const bundles = project.read("out/server.js") + project.read("out/built.mjs");
  expect(["ui://", "plainmcp-view", "ui/initialize", "uplot"].filter((text) => bundles.includes(text))).toEqual([]);
});

test("a view that cannot be bundled stops start-up and the build, with its file and line", async () => {
  const project = shop({ "src/utilities.css": "@tailwind utilities;" });
  const faults = [
    ["\nexport default () => <p>;", /^src\/card\.tsx:2: The view "\.\/card\.js" does not compile: /m],
    ['\n\nimport "./none.css"; export default 1;', /^src\/card\.tsx:3: .*Could not resolve "\.\/none\.css"/],
    ["export const Card = () => <p />;", /^src\/server\.ts:6: .*must export its component as the default/],
    ['import { Server } from "plainmcp"; export default Server;', /^src\/server\.ts:6: .*imports the server's code/],
    ['import fs from "node:fs"; export default fs;', /^src\/card\.tsx:1: .*runs in a browser/],
    ['import "./utilities.css"; export default 1;', /^src\/server\.ts:6: .*Run Tailwind's command line first/],
    ["/** @jsxImportSource react */ export default 1;", /^src\/server\.ts:6: .*npm install react react-dom/],
  ];
  for (const [code, message] of faults) {
    project.write({ "src/card.tsx": code });
    expect(await project.refusal([CLI, "run", "src/server.ts"])).toMatch(message);
  }
  project.remove("src/card.tsx");
  expect(await project.refusal([CLI, "build", "src/server.ts"])).toMatch(/^src\/server\.ts:6: .*is no file of this/);
});

test("an import that the toolchain cannot follow stops start-up, and is never run", async () => {
  const project = shop({ "src/server.ts": SERVER.replace('"./card.js"', '"./card" + ".js"') });

  expect(await project.refusal([CLI, "run", "src/server.ts"])).toMatch(/"sales" .* was not bundled\. .*fixed path/);
});

test("`plainmcp dev` serves a view again when its code or style is saved, and outlasts a faulty save", async () => {
  const dev = await startDev({ ...FILES, "server.ts": SERVER.replaceAll("./", "./src/"), "src/server.ts": "" });
  const page = async () =>
    JSON.stringify(await (await httpClient(dev.url, MODERN)).request("resources/read", { uri: "ui://shop/sales" }));
  expect(dev.stderr()).toMatch(/server\.ts:6: .*npm install react/);

  await dev.save(() => {
    dev.project.link("node_modules/preact", `${ROOT}/node_modules/preact`);
    dev.project.write({ "package.json": { type: "module", dependencies: { preact: "*" } } });
  });
  expect((await page()).includes("#123456")).toBe(true);
  await dev.save({ "src/card.css": "p { color: #654321 }" });
  expect((await page()).includes("#654321")).toBe(true);
  await dev.save({ "src/card.css": '@import "./later.css";' });
  expect(dev.stderr()).toMatch(/card\.css:1: .*later\.css.*\nStill serving/);
  await dev.save({ "src/later.css": "p { color: #abcdef }" });
  expect((await page()).includes("#abcdef")).toBe(true);
  await dev.save({ "src/card.tsx": "export default () => <p>Another card</p>;" });
  expect((await page()).includes("Another card")).toBe(true);
});

test("the type checker knows a chart's keys, a view's props and its calls", async () => {
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", skipLibCheck: true, types: ["node"] };
  const code = `
    import { type Context, Server, type ToolOptions, type ToolResult } from "plainmcp";
    import type { ViewProps } from "plainmcp/view";
    interface Row { day: Date; total?: number | null; note: string; describe(): string }
    declare function rows(): Promise<Row[]>;
    declare function page(): ToolResult<{ next: string; tags: string[]; rows: readonly Row[] }>;
    declare function book(seat: string, ctx: Context, count?: number): Promise<Date>;
    declare const options: ToolOptions<[], Row[]>;
    export const wide: ToolOptions = options;
    const server = new Server({ name: "shop" });
    server.tool(rows, { view: { chart: "line", x: "day", y: "total" } });
    server.tools({ page }, { page: { view: { chart: "bar", x: "note", y: ["total"] } } });
    // @ts-expect-error
    server.tool(rows, { view: { chart: "line", x: "dya", y: "total" } });
    // @ts-expect-error
    server.tool(page, { view: { chart: "line", x: "day", y: "note" } });
    export async function View({ result, call }: ViewProps<typeof page, { book: typeof book }>) {
      const dates: Date[] = [result.rows[0].day, await call("book", "A1", 2), await call<typeof book>("other", "A1")];
      // @ts-expect-error
      result.rows[0].describe();
      // @ts-expect-error
      await call("boko", "A1");
      // @ts-expect-error
      await call("book", 1);
      // @ts-expect-error
      await call<typeof book>("book");
    }`;
  const project = new Project({ "types.ts": code, "tsconfig.json": { compilerOptions } }, ["plainmcp", "@types/node"]);

  await project.succeed([fs.realpathSync(`${ROOT}/node_modules/typescript/bin/tsc`)]);
});
