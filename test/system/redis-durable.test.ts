import path from "node:path";
import { inspect } from "node:util";
import { listen } from "plainmcp/node";
import { redisStore } from "plainmcp/redis";
import { connect, textOf } from "plainmcp/testing";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { onceScenarios, till } from "../support/once-scenarios.js";
import { plainmcp, startNode } from "../support/process.js";
import { eventually, gate, type Place, tempFolder } from "../support/state.js";
import { subjectScenarios } from "../support/subject-scenarios.js";
import { clientOf, studio, taskClient, taskScenarios } from "../support/task-scenarios.js";
import { TILL, tills, WITH_TASKS } from "../support/till.js";
import { httpClient, LEGACY, messagesOf, MODERN, nextOf, request } from "../support/wire.js";
import { startRedis } from "./support/redis.js";

const ORDER = { order: "7", cents: 500 };

const shared = await startRedis({ password: "hunter2" });
afterAll(() => shared[Symbol.asyncDispose]());

const onRedis: Place = () => {
  const prefix = `${crypto.randomUUID()}:`;
  return { open: () => redisStore(shared.url, { prefix }), env: { STORE: shared.url, PREFIX: prefix } };
};

/** A Redis to kill. By default, one whose disk is busy confirms writes that it has not yet made. */
async function ownRedis() {
  const redis = await startRedis({ settings: { appendfsync: "always" } });
  onTestFinished(() => redis[Symbol.asyncDispose]());
  return redis;
}

test.each([MODERN, LEGACY])("on %s an answer reaches the replica that asked, after an outage too", async (revision) => {
  const redis = await ownRedis();
  const confirming = async (ctx) => ((await ctx.confirm("Sure?")) ? 1 : 0);
  const servers = [1, 2].map(() => till({ store: redisStore(redis.url) }, confirming).server);
  const urls = await Promise.all(servers.map((server) => listen(server, { port: 0 })));
  await redis.restart();
  await eventually(() => expect(redis.command("PUBSUB", "NUMSUB", "plainmcp:0:relay:till:all")).toMatch(/\n2$/));
  await eventually(() => Promise.all(servers.map(({ store }) => store.get("up"))));
  let turn = 0;
  const client = await httpClient(() => urls[turn++ % 2], revision);
  const params = { name: "charge", arguments: ORDER };
  const yes = { action: "accept", content: {} };

  const messages = messagesOf(await client.send(request("tools/call", params)));
  const { id, result } = await nextOf(messages);
  const retry = { ...params, requestState: result?.requestState, inputResponses: { question_1: yes } };
  if (revision === LEGACY) await client.send({ jsonrpc: "2.0", id, result: yes });
  const last = await (revision === LEGACY ? nextOf(messages) : client.request("tools/call", retry));

  expect(textOf(last.result)).toBe('{"receipt":1}');
});

test("a result that is ready during an outage reaches the replica that took the answer", async () => {
  const redis = await ownRedis();
  const warnings = [];
  const crashing = async (ctx) => ((await ctx.confirm("Sure?")) ? redis.stop() : 0);
  const logger = ({ kind }) => warnings.push(kind);
  const servers = [1, 2].map(() => till({ store: redisStore(redis.url), logger }, crashing).server);
  const [home, away] = await Promise.all(
    servers.map(async (each) => httpClient(await listen(each, { port: 0 }), MODERN)),
  );
  const params = { name: "charge", arguments: ORDER };
  const { requestState } = (await home.request("tools/call", params)).result;
  const inputResponses = { question_1: { action: "accept" } };
  const answering = away.request("tools/call", { ...params, requestState, inputResponses });
  await eventually(() => expect(warnings).toContain("forwarded"));
  await redis.start();
  expect((await answering).result?.structuredContent).toEqual({ receipt: 1 });
});

test("a built file has ioredis and BullMQ inside it", async () => {
  const built = path.join(tempFolder(), "till.mjs");
  expect((await plainmcp(["build", TILL, "--outfile", built])).code).toBe(0);
  const { env } = tills(onRedis().env);
  await using node = startNode([built, "--transport", "http", "--port", "0"], { env });
  const client = await httpClient((await node.logged(/http:\S+(?=\s)/))[0], MODERN, { capabilities: WITH_TASKS });
  const { result } = await client.request("tools/call", { name: "ship", arguments: { order: "7" } });
  expect(textOf((await taskClient(client).until(result.taskId, "completed")).result)).toBe("7 done");
});

