import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { serveStdio, startNode } from "../support/process.js";
import { enveloped, initialize, notification, request } from "../support/wire.js";

const start = (limits = {}) =>
  serveStdio("test/fixtures/workshop.ts", { env: { ...process.env, LIMITS: JSON.stringify(limits) } });
const call = (name, args = {}, id?) => request("tools/call", { name, arguments: args }, id);
const valueOf = (message) => message.result.structuredContent.result;

test("answers each kind of bad message with its error, and goes on", async () => {
  await using server = start();
  const cases = [
    ["{not json", undefined, -32700],
    ["7", undefined, -32600],
    ["[]", undefined, -32600],
    ['[{"jsonrpc":"2.0","id":1,"method":"ping"}]', undefined, -32600],
    ['{"id":1,"method":"ping"}', 1, -32600],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', undefined, -32600],
    ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', undefined, -32600],
    ['{"jsonrpc":"2.0","id":"a"}', "a", -32600],
    ['{"jsonrpc":"2.0","id":0,"method":"constructor"}', 0, -32601],
    ['{"jsonrpc":"2.0","id":2,"method":"tools/call","params":[]}', 2, -32602],
    ['{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"echo","arguments":7}}', 3, -32602],
    ['{"jsonrpc":"2.0","id":4,"method":"server/discover"}', 4, -32602],
    [Buffer.from('{"jsonrpc":"2.0","id":5,"method":"\xff"}', "latin1"), 5, -32700],
  ];
  for (const [line, id, code] of cases) {
    server.write(line);
    server.write("\n");
    const reply = await server.next();
    expect([reply.id, reply.error.code], String(line)).toEqual([id, code]);
  }
  server.send(call("echo", { text: "still here" }));
  expect(valueOf(await server.next())).toBe("still here");
});

test("reads whole lines however they are cut, with a BOM, CRLF and blank lines", async () => {
  await using server = start();
  for (const byte of Buffer.from(`\uFEFF${JSON.stringify(call("echo", { text: "ñ雪🦊\u2028" }))}\r\n\r\n`)) {
    server.write(Buffer.of(byte));
    await sleep(1);
  }
  server.child.stdin.end(JSON.stringify(call("echo", { text: "no newline" })));
  expect(valueOf(await server.next())).toBe("ñ雪🦊\u2028");
  expect(valueOf(await server.next())).toBe("no newline");
  expect(await server.next()).toBeUndefined();
});

test("refuses a line over the size limit before it ends, by its id", async () => {
  await using server = start({ maxMessageBytes: 1000 });
  server.write(`{"jsonrpc":"2.0","id":9,"method":"ping","params":{"pad":"${"x".repeat(2000)}`);
  expect(await server.next()).toMatchObject({
    id: 9,
    error: { code: -32600, message: expect.stringContaining("1000") },
  });
  server.write('"}}\n');
  server.send(request("ping", {}, 10));
  expect(await server.next()).toMatchObject({ id: 10, result: {} });
});

test("answers an oversized request whose id comes last", async () => {
  await using server = start({ maxMessageBytes: 1000 });
  server.send({ method: "ping", params: { id: 1, pad: "x".repeat(300_000) }, jsonrpc: "2.0", id: "last" });
  expect((await server.next()).id).toBeUndefined();
  expect(await server.next()).toMatchObject({ id: "last", error: { code: -32600 } });
});

test("takes 128 levels of nesting and refuses 129, whatever strings hold", async () => {
  await using server = start();
  const nested = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);
  server.send(call("length", { value: nested(125) }));
  expect(valueOf(await server.next())).toBe(250);
  server.send(call("length", { value: nested(126) }, "deep"));
  expect(await server.next()).toMatchObject({ id: "deep", error: { message: expect.stringContaining("128") } });
  const text = `\\"${"[".repeat(500)}\\`;
  server.send(call("echo", { text }));
  expect(valueOf(await server.next())).toBe(text);
});

test("sends what a tool prints to stderr", async () => {
  await using server = start();
  server.send(call("noisy"));
  expect(valueOf(await server.next())).toBe("quiet");
  await server.logged(/by console\nby stream/);
});

