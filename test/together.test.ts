// `once` and `task` beside the features that know nothing of them.
/// <reference lib="esnext.disposable" />
import { type Context, Server } from "plainmcp";
import { rateLimit } from "plainmcp/middleware";
import { listen } from "plainmcp/node";
import { toolSearch } from "plainmcp/providers";
import { connect, textOf } from "plainmcp/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { till } from "./support/once-scenarios.js";
import { serveStdio } from "./support/process.js";
import { eventually, onDisk, tempFolder } from "./support/state.js";
import { auth, clientOf, studio, taskClient } from "./support/task-scenarios.js";
import { TILL, tills, WITH_TASKS } from "./support/till.js";
import { enveloped, httpClient, LEGACY, MODERN, request } from "./support/wire.js";

const ORDER = { order: "7", cents: 500 };
const YES = { action: "accept", content: {} } as const;
const forEver = () => new Promise(() => {});

describe("mounted on a parent", () => {
  const parentOf = (child, options = {}) =>
    new Server({ name: "mall", auth, store: onDisk().open(), logger() {}, ...options }).mount(child);

  test("their errors are masked as the parent's are", async () => {
    const failing = () => Promise.reject(new Error("hunter2"));
    await using parent = parentOf(studio({ maskErrorDetails: false }, failing).server);
    parent.mount(till({ maskErrorDetails: false }, failing).server);
    const { call, until, request: send } = await clientOf(parent);
    const task = await until((await call()).taskId, "completed");
    const once = await send("tools/call", { name: "charge", arguments: ORDER });
    for (const { result } of [task, once]) expect(textOf(result)).toMatch(/^Internal error \(reference \S+\)\./);
  });

  test("they have the parent's limits, and its grace period", async () => {
    const { server, runs } = studio({ limits: { shutdownGraceMs: Infinity } }, forEver);
    await server.ready();
    const parent = parentOf(server, { limits: { shutdownGraceMs: 20, taskTtlMs: 600_000 } });
    expect((await (await clientOf(parent)).call()).ttlMs).toBe(600_000);
    await eventually(() => expect(runs).toHaveLength(1));
    await parent.close();
  });

  test.each([MODERN, LEGACY])("on %s, tool search reaches the same key, past a question", async (revision) => {
    const { server, runs } = till({}, async (ctx: Context) => ((await ctx.confirm("Sure?")) ? 1 : 0));
    await using parent = new Server({ name: "mall" }).mount(server, { prefix: "eu" }).use(toolSearch());
    const client = await connect(parent, { revision, onElicit: () => YES });
    const args = { ...ORDER, idempotencyKey: "k" };
    expect(textOf(await client.callTool("search_tools", { query: "eu_chargeMine", limit: 1 }))).toContain(
      "idempotencyKey",
    );
    expect(textOf(await client.callTool("call_tool", { name: "eu_chargeMine", arguments: args }))).toBe(
      '{"receipt":1}',
    );
    expect([textOf(await client.callTool("eu_chargeMine", args)), runs.length]).toEqual(['{"receipt":1}', 1]);
  });

  test("tool search starts a task, within its scopes", async () => {
    await using parent = parentOf(studio({}).server).use(toolSearch());
    const params = { name: "call_tool", arguments: { name: "renderSecret", arguments: { scene: "a" } } };
    expect((await (await clientOf(parent)).request("tools/call", params)).error.code).toBe(-31403);
    const { request: send, until } = await clientOf(parent, "ann,secret");
    const { result } = await until((await send("tools/call", params)).result.taskId, "completed");
    expect(result.structuredContent).toEqual({ scene: "a" });
  });
});

test("a caller at its rate limit can still have the result of a task", async () => {
  const { call, until } = await clientOf(studio({ store: onDisk().open() }).server.use(rateLimit({ calls: 1 })));
  const { taskId } = await call();
  expect(textOf(await call())).toContain("Too many calls");
  await until(taskId, "completed");
});

test("a task's `before` has the tool's time limit", async () => {
  const { server } = studio({ store: onDisk().open() });
  server.tool((scene: string) => scene, { name: "stuck", task: { before: forEver }, timeoutMs: 20 });
  expect(textOf(await (await clientOf(server)).call("stuck"))).toBe(
    "The call timed out after 20 ms. It is safe to retry.",
  );
});

test("a task keeps no credential in the store", async () => {
  const { server } = studio({ store: onDisk().open(), limits: { shutdownGraceMs: 20 } }, forEver);
  const names = [
    "cookie",
    "x-api-key",
    "apikey",
    "x-forwarded-access-token",
    "cf-access-jwt-assertion",
    "x-auth",
    "x-auth-key",
    "x-access-key",
    "ocp-apim-subscription-key",
    "x-functions-key",
    "x-hub-signature",
  ];
  const headers = {
    ...Object.fromEntries(names.map((name) => [name, "hunter2"])),
    authorization: "Bearer ann",
    "x-tenant-key": "acme",
  };
  await taskClient(
    await httpClient(await listen(server, { port: 0 }), MODERN, { capabilities: WITH_TASKS, headers }),
  ).call("renderAgain");
  let stored = "";
  for await (const [, value] of server.store.entries("")) stored += value;
  expect(stored).toContain("acme");
  expect(stored).not.toMatch(/hunter2|Bearer/);
});

test("a server on the embedded store does not wait at shutdown for an answer that cannot come", async () => {
  const { server } = till({ store: onDisk().open(), limits: { shutdownGraceMs: Infinity } }, (ctx) => ctx.confirm("?"));
  const client = await httpClient(await listen(server, { port: 0 }), MODERN);
  const { result } = await client.request("tools/call", { name: "charge", arguments: ORDER });
  expect(result.resultType).toBe("input_required");
  await server.close();
});

test("two stdio processes on the default store run a key and a task once between them", async () => {
  const { env, runs } = tills({ XDG_STATE_HOME: tempFolder() });
  const both = [1, 2].map(() => {
    const served = serveStdio(TILL, { env });
    onTestFinished(() => served[Symbol.asyncDispose]());
    const send = (method, params) => (served.send(enveloped(request(method, params), WITH_TASKS)), served.next());
    const call = async (name, order) => (await send("tools/call", { name, arguments: { order } })).result;
    return { ...served, ...taskClient({ request: send }), call };
  });
  const orders = Array.from({ length: 20 }, (_, n) => `order ${n}`);
  for (const order of orders) {
    const results = await Promise.all(both.map(({ call }) => call("charge", order)));
    expect(results.map(textOf)).toEqual([`${order} done`, `${order} done`]);
  }
  const { taskId } = await both[0].call("ship", "parcel");
  both[0].child.stdin.end();
  expect(textOf((await both[1].until(taskId, "completed")).result)).toBe("parcel done");
  expect([await both[0].exited, runs()]).toEqual([0, [...orders, "parcel"]]);
});