describe("subjects", () => subjectScenarios(onRedis));

describe("once", () => {
  onceScenarios(onRedis);

  test("while Redis is down a call is refused and not run, other tools work, and then it recovers", async () => {
    const redis = await ownRedis();
    await redis.stop();
    const { server, runs } = till({ store: redisStore(redis.url) });
    const client = await connect(server);

    expect([textOf(await client.callTool("charge", ORDER)), runs]).toEqual([expect.stringContaining("not run"), []]);
    expect(textOf(await client.callTool("ping"))).toBe("pong");
    await redis.start();
    await eventually(async () => expect(textOf(await client.callTool("charge", ORDER))).toBe('{"receipt":1}'));
  });

  test("a claim that a hung Redis stores after the call was refused does not hold the key", async () => {
    const redis = await ownRedis();
    const { server, runs } = till({ store: redisStore(redis.url), limits: { leaseMs: 600_000 } });
    const client = await connect(server);
    await client.callTool("charge", { ...ORDER, order: "first" });
    redis.freeze();
    expect(textOf(await client.callTool("charge", ORDER))).toContain("not run");
    redis.thaw();
    await eventually(async () => expect(textOf(await client.callTool("charge", ORDER))).toBe('{"receipt":2}'));
    expect(runs).toHaveLength(2);
  });

  test("a result that is ready during an outage is sent, and stored afterwards", async () => {
    const redis = await ownRedis();
    const { server, runs } = till({ store: redisStore(redis.url) }, redis.stop);
    expect(textOf(await (await connect(server)).callTool("charge", ORDER))).toBe('{"receipt":1}');
    await redis.start();
    const other = await connect(till({ store: redisStore(redis.url) }, undefined, runs).server);
    await eventually(async () => expect(textOf(await other.callTool("charge", ORDER))).toBe('{"receipt":1}'));
    expect(runs).toHaveLength(1);
  });
});

describe("tasks", () => {
  taskScenarios(onRedis);

  test("a replica that has had no request takes over from a dead one, with no one polling", async () => {
    const { start, runs } = tills(onRedis().env);
    const doomed = await start({ HANG: "1" });
    const { taskId } = await doomed.call("reindex", "books");
    await eventually(() => expect(runs()).toEqual(["books"]));
    await doomed.kill();
    const heir = await start();
    await eventually(() => expect(runs()).toEqual(["books", "books"]));
    await taskClient(heir.client).until(taskId, "completed");
  });

  test("a running task outlasts an outage that is longer than its lease", async () => {
    const redis = await ownRedis();
    const { open: finish, opened } = gate();
    const runs = [];
    const options = () => ({ store: redisStore(redis.url), limits: { leaseMs: 2000 } });
    const clients = await Promise.all([1, 2].map(() => clientOf(studio(options(), () => opened, runs).server)));
    const { taskId } = await clients[0].call();
    await eventually(() => expect(runs).toEqual(["a"]));

    await redis.stop();
    expect(textOf(await clients[0].call("render", "b"))).toContain("not run");
    expect((await clients[1].request("tasks/get", { taskId })).error.code).toBe(-31503);
    await new Promise((resolve) => setTimeout(resolve, 2500));
    await redis.start();
    await Promise.all(clients.map(({ until }) => until(taskId, "working")));
    finish();

    await clients[1].until(taskId, "completed");
    await clients[1].until((await clients[1].call("render", "c")).taskId, "completed");
    expect(runs).toEqual(["a", "c"]);
  });

  test("a server that starts while Redis is down works once it is up, and exits cleanly while it is down", async () => {
    const redis = await ownRedis();
    await redis.stop();
    const { client, call, child, exited } = await tills({ STORE: redis.url }).start();
    await redis.start();
    const taskId = await eventually(async () => (await call("ship", "7")).taskId ?? expect.unreachable());
    await taskClient(client).until(taskId, "completed");
    await redis.stop();
    child.kill("SIGTERM");
    expect(await exited).toBe(0);
  });

  test("a wrong password is in nothing that is logged", async () => {
    const entries = [];
    const store = redisStore(shared.url.replace("hunter2", "hunter3"));
    const { call } = await clientOf(studio({ store, logger: (entry) => entries.push(entry) }).server);
    expect(textOf(await call())).toContain("not run");
    expect(inspect(entries, { depth: 9 })).toMatch(/^(?![^]*hunter)[^]*WRONGPASS/);
  });
});
