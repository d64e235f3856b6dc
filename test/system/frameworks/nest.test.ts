import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { packedProject } from "../support/packed.js";
import { BACKENDS, CLI, openingExample, outputOf, overHttp, overStdio } from "./backends.js";
import { APP, COMPILER_OPTIONS } from "./nest-app.js";

const NEST = "node_modules/@nestjs/cli/bin/nest.js";
const ADDRESS = /MCP is at (\S+)\s/;
const UUID = "3b241101-e2bb-4255-8caf-4136c566a962";
const MASKED = /^Error: Internal error \(reference [\w-]+\)\.$/;
const as = (name) => ({ authorization: `Bearer t-${name}`, "x-till": "7" });

// Installing takes some seconds, so the tests take turns in one project.
const project = packedProject(BACKENDS, {}, afterAll);

function reset(files, type = "module") {
  for (const folder of ["src", "dist"]) fs.rmSync(project.path(folder), { recursive: true, force: true });
  project.write({ "package.json": { type }, ...files });
}

async function start(args, env = {}) {
  const child = project.spawn(args, { env: { XDG_STATE_HOME: project.path(`.state/${crypto.randomUUID()}`), ...env } });
  const printed = outputOf(child);
  return { child, printed, url: (await printed(ADDRESS))[1] };
}

describe("built by `nest build`", () => {
  beforeAll(() => {
    reset(APP);
    execFileSync(process.execPath, [NEST, "build"], {
      cwd: project.root,
      env: { PLAINMCP_CACHE_DIR: project.cache },
      stdio: "inherit",
    });
  });

  test.each(["Express", "Fastify"])(
    "on %s, marked methods are served behind all that the app states",
    async (platform) => {
      const { url } = await start(["dist/main.js"], platform === "Fastify" ? { FASTIFY: "1" } : {});
      const [nobody, ada, bob] = await Promise.all([overHttp(url), overHttp(url, as("ada")), overHttp(url, as("bob"))]);

      expect(
        Object.values(ada.tools).map(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties)]),
      ).toEqual([
        ["find", "id"],
        ["quote", "line"],
        ["refund", "id"],
        ["create", "dto"],
        ["fail", "kind"],
        ["scarce"],
        ["slow"],
        ["till", "till"],
        ["whoAmI"],
      ]);
      expect(ada.tools.find).toMatchObject({ description: "Finds one order.", annotations: { readOnlyHint: true } });

      // Guards come before the check of the arguments, and judge what those will be once they are repaired.
      expect(await nobody.call("find", {})).toBe("Error: Unauthorized");
      expect(await bob.call("quote", { line: { units: 2 } })).toEqual({ total: 6 });
      expect(await bob.call("quote", { line: '{"units":10}' })).toBe("Error: Forbidden resource");
      expect(await bob.call("scarce")).toEqual({ ok: 1 });
      expect(await bob.call("scarce")).toMatch(/^Error: .*Too Many Requests/);

      // Parameter decorators and pipes. A `once` result is not for a caller whom the guards refuse.
      expect(await ada.call("refund", { id: UUID })).toEqual({ by: "ada", till: "7", refunds: 1 });
      expect(await ada.call("refund", { id: UUID })).toEqual({ by: "ada", till: "7", refunds: 1 });
      expect(await bob.call("refund", { id: UUID })).toBe("Error: Forbidden resource");
      expect(await ada.call("refund", { id: "7" })).toBe("Error: Validation failed (uuid is expected)");
      expect(await ada.call("refund", { id: UUID, user: { name: "eve" } })).toMatch(
        /^Error: Invalid arguments:\n- user /,
      );
      expect(await ada.call("create", { dto: { email: "a@b.co", note: "hi" } })).toEqual({
        note: "hi!",
        isInstance: true,
        client: "test",
      });
      expect(await ada.call("create", { dto: { email: "no", note: "hi" } })).toMatch(/^Error: .*email/s);

      expect(await ada.call("till", { till: 2 })).toEqual({ at: 12, till: 2 });

      // Interceptors, and the cut to the return type.
      expect(await ada.call("find", { id: "1" })).toEqual({ id: "1", card: "****" });

      expect(await ada.call("fail", { kind: "missing" })).toBe("Error: No such order.");
      expect(await ada.call("fail", { kind: "row" })).toBe("Error: No such record.");
      expect(await ada.call("fail", { kind: "gateway" })).toMatch(MASKED);
      expect(await ada.call("fail", { kind: "plain" })).toMatch(MASKED);

      const sessions = await Promise.all([ada, bob, ada].map((each) => each.call("whoAmI")));
      expect(sessions).toEqual(["ada", "bob", "ada"].map((name) => ({ name, calls: 1 })));

      const { contents } = await ada.client.readResource({ uri: "orders://9" });
      expect(JSON.parse(contents[0].text)).toEqual({ id: "9", card: "****" });
      await expect(nobody.client.readResource({ uri: "orders://9" })).rejects.toThrow("Unauthorized");
      const prompt = { name: "apologise", arguments: { customer: "Bo" } };
      expect((await ada.client.getPrompt(prompt)).messages[0].content.text).toBe("Apologise to Bo");
      await expect(nobody.client.getPrompt(prompt)).rejects.toThrow("Unauthorized");
    },
  );

  test.each(["static", "request-scoped"])(
    "a %s global guard judges methods, lists and unmarked tools",
    async (kind) => {
      const { url } = await start(["dist/main.js"], { BANS: kind });
      const [banned, bob] = await Promise.all([
        overHttp(url, { ...as("bob"), "x-banned": "1" }),
        overHttp(url, as("bob")),
      ]);

      expect(await banned.call("find", { id: "1" })).toBe("Error: Banned.");
      expect(await banned.call("ping")).toBe("Error: Banned.");
      await expect(banned.client.listPrompts()).rejects.toThrow("Banned.");
      expect(Object.keys(banned.tools)).toEqual(["till"]);
      expect(await banned.call("till", { till: 2 })).toEqual({ at: 12, till: 2 });

      expect(await bob.call("find", { id: "1" })).toMatchObject({ id: "1" });
      expect(await bob.call("ping")).toEqual({ result: "pong" });
      expect(Object.keys(bob.tools)).toEqual(expect.arrayContaining(["find", "ping", "till"]));
    },
  );

  test("at shutdown, a running call ends before the providers do", async () => {
    const { url, child, printed } = await start(["dist/main.js"]);
    const call = (await overHttp(url, as("ada"))).call("slow");

    await printed(/slow has begun/);
    child.kill("SIGTERM");

    expect(await call).toEqual({ isOpen: true });
    await printed(/database closed/);
  });
});

