import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { publint } from "publint";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { addressOf, expectShop, Project, ROOT, SHOP } from "../toolchain/project.js";

const CLI = "node_modules/plainmcp/dist/cli.js";
const TSC_5 = "node_modules/typescript/bin/tsc";
const TSC_7 = path.join(ROOT, "node_modules/typescript/bin/tsc");
const PNPM = path.join(import.meta.dirname, "runtimes/node_modules/pnpm/bin/pnpm.cjs");
const USERS_OWN = { typescript: "^5.9.3", "@types/node": "^20.19.0" };

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "plainmcp-package-"));
const repository = path.join(scratch, "repository");
const tarball = path.join(scratch, `plainmcp-${manifest.version}.tgz`);

// Packing builds again, so it is done in a copy, away from the dist/ that other tests are using.
beforeAll(() => {
  const run = (command, ...args) => execFileSync(command, args, { cwd: repository, stdio: "pipe" });
  const isSource = (file) => !["node_modules", "dist", ".cache", ".git"].includes(path.basename(file));
  fs.cpSync(ROOT, repository, { recursive: true, filter: isSource });
  run("git", "init");
  run("git", "add", ".");
  run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Test");
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(repository, "node_modules"));
  run("npm", "pack", "--pack-destination", scratch);
});
afterAll(() => fs.rmSync(scratch, { recursive: true }));

async function installed(source) {
  const project = new Project({ ...SHOP, "package.json": { type: "module", devDependencies: USERS_OWN } }, []);
  await project.succeed(["install", "--prefer-offline", "--no-audit", "--no-fund", source], { command: "npm" });
  expect(JSON.parse(project.read("node_modules/typescript/package.json")).version).toMatch(/^5\./);
  return project;
}

function tsconfig(compilerOptions, include = ["src"]) {
  const common = { target: "es2022", strict: true, skipLibCheck: false, types: ["node"] };
  return { "tsconfig.json": { compilerOptions: { ...common, ...compilerOptions }, include } };
}

test("publint finds nothing to say", async () => {
  const { messages } = await publint({ pack: { tarball: new Uint8Array(fs.readFileSync(tarball)).buffer } });

  expect(messages.filter(({ type }) => type !== "suggestion")).toEqual([]);
});

test("an install takes at most 101 MB on disk, in 54 packages", async () => {
  const project = new Project({}, []);
  const npm = (...args) => project.succeed(args, { command: "npm" });
  await npm("install", "--omit=dev", "--prefer-offline", "--no-audit", "--no-fund", tarball);

  const [, ...packages] = (await npm("ls", "--all", "--parseable")).stdout.trim().split("\n");
  const { stdout } = await project.succeed(["-sk", "node_modules"], { command: "du" });

  expect(packages).toContain(project.path("node_modules/plainmcp"));
  expect(packages.length).toBeLessThanOrEqual(54);
  expect(parseInt(stdout) / 1024).toBeLessThanOrEqual(101);
});

test("installed from a git URL beside TypeScript 5, it runs a tool", async () => {
  const project = await installed(`git+${pathToFileURL(repository).href}`);

  await expectShop(project, ["run", "src/server.ts"], { command: project.path("node_modules/.bin/plainmcp") });
});

test("installed from its tarball, it runs a tool, and builds with TypeScript 5 to ES modules and CommonJS", async () => {
  const project = await installed(tarball);
  await expectShop(project, ["run", "src/server.ts"], { command: project.path("node_modules/.bin/plainmcp") });

  for (const [type, module] of [
    ["module", "nodenext"],
    ["commonjs", "commonjs"],
  ]) {
    project.write({ ...SHOP, "package.json": { type }, ...tsconfig({ module, outDir: type }) });
    await project.succeed([CLI, "tsc"]);
    project.remove("src");
    await expectShop(project, [`${type}/server.js`]);
  }
});

