import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, Project } from "../../toolchain/project.js";

const FILES = {
  // Says when TypeScript's own process is started.
  "spy.cjs": `
    const children = require("node:child_process"), { spawn } = children;
    children.spawn = (file, ...rest) => (/typescript/.test(file) && console.error("<compiler>"), spawn(file, ...rest));
    require("node:module").syncBuiltinESMExports();`,
  "base.json": { compilerOptions: { paths: { size: ["./small.ts"] } } },
  "tsconfig.json": { extends: "./base.json" },
  "small.ts": 'export type Size = "s";',
  "large.ts": 'export type Size = "l";',
  "order.ts": 'import type { Size } from "size"; export interface Order { size: Size }',
  "app.ts": 'import { Server } from "plainmcp"; export const server = new Server({ name: "shop" });',
  "other.ts": 'import { server } from "./app.js"; server.tool(function other() {});',
  "server.ts": `
    import { server } from "./app.js";
    import "./other.js";
    import type { Order } from "./order.js";
    server.tool(function place({ size }: Order) { return size; });
    export default server;`,
};

async function start(project, options) {
  const { tools, stderr } = await project.serve(["-r", "./spy.cjs", CLI, "run", "server.ts"], {}, options);
  return { sizes: tools.place.inputSchema.properties.size.enum, compilers: stderr.split("<compiler>").length - 1 };
}

const entriesOf = (project) =>
  fs
    .readdirSync(project.cache)
    .map((name) => path.join(project.cache, name))
    .filter((entry) => fs.statSync(entry).isFile());

test("compiles once for all files, and again only when a type or the tsconfig chain changes", async () => {
  const project = new Project(FILES);
  expect(await start(project)).toEqual({ sizes: ["s"], compilers: 1 });
  expect(await start(project)).toEqual({ sizes: ["s"], compilers: 0 });

  const { atime, mtime } = fs.statSync(project.path("small.ts"));
  project.write({ "small.ts": 'export type Size = "m";' });
  fs.utimesSync(project.path("small.ts"), atime, mtime);
  expect(await start(project)).toEqual({ sizes: ["m"], compilers: 1 });

  project.write({ "base.json": { compilerOptions: { paths: { size: ["./large.ts"] } } } });
  expect(await start(project)).toEqual({ sizes: ["l"], compilers: 1 });
});

test("files compiled together share one list of inputs, so the cache grows no faster than the project", async () => {
  const project = new Project(FILES);

  await start(project);

  const lists = entriesOf(project).filter((entry) => fs.readFileSync(entry, "utf8").includes("base.json"));
  expect(lists).toHaveLength(1);
  fs.rmSync(lists[0]);
  expect(await start(project)).toEqual({ sizes: ["s"], compilers: 1 });
});

test("a fault is gone once the missing file is there", async () => {
  const project = new Project(FILES);
  project.remove("small.ts");
  expect(await project.refusal([CLI, "run", "server.ts"])).toContain("Size");

  project.write({ "small.ts": FILES["small.ts"] });

  expect((await start(project)).sizes).toEqual(["s"]);
});

test("two processes share it, and a damaged entry only costs time", async () => {
  const project = new Project(FILES);
  for (const { sizes } of await Promise.all([start(project), start(project)])) expect(sizes).toEqual(["s"]);
  expect((await start(project)).compilers).toBe(0);

  for (const entry of entriesOf(project)) {
    fs.writeFileSync(entry, fs.readFileSync(entry, "utf8").replaceAll('"s"', '"x"').replace("place", "plaice"));
  }

  expect(await start(project)).toEqual({ sizes: ["s"], compilers: 1 });
});

test("a place that cannot be written only costs time", async () => {
  const project = new Project(FILES);

  const { sizes } = await start(project, { env: { PLAINMCP_CACHE_DIR: project.path("server.ts/cache") } });

  expect(sizes).toEqual(["s"]);
});

test.skipIf(process.platform === "win32")("a folder that others can write to is not trusted", async () => {
  const project = new Project(FILES);
  await start(project);
  expect(fs.statSync(project.cache).mode & 0o777).toBe(0o700);

  fs.chmodSync(project.cache, 0o777);

  expect((await start(project)).compilers).toBe(1);
});

test("a change to how tsconfig.json compiles is followed, and so is one in a file that it extends", async () => {
  const source = "class Row { id?: number }\nexport const keys = (): string[] => Object.keys(new Row());";
  const project = new Project({ "tools.ts": source });
  const fields = (useDefineForClassFields) => ({ compilerOptions: { useDefineForClassFields } });

  for (const [files, keys] of [
    [{ "tsconfig.json": fields(true) }, ["id"]],
    [{ "tsconfig.json": fields(false) }, []],
    [{ "tsconfig.json": { extends: "./base.json" }, "base.json": fields(true) }, ["id"]],
    [{ "base.json": fields(false) }, []],
  ]) {
    project.write(files);
    const { results } = await project.serve([CLI, "run", "tools.ts"], { keys: {} });
    expect(results.keys.structuredContent.result).toEqual(keys);
  }
});
