// The seam, as a package of someone else's would use it.
import { AsyncLocalStorage } from "node:async_hooks";
import { type Context, createPrompt, createResource, createTool, fetchHandler, Server, ToolError } from "plainmcp";
import { logCalls, rateLimit } from "plainmcp/middleware";
import { listen } from "plainmcp/node";
import { toolSearch } from "plainmcp/providers";
import { connect, textOf } from "plainmcp/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, gate } from "./support/state.js";
import { WITH_TASKS } from "./support/till.js";
import { enveloped, httpClient, initialize, LEGACY, MODERN, request } from "./support/wire.js";

const as = (subject: string, ...scopes: string[]) => ({ auth: { subject, scopes } });
const names = async (client) => (await client.listTools()).tools.map(({ name }) => name);

function shop(options = {}) {
  const server = new Server({ name: "shop", logger() {}, ...options });
  server.tool((item: string) => `${item} bought`, { name: "buy" });
  server.tool(() => "reset", { name: "reset", tags: ["admin"] });
  server.resource("shop://prices", () => "1, 2", { cache: { scope: "public", ttlMs: 1000 }, tags: ["admin"] });
  onTestFinished(() => server.close());
  return server;
}

async function overHttp(server, revision = MODERN, options = {}) {
  const url = await listen(server, { port: 0, ...options });
  return { url, ...(await httpClient(url, revision)) };
}

describe("an async install", () => {
  test("is awaited, and its middleware keeps its place", async () => {
    const { open, opened } = gate();
    const seen = [];
    const noting = (name) => (call, next) => (call.method === "tools/call" && seen.push(name), next());
    const server = shop().use(noting("first"));
    server.use({
      async install(given) {
        await opened;
        given.use(noting("second")).use(noting("third"));
      },
    });
    server.use(noting("fourth"));
    await Promise.resolve();
    server.use(noting("fifth")).use(noting("outermost"), { outermost: true });
    const calling = connect(server).then((client) => client.callTool("buy", { item: "tea" }));
    setTimeout(open, 20);
    await calling;
    expect(seen).toEqual(["outermost", "first", "second", "third", "fourth", "fifth"]);
  });

  test("holds back the calls of a running server", async () => {
    const server = shop();
    const client = await connect(server);
    const refuse = () => Promise.reject(new ToolError("Closed."));
    server.use({ install: (given) => new Promise((resolve) => setTimeout(resolve, 20)).then(() => given.use(refuse)) });
    expect(textOf(await client.callTool("buy", { item: "tea" }))).toBe("Closed.");
  });

  test("that fails stops start-up", async () => {
    await expect(
      shop()
        .use({ install: () => Promise.reject(new Error("No key.")) })
        .ready(),
    ).rejects.toThrow("No key.");
  });
});

test("an extension declares a capability, and serves a method through the middleware", async () => {
  const server = shop().use(async (call, next) => ({ ...(await next()), through: call.method }));
  server.use({
    install(_, context) {
      context.declareCapability("com.example/stock", { units: "kg" });
      context.serveMethod("stock/get", ({ params }) => {
        if (params.item === "tea") return { kilos: 3 };
        throw new Error("the password is wrong");
      });
      expect(() => context.serveMethod("tools/call", () => ({}))).toThrow("already served");
    },
  });
  const client = await overHttp(server);
  const { extensions } = (await client.request("server/discover")).result.capabilities;
  expect(extensions).toEqual({ "com.example/stock": { units: "kg" } });
  expect((await client.request("stock/get", { item: "tea" })).result).toMatchObject({ kilos: 3, through: "stock/get" });
  expect((await client.request("stock/get", {})).error.message).toMatch(/^Internal error \(reference [\w-]+\)\.$/);
});

test("a transform changes and drops components, mounted and later ones too", async () => {
  const server = new Server({ name: "mall" }).mount(shop(), { prefix: "shop" });
  const change = (component) =>
    component.tags.includes("admin") ? undefined : { ...component, scopes: [...component.scopes, "staff"] };
  server.use({ install: (_, context) => context.transform(change) });
  const staff = await connect(server, as("ann", "staff"));
  await server.tool(() => "open", { name: "hours" }).ready();
  expect([await names(staff), await names(await connect(server, as("bob")))]).toEqual([["hours", "shop_buy"], []]);
});

