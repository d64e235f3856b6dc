// What the proxy and OpenAPI tools do on the wire, through Node's dispatcher and through a `fetch`.
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import zlib from "node:zlib";
import { openapi, proxy } from "plainmcp/providers";
import { textOf } from "plainmcp/testing";
import { getGlobalDispatcher, MockAgent, setGlobalDispatcher } from "undici";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { LEGACY, MODERN } from "../support/wire.js";
import { bodyOf, object, serving, single, STRING } from "./openapi-support.js";
import { text, tool, upstreamOf } from "./proxy-support.js";
import { clientOf, forwardProxy, json, mockApi, newServer, until } from "./support.js";

const GET = single({}, { method: "get" });
const POST = single({ requestBody: bodyOf(object({ a: STRING })) });
const STREAM = { "content-type": "text/event-stream" };
const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;

/** A gateway to an upstream whose tool "a" is answered by `answer`. */
async function proxying(answer, options = {}, { revision = LEGACY, ...more } = {}) {
  const upstream = await upstreamOf(revision, { "tools/list": { tools: [tool("a")] }, "tools/call": answer, ...more });
  const gateway = newServer().mount(proxy({ url: upstream.url, ...options }));
  const client = await clientOf(gateway, { revision: LEGACY });
  const calls = () => upstream.seen.filter(({ method }) => method === "tools/call");
  return { ...upstream, gateway, client, calls, call: (options?) => client.callTool("a", {}, options) };
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

describe.each([
  ["the built-in client", {}],
  ["a `fetch`", { fetch: (url, init) => fetch(url, init) }],
])("through %s", (_, way) => {
  const VALUE = JSON.stringify({ words: Array.from({ length: 20_000 }, (_, n) => `é${Math.sin(n)}`) });

  test.each([
    ["gzip", zlib.gzipSync],
    ["deflate", zlib.deflateSync],
    ["deflate", zlib.deflateRawSync],
    ["br", (text) => zlib.brotliCompressSync(text, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 } })],
    ["deflate, GZIP", (text) => zlib.gzipSync(zlib.deflateSync(text))],
    ["identity", (text) => text],
  ])("a body in %s is read", async (coding, compress) => {
    const head = { "content-type": "application/json", "content-encoding": coding };
    const api = await serving(GET, way, (_, response) => response.writeHead(200, head).end(compress(VALUE)));
    expect(textOf(await api.call())).toBe(VALUE);
    expect(api.requests[0].headers).toMatchObject({ "user-agent": "node", "accept-encoding": /gzip/ });
  });

  test("a body that is empty may name a coding, and one that is corrupt or too large is an error", async () => {
    const bodies = ["", "not gzip", zlib.gzipSync("a".repeat(2000))];
    const api = await serving(GET, { ...way, maxResponseBytes: 1000 }, (_, response) =>
      response.writeHead(200, { "content-encoding": "gzip" }).end(bodies.shift()),
    );
    expect(textOf(await api.call())).toBe("HTTP 200");
    expect(textOf(await api.call())).toContain("no complete answer");
    expect(textOf(await api.call())).toContain("more than 1000 bytes");
  });

  test.each([
    [307, 'POST {"a":"b"}'],
    [303, "GET "],
    [302, undefined],
  ])("after a %i, a write goes on as %s", async (status, expected) => {
    const api = await serving(POST, way, ({ url }, response) =>
      url === "/there" ? json(response, {}) : response.writeHead(status, { location: "/there" }).end("Moved"),
    );
    expect((await api.call({ a: "b" })).isError ?? false).toBe(!expected);
    expect(api.requests.map(({ method, body }) => `${method} ${String(body)}`)[1]).toBe(expected);
  });

  test("a proxied call follows a redirect within the origin, and no other", async () => {
    const other = await mockApi();
    const moves = [[307, "/there"], undefined, [307, other.url], [303, "/there"]];
    const answer = (response, id) => {
      const move = moves.shift();
      return move
        ? response.writeHead(move[0], { location: move[1] }).end()
        : json(response, { id, result: text("ok") });
    };
    const { call, calls } = await proxying(answer, { ...way, headers: { "X-Key": "secret" } });
    expect(textOf(await call())).toBe("ok");
    expect(calls()[1].headers["x-key"]).toBe("secret");
    expect([(await call()).isError, (await call()).isError, other.requests]).toEqual([true, true, []]);
  });

  test("a compressed stream brings progress before its answer, cut at any byte", async () => {
    const reports = [];
    async function answer(response, id, { _meta: { progressToken } }) {
      const gzip = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
      gzip.pipe(response.writeHead(200, { ...STREAM, "content-encoding": "gzip" }));
      gzip.write(
        `: ping\r\n\r\n${event({ method: "notifications/progress", params: { progressToken, progress: 1 } })}`,
      );
      await until(() => reports.length > 0);
      for (const byte of Buffer.from(event({ id, result: text("Zoë 😀") }))) gzip.write(Buffer.of(byte));
      gzip.end();
    }
    const { call } = await proxying(answer, way);
    expect(textOf(await call({ onprogress: (report) => reports.push(report) }))).toBe("Zoë 😀");
    expect(reports).toEqual([{ progress: 1 }]);
  });

  test("a broken stream is resumed from its last event, as the same caller, and the call is not sent again", async () => {
    const tenant = new AsyncLocalStorage<string>();
    const headers = () => ({ "x-tenant": tenant.getStore() ?? "none" });
    const answer = (response) =>
      response.writeHead(200, STREAM).write("id: 1\nretry: 1\ndata:\n\n", () => response.end());
    const resume = (response, last) =>
      response
        .writeHead(200, STREAM)
        .end(last === "1" ? "id: 2\ndata:\n\n" : event({ id: calls()[0].id, result: text("late") }));
    const { gateway, call, calls, requests } = await proxying(answer, { ...way, headers }, { resume });
    gateway.use((call, next) => tenant.run("ann", () => next(call)));
    expect(textOf(await call())).toBe("late");
    const resumed = requests.map(({ headers }) => headers).filter((each) => each["last-event-id"]);
    expect(resumed.map((each) => [each["last-event-id"], each["x-tenant"]].join(" "))).toEqual(["1 ann", "2 ann"]);
    expect(calls()).toHaveLength(1);
  });

  test.each([LEGACY, MODERN])("cancelling closes the call's connection, on %s", async (revision) => {
    let closed: Promise<unknown> | undefined;
    const { call, seen } = await proxying((response) => (closed = once(response, "close")), way, { revision });
    const cancel = new AbortController();
    void call({ signal: cancel.signal }).catch(() => {});
    await until(() => closed !== undefined);
    cancel.abort();
    await closed;
    const [{ id }] = seen.filter(({ method }) => method === "tools/call");
    if (revision === LEGACY) await until(() => seen.some(({ params }) => params?.requestId === id));
  });

  test("a stream that stays open after its answer is closed", async () => {
    let closed: Promise<unknown> | undefined;
    const answer = (response, id) => {
      closed = once(response, "close");
      response.writeHead(200, STREAM).write(event({ id, result: text("ok") }));
    };
    expect(textOf(await (await proxying(answer, way)).call())).toBe("ok");
    await closed;
  });
});

