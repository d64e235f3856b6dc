import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type Context, Server } from "plainmcp";
import { bearer } from "plainmcp/auth";
import { listen } from "plainmcp/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveHttp } from "../support/process.js";
import { allOf, httpClient, LEGACY, MODERN, post, request } from "../support/wire.js";

const JSON_ONLY = { "content-type": "application/json", accept: "application/json", "mcp-protocol-version": LEGACY };
const call = (name, args = {}) => request("tools/call", { name, arguments: args });
const valueOf = (message) => message.result.structuredContent.result;
const repeat = (times: number) => "x".repeat(times);
const ask = (ctx: Context) => ctx.confirm("Go on?");

/** Something to wait at until the test opens it. */
function gate() {
  let arrive, open;
  const reached = new Promise((resolve) => (arrive = resolve));
  const opened = new Promise((resolve) => (open = resolve));
  return { reached, open, pass: () => (arrive(), opened) };
}

function make(options = {}) {
  const events: string[] = [];
  const held = gate();
  async function hold(): Promise<string> {
    await held.pass();
    events.push("finished");
    return "done";
  }
  const server = new Server({
    name: "closing",
    logger: ({ message }) => events.push(message),
    async *lifespan() {
      yield;
      events.push("cleaned up");
    },
    ...options,
  });
  server.tools({ hold, repeat, ask });
  server.route("/hold", async () => new Response(await hold()));
  onTestFinished(() => (held.open(), server.close()));
  return { server, events, held };
}

async function start(options = {}) {
  const made = make(options);
  return { ...made, url: await listen(made.server, { port: 0, transport: "sse", path: "/mcp" }) };
}

/** Sends requests down one connection, for as long as the server keeps it. */
function connection(url) {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  return async (body?, path = "") => {
    const sent = http.request(new URL(path, url), { agent, method: body ? "POST" : "GET", headers: JSON_ONLY });
    sent.on("error", (error) => Object.assign(error, { wasKept: sent.reusedSocket }));
    return (await once(sent.end(JSON.stringify(body)), "response"))[0];
  };
}

const web = (path, body?) =>
  new Request(`http://localhost${path}`, body && { method: "POST", headers: JSON_ONLY, body: JSON.stringify(body) });

describe("server.close()", () => {
  test("fails readiness, takes no new connection, and finishes a call on a kept one before cleaning up", async () => {
    const { server, url, events, held } = await start();
    const [calling, probing] = [connection(url), connection(url)];
    for (const send of [calling, probing])
      expect(await json(await send(undefined, "/ready"))).toEqual({ status: "serving" });
    const running = calling(call("hold"));
    await held.reached;
    const closed = server.close();
    expect((await probing(undefined, "/ready")).statusCode).toBe(503);
    const connecting = () => connection(url)(undefined, "/ready").catch(({ code }) => code);
    await expect.poll(connecting, { timeout: 30_000 }).toBe("ECONNREFUSED");
    held.open();
    const response = await running;
    expect([valueOf(await json(response)), response.headers.connection]).toEqual(["done", "close"]);
    await closed;
    expect(events).toEqual(["finished", "cleaned up"]);
  });

  test("runs a call that was already on its way down an idle connection", async () => {
    const { server, url } = await start();
    const send = connection(url);
    await json(await send(request("ping")));
    void server.close();
    expect(valueOf(await json(await send(call("repeat", { times: 1 }))))).toBe("x");
  });

  test("does not make a client reconnect just as the port closes, when the new connection would be reset", async () => {
    const { server, url, held } = await start();
    const send = connection(url);
    const running = send(call("hold"));
    await held.reached;
    void server.close();
    held.open();
    const response = await running;
    expect([valueOf(await json(response)), response.headers.connection]).toEqual(["done", "keep-alive"]);
  });

  test("runs a call whose body is still arriving", async () => {
    const { server, url } = await start();
    const sent = http.request(url, { method: "POST", headers: { ...JSON_ONLY, expect: "100-continue" } });
    await once(sent, "continue");
    void server.close();
    await sleep(500);
    const [response] = await once(sent.end(JSON.stringify(call("repeat", { times: 1 }))), "response");
    expect(valueOf(await json(response))).toBe("x");
  });

  test("runs a call whose token is still being checked", async () => {
    const checking = gate();
    const { server, url } = await start({ auth: bearer(() => checking.pass().then(() => ({ subject: "ana" }))) });
    const running = post(url, call("repeat", { times: 1 }), { ...JSON_ONLY, authorization: "Bearer key" });
    await checking.reached;
    void server.close();
    await sleep(500);
    checking.open();
    expect(valueOf(await (await running).json())).toBe("x");
  });

  test("lets a slow reader have the whole of a large answer", async () => {
    const { server, url } = await start();
    const response = await connection(url)(call("repeat", { times: 10_000_000 }));
    void server.close();
    await sleep(2500);
    expect(valueOf(await json(response))).toHaveLength(10_000_000);
  });

  test.each([
    ["its own port", ({ url }) => fetch(new URL("/hold", url))],
    ["server.fetch", ({ server }) => server.fetch(web("/hold"))],
  ])("finishes a route's request through %s before cleaning up", async (_, send) => {
    const started = await start();
    const running = send(started);
    await started.held.reached;
    const closed = started.server.close();
    await sleep(500);
    started.held.open();
    expect(await (await running).text()).toBe("done");
    await closed;
    expect(started.events).toEqual(["finished", "cleaned up"]);
  });

  test("refuses new calls where another program owns the port", async () => {
    const { server, held } = make();
    const running = server.fetch(web("/mcp", call("hold")));
    await held.reached;
    void server.close();
    const statusOf = async (...args) => (await server.fetch(web(...args))).status;
    expect([await statusOf("/ready"), await statusOf("/health")]).toEqual([503, 200]);
    expect([await statusOf("/mcp", call("repeat", { times: 1 })), await statusOf("/hold")]).toEqual([503, 503]);
    held.open();
    expect(valueOf(await (await running).json())).toBe("done");
  });

  test("ends every kind of stream and every open question, however long the grace period", async () => {
    const { server, url } = await start({ limits: { shutdownGraceMs: 3_600_000 } });
    server.route(
      "/feed",
      () => new Response(new ReadableStream(), { headers: { "content-type": "text/event-stream" } }),
    );
    const [modern, legacy] = [await httpClient(url, MODERN), await httpClient(url, LEGACY)];
    await modern.request("tools/call", { name: "ask" });
    const asking = await legacy.send(call("ask"));
    const streams = [
      await modern.send(request("subscriptions/listen", { notifications: {} })),
      await legacy.listen(),
      await fetch(url),
      await fetch(new URL("/feed", url)),
    ];
    await server.close();
    expect((await allOf(asking)).at(-1).result.content[0].text).toContain("shutting down");
    for (const stream of streams) expect([stream.status, await stream.text()]).toEqual([200, expect.any(String)]);
  });

  test("waits no longer than the grace period for a stalled route or upload", async () => {
    const { server, url, events, held } = await start({
      limits: { shutdownGraceMs: 100, requestTimeoutMs: 3_600_000 },
    });
    const upload = http.request(url, { method: "POST", headers: { expect: "100-continue" } });
    const dropped = once(upload, "error");
    await once(upload, "continue");
    const route = fetch(new URL("/hold", url)).catch(() => "dropped");
    await held.reached;
    await server.close();
    await dropped;
    expect([await route, events.at(-1)]).toEqual(["dropped", "cleaned up"]);
  });
});

