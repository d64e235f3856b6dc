import { expect, test } from "vitest";
import { CLI, Project } from "../../toolchain/project.js";

const FILES = {
  "tsconfig.json": {
    compilerOptions: { experimentalDecorators: true, strict: true, module: "nodenext", skipLibCheck: true },
  },
  "node_modules/accounts/package.json": {
    name: "accounts",
    main: "index.js",
    dependencies: { "class-transformer": "*" },
  },
  "node_modules/accounts/index.d.ts": "export function account(): unknown;",
  "node_modules/accounts/index.js": `const { Exclude } = require("class-transformer");
    class Account { id = 1; hash = "SECRET"; }
    Exclude()(Account.prototype, "hash");
    exports.account = () => new Account();`,
  "server.ts": `import { account } from "accounts";
    import { Exclude, Transform } from "class-transformer";
    import { Server } from "plainmcp";
    import { connect } from "plainmcp/testing";

    function inFunction() {
      class Local { id = 2; @Exclude() hash = "SECRET"; }
      return new Local();
    }
    namespace Models {
      export class Nested { id = 3; @Exclude() hash = "SECRET"; }
    }
    class Applied { id = 4; hash = "SECRET"; }
    Exclude()(Applied.prototype, "hash");
    function sometimes(...phones: string[]) {
      class Contact { @Transform(() => "masked") declare phone?: string; id = 5; }
      return [new Contact(), ...phones.map((phone) => Object.assign(new Contact(), { phone }))];
    }

    const all = (): unknown => [account(), inFunction(), new Models.Nested(), new Applied(), ...sometimes("SECRET")];
    const server = new Server({ name: "built" }).tool(all);
    const client = await connect(server);
    console.error(JSON.stringify((await client.callTool("all", {})).content));
    process.exit(0);
    await server.run();`,
};

test.each([
  ["run", []],
  ["build", []],
  ["build", ["--external", "class-transformer"]],
])("under %s %j, an instance of any class keeps its redactions", async (command, flags) => {
  const project = new Project(FILES, ["plainmcp", "class-transformer", "@types"]);
  let output = await project.succeed([CLI, command, "server.ts", ...flags]);
  if (command === "build") output = await project.succeed(["dist/server.mjs"]);
  const [{ text }] = JSON.parse(output.stderr.trim().split("\n").at(-1));
  expect(JSON.parse(text)).toEqual([{ id: 1 }, { id: 2 }, { id: 3 }, { id: 4 }, { id: 5 }, { id: 5, phone: "masked" }]);
});