test.each([
  ["a block that is malformed", (id) => ({ id, result: { content: [{ type: "image" }] } })],
  ["a task in place of a result", (id) => ({ id, result: { task: { taskId: "1" } } })],
  ["an unknown kind of result", (id) => ({ id, result: { resultType: "later", content: [] } })],
  ["a question with nothing to ask", (id) => ({ id, result: { resultType: "input_required" } })],
  ["an error with no code", (id) => ({ id, error: {} })],
  ["another request's answer", (id) => ({ id: id + 1, result: text("theirs") })],
  ["no message", () => null],
])("%s is not passed on", async (_, message) => {
  const { call } = await proxying((response, id) => json(response, message(id)), {}, { revision: MODERN });
  expect(await call()).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("outcome is unknown") }],
  });
});

test("names and arguments that a header cannot hold are mirrored in base64", async () => {
  const inputSchema = object({ at: object({ city: { ...STRING, "x-mcp-header": "City" } }) });
  const lists = { revision: MODERN, "tools/list": { tools: [tool("créer", { inputSchema })] } };
  const { client, calls } = await proxying(text("ok"), {}, lists);
  const wrapped = (value) => `=?base64?${Buffer.from(value).toString("base64")}?=`;
  for (const city of ["Oslo", "", " Oslo", "a\r\nb: c", "東京", wrapped("x")]) {
    await client.callTool("creer", { at: { city } });
    const expected = { "mcp-name": wrapped("créer"), "mcp-param-city": city === "Oslo" ? city : wrapped(city) };
    expect(calls().at(-1).headers).toMatchObject(expected);
  }
});