test("under `nest start --watch`, in CommonJS with no source maps, a comment in another file takes effect", async () => {
  reset(
    {
      ...APP,
      "tsconfig.json": {
        compilerOptions: { ...COMPILER_OPTIONS, sourceMap: false },
        include: ["src"],
        // Other tests make hard links to these packages' files. A watcher takes that for a change, and restarts the app.
        watchOptions: { excludeDirectories: ["node_modules"], excludeFiles: ["node_modules"] },
      },
      // The app is the CLI's child, and must not outlive it.
      "src/main.ts": `${APP["src/main.ts"]} process.stdin.on("end", () => process.exit()).resume();`,
    },
    "commonjs",
  );
  const { url, printed, child } = await start([NEST, "start", "--watch"]);
  onTestFinished(() => void child.stdin.end());
  const line = { units: 1 };
  expect(await (await overHttp(url, as("ada"))).call("quote", { line })).toEqual({ total: 3 });

  project.write({ "src/types.ts": APP["src/types.ts"].replace("@minimum 1", "@minimum 2") });

  const restarted = await overHttp((await printed(ADDRESS))[1], as("ada"));
  expect(await restarted.call("quote", { line })).toMatch(/line\.units must be at least 2/);
  expect(await restarted.call("create", { dto: { email: "a@b.co", note: "" } })).toMatchObject({ isInstance: true });
  expect(project.read("dist/orders.service.js")).not.toContain("sourceMappingURL");
});

