import { type DateOnly, Server, ToolError } from "plainmcp";
import { connect } from "plainmcp/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { openView, shows, soon, tabInto } from "./support.js";

interface Order {
  id: number;
  customer: string;
  /** Total in EUR */
  total: number | null;
  placedAt: Date;
  isPaid: boolean;
  receipt?: URL;
}

const MARKUP = '<img src=x onerror="document.title=1"></script>';

function orders(count = 3): Order[] {
  if (count < 0) throw new ToolError(`No orders for ${MARKUP}`);
  return Array.from({ length: count }, (_, at) => ({
    id: 1001 + at,
    customer: ["Zoë", MARKUP, "adam"][at] ?? `Customer ${at}`,
    total: at === 1 ? null : 1200.5 - at * 300,
    placedAt: new Date(Date.UTC(2027, 0, 9 + at, 12, 30)),
    isPaid: at === 0,
    receipt: [new URL("https://example.com/1"), new URL("https://example.com/2")][at],
  }));
}

const sales = (): { day: DateOnly; web: number; shop: number | null }[] => [
  { day: "2027-01-03", web: 30, shop: 7 },
  { day: "2027-01-01", web: 10, shop: null },
  { day: "2027-01-02", web: 25.5, shop: 4 },
];

const loose = (value: unknown): unknown => value;

const server = new Server({ name: "shop", logger: () => {} });
server.tool(orders, { view: "table" });
server.tool(orders, { name: "totals", view: { chart: "line", x: "placedAt", y: "total" } });
server.tool(sales, { view: { chart: "line", x: "day", y: ["web", "shop"] } });
server.tool(sales, { name: "bars", view: { chart: "bar", x: "day", y: "web" } });
server.tool(loose, { view: "table" });

let client;
beforeAll(async () => {
  client = await connect(server);
});
afterAll(() => server.close());

const column = (view, at) => view.locator(`tbody td:nth-child(${at})`).allInnerTexts();

/** For each of 30 strips of the chart from left to right, how many of its pixels have this colour. */
const inkOf = (view, colour) =>
  view.locator("canvas").evaluate((canvas, [red, green, blue]) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const strips = Array.from({ length: 30 }, () => 0);
    for (let at = 0; at < data.length; at += 4)
      if (data[at] === red && data[at + 1] === green && data[at + 2] === blue)
        strips[Math.floor((((at / 4) % width) / width) * 30)]++;
    return strips;
  }, colour);

const [BLUE, ORANGE, PALE_BLUE] = [
  [37, 99, 235],
  [217, 107, 11],
  [122, 167, 255],
];

