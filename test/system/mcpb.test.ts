import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { CLI, expectShop, Project, SHOP } from "../toolchain/project.js";

import { getMcpConfigForManifest } from "./runtimes/node_modules/@anthropic-ai/mcpb/dist/shared/config.js";

const MCPB = path.join(import.meta.dirname, "runtimes/node_modules/@anthropic-ai/mcpb/dist/cli/cli.js");

const BUILD = [CLI, "build", "src/server.ts", "--mcpb"];
const PNG_SIGNATURE = Buffer.from("89504e470d0a1a0a", "hex");

/** Builds a desktop bundle, and has the official tool unpack it somewhere else and validate it. */
async function install(project) {
  const built = await project.succeed(BUILD);
  const desktop = new Project({}, []);
  await desktop.succeed([MCPB, "unpack", project.path("dist/server.mcpb"), "bundle"]);
  await desktop.succeed([MCPB, "validate", "bundle/manifest.json"]);
  const manifest = JSON.parse(desktop.read("bundle/manifest.json"));
  const { command, args, env } = await getMcpConfigForManifest({
    manifest,
    extensionPath: desktop.path("bundle"),
    systemDirs: {},
    userConfig: { folders: ["/a b", "/c"] },
    pathSeparator: path.sep,
  });
  return { desktop, manifest, command, args, env, built };
}

test("a desktop bundle is valid, takes the author's fields, and serves stdio whatever the file says", async () => {
  const env = { API_KEY: "${user_config.key}" };
  const project = new Project({
    ...SHOP,
    "src/server.ts": SHOP["src/server.ts"].replace("run()", 'run({ transport: "http" })'),
    "package.json": { name: "@acme/shop", version: "1.2.3", author: "Acme <hello@example.com>", type: "module" },
    "manifest.json": {
      user_config: { key: { type: "string", title: "Key", description: "The key.", sensitive: true } },
      server: { mcp_config: { env } },
    },
  });

  const { desktop, manifest, args } = await install(project);

  expect(manifest).toMatchObject({ name: "acme-shop", version: "1.2.3", author: { name: "Acme" } });
  expect(manifest.server.mcp_config.env).toEqual(env);
  expect(manifest.compatibility.platforms).toBeUndefined();
  await expectShop(desktop, args);
});

test("a desktop bundle carries the embedded store's add-on, and warns of macOS with a command that runs it", async () => {
  const project = new Project({
    "src/server.ts": `
      import { Server } from "plainmcp";
      export default new Server({ name: "till" }).tool(function charge() { return Math.random(); }, { once: true });`,
  });
  const { stderr } = await project.succeed(BUILD);
  expect(stderr).toMatch(/native add-on, in lmdb\. Claude Desktop on macOS/);
  const remedy = JSON.parse(stderr.trim().split("\n").at(-1));
  const overrides = remedy.server.mcp_config.platform_overrides;
  overrides[process.platform] = overrides.darwin;
  project.write({ "manifest.json": { ...remedy, compatibility: { claude_desktop: ">=1.0.0" } } });
  const { desktop, command, args, built } = await install(project);
  expect([command, built.stderr]).toEqual(["/bin/sh", ""]);
  const env = { XDG_STATE_HOME: desktop.root, XDG_DATA_HOME: desktop.root };
  const charge = async () =>
    (await desktop.serve(args, { charge: { idempotencyKey: "one" } }, { command, env })).results.charge;

  const first = await charge();

  expect(first.structuredContent.result).toBeTypeOf("number");
  expect((await charge()).structuredContent).toEqual(first.structuredContent);
});

const TILL =
  'import { Server } from "plainmcp"; export default new Server({ name: "till" }).tools({ charge: () => 1 });';

test.each([
  ["a file of functions", "export const charge = () => 1;", false, undefined],
  ["a Server, which may get `once` at run time", TILL, true, undefined],
  ["a Server that imports lmdb", `${TILL} await import("lmdb");`, true, [process.platform]],
])("the imports of %s decide on the embedded store and the platform", async (_, source, isPacked, platforms) => {
  const project = new Project({ "src/server.ts": source }, ["plainmcp", "lmdb"]);

  const { desktop, manifest, built } = await install(project);

  expect(fs.existsSync(desktop.path("bundle/node_modules/lmdb/package.json"))).toBe(isPacked);
  expect(built.stderr.includes("macOS")).toBe(isPacked);
  expect(manifest.compatibility.platforms).toEqual(platforms);
});

