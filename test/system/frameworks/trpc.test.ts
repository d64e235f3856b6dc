import { afterAll, describe, expect, test } from "vitest";
import { addressOf, TSX } from "../../toolchain/project.js";
import { packedProject } from "../support/packed.js";
import { BACKENDS, CLI, openingExample, overHttp, overStdio, sharedOverStdio } from "./backends.js";

const FILES = {
  "package.json": { type: "module" },
  "tsconfig.json": {
    compilerOptions: {
      strict: true,
      module: "nodenext",
      target: "es2023",
      types: ["node"],
      skipLibCheck: true,
      rootDir: "src",
      outDir: "out",
    },
    include: ["src"],
  },
  "src/init.ts": `
    import { initTRPC, TRPCError } from "@trpc/server";
    import superjson from "superjson";
    export class Missing extends Error {}
    export const t = initTRPC.context<{ user: string | null }>().meta<{ description?: string }>().create({
      transformer: superjson,
      errorFormatter: ({ shape }) => ({ ...shape, message: shape.message.replace(/sk_\\w+/, "[key]") }),
    });
    export const signedIn = t.procedure.use(({ ctx, next }) => {
      if (!ctx.user) throw new TRPCError({ code: "UNAUTHORIZED", message: "Sign in first." });
      return next({ ctx: { user: ctx.user } });
    });`,
  "src/reports.ts": `
    import { t } from "./init.js";
    export default t.router({
      /** Counts today's orders. */
      daily: t.procedure.query(() => ({ count: 3 })),
    });`,
  "src/router.ts": `
    import { lazy, TRPCError } from "@trpc/server";
    import { ToolError } from "plainmcp";
    import { z } from "zod";
    import * as z3 from "zod/v3";
    import { Missing, signedIn, t } from "./init.js";

    interface Order {
      id: string;
      /** In cents. @minimum 0 */
      total: number;
    }
    const row = (id: string) => ({ id, total: 5, margin: 2 });
    let checks = 0;
    const inShop = t.procedure.input(z.object({ shop: z.string().min(2) }));

    /** Finds orders by a word. */
    const search = t.procedure.input(z.string().min(3)).query(({ input }) => [input]);

    export const appRouter = t.router({
      orders: t.router({
        /** Finds one order. */
        byId: t.procedure
          .input(z.object({ id: z.string().regex(/^o-\\d+$/i).describe("As on the receipt.") }))
          .query(async ({ input }): Promise<Order> => row(input.id)),
        cancel: signedIn
          .meta({ description: "Cancels an order." })
          .input(z.object({ id: z.string().refine(() => ++checks > 0).transform((id) => id + "!") }))
          .mutation(({ ctx, input }) => ({ by: ctx.user, id: input.id, checks })),
        since: t.procedure
          .input(z.object({ day: z.date(), limit: z.number().int().max(50).default(20), headers: z.string().optional() }))
          .output(z.object({ year: z.number(), limit: z.number(), headers: z.string().optional() }))
          .query(({ input }) => ({ ...input, year: input.day.getUTCFullYear(), secret: 1 })),
        search,
      }),
      stock: {
        level: inShop.input(z.object({ sku: z.string().length(4) })).query(({ input }) => input.shop + input.sku),
        old: t.procedure.input(z3.object({ n: z3.number().min(1) }).optional()).query(({ input }) => input?.n ?? 0),
        custom: t.procedure
          .input((value: unknown) => {
            if (Object(value).n !== 1) throw new Error("Only 1 will do.");
            return value as { n: number };
          })
          .mutation(() => {}),
        fail: t.procedure.input(z.enum(["conflict", "internal", "plain", "domain", "tool"])).mutation(({ input }) => {
          if (input === "conflict") throw new TRPCError({ code: "CONFLICT", message: "sk_123 is in use." });
          if (input === "internal") throw new TRPCError({ code: "INTERNAL_SERVER_ERROR", message: "hunter2" });
          throw input === "tool" ? new ToolError("Try tomorrow.") : new Error("hunter2");
        }),
      },
      reports: lazy(() => import("./reports.js")),
      ticks: t.procedure.subscription(async function* () { yield 1; }),
      upload: t.procedure.input(z.instanceof(FormData)).mutation(() => true),
    });`,
  "src/server.ts": `
    import { Server } from "plainmcp";
    import { trpc } from "plainmcp/trpc";
    import { appRouter } from "./router.js";
    const server = new Server({ name: "shop" });
    server.mount(trpc(appRouter, {
      createContext: (ctx) => ({ user: ctx.headers.get("x-user") }),
      include: ["orders", "stock", "reports.daily"],
      tools: { "orders.cancel": { destructive: true } },
    }));
    await server.run(process.env.HTTP ? { transport: "http", port: 0 } : {});`,
};