describe("a table", () => {
  test("formats by type, keeps markup as text, and is sorted and filtered by keyboard", async () => {
    const { page, view, asked } = await openView(client, "orders");
    await shows(view.getByRole("row").nth(1), "1001\tZoë\t1,200.50\tJan 9, 2027, 1:30 PM\tYes\thttps://example.com/1");
    await shows(view.getByRole("row").first(), /ID\s+Customer\s+Total in EUR\s+Placed at\s+Is paid\s+Receipt/);
    expect([(await column(view, 2))[1], await view.locator("img").count()]).toEqual([MARKUP, 0]);

    await tabInto(page, view);
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("Tab");
    for (const order of [
      ["600.50", "1,200.50", ""],
      ["1,200.50", "600.50", ""],
      ["1,200.50", "", "600.50"],
    ]) {
      await page.keyboard.press("Enter");
      await soon(() => column(view, 3)).toEqual(order);
    }
    for (let presses = 0; presses < 4; presses++) await page.keyboard.press("Shift+Tab");
    await page.keyboard.type("ZOE jan");
    await shows(view.locator("output"), "1 of 3 rows");
    await view.getByRole("link").press("Enter");
    await soon(asked).toEqual([{ url: "https://example.com/1" }]);
    await view.getByRole("searchbox").fill("nobody");
    await shows(view.getByRole("region"), "No row matches.");
  });

  test("paints 10,000 rows within a second of its own time, and reaches each of them", async () => {
    const { page, view, bridge } = await openView(client, "orders", null);
    const result = await client.callTool("orders", { count: 10_000 });
    // Other programs may have the cores, so this counts the time for which the page's own thread ran.
    const devTools = await page
      .context()
      .newCDPSession(view)
      .catch(() => page.context().newCDPSession(page));
    await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
    const busyMs = async () =>
      (await devTools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value * 1000;
    const before = await busyMs();

    await bridge("sendToolResult", result);
    await view.waitForFunction(() => document.querySelector("td") && innerHeight > 300);
    await view.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));

    expect((await busyMs()) - before).toBeLessThan(1000);
    await view.getByRole("region").press("End");
    await soon(async () => (await column(view, 1)).at(-1)).toBe("11000");
    await view.getByRole("button", { name: "Total in EUR" }).click();
    await soon(async () => (await column(view, 3))[0]).toBe("-2,998,499.50");
    await view.getByRole("searchbox").fill("customer 9998");
    await soon(() => column(view, 1)).toContain("10999");
  });

  test("shows a call that is waiting, cancelled, failed or empty", async () => {
    const { view, body, bridge } = await openView(client, "orders", null);
    await shows(body, "Waiting for the result…");
    await bridge("sendToolCancelled", { reason: "user action" });
    await shows(body, "The call was cancelled: user action");
    await bridge("sendToolResult", await client.callTool("orders", { count: -1 }));
    await shows(view.getByRole("alert"), `No orders for ${MARKUP}`);
    await bridge("sendToolResult", await client.callTool("orders", { count: 0 }));
    await shows(body, /^Orders\s+No rows\.$/);
  });

  test("finds the columns of a result with no type, and says so if it has no rows", async () => {
    const rows = [
      { big_id: 2 ** 53 - 1, bytes: 2 ** 53 - 1, ratio: 0.1 + 0.2, link: "javascript:alert(1)" },
      { ratio: 1e-7, tags: ["a", "b"] },
    ];
    const { view, bridge } = await openView(client, "loose", { value: rows });
    await shows(view.getByRole("row").nth(1), "9007199254740991\t9,007,199,254,740,991\t0.3\tjavascript:alert(1)");
    await shows(view.getByRole("row").nth(2), /0\.0000001\s+a, b/);
    expect(await view.getByRole("link").count()).toBe(0);

    await bridge("sendToolResult", await client.callTool("loose", { value: "Try later" }));
    await shows(view.getByRole("alert"), "The result has no rows. It is: Try later");
    expect(await view.getByRole("table").count()).toBe(0);
    await bridge("sendToolResult", await client.callTool("loose", { value: [7] }));
    await shows(view.locator("body"), /^Loose\s+1 row\s+Value\s+7$/);
  });

  test("sorts decimals that are strings by size, in a host whose locale is unknown", async () => {
    const value = ["1.5", "-3", "1.25", "-20"].map((price) => ({ price, due: "2027-02-30" }));
    const { view } = await openView(client, "loose", { value }, { locale: "en_US", timeZone: "Mars/Olympus" });

    await view.getByRole("button", { name: "Price" }).click();

    await soon(() => column(view, 1)).toEqual(["-20", "-3", "1.25", "1.5"]);
    expect((await column(view, 2))[0]).toBe("2027-02-30");
  });

  test("follows the host's theme, language and room", async () => {
    const context = { width: 390, locale: "de-DE", containerDimensions: { maxHeight: 300 } };
    const { view, body, bridge } = await openView(client, "orders", { count: 50 }, context);
    const colour = () => body.evaluate((element) => getComputedStyle(element).color);
    const size = () => view.evaluate(() => [innerHeight, document.body.scrollHeight, document.body.scrollWidth]);
    await shows(view.getByRole("row").nth(1), "1.200,50\t09.01.2027, 13:30");
    await soon(size).toEqual([300, 300, 390]);
    expect(await colour()).toBe("rgb(27, 28, 31)");

    await bridge("sendHostContextChange", { theme: "dark" });
    await soon(colour).toBe("rgb(236, 236, 240)");
    await bridge("sendHostContextChange", { styles: { variables: { "--color-text-primary": "rgb(1, 2, 3)" } } });
    await soon(colour).toBe("rgb(1, 2, 3)");
  });
});

describe("a chart", () => {
  test("of lines draws each series in the theme's colours, and gives its values to the keyboard", async () => {
    const { page, view, bridge } = await openView(client, "sales");
    const value = () => view.getByRole("slider").getAttribute("aria-valuetext");
    const drawn = async (colour) => (await inkOf(view, colour)).filter(Boolean).length;
    await soon(() => drawn(BLUE)).toBeGreaterThan(25);
    // The shop has no figure for the first day.
    expect(await drawn(ORANGE)).toBeCloseTo(15, -1);

    await tabInto(page, view);
    for (const key of ["Tab", "Home"]) await page.keyboard.press(key);
    await soon(value).toBe("Day: Jan 1, 2027, Web: 10.0, Shop: none");
    await page.keyboard.press("ArrowRight");
    await shows(view.locator(".readout"), /Jan 2, 2027\s+Web\s+25\.5\s+Shop\s+4/);

    await bridge("sendHostContextChange", { theme: "dark" });
    await soon(() => drawn(PALE_BLUE)).toBeGreaterThan(25);
    await view.getByRole("button", { name: "Show table" }).press("Enter");
    await shows(view.getByRole("row").nth(1), "Jan 3, 2027\t30.0\t7");
  });

  test("of bars starts at zero, in the result's order, and gives a bar's value to the pointer", async () => {
    const { view } = await openView(client, "bars");
    await soon(async () => (await inkOf(view, BLUE))[5]).toBeGreaterThan(0);

    const ink = await inkOf(view, BLUE);
    expect(ink[15] / ink[5]).toBeCloseTo(10 / 30, 1);
    expect(ink[25] / ink[5]).toBeCloseTo(25.5 / 30, 1);
    await view.getByRole("slider").hover();
    await shows(view.locator(".readout"), /Jan 1, 2027\s+Web\s+10/);
  });

  test("takes 10,000 points, one, or none", async () => {
    const { view, body, bridge } = await openView(client, "totals", { count: 10_000 });
    await shows(view.locator(".readout"), "-2,998,499.50");
    await bridge("sendToolResult", await client.callTool("totals", { count: 1 }));
    await shows(view.locator(".readout"), "1,200.50");
    await soon(async () => (await inkOf(view, BLUE)).some(Boolean)).toBe(true);
    await bridge("sendToolResult", await client.callTool("totals", { count: 0 }));
    await shows(body, "No rows.");
  });
});
