import fc from "fast-check";
import { type Context, Server } from "plainmcp";
import { afterAll, expect, test } from "vitest";
import { settings } from "./support/fuzz.js";
import { serveStdio } from "./support/process.js";
import { allOf, enveloped, request } from "./support/wire.js";

const METHODS = [
  "initialize",
  "ping",
  "server/discover",
  "tools/list",
  "tools/call",
  "prompts/list",
  "prompts/get",
  "resources/list",
  "resources/read",
  "resources/templates/list",
  "resources/subscribe",
  "resources/unsubscribe",
  "completion/complete",
  "logging/setLevel",
  "tasks/get",
  "notifications/cancelled",
  "__proto__",
];

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom({ toString: 1, valueOf: 1 }, [[]], null, "constructor"),
);
const mostly = (...values) => fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 3 }, junk);
const some = (members) => fc.record(members, { requiredKeys: [], noNullPrototype: true });

const params = some({
  name: mostly("echo", "steps"),
  arguments: mostly({ text: "a" }, {}),
  uri: mostly("note://a", "note://%", "note://a?b"),
  cursor: junk,
  level: mostly("debug"),
  protocolVersion: mostly("2025-03-26", "2026-07-28"),
  capabilities: junk,
  clientInfo: junk,
  requestId: junk,
  ref: fc.oneof(
    junk,
    some({ type: mostly("ref/prompt", "ref/resource"), name: mostly("echo"), uri: mostly("note://{text}") }),
  ),
  argument: mostly({ name: "text", value: "" }),
  context: junk,
  inputResponses: junk,
  requestState: mostly("sealed1.", "sealed1.AAAA", "0123456789abcdef01.x"),
  _meta: fc.oneof(
    junk,
    some({
      progressToken: junk,
      "io.modelcontextprotocol/protocolVersion": mostly("2026-07-28"),
      "io.modelcontextprotocol/clientCapabilities": mostly({}),
      "io.modelcontextprotocol/logLevel": mostly("debug"),
    }),
  ),
});
const envelope = some({
  jsonrpc: mostly("2.0"),
  id: mostly(1, "a"),
  method: mostly(...METHODS),
  params: fc.oneof(params, junk),
  result: junk,
});
const wellFormed = fc.tuple(fc.constantFrom(...METHODS), params).map(([method, given]) => request(method, given, 1));

const unexpected: unknown[] = [];
const echo = (text: string) => text;
const steps = async (ctx: Context) => (await ctx.reportProgress(1), await ctx.debug("hello"), ctx.client);
const server = new Server({ name: "fuzzed", logger: ({ error }) => error && unexpected.push(error) });
server.tool(echo).prompt(echo).resource("note://{text}", echo);
server.tool(async (ctx: Context) => JSON.stringify(await steps(ctx)), { name: "steps" });
afterAll(() => server.close());

test("any headers and any message over HTTP get an answer that is not an internal error", async () => {
  const text = (...values) =>
    fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 4 }, fc.string({ unit: "grapheme-ascii" }));
  const session = (carried) => `${"0".repeat(36)}.2025-03-26.${btoa(carried)}`;
  const headers = some({
    accept: text("*/*", "text/event-stream", ";,q=0"),
    origin: text("http://localhost", "http://"),
    "mcp-protocol-version": text("2026-07-28", "2025-11-25", "2024-11-05"),
    "mcp-session-id": text(session("[1,2,3]"), session("null"), session("{")),
    "mcp-method": text(...METHODS),
    "mcp-name": text("echo", "=?base64?ZWNobw==?=", "=?base64?=", "=?base64?/w==?="),
  });
  const routed = wellFormed.map((message) => {
    const name = message.params.name ?? message.params.uri;
    const routing = { "mcp-protocol-version": "2026-07-28", "mcp-method": message.method };
    return [
      { ...routing, "mcp-name": `=?base64?${Buffer.from(typeof name === "string" ? name : "").toString("base64")}?=` },
      enveloped({ ...message, params: { ...message.params, _meta: {} } }),
    ];
  });
  const exchanges = fc.oneof(
    routed,
    fc.tuple(
      fc.oneof(headers, fc.constant({})),
      fc.oneof(wellFormed, envelope, fc.array(envelope, { maxLength: 3 }), junk),
    ),
  );
  await fc.assert(
    fc.asyncProperty(exchanges, async ([given, message]) => {
      const init = {
        method: "POST",
        headers: { "content-type": "application/json", ...given },
        body: JSON.stringify(message),
      };
      const response = await server.fetch(new Request("http://localhost/mcp", init));
      const last = (await allOf(response)).at(-1);
      expect(unexpected).toEqual([]);
      expect(response.status).toBeLessThan(500);
      if (message?.jsonrpc === "2.0" && "id" in message && "method" in message)
        expect(last.result ?? last.error).toBeDefined();
    }),
    settings(1500),
  );
});

test("any bytes on stdin, cut anywhere, leave the next request answered", async () => {
  await using stdio = serveStdio("test/fixtures/workshop.ts", {
    env: { ...process.env, LIMITS: '{"maxMessageBytes":600,"maxDepth":6}' },
  });
  const json = fc
    .oneof(wellFormed, envelope, fc.array(envelope, { maxLength: 3 }))
    .map((message) => Buffer.from(JSON.stringify(message)));
  const damaged = fc
    .tuple(json, fc.nat(), fc.uint8Array({ maxLength: 2 }))
    .map(([bytes, at, insert]) =>
      Buffer.concat([bytes.subarray(0, at % bytes.length), insert, bytes.subarray((at % bytes.length) + 1)]),
    );
  const lines = fc.array(fc.oneof(json, damaged, fc.uint8Array({ maxLength: 900, size: "max" })), { maxLength: 5 });
  let probes = 0;
  await fc.assert(
    fc.asyncProperty(lines, fc.nat(), async (given, cut) => {
      const id = `probe ${++probes}`;
      const bytes = Buffer.concat(
        [...given, Buffer.from(JSON.stringify(request("ping", {}, id)))].flatMap((line) => [line, Buffer.from("\n")]),
      );
      await new Promise((resolve) => stdio.child.stdin.write(bytes.subarray(0, cut % bytes.length), resolve));
      stdio.write(bytes.subarray(cut % bytes.length));
      for (let reply; reply?.id !== id;) expect((reply = await stdio.next())).toBeDefined();
      expect(stdio.stderr()).not.toContain("Unexpected error");
    }),
    settings(500),
  );
});