test("a transform that throws stops start-up, and names the component", async () => {
  const refuse = () => {
    throw new Error("It has no owner.");
  };
  const server = shop().use({ install: (_, context) => context.transform(refuse) });
  await expect(server.ready()).rejects.toThrow('The tool "buy" cannot be served. It has no owner.');
});

test("what is hidden from a caller is missing from lists, calls, reads and searches, also through a mount", async () => {
  const child = shop().use({
    install: (_, context) => context.hide(({ tags }, { auth }) => tags.includes("admin") && auth?.subject !== "root"),
  });
  const server = new Server({ name: "mall", logger() {}, cache: { scope: "public" } }).mount(child);
  const [root, bob] = [await connect(server, as("root")), await connect(server, as("bob"))];
  expect([await names(root), await names(bob)]).toEqual([["buy", "reset"], ["buy"]]);
  expect((await root.listTools()).cacheScope).toBe("private");
  expect((await root.readResource({ uri: "shop://prices" })).cacheScope).toBe("private");
  await expect(bob.callTool("reset")).rejects.toThrow("Unknown tool: reset");
  await expect(bob.readResource({ uri: "shop://prices" })).rejects.toThrow("No resource at shop://prices");
  server.use(toolSearch());
  expect((await bob.callTool("search_tools", { query: "reset" })).structuredContent).toEqual({ tools: [] });
  expect(textOf(await bob.callTool("call_tool", { name: "reset" }))).toContain("There is no tool");
  expect(textOf(await root.callTool("call_tool", { name: "reset" }))).toBe("reset");
});

test("an extension's own tool option hooks into each step, inside `once`", async () => {
  const steps = [];
  await using server = new Server({ name: "shop" });
  server.tool((item: string) => item, { name: "buy", audit: "sales", once: { key: (item) => item } });
  server.tool(() => "free", { name: "browse" });
  const hooks = ({ options }) => ({
    define: (definition) => ({ ...definition, _meta: { audit: options.audit } }),
    run: (call, next) => (steps.push("run"), next(call)),
    prepare: (args, call, next) => next({ item: args.item.trim() }, call),
    execute: (values, call, next) => (steps.push(values), next(values, call)),
  });
  server.use({ install: (_, context) => context.wrapTools("audit", hooks) });
  const client = await connect(server);
  for (const item of [" tea", "tea "]) expect(textOf(await client.callTool("buy", { item }))).toBe("tea");
  await client.callTool("browse");
  expect(steps).toEqual(["run", ["tea"], "run"]);
  expect((await client.listTools()).tools.map(({ _meta }) => _meta)).toEqual([{ audit: "sales" }, undefined]);
});

test("an extension hears of each event in order, and reaches its parent and a store", async () => {
  const heard = [];
  const child = shop().use({
    install(_, context) {
      for (const event of ["start", "mount", "listen", "drain", "close"])
        context.on(event, async () => heard.push(`${event} ${context.phase} in ${context.root.config.info.name}`));
    },
  });
  const parent = new Server({ name: "mall" }).mount(child);
  await connect(parent);
  let store;
  child.use({ install: async (_, { storage }) => (store = await storage.open()) });
  await child.ready();
  expect([await store.swap("visits", undefined, "1"), await store.get("visits")]).toEqual([true, "1"]);
  await listen(parent, { port: 0 });
  await parent.close();
  expect(heard.map((line) => line.replace(" in mall", ""))).toEqual([
    "start new",
    "mount serving",
    "listen serving",
    "drain serving",
    "close closed",
  ]);
});

test("a provider makes its components from functions", async () => {
  await using server = new Server({
    name: "db",
    async *lifespan() {
      yield "pool";
    },
  });
  const components = [];
  async function start() {
    for (const table of ["users", "orders"]) {
      const count = (least: number, ctx: Context) => `${table} ${least} ${String(ctx.state)}`;
      components.push(await createTool(server, count, { name: `count_${table}` }));
    }
    components.push(await createResource(server, "db://rows/{id}", (id: number) => ({ id })));
    components.push(await createPrompt(server, (table: string) => `Explain ${table}.`, { name: "explain" }));
  }
  const client = await connect(server.mount({ start, components: () => components }));
  expect(textOf(await client.callTool("count_orders", { least: "2" }))).toBe("orders 2 pool");
  expect(textOf(await client.callTool("count_users", { least: "x" }))).toContain("least must be a number");
  expect((await client.readResource({ uri: "db://rows/7" })).contents[0].text).toBe('{"id":7}');
  expect((await client.getPrompt({ name: "explain", arguments: { table: "t" } })).messages).toHaveLength(1);
});