const project = packedProject(BACKENDS, FILES, afterAll);

describe("a router under `plainmcp run`", () => {
  const shop = sharedOverStdio(project, [CLI, "run", "src/server.ts"]);

  test("each procedure is a tool with its comment, and queries are read-only", () => {
    const summary = Object.values(shop.tools).map(({ name, description, annotations }) => [
      name,
      description,
      annotations,
    ]);
    const readOnly = { readOnlyHint: true };
    expect(summary).toEqual([
      ["orders_byId", "Finds one order.", readOnly],
      ["orders_cancel", "Cancels an order.", { destructiveHint: true }],
      ["orders_since", undefined, readOnly],
      ["orders_search", "Finds orders by a word.", readOnly],
      ["stock_level", undefined, readOnly],
      ["stock_old", undefined, readOnly],
      ["stock_custom", undefined, undefined],
      ["stock_fail", undefined, undefined],
      ["reports_daily", "Counts today's orders.", readOnly],
    ]);
  });

  test("validators are advertised, chained ones and Zod 3's too", () => {
    const { orders_byId, orders_since, orders_search, stock_level, stock_old, stock_custom } = shop.tools;
    expect(orders_byId.inputSchema.properties.id.description).toBe("As on the receipt.");
    expect(orders_since.inputSchema).toMatchObject({
      properties: { day: { format: "date-time" }, limit: { type: "integer", maximum: 50, default: 20 } },
      required: ["day"],
    });
    expect(orders_search.inputSchema.properties).toEqual({ input: { type: "string", minLength: 3 } });
    expect(stock_level.inputSchema).toMatchObject({
      properties: { shop: { minLength: 2 }, sku: { maxLength: 4 } },
      required: ["shop", "sku"],
    });
    expect(stock_old.inputSchema.properties.n.minimum).toBe(1);
    expect(stock_custom.inputSchema.properties).toEqual({ n: { type: "number" } });
  });

  test("a result is cut to its declared type, which is its output schema", async () => {
    expect(shop.tools.orders_byId.outputSchema.properties).toEqual({
      id: { type: "string" },
      total: { type: "number", description: "In cents.", minimum: 0 },
    });
    expect(await shop.call("orders_byId", { id: "O-1" })).toEqual({ id: "O-1", total: 5 });
    expect(await shop.call("reports_daily")).toEqual({ count: 3 });
  });

  test("arguments are read as any tool's, and then the validators have their say", async () => {
    expect(await shop.call("orders_since", { day: "2026-03-01T00:00:00Z", headers: "x" })).toEqual({
      year: 2026,
      limit: 20,
      headers: "x",
    });
    expect(await shop.call("stock_old", { n: "3" })).toEqual({ result: 3 });
    expect(await shop.call("stock_old")).toEqual({ result: 0 });
    expect(await shop.call("stock_old", { m: 1 })).toMatch(/^Error: Invalid arguments:\n- m /);
    expect(await shop.call("stock_level", { shop: "ab", sku: "x" })).toMatch(
      /^Error: Invalid arguments:\n- sku is invalid: /,
    );
    expect(await shop.call("orders_search", { input: "x" })).toMatch(/- input is invalid: /);
    expect(await shop.call("stock_custom", { n: 2 })).toBe("Error: Only 1 will do.");
  });

  test("a 4xx error is shown as the errorFormatter words it, and the rest are masked", async () => {
    expect(await shop.call("stock_fail", { input: "conflict" })).toBe("Error: [key] is in use.");
    expect(await shop.call("stock_fail", { input: "tool" })).toBe("Error: Try tomorrow.");
    for (const input of ["internal", "plain"])
      expect(await shop.call("stock_fail", { input })).toMatch(/^Error: Internal error \(reference [\w-]+\)\.$/);
  });
});

