import fs from "node:fs";
import { afterAll, describe, expect, test, vi } from "vitest";
import { Compiler } from "../../../src/compiler/compile.js";
import { show } from "../../../src/compiler/fixtures/notation.js";
import { installed, makeProject } from "../../../src/compiler/fixtures/project.js";
import { currentValue } from "../../../src/compiler/lookups.js";

const compiler = new Compiler();
afterAll(() => compiler.close());

async function compileIn(project, name = "src/main.ts") {
  const file = project.at(name);
  const { files, inputs } = await compiler.compile([{ file, exports: true }]);
  const isCurrent = () => Object.entries(inputs).every(([path, hash]) => currentValue(path) === hash);
  return { shown: files[file].exports.signatures.map(show).join(), calls: files[file].calls, inputs, isCurrent };
}

const taking = (from) => `import type { Id } from "${from}"; export function f(id: Id) {}`;
const ID = "/** @minLength 1 */ export type Id = string | null;";
const SHOWN = "(id: string(minLength 1) | null)";
const GLOBAL = "/** @minLength 1 */ type Id = string | null;";
const TAKING_GLOBAL = "export function f(id: Id) {}";

describe("finds types", () => {
  test.each([
    ["with no tsconfig", { "src/main.ts": taking("./id"), "src/id.ts": ID }],
    ["by a .ts path", { "src/main.ts": taking("./id.ts"), "src/id.ts": `\uFEFF${ID}` }],
    [
      "through extends and paths, with comments and strict off",
      {
        "tsconfig.json": '\uFEFF{ // Ours.\n"extends": "./config/base", "compilerOptions": { "strict": false, }, }',
        "config/base.json": { compilerOptions: { strictNullChecks: false, paths: { "@/*": ["../lib/*"] } } },
        "src/main.ts": taking("@/id"),
        "lib/id.ts": ID,
      },
    ],
    [
      "through baseUrl, under options that TypeScript has dropped",
      {
        "tsconfig.json": { compilerOptions: { baseUrl: "lib", target: "es5", moduleResolution: "node" } },
        "src/main.ts": taking("id"),
        "lib/id.ts": ID,
      },
    ],
    [
      "under a tsconfig that only lists others",
      {
        "tsconfig.json": { files: [], references: [{ path: "./tsconfig.app.json" }] },
        "tsconfig.app.json": { include: ["src"], compilerOptions: { paths: { "#id": ["./src/id.ts"] } } },
        "src/main.ts": taking("#id"),
        "src/id.ts": ID,
      },
    ],
    [
      "in a referenced workspace package that is not built",
      {
        "tsconfig.json": { include: ["src"], references: [{ path: "./core" }] },
        "core/tsconfig.json": { include: ["src"], compilerOptions: { composite: true, rootDir: "src", outDir: "out" } },
        "core/package.json": { name: "core", type: "module", types: "out/id.d.ts" },
        "core/src/id.ts": ID,
        "node_modules/core": { link: "core" },
        "src/main.ts": taking("core"),
      },
    ],
    [
      "behind pnpm's links",
      {
        "node_modules/.pnpm/b@1/node_modules/b/index.d.ts": ID,
        "node_modules/.pnpm/a@1/node_modules/a/index.d.ts": 'export type { Id } from "b";',
        "node_modules/.pnpm/a@1/node_modules/b": { link: "node_modules/.pnpm/b@1/node_modules/b" },
        "node_modules/a": { link: "node_modules/.pnpm/a@1/node_modules/a" },
        "src/main.ts": taking("a"),
      },
    ],
    ["in an ambient file", { "tsconfig.json": {}, "any/where.d.ts": GLOBAL, "src/main.ts": TAKING_GLOBAL }],
    ["in an ambient file with no tsconfig", { "types/id.d.ts": GLOBAL, "src/main.ts": TAKING_GLOBAL }],
    [
      "that a module declares globally",
      { "tsconfig.json": {}, "src/env.ts": `export {}; declare global { ${GLOBAL} }`, "src/main.ts": TAKING_GLOBAL },
    ],
  ])("%s", async (_, files) => {
    expect((await compileIn(makeProject(files))).shown).toBe(SHOWN);
  });

  test("in JavaScript's comments", async () => {
    const project = makeProject({
      "main.js": `/**
         * @typedef {string} Sku
         * @pattern ^S
         */
        /**
         * @typedef {object} Line
         * @property {Sku} sku
         * @property {import("plainmcp").Int} [units]
         */
        /**
         * @param {Line[]} lines
         * @param {?string} note
         * @returns {Promise<Sku>}
         */
        export async function f(lines, note, /** @minimum 1 */ tries = 2) {}`,
    });
    expect((await compileIn(project, "main.js")).shown).toBe(
      "(lines: List<{sku: string(/^S/), units?: number(integer)}>, note: string | null, tries?: number(minimum 1) = 2) => string(/^S/)",
    );
  });

  test("in JavaScript's comments, where each tag belongs to the @typedef or @property before it", async () => {
    const typedefs = (properties) =>
      `/**\n@typedef {object} Line\n${properties}\n@typedef {string} Sku\n@pattern ^S\n@typedef {string} Note\n*/
       /** @param {Line} line\n@param {Note} note */ export function f(line, note) {}`;
    const [sku, units] = ["@property {Sku} sku", "@property {number} units How many. @minimum 1"];
    const project = makeProject({ "last.js": typedefs(`${sku}\n${units}`), "first.js": typedefs(`${units}\n${sku}`) });
    expect((await compileIn(project, "last.js")).shown).toBe(
      "(line: {sku: string(/^S/), units: number(minimum 1)}, note: string)",
    );
    expect((await compileIn(project, "first.js")).shown).toContain("This @property follows another tag");
  });

  test.each([
    ["nothing installed", {}],
    ["plainmcp and @types/node installed", installed("plainmcp", "@types/node")],
    ["a narrow lib", { "tsconfig.json": { compilerOptions: { lib: ["es5"], types: [] } } }],
  ])("of ours and the platform's with %s", async (_, files) => {
    const main = `import { Server, type Int } from "plainmcp";
      export declare function f(a: Int, b: URL, c: Buffer, d: AbortSignal): Promise<File>;
      new Server({ name: "a" }).tool(f);`;
    const { shown, calls } = await compileIn(makeProject({ ...files, "src/main.ts": main }));
    expect(shown).toBe("(a: number(integer), b: url, c: bytes(buffer), signal) => content");
    expect(calls).toHaveLength(1);
  });
});

