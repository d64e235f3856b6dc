import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  addressOf,
  CLI,
  expectShop,
  LAYOUTS,
  parametersOf,
  Project,
  ROOT,
  SHOP,
  withBomAndCrlf,
} from "../toolchain/project.js";
import { post, request } from "../support/wire.js";
import { onWorkerd, RUNTIMES } from "./support/runtimes.js";

const { "Node 20": _, ...RUNNING_TYPESCRIPT } = RUNTIMES;

function orders() {
  const example = (name) => fs.readFileSync(path.join(ROOT, "examples/orders", name), "utf8");
  return new Project({
    "package.json": { type: "module", dependencies: { plainmcp: "*" } },
    "server.ts": example("server.ts"),
    "orders.ts": example("orders.ts"),
    "main.ts": 'import server from "./server.ts"; await server.run();',
  });
}

function stdio(project, { command, flags, env }, ...args) {
  const cache = { PLAINMCP_CACHE_DIR: project.cache };
  return new StdioClientTransport({ command, args: [...flags, ...args], cwd: project.root, env: { ...env, ...cache } });
}

/** The calls that every runtime must answer alike, on both generations of the protocol. */
async function expectOrders(connect) {
  for (const mode of ["legacy", { pin: "2026-07-28" }]) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(connect());
    onTestFinished(() => client.close());
    const call = (name, args) => client.callTool({ name, arguments: args });
    const structured = async (name, args) => (await call(name, args)).structuredContent;

    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["getOrder", "quoteShipping", "draftEmail", "daysBetween"]);
    expect(await structured("getOrder", { id: "A-1001" })).toEqual({
      id: "A-1001",
      status: "shipped",
      placedAt: "2030-03-01T09:30:00.000Z",
      lines: [{ sku: "KETTLE", quantity: 1 }],
      totalCents: 4900,
    });
    expect(await structured("quoteShipping", { weightKg: "2.5", zone: "europe" })).toEqual({
      cents: 1200,
      currency: "EUR",
    });
    expect(await structured("daysBetween", { from: "2028-02-28", to: "2028-03-01" })).toEqual({ result: 2 });
    const draft = { to: { name: "Zoë 😀", email: "zoe@example.com" }, orderId: "A-1001", points: ["Sent."] };
    expect((await structured("draftEmail", { draft })).body).toBe("Dear Zoë 😀,\n\nSent.");
    expect(await call("getOrder", { id: "A-9999" })).toMatchObject(failure("There is no order A-9999"));
    expect(await call("quoteShipping", { weightKg: 31, zone: "europe" })).toMatchObject(failure("weightKg"));
    expect((await client.readResource({ uri: "orders://A-1001" })).contents[0].text).toContain("KETTLE");
    const { messages } = await client.getPrompt({ name: "explainOrder", arguments: { id: "A-1001" } });
    expect(messages[0].content.text).toContain("friendly");
  }
}

const failure = (words) => ({ isError: true, content: [{ text: expect.stringContaining(words) }] });

describe.each(Object.entries(RUNTIMES))("%s", (_, runtime) => {
  test("serves the order example through plainmcp run", async () => {
    const project = orders();

    await expectOrders(() => stdio(project, runtime, CLI, "run", "server.ts"));
  });

  test("serves its built file over stdio and HTTP", async () => {
    const project = orders();
    await project.succeed([CLI, "build", "server.ts"]);
    project.remove("node_modules", "server.ts", "orders.ts");
    project.write({ "package.json": {} });

    await expectOrders(() => stdio(project, runtime, "dist/server.mjs"));
    const args = [...runtime.flags, "dist/server.mjs", "--transport", "http"];
    const url = await addressOf(project.spawn(args, { ...runtime, env: { ...runtime.env, PORT: "0" } }));
    await expectOrders(() => new StreamableHTTPClientTransport(url));
  });
});

describe.each(Object.entries(RUNNING_TYPESCRIPT))("%s, running TypeScript itself,", (_, runtime) => {
  test("serves the order example", async () => {
    const project = orders();

    await expectOrders(() => stdio(project, runtime, "main.ts"));
  });

  test("finds every call, however it is laid out", async () => {
    const project = orders();
    const server = SHOP["src/server.ts"].replace("ask.js", "ask.ts");
    project.write(
      withBomAndCrlf({ ...SHOP, "src/server.ts": server, "layouts.ts": `${LAYOUTS.source} await server.run();` }),
    );

    const { tools } = await project.serve([...runtime.flags, "layouts.ts"], {}, runtime);

    expect(parametersOf(tools)).toEqual(LAYOUTS.parameters);
    await expectShop(project, [...runtime.flags, "src/server.ts"], runtime);
  });
});

test("Bun refuses a call whose frame it has dropped", async () => {
  const project = orders();
  project.write({
    "tail.ts": `
      import { Server } from "plainmcp";
      const server = new Server({ name: "tail" });
      const add = () => server.tool(function left(a: number) { return a; });
      server.tool(function right(b: string) { return b; }); add();
      await server.run();`,
  });

  expect(await project.refusal(["--no-install", "tail.ts"], RUNTIMES.Bun)).toMatch(/tail\.ts:5: .*Bun hides/);
});

test("workerd serves the order example, with no Node compatibility", async () => {
  const url = await onWorkerd(orders());

  await expectOrders(() => new StreamableHTTPClientTransport(url));
});

test("a Worker under a public name checks a key from its bindings, and runs a CommonJS package", async () => {
  const project = new Project({
    "node_modules/old/package.json": {},
    "node_modules/old/index.js": 'exports.join = require("path").join;',
    "server.ts": `
      import { env } from "cloudflare:workers";
      import { join } from "old";
      import { Server } from "plainmcp";
      import { bearer } from "plainmcp/auth";
      const auth = bearer((token) => (token === env.API_KEY ? { subject: "owner" } : null));
      export default new Server({ name: "paths", auth }).tool(function under(name: string): string {
        return join("home", name);
      });`,
  });
  const url = await onWorkerd(
    project,
    'compatibilityFlags = ["nodejs_compat"], bindings = [(name = "API_KEY", text = "sesame")],',
  );
  // fetch would not send a Host of our choosing.
  async function call(key) {
    const headers = { host: "paths.example.com", authorization: `Bearer ${key}`, "content-type": "application/json" };
    const params = { name: "under", arguments: { name: "ann" } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
    const [reply] = await once(http.request(url, { method: "POST", headers }).end(body), "response");
    return { status: reply.statusCode, body: await text(reply) };
  }

  expect(await call("sesame")).toEqual({ status: 200, body: expect.stringContaining('"home/ann"') });
  expect((await call("guess")).status).toBe(401);
});

test.each([
  [
    "Bun",
    'console.error(`http://127.0.0.1:${Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: server.fetch }).port}/`);',
  ],
  [
    "Deno",
    'Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: ({ port }) => console.error(`http://127.0.0.1:${port}/`) }, server.fetch);',
  ],
])("server.fetch learns the caller's address from %s", async (name, serve) => {
  const runtime = RUNTIMES[name];
  const project = orders();
  project.write({
    "peer.ts": `
      import { Server } from "plainmcp";
      const server = new Server({ name: "peer" });
      server.use(async (call, next) => ({ ...(await next()), _meta: { address: call.caller.address } }));
      ${serve}`,
  });
  const url = await addressOf(project.spawn([...runtime.flags, "peer.ts"], runtime));

  const response = await post(url, request("tools/list"));

  expect(await response.text()).toContain('"address":"127.0.0.1"');
});
