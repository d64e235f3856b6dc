import { type Server } from "plainmcp";
import { codeMode } from "plainmcp/code";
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
