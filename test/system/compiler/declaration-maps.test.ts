import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { compile } from "../../../src/compiler/compile.js";
import { makeProject, repository } from "../../../src/compiler/fixtures/project.js";

const LINE = `export interface Line {
  /** How many. @minimum 1 */
  units: number;
}`;

function workspace(compilerOptions, files = {}) {
  const project = makeProject({
    "core/package.json": { name: "core", type: "module", types: "out/index.d.ts" },
    "core/tsconfig.json": {
      include: ["src"],
      compilerOptions: { rootDir: "src", outDir: "out", removeComments: true, types: [], ...compilerOptions },
    },
    "core/src/index.ts": 'export type { Line } from "./order line.js"; export type { default as Id } from "./id.js";',
    "core/src/order line.ts": LINE,
    "core/src/id.ts": "/** @minLength 3 */ type Id = string; export default Id;",
    "node_modules/core": { link: "core" },
    "src/main.ts": 'import type { Id, Line } from "core"; export function add(line: Line, id: Id) {}',
    ...files,
  });
  execFileSync(process.execPath, [path.join(repository, "node_modules/typescript/bin/tsc"), "-p", project.at("core")]);
  return project;
}

test.each([
  ["a declaration map", { declaration: true, declarationMap: true }, {}],
  [
    "a project reference",
    { composite: true },
    { "tsconfig.json": { include: ["src"], references: [{ path: "core" }] } },
  ],
])("a package built with removeComments keeps its constraints through %s", async (_, compilerOptions, files) => {
  const project = workspace(compilerOptions, files);
  const file = project.at("src/main.ts");

  const compilation = await compile([{ file, exports: true }]);

  expect(compilation.files[file].exports.signatures[0].parameters).toMatchObject([
    { type: { properties: [{ name: "units", description: "How many.", type: { minimum: 1 } }] } },
    { type: { kind: "string", minLength: 3 } },
  ]);
  expect(Object.keys(compilation.inputs)).toContain(project.at("core/src/order line.ts"));
});

test("with neither, a type that has lost a tag is a fault, and one that had none is served", async () => {
  const project = workspace(
    { declaration: true },
    {
      "core/src/order line.ts": `${LINE}\n/** A remark. */\nexport interface Note { text: string }`,
      "core/src/index.ts": 'export type * from "./order line.js"; export type { default as Id } from "./id.js";',
      "src/main.ts": `import type { Id, Line, Note } from "core";
        export const a = (line: Line) => 1, b = (id: Id) => 1, c = (note: Note, none: Omit<Line, "units">) => 1;`,
    },
  );
  const file = project.at("src/main.ts");
  const faults = async () =>
    (await compile([{ file, exports: true }])).files[file].exports.signatures.map((each) => each.faults?.[0]);

  expect(await faults()).toMatchObject([
    {
      file: project.at("core/out/order line.d.ts"),
      line: 2,
      message: expect.stringMatching(/@minimum at src\/order line\.ts:2 .* `declarationMap: true`/),
    },
    { message: expect.stringContaining("@minLength at src/id.ts:1") },
    undefined,
  ]);

  fs.rmSync(project.at("core/src"), { recursive: true });
  expect((await faults())[2].message).toContain("tsconfig.json has `removeComments`");
});
