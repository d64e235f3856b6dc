import { McpUiResourceMetaSchema, McpUiToolMetaSchema } from "@modelcontextprotocol/ext-apps";
import { type DateOnly, Server, type ToolOptions } from "plainmcp";
import { codeMode } from "plainmcp/code";
import { listen } from "plainmcp/node";
import { asTools, proxy, toolSearch } from "plainmcp/providers";
import { connect, textOf } from "plainmcp/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { json, mockApi } from "./providers/support.js";
import { onDisk } from "./support/state.js";
import { taskClient } from "./support/task-scenarios.js";
import { httpClient, LEGACY, MODERN } from "./support/wire.js";

interface Order {
  orderId: number;
  /** Total in EUR */
  total: number;
  /** When the warehouse handed the parcel to the carrier. */
  shipped_at?: Date;
  /** Local time */
  day: DateOnly;
  units: bigint;
  customer: { name: string; address: { city: string; position: { lat: number } } };
  link: URL | null;
}

const MIME_TYPE = "text/html;profile=mcp-app";
const APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [MIME_TYPE] } } };
const NO_ORIGINS = { connectDomains: [], resourceDomains: [], frameDomains: [] };

const orders = (): Order[] => [];
const sales = () => [{ day: "2027-01-01", total: 3, note: "" }];
const seats = () => ({ show: "Antigone", startsAt: new Date(0) });
const book = (show: string, seat?: { row: string }) => `Booked ${show} ${seat?.row}`;

function newServer(name = "shop") {
  const server = new Server({ name, logger: () => {} });
  onTestFinished(() => server.close());
  return server;
}

function theatre() {
  const server = newServer("the theatre");
  server.tool(seats, { view: () => import("./fixtures/views/seats.js") });
  server.tool(book, { visibility: ["app"] });
  server.tool(() => "Refunded", { name: "refund", scopes: ["refunds"] });
  server.tool(() => "Planned", { name: "plan", visibility: ["model"] });
  // A string in Preact's own code, and not in the view's.
  server.tool(() => "Styled", { name: "style" });
  return server;
}

async function clientOf(server, options = {}) {
  const client = await connect(server, options);
  onTestFinished(() => client.close());
  const tools = async () => Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  async function view(name) {
    const [page] = (await client.readResource({ uri: (await tools())[name]._meta.ui.resourceUri })).contents;
    const settings = JSON.parse(/id="plainmcp-view">(.*?)<\/script>/.exec(page.text)[1]);
    const calls = Object.fromEntries(Object.entries(settings.calls).map(([own, { name }]) => [own, name]));
    return { ...page, settings, calls };
  }
  const uris = async () => (await client.listResources()).resources.map(({ uri }) => uri);
  return Object.assign(client, { tools, view, uris });
}

async function urlOf(server) {
  return (await listen(server, { port: 0 })).href;
}

describe("a built-in view", () => {
  test.each([MODERN, LEGACY])("is a resource that its tool names, and changes no result, on %s", async (revision) => {
    const server = newServer().tool(sales, { view: "table", meta: { team: "web" } });
    server.tool(sales, { name: "plain", view: false });
    const client = await clientOf(server, { revision, apps: false });

    const { sales: listed, plain } = await client.tools();
    const page = await client.view("sales");

    expect(McpUiToolMetaSchema.parse(listed._meta.ui)).toEqual({ resourceUri: "ui://shop/sales" });
    expect([listed._meta.team, plain._meta]).toEqual(["web", undefined]);
    expect(await client.uris()).toEqual(["ui://shop/sales"]);
    expect(page).toMatchObject({ uri: "ui://shop/sales", mimeType: MIME_TYPE });
    expect(McpUiResourceMetaSchema.parse(page._meta.ui)).toEqual({ csp: NO_ORIGINS, prefersBorder: true });
    expect(Buffer.byteLength(page.text)).toBeLessThan(400_000);
    expect(await client.callTool("sales")).toEqual(await client.callTool("plain"));
  });

  test("takes its headings and formats from the return type", async () => {
    const server = newServer().tool(() => ({ count: 0, orders: orders() }), { name: "page", view: "table" });

    const { layout } = (await (await clientOf(server)).view("page")).settings;

    expect(layout).toMatchObject({ rowsKey: "orders", isOpen: false, summary: [{ heading: "Count" }] });
    expect(layout.columns.map(({ heading, format, description }) => [heading, format, description])).toEqual([
      ["Order ID", "number", undefined],
      ["Total in EUR", "number", undefined],
      ["Shipped at", "date-time", "When the warehouse handed the parcel to the carrier."],
      ["Day (Local time)", "date", undefined],
      ["Units", "bigint", undefined],
      ["Customer · Name", "text", undefined],
      ["Customer · Address · City", "text", undefined],
      ["Customer · Address · Position", "text", undefined],
      ["Link", "text", undefined],
    ]);
  });

  test("takes them from an `output` schema, and leaves them to the page where there is no type", async () => {
    const output = z.array(z.object({ day: z.iso.date().meta({ title: "Sold on" }), total: z.number() }));
    const server = newServer().tool(sales, { output, view: { chart: "bar", x: "day", y: "total" } });
    server.tool((): unknown => [], { name: "loose", view: { chart: "line", x: "any", y: "key" } });
    server.tool((): Record<string, number>[] => [], { name: "open", view: "table" });
    const client = await clientOf(server);

    expect((await client.view("sales")).settings.layout.columns[0]).toMatchObject({
      heading: "Sold on",
      format: "date",
    });
    for (const name of ["loose", "open"])
      expect((await client.view(name)).settings.layout).toMatchObject({ columns: [], isOpen: true });
  });
});

