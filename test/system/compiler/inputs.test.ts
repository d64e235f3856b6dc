import fs from "node:fs";
import { afterAll, describe, expect, test } from "vitest";
import { Compiler } from "../../../src/compiler/compile.js";
import { makeProject } from "../../../src/compiler/fixtures/project.js";
import { currentValue } from "../../../src/compiler/lookups.js";

const compiler = new Compiler();
afterAll(() => compiler.close());

const MAIN = "app/src/main.ts";
// Without the DOM's declarations a compile is several times quicker.
const NO_DOM = { "node_modules/@types/node/package.json": {}, "node_modules/@types/node/index.d.ts": "" };

async function compileIn(project) {
  const file = project.at(MAIN);
  const { files, inputs, unreadable } = await compiler.compile([{ file, exports: true }]);
  const isCurrent = () => Object.entries(inputs).every(([input, value]) => currentValue(input) === value);
  return { signature: JSON.stringify(files[file].exports), isCurrent, unreadable };
}

const taking = (from) => ({ [MAIN]: `import type { User } from "${from}"; export function f(user: User) {}` });
const BEFORE = "export interface User { before: 1 }";
const AFTER = "export interface User { after: 1 }";
const AUGMENTED = { ...taking("user"), "node_modules/user/index.d.ts": BEFORE };
const AUGMENTATION = 'import "user"; declare module "user" { interface User { after: 1 } }';
const tsconfig = (fields = {}, options = {}) => ({
  "app/tsconfig.json": { ...fields, compilerOptions: { lib: ["esnext"], ...options } },
});

describe("a compile is out of date, and a warm compiler sees the new type, after", () => {
  test.each(
    Object.entries({
      "user.ts is added beside user/index.ts": [
        { ...taking("./user"), "app/src/user/index.ts": BEFORE },
        { "app/src/user.ts": AFTER },
      ],
      "user.ts is added beside user.d.ts": [
        { ...taking("./user.js"), "app/src/user.d.ts": BEFORE },
        { "app/src/user.ts": AFTER },
      ],
      "an earlier target of paths appears": [
        { ...taking("user"), ...tsconfig({}, { paths: { user: ["./a/user", "./b/user"] } }), "app/b/user.ts": BEFORE },
        { "app/a/user.ts": AFTER },
      ],
      "a workspace gets its own copy of a hoisted package": [AUGMENTED, { "app/node_modules/user/index.d.ts": AFTER }],
      "a package gains types of its own": [
        { ...taking("user"), "node_modules/user/index.js": "", "node_modules/@types/user/index.d.ts": BEFORE },
        { "node_modules/user/index.d.ts": AFTER },
      ],
      "an augmenting file is added": [{ ...AUGMENTED, ...tsconfig() }, { "app/src/more.d.ts": AUGMENTATION }],
      "it is added in a new folder": [{ ...AUGMENTED, ...tsconfig() }, { "app/a/b/more.d.ts": AUGMENTATION }],
      "it is added in an included folder that was not there": [
        { ...AUGMENTED, ...tsconfig({ include: ["src", "../shared/types"] }) },
        { "shared/types/more.d.ts": AUGMENTATION },
      ],
      "it is added with no tsconfig": [AUGMENTED, { "types/more.d.ts": AUGMENTATION }],
      "it is added under typeRoots": [
        { ...AUGMENTED, ...tsconfig({ include: ["src"] }, { typeRoots: ["../roots"] }) },
        { "roots/more/index.d.ts": AUGMENTATION },
      ],
      "a missing file is written into a folder that was made earlier": [
        { ...taking("./tools/a.ts"), "app/src/tools/.keep": "" },
        { "app/src/tools/a.ts": AFTER },
      ],
      "a missing global is declared in a folder that held no source": [
        { [MAIN]: "export function f(user: User) {}", ...tsconfig(), "app/lib/.keep": "" },
        { "app/lib/globals.ts": "declare global { interface User { after: 1 } } export {};" },
      ],
    }),
  )("%s", async (_, [files, added]) => {
    const project = makeProject({ ...NO_DOM, ...files });
    const first = await compileIn(project);
    expect([first.signature.includes('"after"'), first.isCurrent()]).toEqual([false, true]);

    project.write(added);

    expect(first.isCurrent()).toBe(false);
    expect((await compileIn(project)).signature).toContain('"after"');
  });

  test("a link is moved to another version", async () => {
    const project = makeProject({
      ...NO_DOM,
      ...taking("user"),
      "node_modules/.pnpm/user@1/index.d.ts": BEFORE,
      "node_modules/.pnpm/user@2/index.d.ts": AFTER,
      "node_modules/user": { link: "node_modules/.pnpm/user@1" },
    });
    const first = await compileIn(project);

    fs.unlinkSync(project.at("node_modules/user"));
    project.write({ "node_modules/user": { link: "node_modules/.pnpm/user@2" } });

    expect(first.isCurrent()).toBe(false);
    expect((await compileIn(project)).signature).toContain('"after"');
  });
});

