import { once } from "node:events";
import http from "node:http";
import { serve } from "@hono/node-server";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import express from "express";
import fastify from "fastify";
import { Hono } from "hono";
import { type Context, fetchHandler, Server, type ServerOptions } from "plainmcp";
import { nodeHandler } from "plainmcp/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { post, request } from "./support/wire.js";

const PATH = "/api/v2/agents";

async function greet(name: string, ctx: Context) {
  await ctx.reportProgress(1);
  return (await ctx.confirm("Greet?")) ? `Hello, ${name}` : "";
}

function build(options: Partial<ServerOptions> = {}) {
  const server = new Server({ name: "embedded", logger() {}, ...options }).tool(greet);
  onTestFinished(() => server.close());
  return server;
}

const onLoopback = (listener) => http.createServer(listener).listen(0, "127.0.0.1");
const options = { transport: "sse" } as const;

const hosts = {
  "node:http": (server) => onLoopback(nodeHandler(server, options)),
  Express: (server) => onLoopback(express().use(PATH, nodeHandler(server, options))),
  "Express after express.json": (server) =>
    onLoopback(express().use(express.json()).all(PATH, nodeHandler(server, options))),
  "Express after express.raw": (server) =>
    onLoopback(
      express()
        .use(express.raw({ type: "*/*" }))
        .all(PATH, nodeHandler(server, options)),
    ),
  async Fastify(server) {
    const app = fastify().all(PATH, nodeHandler(server, options));
    await app.listen({ port: 0, host: "127.0.0.1" });
    return app.server;
  },
  Hono(server) {
    const handler = fetchHandler(server, options);
    const app = new Hono().all(PATH, (context) => handler(context.req.raw));
    return serve({ fetch: app.fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
  },
};

describe.each(Object.entries(hosts))("under %s", (_, host) => {
  async function start() {
    const listener = await host(build());
    if (!listener.listening) await once(listener, "listening");
    onTestFinished(() => void listener.close().closeAllConnections());
    return new URL(`http://127.0.0.1:${listener.address().port}${PATH}`);
  }

  test.each([
    ["2026-07-28", "auto", StreamableHTTPClientTransport],
    ["2025-11-25", "legacy", StreamableHTTPClientTransport],
    ["HTTP+SSE", "legacy", SSEClientTransport],
  ] as const)("a client on %s calls a tool that streams and asks", async (_name, mode, Transport) => {
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
    );
    client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
    await client.connect(new Transport(await start()));
    const progress: number[] = [];
    const result = await client.callTool(
      { name: "greet", arguments: { name: "雪" } },
      { onprogress: (step) => progress.push(step.progress) },
    );
    await client.close();
    expect([result.structuredContent, progress[0]]).toEqual([{ result: "Hello, 雪" }, 1]);
  });

  test("a foreign Origin is still refused", async () => {
    expect((await post(await start(), request("ping"), { origin: "https://other.example" })).status).toBe(403);
  });
});

describe("server.fetch", () => {
  const ping = (url, init = {}) =>
    new Request(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(request("ping")),
      ...init,
    });

  test("answers another host only once the author has said who may call", async () => {
    const refused = await build().fetch(ping("https://tools.example/mcp"));
    expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining("auth")]);
    expect((await build({ auth: "none" }).fetch(ping("https://tools.example/mcp"))).status).toBe(200);
  });

  describe.each([
    ["Bun", (address) => ({ requestIP: () => ({ address }) })],
    ["Deno", (hostname) => ({ remoteAddr: { hostname } })],
    ["Hono on Node", (remoteAddress) => ({ incoming: { socket: { remoteAddress } } })],
  ])("with the second argument of %s", (_, from) => {
    test("refuses another machine that claims the Host localhost, unless the author has said who may call", async () => {
      const refused = await build().fetch(ping("http://localhost/mcp"), from("192.0.2.7"));
      expect([refused.status, await refused.text()]).toEqual([403, expect.stringContaining("only on loopback")]);
      expect((await build({ auth: "none" }).fetch(ping("http://localhost/mcp"), from("192.0.2.7"))).status).toBe(200);
    });

    test.each(["127.0.0.1", "::1", "::ffff:127.0.0.1"])("answers %s", async (address) => {
      expect((await build().fetch(ping("http://localhost/mcp"), from(address))).status).toBe(200);
    });

    test('answers a proxy on loopback under any Host, with auth: "none"', async () => {
      const response = await build({ auth: "none" }).fetch(ping("https://tools.example/mcp"), from("127.0.0.1"));
      expect(response.status).toBe(200);
    });
  });

  test("stops reading an endless body at the limit", async () => {
    const body = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1000)) });
    const response = await build({ limits: { maxMessageBytes: 5000 } }).fetch(
      ping("http://localhost/mcp", { body, duplex: "half" }),
    );
    expect(response.status).toBe(413);
  });

  test("fails readiness, but not health, once it is closing", async () => {
    const server = build();
    const statuses = () =>
      Promise.all(
        ["health", "ready"].map(async (path) => (await server.fetch(new Request(`http://probe/${path}`))).status),
      );
    expect(await statuses()).toEqual([200, 200]);
    void server.close();
    expect(await statuses()).toEqual([200, 503]);
  });

  test("keeps a start-up fault from the client", async () => {
    const response = await build().tool(greet).fetch(ping("http://localhost/mcp"));
    expect([response.status, await response.text()]).toEqual([500, expect.not.stringContaining("greet")]);
  });

  test("serves a route of the author's own behind the same checks", async () => {
    const server = build({ auth: { verify: (token) => ({ subject: token, scopes: [token] }) } });
    server.route("/hook", async (incoming, auth) => Response.json([auth?.subject, await incoming.text()]), {
      scopes: ["hooks"],
    });
    server.route("/open", () => new Response("hello"), { public: true });
    const send = (headers) => server.fetch(ping("http://localhost/hook", { headers, body: "ñ" }));
    expect([(await send({})).status, (await send({ authorization: "Bearer other" })).status]).toEqual([401, 403]);
    expect(await (await send({ authorization: "Bearer hooks" })).json()).toEqual(["hooks", "ñ"]);
    expect(await (await server.fetch(new Request("http://localhost/open"))).text()).toBe("hello");
  });
});