describe("a transport of one's own", () => {
  test("has its messages answered, with no scopes unless it is given some, and is closed with the server", async () => {
    const server = shop().tool(() => "yes", { name: "audit", scopes: ["audit"] });
    const sent = [];
    const transport = { send: (text) => sent.push(JSON.parse(text)), close: () => void sent.push("closed") };
    const call = JSON.stringify(enveloped(request("tools/call", { name: "audit" })));
    (await server.connect(transport)).receive(call);
    const connection = await server.connect({ send: transport.send }, as("ann", "audit"));
    connection.receive(new TextEncoder().encode(call));
    connection.receive("{");
    await server.close();
    expect(sent).toMatchObject([
      { error: { code: -31403 } },
      { result: { content: [{ text: "yes" }] } },
      { error: { code: -32700 } },
      "closed",
    ]);
  });

  test("must say who calls a server that has `auth`", async () => {
    const server = shop({ auth: { verify: () => null } });
    await expect(server.connect({ send() {} })).rejects.toThrow("needs the caller's `auth`");
  });
});

describe("routes", () => {
  const echo = (name) => (_request, _auth, params) => Response.json({ name, ...params });

  test("match the most specific pattern, and never take MCP's own paths", async () => {
    const server = shop().route("/*", echo("rest")).route("/users/:id", echo("user")).route("/users/me", echo("me"));
    server.route("/:kind/:id", echo("any"));
    const { url, request: send } = await overHttp(server);
    const get = async (path) => (await fetch(new URL(path, url))).json();
    expect(await Promise.all(["/users/me", "/users/é%2F/", "/users/:", "/a/b", "/a/b/c", "/health"].map(get))).toEqual([
      { name: "me" },
      { name: "user", id: "é/" },
      { name: "user", id: ":" },
      { name: "any", kind: "a", id: "b" },
      { name: "rest", "*": "a/b/c" },
      { status: "serving" },
    ]);
    expect((await fetch(new URL("/users/%E9", url))).status).toBe(400);
    expect((await send("tools/list")).result.tools).toHaveLength(2);
  });

  test("cannot be added twice", () => {
    const server = shop().route("/a", echo("")).route("/b/:id", echo(""));
    for (const path of ["/a/", "/b/:name"]) expect(() => server.route(path, echo(""))).toThrow("already a route");
  });

  test("have their own methods and origins, in a preflight too", async () => {
    const server = shop({ allowedOrigins: ["https://app.example"] }).route("/any", echo("any"));
    server.route("/put", echo("put"), { methods: ["PUT"], allowedOrigins: ["https://partner.example"] });
    const { url } = await overHttp(server);
    async function preflight(path, origin) {
      const headers = { origin, "access-control-request-method": "PATCH" };
      const reply = await fetch(new URL(path, url), { method: "OPTIONS", headers });
      return [reply.status, reply.headers.get("access-control-allow-methods")];
    }
    expect(await preflight("/any", "https://app.example")).toEqual([204, "PATCH"]);
    expect(await preflight("/put", "https://partner.example")).toEqual([204, "PUT"]);
    expect(await preflight("/put", "https://app.example")).toEqual([403, null]);
    expect(await preflight("/mcp", "https://partner.example")).toEqual([403, null]);
    const refused = await fetch(new URL("/put", url));
    expect([refused.status, refused.headers.get("allow")]).toEqual([405, "PUT"]);
  });
});

