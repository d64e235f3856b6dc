import { build, type BuildOptions } from "esbuild";
import { expect, test } from "vitest";
import { CLI, Project } from "../../toolchain/project.js";

const PACKAGES = ["plainmcp", "class-transformer", "@types"];

/** A server that prints the result of each tool, and two packages: one uses class-transformer through the other. */
const filesOf = (tools: string, manifest = {}) => ({
  "package.json": { type: "module", ...manifest },
  "tsconfig.json": {
    compilerOptions: {
      experimentalDecorators: true,
      strict: true,
      module: "nodenext",
      skipLibCheck: true,
      outDir: "out",
      types: ["node"],
    },
  },
  "node_modules/sdk/package.json": { name: "sdk", main: "index.js", dependencies: { accounts: "*" } },
  "node_modules/sdk/index.d.ts": "export function account(): unknown;",
  "node_modules/sdk/index.js": 'exports.account = () => new (require("accounts").Account)();',
  "node_modules/accounts/package.json": {
    name: "accounts",
    main: "index.js",
    dependencies: { "class-transformer": "*" },
  },
  "node_modules/accounts/index.js": `exports.Account = class { id = 1; hash = "SECRET"; };
    require("class-transformer").Exclude()(exports.Account.prototype, "hash");`,
  "tools.ts": tools,
  "server.ts": `import { Server } from "plainmcp";
    import { connect, textOf } from "plainmcp/testing";
    import * as tools from "./tools.js";

    async function main() {
      const client = await connect(new Server({ name: "bundled" }).tools(tools));
      const results: Record<string, unknown> = {};
      for (const name in tools) results[name] = JSON.parse(textOf(await client.callTool(name, {})));
      console.log(JSON.stringify(results));
    }
    main().catch((error) => (console.error(error.message), 1)).then((code) => process.exit(code ?? 0));`,
});

async function bundled(files: object, options: BuildOptions = {}) {
  const project = new Project(files, PACKAGES);
  await project.succeed([CLI, "tsc"]);
  await build({
    entryPoints: [project.path("out/server.js")],
    outfile: project.path("bundle.cjs"),
    bundle: true,
    platform: "node",
    external: ["plainmcp"],
    ...options,
  });
  return project;
}

const resultsOf = async (project: Project, file: string) => JSON.parse((await project.succeed([file])).stdout);

const OWN_CLASSES = `import { Exclude, Expose, Transform } from "class-transformer";

  interface Row { id: number; hash?: string; phone?: string; label?: string }
  namespace Models {
    export class Nested { id = 1; @Exclude() hash = "SECRET"; }
  }
  class Applied { id = 2; hash = "SECRET"; }
  Exclude()(Applied.prototype, "hash");
  class Undecorated { id = 7; get label() { return "kept"; } }

  function rows(): Row[] {
    class Local extends Models.Nested { id = 3; @Transform(() => "masked") phone = "SECRET"; }
    @Exclude() class Closed { @Expose() id = 4; hash = "SECRET"; }
    class Grouped { id = 5; @Expose({ groups: ["staff"] }) hash = "SECRET"; }
    class Incoming { id = 6; @Exclude({ toClassOnly: true }) get label() { return "kept"; } }
    return [new Models.Nested(), new Applied(), new Local(), new Closed(), new Grouped(), new Incoming(), new Undecorated()];
  }
  export const typed = (): { rows: Row[] } => ({ rows: rows() });
  export const untyped = (): unknown => rows();`;

test.each([
  ["module", { mainFields: ["module", "main"], minify: true }],
  ["commonjs", {}],
])("the %s output of plainmcp tsc keeps every class's redactions in a bundle", async (type, options) => {
  const redacted = [{ id: 1 }, { id: 2 }, { id: 3, phone: "masked" }, { id: 4 }, { id: 5 }];
  expect(await resultsOf(await bundled(filesOf(OWN_CLASSES, { type }), options), "bundle.cjs")).toEqual({
    typed: { rows: [...redacted, { id: 6, label: "kept" }, { id: 7, label: "kept" }] },
    untyped: [...redacted, { id: 6 }, { id: 7 }],
  });
});

const FROM_PACKAGE = `import { account } from "sdk";
  export const find = (): unknown => account();`;

test("so do a package's classes, if the project depends on the same class-transformer", async () => {
  const project = await bundled(filesOf(FROM_PACKAGE, { devDependencies: { "class-transformer": "*" } }));
  expect(await resultsOf(project, "bundle.cjs")).toEqual({ find: { id: 1 } });
});

test("if it does not, the bundle stops at start-up with the remedy, and the plain output runs", async () => {
  const project = await bundled(filesOf(FROM_PACKAGE));
  expect(await project.refusal(["bundle.cjs"])).toMatch(/^sdk uses class-transformer.* Add class-transformer to/);
  expect(await resultsOf(project, "out/server.js")).toEqual({ find: { id: 1 } });
});

test("a bundle that leaves the package outside runs", async () => {
  const files = filesOf(`${FROM_PACKAGE} account();`);
  const project = await bundled(files, { external: ["plainmcp", "sdk"] });
  expect(await resultsOf(project, "bundle.cjs")).toEqual({ find: { id: 1 } });
});
