import { once } from "node:events";
import readline from "node:readline";
import { describe, expect, test } from "vitest";
import { expectShop, Project, ROOT, SHOP, withBomAndCrlf } from "../../toolchain/project.js";
import { buildFiles, BUNDLER_PACKAGES, BUNDLERS } from "../support/bundlers.js";

function shop(script, files = {}) {
  return new Project(
    {
      ...withBomAndCrlf(SHOP),
      ...buildFiles(script),
      ...files,
    },
    BUNDLER_PACKAGES,
  );
}

describe.each(Object.entries(BUNDLERS))("%s", (_, script) => {
  test("makes a bundle that runs alone, with its source map", async () => {
    const project = shop(script);

    await project.succeed(["build.js"]);
    project.remove("src", "node_modules", ".cache");

    const logged = await expectShop(project, ["--enable-source-maps", "out/server.js"]);
    expect(logged).toMatch(/src\/server\.ts:12:/);
    expect(project.read("out/server.js")).not.toContain(project.root);
    expect(project.read("out/server.js")).not.toContain("typescript/async");
  });

  test("in watch mode, sees an edit to a file of types", async () => {
    const project = shop(script);
    const builds = readline.createInterface(project.spawn(["build.js", "watch"]).stdout);
    await once(builds, "line");
    const minimum = () => /minimum\\*":(\d+)/.exec(project.read("out/server.js"))[1];
    expect(minimum()).toBe("1");

    // Written until it is seen: a watcher may report a build before it has begun to watch.
    const edit = () => project.write({ "src/types.ts": SHOP["src/types.ts"].replace("@minimum 1", "@minimum 5") });
    await expect.poll(() => (edit(), minimum()), { timeout: 40_000, interval: 1000 }).toBe("5");
  });

  test("fails the build at a fault", async () => {
    const project = shop(script, {
      "src/server.ts": SHOP["src/server.ts"].replace("fail()", "fail(done: () => void)"),
    });

    const { status, stderr } = await project.exec(["build.js"]);

    expect(status).toBe(1);
    expect(stderr).toMatch(/src\/server\.ts:11: .*done/);
  });
});

test("Vite's development server sees an edit to a file of types", async () => {
  const project = shop(`
    import fs from "node:fs";
    import { createServer } from "vite";
    const vite = await createServer({ plugins: [plainmcp.vite()], server: { middlewareMode: true, ws: false, watch: null } });
    const { ssr } = vite.environments;
    async function minimum() {
      ssr.moduleGraph.invalidateAll();
      console.log(/minimum\\W+(\\d+)/.exec((await ssr.transformRequest("/src/server.ts")).code)[1]);
    }
    await minimum();
    await minimum();
    fs.writeFileSync("src/types.ts", fs.readFileSync("src/types.ts", "utf8").replace("@minimum 1", "@minimum 5"));
    await minimum();
    await vite.close();`);

  expect((await project.succeed(["build.js"])).stdout).toBe("1\n1\n5\n");
});

test("a fault that the options may excuse does not fail the build", async () => {
  const project = shop(BUNDLERS.esbuild, {
    "src/server.ts": `
      import { Server } from "plainmcp";
      class Till { open() { return 1; } listen(callback: () => void) {} }
      function echo(input) { return input; }
      const server = new Server({ name: "shop" });
      server.tools(new Till(), { open: {} });
      server.tool(echo, { input: { type: "object" } });
      await server.run();`,
  });

  await project.succeed(["build.js"]);

  expect(Object.keys((await project.serve(["out/server.js"])).tools)).toEqual(["open", "echo"]);
  for (const path of [project.root, ROOT]) expect(project.read("out/server.js")).not.toContain(path);
});