test("serves both generations side by side", async () => {
  await using server = start();
  server.send(enveloped(request("server/discover")));
  expect((await server.next()).result.supportedVersions).toContain("2026-07-28");
  server.send(initialize("2025-03-26"));
  expect((await server.next()).result.protocolVersion).toBe("2025-03-26");
  server.send([call("echo", { text: "a" }, 1), notification("notifications/initialized"), call("nap", { ms: 1 }, "1")]);
  expect(await server.next()).toEqual([
    { jsonrpc: "2.0", id: 1, result: { content: [{ type: "text", text: "a" }] } },
    { jsonrpc: "2.0", id: "1", result: { content: [{ type: "text", text: "1" }] } },
  ]);
  server.send(enveloped(call("echo", { text: "b" })));
  expect((await server.next()).result).toMatchObject({ resultType: "complete", structuredContent: { result: "b" } });
});

test("aborts a cancelled call and sends nothing for it", async () => {
  await using server = start();
  server.send(call("untilCancelled", { label: "number" }, 1));
  server.send(call("untilCancelled", { label: "string" }, "1"));
  server.send(request("ping", {}, 2));
  expect((await server.next()).id).toBe(2);
  server.send(notification("notifications/cancelled", { requestId: "1" }));
  server.send(call("nap", { ms: 5 }, 3));
  expect((await server.next()).id).toBe(3);
  server.send(call("events"));
  expect(valueOf(await server.next())).toEqual(["cancelled string"]);
});

test("at the end of stdin answers what is running, cleans up, and exits despite open timers", async () => {
  await using server = start();
  server.send(call("nap", { ms: 2000 }));
  server.send(call("never", {}, "stuck"));
  server.send(notification("notifications/cancelled", { requestId: "stuck" }));
  server.child.stdin.end();
  expect(valueOf(await server.next())).toBe(2000);
  expect(await server.exited).toBe(0);
  expect(server.stderr()).toContain("cleaned up");
});

test("at the end of stdin gives up on a question that no one can answer", async () => {
  await using server = start();
  server.send(initialize());
  server.send(call("ask"));
  await server.next();
  expect((await server.next()).method).toBe("elicitation/create");
  server.child.stdin.end();
  expect((await server.next()).method).toBe("notifications/cancelled");
  expect((await server.next()).result.isError).toBe(true);
  expect(await server.exited).toBe(0);
});

test("exits quietly on a broken pipe", async () => {
  await using server = start();
  server.child.stdout.destroy();
  server.send(call("echo", { text: "to no one" }));
  expect(await server.exited).toBe(0);
  expect(server.stderr()).toBe("cleaned up\n");
});

test("goes on serving when nobody reads its log", async () => {
  await using server = start();
  server.child.stderr.destroy();
  for (const name of ["noisy", "noisy", "noisy"]) {
    server.send(call(name));
    expect(valueOf(await server.next())).toBe("quiet");
    await sleep(20);
  }
});

test("stops reading while its client does not, and loses nothing", async () => {
  await using server = start({ maxBufferedBytes: 1000 });
  server.send(request("ping"));
  await server.next();
  server.child.stdout.pause();
  for (let id = 0; id < 100; id++) server.send(call("repeat", { times: 50_000 }, id));
  server.send(call("nap", { ms: 1 }, 100));
  server.child.stdin.end();
  await sleep(300);
  expect(server.stderr()).not.toContain("napping");
  server.child.stdout.resume();
  for (let id = 0; id <= 100; id++) expect((await server.next()).id).toBe(id);
  expect(await server.exited).toBe(0);
});

test.each(["SIGTERM", "SIGINT"])("finishes a running call on %s, then cleans up", async (signal) => {
  await using server = start();
  server.send(call("nap", { ms: 300 }));
  await server.logged(/napping/);
  server.child.kill(signal);
  expect(valueOf(await server.next())).toBe(300);
  expect(await server.exited).toBe(0);
  expect(server.stderr()).toMatch(/woke\ncleaned up/);
});

test("cleans up after an uncaught exception, and exits 1", async () => {
  await using server = start();
  server.send(call("crash"));
  expect(await server.exited).toBe(1);
  expect(server.stderr()).toMatch(/from a timer[^]*cleaned up/);
});

test("what a file printed before it ran its own server does not spoil the first reply", async () => {
  await using started = startNode(["--import", "tsx", "test/fixtures/prints-early.ts"]);
  started.child.stdin.end(`${JSON.stringify(request("ping", {}, 1))}\n`);
  const lines = Buffer.concat(await started.child.stdout.toArray())
    .toString()
    .split("\n");
  expect(lines).toEqual(["Starting… ", '{"jsonrpc":"2.0","id":1,"result":{}}', ""]);
});
