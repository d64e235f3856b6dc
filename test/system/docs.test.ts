import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { compile } from "../../src/compiler/compile.js";
import { faultsOf } from "../../src/toolchain/faults.js";
import { plainmcp, ROOT } from "../support/process.js";
import { openingExample } from "./frameworks/backends.js";

const pages = [
  "README.md",
  ...fs
    .readdirSync(path.join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => fs.readFileSync(path.join(ROOT, page), "utf8");

test("every TypeScript example compiles, and what it registers can be served", async () => {
  // Inside the package, so that "plainmcp" resolves as it does for users.
  fs.mkdirSync(path.join(ROOT, ".cache"), { recursive: true });
  const folder = fs.mkdtempSync(path.join(ROOT, ".cache/docs-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const files = pages.flatMap((page) => {
    const text = read(page);
    return [...text.matchAll(/^```ts\n([^]*?)^```$/gm)].map(({ 1: code, index }) => {
      const name = `${path.basename(page)}.line${text.slice(0, index).split("\n").length}.ts`;
      fs.writeFileSync(path.join(folder, name), `${code}\nexport {};\n`);
      return name;
    });
  });
  const compilerOptions = {
    strict: true,
    experimentalDecorators: true,
    noEmit: true,
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    module: "nodenext",
    types: ["node"],
    skipLibCheck: true,
  };
  fs.writeFileSync(path.join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  const { stdout, status } = spawnSync(
    process.execPath,
    [path.join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder],
    { encoding: "utf8" },
  );
  expect(files.length).toBeGreaterThan(20);
  expect([stdout, status]).toEqual(["", 0]);

  const compiled = Object.values(
    (await compile(files.map((name) => ({ file: path.join(folder, name), exports: true })))).files,
  );
  // The examples share a project, so one that provides values must not excuse the others.
  const provides = (file) => fs.readFileSync(file, "utf8").includes(".provide(");
  const signatures = compiled
    .flatMap(({ calls, exports }) => [exports, ...calls.flatMap((call) => call.arguments.map((each) => each.compiled))])
    .flatMap((each) => each?.signatures ?? []);
  for (const signature of signatures) signature.mayBeFilled &&= provides(signature.source.file);
  const faults = compiled.flatMap(({ calls, exports }) =>
    calls.length === 0
      ? faultsOf(exports!)
      : calls
          .filter(({ optionNames }) => !optionNames?.includes("input"))
          .flatMap((call) =>
            call.arguments.flatMap(({ compiled }) => (compiled ? faultsOf(compiled, call.name !== "prompt") : [])),
          ),
  );
  expect(faults).toEqual([]);
});

test.each([
  ["tools", "renewLoan barcode=71 weeks=3", "2027-02-05"],
  ["arguments", "purge folder=logs days=0 dry_run=true", "did you mean dryRun?"],
  ["results", "getUser name=ada", "2024-03-01"],
  ["backends", "cancel orderId=A-7", "You have no order A-7."],
  ["context", 'reindex tables=["orders"]', "Reindexed"],
  ["questions", "bookFlight flight=LH400", "needs an answer from the user"],
  ["retries", "charge orderId=A-1001 cents=4900", '"receipt"'],
  ["tasks", "indexPages urls=[]", '"indexed": 0'],
  ["views", "sales", "2030-03-01"],
])("the opening example of %s.md runs as it is pasted", async (page, call, printed) => {
  fs.mkdirSync(path.join(ROOT, ".cache"), { recursive: true });
  const folder = fs.mkdtempSync(path.join(ROOT, ".cache/docs-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const file = path.join(folder, "server.ts");
  fs.writeFileSync(file, openingExample(`${page}.md`));

  const { stdout, stderr } = await plainmcp(["call", file, ...call.split(" ")], {
    env: { ...process.env, XDG_STATE_HOME: folder },
  });

  expect(stdout + stderr).toContain(printed);
});

test("every link leads to a file, and the README leads to every page", () => {
  const targetsOf = (page) =>
    [...read(page).matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, link]) => path.join(ROOT, path.dirname(page), link));
  expect(pages.flatMap(targetsOf).filter((file) => !fs.existsSync(file))).toEqual([]);
  expect(pages.slice(1).filter((page) => !targetsOf("README.md").includes(path.join(ROOT, page)))).toEqual([]);
});
