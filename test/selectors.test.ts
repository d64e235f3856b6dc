import { type Server } from "plainmcp";
import { codeMode } from "plainmcp/code";
import { listen } from "plainmcp/node";
import { proxy, toolSearch } from "plainmcp/providers";
import { expect, test } from "vitest";
import { mockApi, newServer, until } from "./providers/support.js";

const reset = () => 1;
const shop = () =>
  newServer()
    .tool(reset, { tags: ["admin"] })
    .prompt(() => "Hi", { name: "greet" });

test.each([
  [() => shop().disable("rest"), 'server.disable("rest") matches nothing. Did you mean "reset"?'],
  [() => shop().disable({ tag: "admins" }), 'matches nothing. Did you mean "admin"?'],
  [() => shop().enable({ name: "other" }), "matches nothing. Use a name as it is listed"],
  [() => shop().remove("rest"), 'server.remove("rest") matches nothing. Did you mean "reset"?'],
  [() => newServer().remove("reset").tool(reset), "matches nothing. It removes only what was added before it."],
  [() => newServer().mount(shop(), { prefix: "a" }).disable("reset"), 'Did you mean "a_reset"?'],
  [() => shop().use(toolSearch({ pinned: ["rest"] })), '`pinned` "rest" matches no tool. Did you mean "reset"?'],
  [() => shop().use(codeMode({ pinned: ["greet"] })), '`pinned` "greet" matches no tool.'],
])("a selector that matches nothing stops start-up, with its file and line: %s", async (make, words) => {
  const { message } = await make()
    .ready()
    .then(
      () => new Error("It started."),
      (error) => error,
    );
  expect(message).toContain(words);
  expect(message).toMatch(/selectors\.test\.ts:\d+: /);
});

test("one that matches what is disabled, removed or mounted does not", async () => {
  const server = newServer().mount(shop(), { prefix: "a" }).tool(reset);
  await server
    .remove("reset")
    .remove("a_greet")
    .disable("a_reset")
    .use(toolSearch({ pinned: [{ tag: "admin" }] }))
    .ready();
  expect([server.list("tool"), server.list("prompt"), server.log]).toEqual([[], [], []]);
});

test("one that may be meant for an upstream whose lists are not known is only logged", async () => {
  const down = await mockApi((_, response) => response.writeHead(503).end());
  for (const options of [{}, { perUser: true }]) {
    const gateway = (): Server & { log } => {
      const inner = newServer().mount(proxy({ url: down.url, ...options }), { prefix: "crm" });
      return shop().mount(inner) as never;
    };
    const server = gateway().disable("crm_delete");
    await server.ready();
    expect(server.log).toContainEqual({ level: "warning", message: expect.stringContaining("matches nothing so far") });
    await expect(gateway().disable("rest").ready()).rejects.toThrow("matches nothing");
  }
});

/** A gateway that starts while its upstream is down. `comeUp` resolves once the upstream's tools are known. */
async function gatewayToLateShop(restrict: (gateway: Server) => unknown) {
  const upstream = shop().tool(reset, { name: "browse" });
  const target = await listen(upstream, { port: 0 });
  let isUp = false;
  const fetchIfUp = async (url, init) => (isUp ? fetch(url, init) : new Response(null, { status: 503 }));
  const inner = newServer().tool(reset, { name: "own" });
  inner.mount(proxy({ url: String(target), fetch: fetchIfUp }), { prefix: "shop" });
  const gateway = newServer().mount(inner);
  restrict(gateway);
  await gateway.ready();
  isUp = true;
  await until(() => inner.list("tool").length > 1);
  return { gateway, upstream, names: () => gateway.list("tool").map(({ name }) => name) };
}

test.each(["disable", "remove"])(
  "an upstream that comes up is not served while its %s matches nothing",
  async (verb) => {
    const { gateway, upstream, names } = await gatewayToLateShop((server) => server[verb]("shop_rest"));
    expect(names()).toEqual(["own"]);
    expect(gateway.log.filter(({ level }) => level === "error").map(({ message }) => message)).toEqual([
      expect.stringMatching(/selectors\.test\.ts:\d+: .* matches nothing\. Did you mean "shop_reset"\? .* not served/),
    ]);

    upstream.tool(reset, { name: "rest" });
    await until(() => names().length > 1);
    expect(names()).toEqual(["own", "shop_reset", "shop_browse"]);
  },
);

test("one that matches once its upstream is up leaves the rest served, even if its match then goes", async () => {
  const { upstream, names } = await gatewayToLateShop((server) => server.disable("shop_reset"));
  expect(names()).toEqual(["own", "shop_browse"]);
  upstream.remove("reset").tool(reset, { name: "buy" });
  await until(() => names().includes("shop_buy"));
});

test("a mounted server goes on being served when it removes what it had disabled and its parent had named", async () => {
  const inner = shop().disable("reset");
  const server = newServer().mount(inner).disable("reset");
  await server.ready();
  await inner.remove("reset").tool(reset, { name: "browse" }).ready();
  expect(server.list("tool").map(({ name }) => name)).toEqual(["browse"]);
});

test("a running server logs a removal that misses, but not one that is repeated or makes room", async () => {
  const server = shop();
  await server.ready();
  await server.remove("greet").remove("new").tool(reset, { name: "new" }).ready();
  await server.remove("greet").ready();
  await server.remove("rest").ready();
  await until(() => server.log.length > 0);
  const message = expect.stringContaining('server.remove("rest") matches nothing. Did you mean "reset"?');
  expect(server.log).toEqual([{ level: "warning", message }]);
});

test("on a running server it is logged, and holds for what comes later", async () => {
  const server = shop();
  await server.ready();
  server.disable("later");
  await until(() => server.log.length > 0);
  expect(server.log).toEqual([{ level: "warning", message: expect.stringContaining("matches nothing so far") }]);
  await server.tool(reset, { name: "later" }).ready();
  expect(server.list("tool")).toHaveLength(1);
});

test("a provided name that no function takes stops start-up if clients send one that is nearly the same", async () => {
  const server = newServer().provide({ userID: () => "ana" });
  server.tool((userId: string) => userId, { name: "whoAmI" });
  await expect(server.ready()).rejects.toThrow(/`userID` is provided, but no function takes it.*clients send `userId`/);
});