describe("inputs", () => {
  const FILES = {
    "tsconfig.json": { extends: "./base.json" },
    "base.json": {},
    "src/main.ts": 'import type { A } from "./a.js"; import type { B } from "b"; export function f(x: [A, B, C]) {}',
    "src/a.ts": "export type A = 1;",
    "src/unused.ts": "export {};",
    "c.d.ts": "type C = 1;",
    "node_modules/b/package.json": { types: "one.d.ts" },
    "node_modules/b/one.d.ts": "export type B = 1;",
    "node_modules/b/two.d.ts": "export type B = 2;",
  };

  test.each([
    ["src/a.ts", "export type A = 2;", "[2, 1, 1]"],
    ["c.d.ts", "type C = 2;", "[1, 1, 2]"],
    ["node_modules/b/one.d.ts", "export type B = 2;", "[1, 2, 1]"],
    ["node_modules/b/package.json", { types: "two.d.ts" }, "[1, 2, 1]"],
    ["base.json", { compilerOptions: { paths: { b: ["./node_modules/b/two.d.ts"] } } }, "[1, 2, 1]"],
    ["src/tsconfig.json", { include: [".", "../c.d.ts"] }, "[1, 1, 1]"],
  ])("change with %s, which a warm compiler then reads", async (name, content, expected) => {
    const project = makeProject(FILES);
    const before = await compileIn(project);
    expect([before.shown, before.isCurrent()]).toEqual(["(x: [1, 1, 1])", true]);
    project.write({ [name]: content });
    expect(before.isCurrent()).toBe(false);
    expect((await compileIn(project)).shown).toBe(`(x: ${expected})`);
  });

  test("leave out TypeScript's own files and what nothing imports", async () => {
    const { inputs } = await compileIn(makeProject(FILES));
    expect(Object.keys(inputs).filter((path) => /lib\.[\w.]*d\.ts|unused/.test(path))).toEqual([]);
  });

  test.each([
    ["./id.js", "src/id.ts"],
    ["id", "node_modules/id/index.d.ts"],
  ])("change when the missing module %s arrives", async (specifier, name) => {
    const project = makeProject({ "src/main.ts": taking(specifier) });
    const before = await compileIn(project);
    expect([before.shown.includes("cannot be resolved"), before.isCurrent()]).toEqual([true, true]);
    project.write({ [name]: ID });
    expect(before.isCurrent()).toBe(false);
    expect((await compileIn(project)).shown).toBe(SHOWN);
  });

  test("are out of date at once if a file is saved just after it was read", async () => {
    const project = makeProject(FILES);
    const read = fs.readFileSync;
    using _spy = vi.spyOn(fs, "readFileSync").mockImplementation((path, options) => {
      const content = read(path, options);
      if (path === project.at("src/a.ts")) project.write({ "src/a.ts": "export type A = 2;" });
      return content;
    });
    const { shown, isCurrent } = await compileIn(project);
    expect([shown, isCurrent()]).toEqual(["(x: [1, 1, 1])", false]);
  });
});

test("finds plainmcp from a package that lies inside a clone of it", async () => {
  const project = makeProject({
    "package.json": { name: "plainmcp" },
    "tsconfig.json": {},
    "demo/package.json": { type: "module" },
    "demo/main.ts": `import type { Int } from "plainmcp"; export function f(count: Int) {}`,
  });

  expect((await compileIn(project, "demo/main.ts")).shown).toBe("(count: number(integer))");
});