describe("start-up stops", () => {
  const component = () => {};
  test.each([
    [{ view: "tabel" }, '`view` must be "table"'],
    [{ view: { chart: "pie", x: "day", y: "total" } }, '`chart` must be "line" or "bar"'],
    [{ view: { chart: "bar", x: "day", y: [] } }, "needs `x`"],
    [{ view: { chart: "bar", x: "day", y: "total", title: "" } }, "has no option `title`"],
    [{ view: { chart: "bar", x: "dya", y: "total" } }, 'is no value of the result\'s rows. Did you mean "day"?'],
    [{ view: { chart: "bar", x: "day", y: ["total", "note"] } }, 'is "note", which is not a number'],
    [{ view: "table", output: false, text: () => "" }, "its view would get no data"],
    [{ view: component }, "Its view was not bundled"],
    [{ view: { component, scp: {} } }, "has no option `scp`"],
    [{ view: { component, csp: { connectDomains: "https://a.test" } } }, "must be a list of origins"],
    [{ view: { component, csp: { frameDomains: ["https://a.test; script-src *"] } } }, "which is no origin"],
    [{ view: { component, permissions: { camera: false } } }, "Each of `permissions` must be `{}`"],
    [{ visibility: "app" }, "`visibility` must be"],
    [{ visibility: [] }, "`visibility` must be"],
  ])("for %j", async (options: ToolOptions, message) => {
    const starting = newServer().tool(sales, options).ready();

    await expect(starting).rejects.toThrow(/views\.test\.ts:\d+: The tool "sales" cannot be served/);
    await expect(starting).rejects.toThrow(message);
  });

  test("for a result with no rows, or with two lists", async () => {
    const server = newServer().tool(seats, { view: "table" });
    server.tool(() => {}, { name: "nothing", view: "table" });
    server.tool(() => ({ open: orders(), closed: orders() }), { name: "both", view: "table" });

    await expect(server.ready()).rejects.toThrow(
      /"seats".*needs rows.*\n.*"nothing".*needs rows.*\n.*`open` and `closed`/,
    );
  });

  test("for a reshape that cuts what a chart plots", async () => {
    const server = newServer().tool(sales, { view: { chart: "line", x: "day", y: "total" } });

    await expect(server.reshape("sales", { pick: ["day"] }).ready()).rejects.toThrow('The `y` of its chart is "total"');
  });
});

describe("a component", () => {
  test("reaches the origins that it declares, and no others", async () => {
    const csp = { connectDomains: ["wss://live.example.com"], resourceDomains: ["https://*.example.com:8443"] };
    const server = newServer().tools(
      { seats, sales },
      { seats: { view: { component: () => import("./fixtures/views/seats.js"), csp, permissions: { camera: {} } } } },
    );

    const { _meta, text } = await (await clientOf(server)).view("seats");

    expect(_meta.ui).toEqual({ csp: { ...NO_ORIGINS, ...csp }, permissions: { camera: {} }, prefersBorder: true });
    expect(text).toMatch(/default-src 'none';.* connect-src wss:\/\/live\.example\.com; frame-src 'none'/);
    expect(text.match(/<script[\s>]/g)).toHaveLength(3);
  });

  test("is told of the tools that its code names and its caller may use", async () => {
    const server = theatre();
    const callsFor = async (scopes) =>
      (await (await clientOf(server, { auth: { subject: "ann", scopes } })).view("seats")).calls;

    expect(await callsFor([])).toEqual({ book: "book" });
    expect(await callsFor(["refunds"])).toEqual({ book: "book", refund: "refund" });
  });
});