test("the types of every entry point check under TypeScript 5 and 7", async () => {
  const project = await installed(tarball);
  // The entries for frameworks name those frameworks' types, and are checked in projects that have them.
  const entries = Object.keys(manifest.exports).filter((entry) => !/^\.\/(package\.json|nest|trpc)$/.test(entry));
  project.write({
    "src/all.ts": entries.map((entry, n) => `export * as entry${n} from "plainmcp${entry.slice(1)}";`).join("\n"),
    "src/misuse.ts": 'import { Server } from "plainmcp";\n// @ts-expect-error\nnew Server({ name: 1 });',
  });

  for (const options of [
    { module: "nodenext" },
    { module: "preserve", lib: ["es2022"] },
    { module: "commonjs", esModuleInterop: true },
  ]) {
    project.write(tsconfig({ ...options, noEmit: true }));
    await project.succeed([TSC_5]);
    await project.succeed([TSC_7]);
  }
});

test("the extension example checks and runs with nothing but the packed package", async () => {
  const project = await installed(tarball);
  project.remove("src");
  const filter = (file) => !file.endsWith(".test.ts");
  fs.cpSync(path.join(ROOT, "examples/extension"), project.path("src"), { recursive: true, filter });
  project.write(tsconfig({ module: "nodenext", noEmit: true }));
  await project.succeed([TSC_5]);

  expect((await project.succeed([CLI, "list", "src/server.ts"])).stdout).toContain("At most 2 a day.");
  expect((await project.succeed([CLI, "call", "src/server.ts", "search_rooms", "text=Bo"])).stdout).toContain("Borneo");
});

test("the steps of the Dockerfile in the docs give a file that serves on PORT, and asks for a token", async () => {
  const page = fs.readFileSync(path.join(ROOT, "docs/deploying.md"), "utf8");
  const [, source, dockerfile] = /```ts\n([^`]+)```\s+```dockerfile\n([^`]+)```/.exec(page);
  const issuer = http.createServer((_, reply) => reply.writeHead(404).end()).listen(0, "127.0.0.1");
  onTestFinished(() => void issuer.close());
  await once(issuer, "listening");
  const project = await installed(tarball);
  project.write({
    "server.ts": source.replace("https://login.example.com", `http://127.0.0.1:${issuer.address().port}`),
  });
  const env = { PATH: `${path.join(ROOT, ".cache/node24/bin")}${path.delimiter}${process.env.PATH}`, PORT: "0" };

  for (const [, step] of dockerfile.matchAll(/^RUN (.+)/gm))
    await project.succeed(["-c", step], { command: "sh", env });
  const [, built, shipped] = /^COPY --from=build \/app\/(\S+) \/app\/(\S+)/m.exec(dockerfile);
  const image = new Project({ [shipped]: project.read(built) }, []);
  const [command, ...args] = JSON.parse(/^CMD (.+)/m.exec(dockerfile)[1].replace("/app/", ""));
  const { port } = await addressOf(image.spawn(args, { command, env }));

  expect((await fetch(`http://127.0.0.1:${port}/mcp`, { method: "POST" })).status).toBe(401);
});

test("in a pnpm workspace, it serves and builds a package written in TypeScript", async () => {
  const dependencies = { plainmcp: `file:${tarball}` };
  const project = new Project(
    {
      "pnpm-workspace.yaml": "packages: [ask]",
      "package.json": { type: "module", dependencies: { ...dependencies, ask: "workspace:*" } },
      "ask/package.json": { name: "ask", type: "module", exports: "./index.ts", dependencies },
      "ask/index.ts": SHOP["src/ask.ts"],
      "src/types.ts": SHOP["src/types.ts"],
      "src/server.ts": SHOP["src/server.ts"].replace("./ask.js", "ask"),
    },
    [],
  );
  await project.succeed([PNPM, "install", "--ignore-scripts", "--store-dir", path.join(scratch, "store")]);

  await expectShop(project, [CLI, "run", "src/server.ts"]);
  await project.succeed([CLI, "build", "src/server.ts"]);
  await expectShop(project, ["dist/server.mjs"]);
});