const ECHO = { "src/server.ts": "export const argv = (): string[] => process.argv.slice(2);" };
const FOLDERS = { folders: { type: "directory", title: "Folders", description: "To read.", multiple: true } };

test.each([
  ["alone", { mcp_config: { args: ["--port", "${user_config.folders}"] } }],
  ["after a script", { mcp_config: { args: ["${__dirname}/dist/main.js", "--port", "${user_config.folders}"] } }],
  [
    "after Node's flags and the entry point",
    {
      entry_point: "out/main.js",
      mcp_config: { args: ["--no-warnings", "${__dirname}/out/main.js", "--port", "${user_config.folders}"] },
    },
  ],
  [
    "for this platform",
    {
      mcp_config: {
        args: ["elsewhere"],
        platform_overrides: { [process.platform]: { args: ["--port", "${user_config.folders}"] } },
      },
    },
  ],
])("the server gets the author's arguments, written %s", async (_, server) => {
  const { desktop, args } = await install(new Project({ ...ECHO, "manifest.json": { user_config: FOLDERS, server } }));

  const { results } = await desktop.serve(args, { argv: {} });

  expect(results.argv.structuredContent.result).toEqual(["--port", "/a b", "/c"]);
});

test("the files that the manifest names are packed, and programs stay executable", async () => {
  const images = ["icon.png", "art/dark é.png", "art/shot.png"];
  const project = new Project({
    "src/server.ts": `
      import { execFileSync } from "node:child_process";
      import { program } from "helper";
      export const help = (): string => execFileSync(program, { encoding: "utf8" }) + process.env.LAUNCHED;`,
    "node_modules/helper/package.json": { binary: {} },
    "node_modules/helper/index.js": 'exports.program = __dirname + "/bin/help";',
    "node_modules/helper/bin/help": "#!/bin/sh\necho helped",
    "launch.sh": '#!/bin/sh\nLAUNCHED=yes exec node "$@"',
    "settings.json": {},
    "logs/old.log": "",
    "art/unused.png": "",
    "lang/fr-FR.json": { description: "Aide" },
    "lang/secrets.json": {},
    "manifest.json": {
      icon: "./icon.png",
      icons: [{ src: images[1], size: "16x16" }],
      screenshots: [images[2], "https://example.com/shot.png"],
      localization: { resources: "lang/${locale}.json" },
      server: {
        mcp_config: {
          command: "${__dirname}/launch.sh",
          env: { SETTINGS: "${__dirname}${/}settings.json", LOGS: "${__dirname}/logs" },
        },
      },
    },
  });
  for (const name of images) fs.writeFileSync(project.path(name), PNG_SIGNATURE);
  for (const name of ["launch.sh", "node_modules/helper/bin/help"]) fs.chmodSync(project.path(name), 0o755);

  const { desktop, command, args, built } = await install(project);

  const packed = [...images, "launch.sh", "settings.json", "lang/fr-FR.json"];
  const authors = fs
    .readdirSync(desktop.path("bundle"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.includes(".") && !/^(node_modules|server|manifest)/.test(name));
  expect(authors.sort()).toEqual(packed.toSorted());
  expect(built.stdout).toContain(`Packed for manifest.json: ${packed.join(", ")}`);
  expect((await desktop.serve(args, { help: {} }, { command })).results.help.content[0].text).toBe("helped\nyes");
});

test.each([
  [{ icon: "gone.png" }, 'names "gone.png", which is no file inside'],
  [{ screenshots: ["../outside.png"] }, 'names "../outside.png"'],
  [{ icon: "package.json" }, "must be a PNG file"],
  [{ localization: { default_locale: "en" } }, "no file matches mcpb-resources/${locale}.json"],
  [{ userConfig: {} }, "Did you mean `user_config`?"],
  [{ server: { mcp_config: { platformOverrides: {} } } }, "Did you mean `platform_overrides`?"],
  [{ server: { mcp_config: { platform_overrides: { macos: {} } } } }, "no option `macos`"],
  [{ server: { mcp_config: { args: "--verbose" } } }, "must be a list of strings"],
  [{ server: { mcp_config: { command: "${__dirname}/gone.sh" } } }, 'names "gone.sh"'],
  [{ server: { type: "python" } }, "Remove `server.type`"],
])("the manifest %j is refused", async (manifest, message) => {
  expect(await new Project({ ...ECHO, "manifest.json": manifest }).refusal(BUILD)).toContain(message);
});