describe("a view follows its tool", () => {
  test("in scopes, `allow`, and what a mount or an extension adds to those", async () => {
    const child = newServer().tool(sales, {
      view: "table",
      scopes: ["sales"],
      allow: ({ subject }) => subject !== "bob",
    });
    const server = newServer("gateway").mount(child, { scopes: ["staff"] });
    server.use({ install: (_, { hide }) => hide(({ kind }, { auth }) => kind === "tool" && auth.subject === "cy") });
    async function outcome(subject, scopes = ["sales", "staff"]) {
      const client = await clientOf(server, { auth: { subject, scopes } });
      const isRead = await client.readResource({ uri: "ui://shop/sales" }).then(Boolean, () => false);
      return [(await client.uris()).length, isRead];
    }

    expect(await outcome("ann")).toEqual([1, true]);
    for (const refused of [["ann", ["sales"]], ["ann", ["staff"]], ["bob"], ["cy"]])
      expect(await outcome(...refused)).toEqual([0, false]);
  });

  test("as it is added, disabled and removed", async () => {
    const server = newServer();
    const client = await clientOf(server);

    await server.tool(sales, { view: "table" }).ready();
    expect(await client.uris()).toEqual(["ui://shop/sales"]);
    const [before] = server.list("resource");
    await server.tool(seats).ready();
    expect(server.list("resource")[0]).toBe(before);
    server.disable("sales");
    expect(await client.uris()).toEqual([]);
    server.enable("sales");
    expect(await client.uris()).toHaveLength(1);
    server.remove("sales");
    expect(await client.uris()).toEqual([]);
  });

  test("through mounts of like servers and of one server twice, inside their middleware", async () => {
    const [east, west] = [theatre(), theatre()];
    const seen = [];
    east.use((call, next) => (seen.push(call.method), next()));
    const region = newServer("region").mount(east, { prefix: "east" }).mount(west, { prefix: "west" });
    const server = newServer("all").mount(region, { prefix: "uk" }).mount(west, { prefix: "again" });
    const client = await clientOf(server.tool(book));

    expect(await client.uris()).toEqual(
      ["uk_east", "uk_west", "again"].map((each) => `ui://the-theatre/${each}_seats`),
    );
    expect(seen).not.toContain("resources/read");
    for (const prefix of ["uk_east", "uk_west", "again"])
      expect((await client.view(`${prefix}_seats`)).calls).toEqual({
        book: `${prefix}_book`,
        refund: `${prefix}_refund`,
      });
    expect(seen).toContain("resources/read");
    expect(client.getServerCapabilities().extensions).toEqual(APPS.extensions);
  });

  test("through a reshape", async () => {
    const server = theatre().tool(orders, { view: "table" });
    server.reshape("orders", { name: "recent", title: "Recent orders", pick: ["total", "customer.name"] });
    server.reshape("book", {
      name: "reserve",
      arguments: { show: { value: "Woyzeck" }, "seat.row": { name: "line" } },
    });
    const client = await clientOf(server);

    const { uri, settings } = await client.view("recent");

    expect([uri, settings.title]).toEqual(["ui://the-theatre/recent", "Recent orders"]);
    expect(settings.layout.columns.map(({ path }) => path.join("."))).toEqual(["total", "customer.name"]);
    expect((await client.view("seats")).calls.book).toBe("reserve");
    expect(await client.call(book, "Antigone", { row: "C" })).toBe("Booked Woyzeck C");
  });

  test("through two proxies of like servers", async () => {
    const server = newServer("gateway");
    for (const prefix of ["east", "west"]) server.mount(proxy({ url: await urlOf(theatre()) }), { prefix });
    const client = await clientOf(server.reshape("west_book", { name: "reserve" }));

    expect(await client.uris()).toEqual(["ui://the-theatre/east_seats", "ui://the-theatre/west_seats"]);
    expect(await client.view("east_seats")).toMatchObject({
      uri: "ui://the-theatre/east_seats",
      _meta: { ui: { csp: NO_ORIGINS } },
      calls: { book: "east_book" },
    });
    expect((await client.view("west_seats")).calls).toEqual({ book: "reserve" });
    expect(await (await clientOf(server, { apps: false })).tools()).not.toHaveProperty("east_book");
  });

  test("through a proxy of another server, which need not list it", async () => {
    const uri = "ui://clock/face.html";
    const results = {
      "server/discover": { supportedVersions: [MODERN], capabilities: { tools: {} } },
      "tools/list": { tools: [{ name: "time", inputSchema: { type: "object" }, _meta: { ui: { resourceUri: uri } } }] },
      "resources/read": { contents: [{ uri, mimeType: MIME_TYPE, text: "<p>Noon" }] },
    };
    const upstream = await mockApi((_, response) => {
      const { id, method } = JSON.parse(String(upstream.requests.at(-1).body));
      const result = { resultType: "complete", ttlMs: 0, cacheScope: "public", ...results[method] };
      json(response, { jsonrpc: "2.0", id, result });
    });
    const client = await clientOf(newServer().mount(proxy({ url: upstream.url }), { prefix: "clock" }));

    expect((await client.tools()).clock_time._meta.ui.resourceUri).toBe(uri);
    expect((await client.readResource({ uri })).contents[0].text).toBe("<p>Noon");
  });

  test("past tool search, with the tools that it calls kept from the model", async () => {
    const server = theatre().use(toolSearch());
    const visibilities = async (options) =>
      Object.values(await (await clientOf(server, options)).tools()).map(({ name, _meta }) => [
        name,
        _meta?.ui?.visibility,
      ]);

    const own = [
      ["search_tools", undefined],
      ["call_tool", undefined],
    ];
    expect(await visibilities({})).toEqual([...own, ["seats", undefined], ["book", ["app"]], ["refund", ["app"]]]);
    expect(await visibilities({ apps: false })).toEqual(own);
  });
});