describe("a public result", () => {
  const scopesOf = async (server) => {
    const client = await connect(server, as("root"));
    return [(await client.listTools()).cacheScope, (await client.readResource({ uri: "shop://prices" })).cacheScope];
  };
  const publicShop = () => shop({ cache: { scope: "public", ttlMs: 1000 } });

  test("becomes private behind middleware, even for a caller whose result it leaves alone", async () => {
    const filter = async (call, next) =>
      call.caller.auth.subject === "root" ? next() : { ...(await next()), tools: [] };
    expect(await scopesOf(publicShop().use(filter))).toEqual(["private", "private"]);
    const parent = new Server({ name: "mall", cache: { scope: "public" } }).mount(publicShop().use(filter));
    expect(await scopesOf(parent)).toEqual(["private", "private"]);
  });

  test("stays public behind middleware that is the same for all", async () => {
    const server = publicShop()
      .use(logCalls())
      .use(rateLimit({ calls: 9 }));
    expect(await scopesOf(server.use((_, next) => next(), { sameForAll: true }))).toEqual(["public", "public"]);
  });
});

test.each([
  [() => new Server({ name: "a", maskErrorDetail: false }), "Did you mean `maskErrorDetails`?"],
  [() => new Server({ name: "a", cache: { ttl: 5 } }), "Did you mean `ttlMs`?"],
  [() => new Server({ name: "a", limits: { maxDept: 5 } }), "Did you mean `maxDepth`?"],
  [() => shop().disable({ tags: ["admin"] }), "Did you mean `tag`?"],
  [() => shop().disable({ tag: ["admin"] }), "takes one name"],
  [() => shop().enable(["buy", "reset"]), "takes one name"],
  [() => shop().remove({ name: "buy", tag: "admin" }), "takes one name"],
  [() => shop().mount(shop(), { scope: ["admin"] }), "Did you mean `scopes`?"],
  [() => shop().mount(shop(), { scopes: "admin" }), "must be a list"],
  [() => shop().route("/a", () => new Response(), { scope: ["admin"] }), "Did you mean `scopes`?"],
  [() => shop().route("/a", () => new Response(), { public: true, scopes: ["admin"] }), "Remove one of the two"],
  [() => shop().use(Promise.resolve(logCalls())), "Is an `await` missing?"],
  [() => shop().run({ prot: 80 }), "Did you mean `port`?"],
  [() => listen(shop(), { hosts: "::1" }), "Did you mean `host`?"],
  [() => fetchHandler(shop(), { jsonReponse: true }), "Did you mean `jsonResponse`?"],
  [() => rateLimit({ calls: 1, window: 5 }), "Did you mean `windowMs`?"],
  [() => logCalls({ includeValue: true }), "Did you mean `includeValues`?"],
  [() => toolSearch({ pinned: [{ tags: "a" }] }), "Did you mean `tag`?"],
])("a misspelt option is refused: %s", async (attempt, message) => {
  await expect((async () => attempt())()).rejects.toThrow(message);
});

test("with jsonResponse, nothing opens a stream that stays open", async () => {
  const server = shop();
  const legacy = await overHttp(server, LEGACY, { jsonResponse: true });
  const refused = await legacy.listen();
  expect([refused.status, refused.headers.get("allow")]).toEqual([405, "POST"]);
  const { capabilities } = (await (await legacy.send(initialize())).json()).result;
  expect(capabilities.resources).toEqual({ listChanged: false, subscribe: false });
  const modern = await httpClient(legacy.url, MODERN);
  const listening = await modern.request("subscriptions/listen", { notifications: { toolsListChanged: true } });
  expect(listening.error.message).toContain("opens no streams");
});

test("listening for tasks needs the tasks capability", async () => {
  const { url, request: send } = await overHttp(shop());
  const params = { notifications: { taskIds: ["a"] } };
  expect((await send("subscriptions/listen", params)).error.code).toBe(-32021);
  const able = await httpClient(url, MODERN, { capabilities: WITH_TASKS });
  const reply = await able.send(request("subscriptions/listen", params));
  expect(reply.headers.get("content-type")).toBe("text/event-stream");
  await reply.body.cancel();
});

test("what the first request starts does not keep that request's async context", async () => {
  const storage = new AsyncLocalStorage();
  const seen = [];
  const note = () => void seen.push(storage.getStore());
  await using server = new Server({
    name: "lazy",
    async *lifespan() {
      setTimeout(note, 1);
      yield;
    },
  });
  server.mount({ start: note, components: () => [] });
  await storage.run("alice", () => server.fetch(new Request("http://localhost/health")));
  await storage.run("bob", () => server.mount({ start: note, components: () => [] }).ready());
  await eventually(() => expect(seen).toEqual([undefined, undefined, undefined]));
});