describe("requests go where `fetch` would send them:", () => {
  test("to the `fetch` option", async () => {
    const own = vi.fn((url, init) => fetch(url, init));
    const { call, requests } = await proxying(text("ok"), { fetch: own });
    await call();
    await until(() => own.mock.calls.length === requests.length);
    expect(own.mock.calls.some(([, { body }]) => body?.includes("tools/call"))).toBe(true);
  });

  test("to a global `fetch` that has been replaced", async () => {
    const api = await serving(GET);
    vi.stubGlobal("fetch", async () => Response.json({ mocked: true }));
    expect([textOf(await api.call()), api.requests]).toEqual(['{"mocked":true}', []]);
  });

  test("to undici's global dispatcher", async () => {
    const api = await serving(GET);
    const [before, agent] = [getGlobalDispatcher(), new MockAgent()];
    onTestFinished(() => setGlobalDispatcher(before));
    setGlobalDispatcher(agent);
    agent.get(api.url).intercept({ path: "/v1/things" }).reply(200, "mocked");
    expect([textOf(await api.call()), api.requests]).toEqual(["mocked", []]);
  });
});

describe("HTTP_PROXY", () => {
  async function behindProxy(variables) {
    const through = await forwardProxy();
    for (const name of ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"])
      for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, undefined);
    for (const [name, value] of Object.entries<string>(variables(through.host))) vi.stubEnv(name, value);
    return through.seen;
  }

  test("carries a description, its calls, and all of a proxied session, with the proxy's own password", async () => {
    const seen = await behindProxy((host) => ({ HTTP_PROXY: `http://ann:p%40ss@${host}` }));
    const api = await mockApi(({ url }, response) => json(response, url === "/spec" ? GET : { sum: 3 }));
    const client = await clientOf(newServer().mount(await openapi(`${api.url}/spec`, { baseUrl: api.url })));
    expect(textOf(await client.callTool("op", {}))).toBe('{"sum":3}');
    expect(seen.map(({ line }) => line)).toEqual([`GET ${api.url}/spec`, `GET ${api.url}/things`]);

    const upstream = await proxying(text("ok"));
    expect(textOf(await upstream.call())).toBe("ok");
    await until(() => seen.length === 2 + upstream.requests.length);
    expect(new Set(seen.map(({ authorization }) => authorization))).toEqual(new Set([`Basic ${btoa("ann:p@ss")}`]));
  });

  test.each([
    ["is used without a scheme, and in lower case", (host) => ({ http_proxy: host }), 1],
    ["gives way to NO_PROXY", (host) => ({ HTTP_PROXY: host, NO_PROXY: "example.com, 127.0.0.1" }), 0],
    ["is not HTTPS_PROXY", (host) => ({ HTTPS_PROXY: host }), 0],
    // This address leads to the test's own proxy, but is not known as loopback.
    ["is not given loopback if it is elsewhere", (host) => ({ HTTP_PROXY: host.replace("127.0.0.1", "0.0.0.0") }), 0],
  ])("%s", async (_, variables, count) => {
    const seen = await behindProxy(variables);
    expect(textOf(await (await serving(GET)).call())).toBe("{}");
    expect(seen).toHaveLength(count);
  });

  test("stops start-up if it is no URL, and is not quoted", async () => {
    await behindProxy(() => ({ HTTP_PROXY: "http://ann:hunter2@" }));
    const { url } = await mockApi();
    const refusal = /^HTTP_PROXY must be a URL such as \S+$/;
    await expect(openapi(GET, { baseUrl: url })).rejects.toThrow(refusal);
    await expect(clientOf(newServer().mount(proxy({ url })))).rejects.toThrow(refusal);
  });
});