test("built by `plainmcp tsc`, middleware judges each HTTP caller first, and a validator runs once", async () => {
  await project.succeed([CLI, "tsc"]);
  const url = await addressOf(project.spawn(["out/server.js"], { env: { HTTP: "1" } }));

  expect(await (await overHttp(url)).call("orders_cancel", { id: "7" })).toBe("Error: Sign in first.");
  const ada = await overHttp(url, { "x-user": "ada" });
  expect(await ada.call("orders_cancel", { id: "7" })).toEqual({ by: "ada", id: "7!", checks: 1 });
});

test("it works from `plainmcp build`, and under plain tsx", async () => {
  await project.succeed([CLI, "build", "src/server.ts", "--outfile", "built/server.mjs"]);
  for (const args of [["built/server.mjs"], [TSX, "src/server.ts"]]) {
    const shop = await overStdio(project, args);
    expect(await shop.call("orders_byId", { id: "o-1" })).toEqual({ id: "o-1", total: 5 });
    expect(await shop.call("stock_fail", { input: "conflict" })).toBe("Error: [key] is in use.");
  }
});

function serverWith(statement) {
  project.write({
    "faulty.ts": `import { Server } from "plainmcp"; import { trpc } from "plainmcp/trpc"; import { appRouter } from "./src/router.js";
      const server = new Server({ name: "shop" }), createContext = () => ({ user: null });
      ${statement}
      await server.run();`,
  });
  return "faulty.ts";
}

test("what cannot be served stops start-up, all of it at once, with file, line and remedy", async () => {
  const file = serverWith(
    `server.mount(trpc(appRouter, { createContext, tools: { "orders.cancel": { once: true } as {} } }));`,
  );
  const lineOf = (text) => FILES["src/router.ts"].split("\n").findIndex((line) => line.includes(text)) + 1;

  expect((await project.refusal([CLI, "run", file])).split("\n")).toEqual([
    expect.stringMatching(`router.ts:${lineOf("cancel:")}: .*"orders.cancel".*skip its middleware`),
    expect.stringMatching(`router.ts:${lineOf("ticks:")}: .*"ticks".*subscription.*\`include\``),
    expect.stringMatching(`router.ts:${lineOf("upload:")}: .*"upload".*FormData.*\`include\``),
  ]);
});

test("a path that matches nothing stops start-up", async () => {
  const file = serverWith(`server.mount(trpc(appRouter, { createContext, include: ["orders.byid"] }));`);
  expect(await project.refusal([CLI, "run", file])).toMatch(/faulty\.ts:3: `include` names "orders\.byid"/);
});

test("a router or a caller given to server.tools is told of trpc()", async () => {
  const file = serverWith(`const caller = appRouter.createCaller({ user: null });
    server.tools(caller);
    server.tools(caller.orders, { byId: {} });
    server.tools(appRouter);
    server.tools(appRouter.orders);`);
  for (const args of [
    [CLI, "run", file],
    [TSX, file],
  ]) {
    const lines = (await project.refusal(args)).split("\n");
    expect(lines).toEqual(
      [4, 5, 6, 7].map((line) => expect.stringMatching(`faulty.ts:${line}: .*server.mount\\(trpc\\(`)),
    );
  }
});

test("the guide's opening example runs", async () => {
  project.write({ "guide.ts": openingExample("trpc.md") });
  const guide = await overStdio(project, [CLI, "run", "guide.ts"]);

  expect(await guide.call("orders_byId", { id: "o-1" })).toEqual({ id: "o-1", status: "open" });
  expect(await guide.call("orders_byId", { id: "o-9" })).toBe("Error: There is no order o-9.");
  expect(await guide.call("orders_cancel", { id: "o-1" })).toBe("Error: Sign in first.");
});
