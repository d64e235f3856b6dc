// Redis as it is really run: evicting, with an ACL, over TLS, as a cluster and behind Sentinel.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import tls from "node:tls";
import { redisStore } from "plainmcp/redis";
import { connect, storeContract, textOf } from "plainmcp/testing";
import { expect, onTestFinished, test } from "vitest";
import { freePorts, startProgram } from "../../examples/replicas/cluster.mjs";
import { till } from "../support/once-scenarios.js";
import { ROOT } from "../support/process.js";
import { eventually, tempFolder } from "../support/state.js";
import { clientOf, studio } from "../support/task-scenarios.js";
import { startRedis } from "./support/redis.js";

const ORDER = { order: "7", cents: 500 };

async function redisWith(settings = {}) {
  const redis = await startRedis({ settings });
  onTestFinished(() => redis.remove());
  return redis;
}

/** Two replicas with `once` and two with tasks. `check` has each pair share a key or a task, and hear each other. */
async function replicas(open) {
  const runs = [];
  const tills = await Promise.all([1, 2].map(() => connect(till({ store: open() }, undefined, runs).server)));
  const studios = await Promise.all([1, 2].map(() => clientOf(studio({ store: open() }).server)));
  const [speaker, hearer, heard] = [open(), open(), []];
  onTestFinished(() => Promise.all([speaker.close(), hearer.close()]));
  await hearer.subscribe("news", (message) => heard.push(message));
  async function check(order) {
    for (const client of tills)
      await eventually(async () =>
        expect(textOf(await client.callTool("charge", { ...ORDER, order }))).toContain("receipt"),
      );
    const taskId = await eventually(
      async () => (await studios[0].call()).taskId ?? Promise.reject(new Error("No task")),
    );
    await studios[1].until(taskId, "completed");
    await eventually(async () =>
      expect([await speaker.publish("news", order), heard.includes(order)]).toEqual([true, true]),
    );
  }
  return { runs, check };
}

test("`once` and `task` refuse a Redis that evicts, and other tools do not mind", async () => {
  const { url } = await redisWith({ maxmemory: "64mb", "maxmemory-policy": "volatile-lru" });
  for (const { server } of [till({ store: redisStore(url) }), studio({ store: redisStore(url) })])
    await expect(server.ready()).rejects.toThrow("Set maxmemory-policy to noeviction");
  const store = redisStore(url);
  await expect(store.start(() => {}).finally(() => store.close())).resolves.toBeUndefined();
});

test.each([
  ["no", 1],
  ["yes", 0],
])("with appendonly %s, a server with `once` warns %i times that keys may be lost", async (appendonly, count) => {
  const { url } = await redisWith({ appendonly });
  const logged = [];
  await till({ store: redisStore(url), logger: ({ message }) => void logged.push(message) }).server.ready();
  expect(logged.filter((message) => message.includes("Set appendonly to yes"))).toHaveLength(count);
});

test("the documented ACL is enough, and start-up names what another lacks", async () => {
  const redis = await redisWith();
  const [, rules] = /ACL SETUSER mcp (.*)/.exec(fs.readFileSync(path.join(ROOT, "docs/retries.md"), "utf8"));
  function userWithout(name, ...lacks) {
    redis.command("ACL", "SETUSER", name, ...rules.split(" "), ...lacks);
    return () => redisStore(`redis://${name}:PASSWORD@127.0.0.1:${redis.port}`);
  }
  await (await replicas(userWithout("whole"))).check("a");
  for (const [lack, remedy] of [
    ["-subscribe", "+subscribe"],
    ["resetchannels", "&plainmcp:*"],
    ["-bzpopmin", "+bzpopmin"],
    ["-info", "+info"],
  ])
    await expect(studio({ store: userWithout(`no${lack}`, lack)() }).server.ready()).rejects.toThrow(remedy);
});