test("SIGTERM under load answers every request that a connection took, and exits 0", async () => {
  await using served = await serveHttp("test/fixtures/workshop.ts");
  let answered = 0;
  async function callUntilRefused() {
    const send = connection(served.url);
    for (let lastSentAt = performance.now(); ;) {
      const sentAt = performance.now();
      const response = await send(call("nap", { ms: 1 })).catch((error) => error);
      if (response instanceof Error) {
        // A closing server drops a kept connection that is silent for 100 ms, and a busy machine can stall this client.
        const hasStalled = response.wasKept && performance.now() - lastSentAt >= 100;
        return response.code === "ECONNREFUSED" || hasStalled ? "not taken" : response;
      }
      lastSentAt = sentAt;
      expect(valueOf(await json(response))).toBe(1);
      if (++answered === 200) served.child.kill("SIGTERM");
    }
  }
  expect(await Promise.all(Array.from({ length: 8 }, callUntilRefused))).toEqual(Array(8).fill("not taken"));
  expect(await served.exited).toBe(0);
  expect(served.stderr().match(/woke/g)).toHaveLength(answered);
  expect(served.stderr()).toMatch(/cleaned up\n$/);
});

describe("a connection is dropped", () => {
  const limits = { requestTimeoutMs: 300, maxBufferedBytes: 1000 };

  test("when its headers never end", async () => {
    const { url } = await start({ limits });
    const socket = net.connect(Number(url.port), url.hostname);
    socket.write("POST /mcp HTTP/1.1\r\nHost: localhost\r\n");
    expect(await text(socket)).toContain("408");
  });

  test("when it does not read its answer", async () => {
    const { server, url } = await start({ limits: { ...limits, shutdownGraceMs: 3_600_000 } });
    const response = await connection(url)(call("repeat", { times: 10_000_000 }));
    await server.close();
    await expect(text(response)).rejects.toThrow("aborted");
  });

  test("when it does not read a route's body", async () => {
    const { server, url } = await start({ limits });
    const cancelled = gate();
    const source = { pull: (body) => body.enqueue(new Uint8Array(100_000)), cancel: () => void cancelled.pass() };
    server.route("/endless", () => new Response(new ReadableStream(source)));
    const response = await connection(url)(undefined, "/endless");
    await cancelled.reached;
    await expect(text(response)).rejects.toThrow("aborted");
  });
});