describe("a tool that is only for views", () => {
  test("does not exist for a client without MCP Apps", async () => {
    const server = theatre();
    const [withApps, without] = [await clientOf(server), await clientOf(server, { apps: false })];

    expect((await withApps.tools()).book._meta).toEqual({ ui: { visibility: ["app"] } });
    expect(await withApps.call(book, "Antigone")).toMatch(/^Booked/);
    expect(Object.keys(await without.tools())).toEqual(["seats", "refund", "plan", "style"]);
    await expect(without.call(book, "Antigone")).rejects.toThrow("Unknown tool: book");
    expect(await (await clientOf(server, { revision: "2025-03-26" })).tools()).not.toHaveProperty("book");
  });

  test("is out of the model's reach through search, `call_tool` and code", async () => {
    const client = await clientOf(theatre().use(codeMode({ writes: "allow" })));
    const code = 'return tools.book({ show: "Antigone" })';

    expect(textOf(await client.callTool("search_tools", { query: "book" }))).not.toContain("show");
    expect(textOf(await client.callTool("call_tool", { name: "book" }))).toContain('There is no tool "book"');
    expect(textOf(await client.callTool("run_code", { code }))).toContain("There is no such tool");
  });

  test("runs as a task", async () => {
    await using server = new Server({ name: "shop", store: onDisk().open(), logger: () => {} });
    server.tool(book, { visibility: ["app"], task: true });
    const capabilities = { extensions: { ...APPS.extensions, "io.modelcontextprotocol/tasks": {} } };
    const client = await httpClient(await urlOf(server), MODERN, { capabilities });

    const { result } = await client.request("tools/call", { name: "book", arguments: { show: "Antigone" } });

    const task = await taskClient(client).until(result.taskId, "completed");
    expect(textOf(task.result)).toMatch(/^Booked Antigone/);
  });

  test("is listed in an HTTP session whose client has very many capabilities", async () => {
    const capabilities = { ...APPS, experimental: { notes: { text: "x".repeat(600) } } };
    const client = await httpClient(await urlOf(theatre()), LEGACY, { capabilities });

    expect(JSON.stringify(await client.request("tools/list"))).toContain('"name":"book"');
  });
});

test("a model that lists resources through a tool is not offered the views", async () => {
  const client = await clientOf(theatre().use(asTools()));

  expect(textOf(await client.callTool("list_resources"))).toBe('{"resources":[]}');
});