test("a compile is out of date when a link leads to an equal package with other dependencies", async () => {
  const version = (name, user) => ({
    [`store/${name}/node_modules/api/index.d.ts`]: 'export * from "user";',
    [`store/${name}/node_modules/user/index.d.ts`]: user,
  });
  const link = (name) => ({ "node_modules/api": { link: `store/${name}/node_modules/api` } });
  const project = makeProject({ ...NO_DOM, ...taking("api"), ...version(1, BEFORE), ...version(2, AFTER), ...link(1) });
  const { isCurrent } = await compileIn(project);

  fs.unlinkSync(project.at("node_modules/api"));
  project.write(link(2));

  expect(isCurrent()).toBe(false);
});

test("a compile stays current when logs, data or sources that nothing imports are added", async () => {
  const project = makeProject({ ...NO_DOM, ...AUGMENTED, ...tsconfig() });
  const { isCurrent } = await compileIn(project);

  project.write({ "app/a.log": "", "app/runs/1/state.json": {}, "app/src/other.ts": "", "app/.cache/a.d.ts": "" });

  expect(isCurrent()).toBe(true);
});

describe("unreadable files", () => {
  const SOURCE = '\nexport interface User { drink: "café" }';

  async function unreadableWith(name, bytes, files = taking("./user")) {
    const project = makeProject({ ...NO_DOM, ...tsconfig(), ...files, [name]: "" });
    fs.writeFileSync(project.at(name), bytes);
    const { unreadable } = await compileIn(project);
    return Object.entries(unreadable).map(([file, cause]) => `${file.replace(project.at("."), "")}: ${cause}`);
  }

  test.each([
    ["Windows-1252", Buffer.from(SOURCE, "latin1"), "it is not UTF-8 (see line 2)."],
    ["UTF-16", Buffer.from(`\uFEFF${SOURCE}`, "utf16le"), "it is not UTF-8."],
    ["UTF-16 with no byte order mark", Buffer.from(BEFORE, "utf16le"), "it is not UTF-8."],
    ["big-endian UTF-16", Buffer.from(BEFORE, "utf16le").swap16(), "it is not UTF-8."],
  ])("include an imported one in %s", async (_, bytes, cause) => {
    expect(await unreadableWith("app/src/user.ts", bytes)).toEqual([expect.stringContaining(`user.ts: ${cause}`)]);
  });

  test("include neither a package's file nor one that nothing imports", async () => {
    const bytes = Buffer.from(SOURCE, "latin1");
    expect(await unreadableWith("node_modules/user/index.d.ts", bytes, taking("user"))).toEqual([]);
    expect(await unreadableWith("app/src/other.ts", bytes, taking("./missing"))).toEqual([]);
  });

  test.each([
    [Buffer.from("\uFEFF{}", "utf16le"), /tsconfig.json: it is not UTF-8/],
    ['{\n"compilerOptions": {\n"strict" true } }', /tsconfig.json: line 3: ':' expected/],
    ['{ "extends": "./gone.json" }', /tsconfig.json: .*gone\.json/],
    ['{ "extends": "@tsconfig/gone" }', /tsconfig.json: .*@tsconfig\/gone/],
    ['{ "extends": "./tsconfig.json" }', /tsconfig.json: .*Circular/],
    ["[]", /tsconfig.json: .*must be an object/],
  ])("include the tsconfig %#", async (content, cause) => {
    expect(await unreadableWith("app/tsconfig.json", content)).toEqual([expect.stringMatching(cause)]);
  });

  test("include a tsconfig that another extends", async () => {
    const files = { ...taking("./user"), ...tsconfig({ extends: "../base.json" }) };
    expect(await unreadableWith("base.json", "{ {", files)).toEqual([expect.stringMatching(/base.json: line 1/)]);
  });

  test.each([
    "",
    '\uFEFF// é\r\n{ "compilerOptions": { "target": "es5", "moduleResolution": "node", "importsNotUsedAsValues": "x", }, }',
  ])("do not include the tsconfig %j", async (content) => {
    expect(await unreadableWith("app/tsconfig.json", content)).toEqual([]);
  });
});