describe("a project of single files", () => {
  beforeAll(() => reset({ "tsconfig.json": APP["tsconfig.json"] }));
  const stdioApp = (classes, metadata) => `
    import * as nest from "@nestjs/common";
    import { NestFactory } from "@nestjs/core";
    import { McpModule, runMcp, Tool } from "plainmcp/nest";
    import { of } from "rxjs";
    ${classes}
    @nest.Module({ imports: [McpModule.forRoot({ name: "app" })], ${metadata} })
    class AppModule {}
    await runMcp(await NestFactory.createApplicationContext(AppModule, { logger: ["error"] }));`;

  test("the guide's opening example runs, and without the plugin says to add it", async () => {
    project.write({ "src/main.ts": openingExample("nestjs.md"), "nest-cli.json": {} });
    await project.succeed([NEST, "build"]);
    expect((await project.exec(["dist/main.js"], { env: { PORT: "0" } })).stderr).toMatch(
      /OrdersService\.findOrder was built without .* nest-cli\.json/,
    );

    project.write({ "nest-cli.json": APP["nest-cli.json"] });
    await project.succeed([NEST, "build"]);
    const { url } = await start(["dist/main.js"], { PORT: "0", API_KEY: "k" });

    const orders = await overHttp(url, { "x-api-key": "k" });
    expect(await orders.call("findOrder", { id: "o-1" })).toEqual({ id: "o-1", status: "open" });
    expect(await orders.call("findOrder", { id: "o-9" })).toBe("Error: There is no order o-9.");
    expect(await (await overHttp(url)).call("findOrder", { id: "o-1" })).toBe("Error: Forbidden resource");
  });

  test("`run`, `dev` and `build` keep the metadata that injection needs, and stdin's end closes the app", async () => {
    project.write({
      "prices.ts": `import { Injectable } from "@nestjs/common";
        export interface Item { sku: string }
        @Injectable() export class Prices { of(item: Item) { return item.sku.length; } onModuleDestroy() { console.error("closed"); } }`,
      "stdio.ts": stdioApp(
        `import { Item, Prices } from "./prices.js";
        @nest.Injectable() class Shop {
          constructor(private readonly prices: Prices) {}
          @Tool() price(item: Item) { return { price: this.prices.of(item) }; }
        }`,
        "providers: [Prices, Shop]",
      ),
    });
    const external = ["--external", "@nestjs/core", "--external", "@nestjs/common"];
    await project.succeed([CLI, "build", "stdio.ts", "--outfile", "built.mjs", ...external]);

    for (const args of [[CLI, "run", "stdio.ts"], [CLI, "dev", "stdio.ts", "--transport", "stdio"], ["built.mjs"]])
      expect(await (await overStdio(project, args)).call("price", { item: { sku: "abc" } }), args.join(" ")).toEqual({
        price: 3,
      });
    expect((await project.succeed([CLI, "run", "stdio.ts"])).stderr).toContain("closed");
  });

  test("what would not be enforced, or cannot be served, stops start-up with file, line and remedy", async () => {
    const classes = `
      class Deny { canActivate() { return false; } }
      const Other = (): ParameterDecorator => () => {};
      const Wrapped = () => nest.applyDecorators(Tool());
      class Made { @Tool() @nest.UseGuards(Deny) made() {} }
      @nest.Controller() class Routes { @Tool() route() {} }
      @nest.Injectable() class Service {
        @Tool() response(@nest.Res() res: unknown) {}
        @Tool() other(@Other() value: string) {}
        @Tool() stream() { return of(1); }
        @Tool({ task: true } as {}) task() {}
        @Tool({ once: true }) once() {}
        @Tool() callback(done: () => void) {}
        @Wrapped() wrapped() {}
      }`;
    const source = stdioApp(
      classes,
      "controllers: [Routes], providers: [Service, { provide: Made, useFactory: () => new Made() }]",
    );
    project.write({ "faulty.ts": source });
    const at = (text, message) =>
      expect.stringMatching(
        `faulty.ts:${source.split("\n").findIndex((line) => line.includes(text)) + 1}: .*${message}`,
      );

    expect((await project.refusal([CLI, "run", "faulty.ts"])).split("\n")).toEqual([
      at("response(", "return the result"),
      at("other(", "createParamDecorator"),
      at("stream(", "lastValueFrom"),
      at("task(", "Take `task` out"),
      at("once(", "Give it a `key`"),
      at("callback(", "`done`"),
      at("const Wrapped", "directly"),
      at("made(", "would skip Deny.*`providers`"),
      at("route(", "Mark a provider's method"),
    ]);
  });
});