test("TLS sends the host's name, and takes a private CA and a client certificate", async () => {
  const redis = await redisWith();
  const [keyFile, certFile] = ["key", "cert"].map((name) => path.join(tempFolder(), name));
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, "-keyout", keyFile, "-out", certFile],
    { stdio: "pipe" },
  );
  const [key, cert] = [keyFile, certFile].map((file) => fs.readFileSync(file));
  const names = new Set();
  const front = tls.createServer({ key, cert, ca: cert, requestCert: true }, (socket) => {
    names.add(socket.servername);
    const back = net.connect(redis.port, "127.0.0.1").on("error", () => {});
    socket
      .on("error", () => {})
      .pipe(back)
      .pipe(socket);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  const url = `rediss://localhost:${front.address().port}?family=4`;

  await (await replicas(() => redisStore(url, { tls: { ca: cert, cert, key } }))).check("a");
  expect([...names]).toEqual(["localhost"]);
  const untrusting = redisStore(url);
  await expect(untrusting.get("k").finally(() => untrusting.close())).rejects.toThrow("self-signed certificate");
});

test("a cluster of three primaries keeps the contract, and carries on through a failover", async () => {
  const busPorts = await freePorts(4);
  const nodes = [];
  for (const port of busPorts)
    nodes.push(
      await redisWith({
        "cluster-enabled": "yes",
        "cluster-port": port,
        "cluster-node-timeout": 2000,
        "repl-diskless-sync-delay": 0,
      }),
    );
  const [first, second, third, spare] = nodes;
  [
    ["0", "5460"],
    ["5461", "10922"],
    ["10923", "16383"],
  ].forEach((slots, index) => {
    nodes[index].command("CLUSTER", "ADDSLOTSRANGE", ...slots);
    nodes[index].command("CLUSTER", "SET-CONFIG-EPOCH", `${index + 1}`);
  });
  for (const [index, { port }] of nodes.entries())
    first.command("CLUSTER", "MEET", "127.0.0.1", `${port}`, `${busPorts[index]}`);
  await eventually(() => expect(spare.command("CLUSTER", "REPLICATE", first.command("CLUSTER", "MYID"))).toBe("OK"));
  await eventually(() =>
    nodes.forEach((node) => expect(node.command("CLUSTER", "INFO")).toContain("cluster_state:ok")),
  );

  const inCluster = (prefix) => redisStore(second.url, { cluster: true, prefix });
  await Promise.all(storeContract(() => inCluster(`${crypto.randomUUID()}:`)).map(({ run }) => run()));
  const { runs, check } = await replicas(() => inCluster("shop:"));
  const orders = ["a", "b", "c", "d", "e", "f"];
  for (const order of orders) await check(order);
  expect([first, second, third].map((node) => node.command("KEYS", "shop:once:*"))).not.toContain("");

  await eventually(() =>
    expect(spare.command("KEYS", "shop:once:*").length).toBe(first.command("KEYS", "shop:once:*").length),
  );
  await eventually(() => expect(first.command("WAIT", "1", "100")).toBe("1"));
  await first.stop();
  await eventually(() => expect(spare.command("ROLE")).toMatch(/^master/));
  for (const order of [...orders, "g"]) await check(order);
  expect(runs).toHaveLength(7);
});

test("behind Sentinel, keys, tasks and messages go on after the primary is killed", async () => {
  const primary = await redisWith({ "repl-diskless-sync-delay": 0 });
  const standby = await redisWith({ replicaof: ["127.0.0.1", primary.port] });
  await eventually(() => expect(standby.command("INFO", "replication")).toContain("master_link_status:up"));
  const [port] = await freePorts(1);
  const config = path.join(tempFolder(), "sentinel.conf");
  const lines = [
    `port ${port}`,
    "bind 127.0.0.1",
    `sentinel monitor main 127.0.0.1 ${primary.port} 1`,
    "sentinel down-after-milliseconds main 2000",
  ];
  fs.writeFileSync(config, lines.join("\n"));
  const stopSentinel = await startProgram("redis-sentinel", [config], port);
  onTestFinished(() => stopSentinel());

  const { runs, check } = await replicas(() => redisStore(`redis://127.0.0.1:${port}`, { sentinel: { name: "main" } }));
  await check("a");
  await eventually(() => expect(standby.command("GET", 'plainmcp:once:["till","charge","a"]')).toContain("done"));
  await primary.stop();
  await eventually(() => expect(standby.command("ROLE")).toMatch(/^master/));
  for (const order of ["a", "b"]) await check(order);
  expect(runs).toHaveLength(2);
});
