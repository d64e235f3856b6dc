import { Server } from "plainmcp";
import { activity } from "plainmcp/activity";
import { bearer } from "plainmcp/auth";
import { listen } from "plainmcp/node";
import { connect } from "plainmcp/testing";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startDev } from "../support/dev.js";
import { callerOf, lowestContrast, open, shows } from "./page/support.js";

const SHOP = `
  import { type Context, Image, type Int } from "plainmcp";
  /**
   * Order something.
   * @param sku What to order.
   */
  export function order(sku: string, units: Int, to: { city: string; floor?: number }, speed: "slow" | "fast" = "slow", gift = false, tags?: string[]) {
    return { sku, units, to, speed, gift, tags };
  }
  /** Charge a card. */
  export function charge(): string { throw new Error("the database is down"); }
  /** Ask first. */
  export async function paint(ctx: Context) {
    return (await ctx.confirm("Really?")) && (await ctx.elicit<{ colour: string }>("Which colour?")).content!.colour;
  }
  /** Wait for ever. */
  export const wait = (signal: AbortSignal) =>
    new Promise<void>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  export const pixel = () => new Image("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==");`;

test("it shows another client's calls as they come, with their figures, refusals and unmasked errors", async () => {
  const dev = await startDev({ "server.ts": SHOP });
  const { page, card, feed } = await open(dev.page);
  await shows(card("By tool"), "No tool has been called yet.");
  const call = await callerOf(dev);
  await call("order", { sku: "A", units: 1, to: { city: "Oslo" } });
  for (let made = 0; made < 3; made++) await call("order", { sku: "A", units: 1.5, to: { city: "Oslo" } });
  await call("charge");

  await shows(card("By tool"), /order\s+4\s+3\s+75%(\s+[\d.]+ m?s){3}\s+charge\s+1\s+1\s+100%/);
  await shows(card("Most refused arguments"), /order units\s+must be an integer\s+3/);
  expect(await card("Never called").getByRole("link").allInnerTexts()).toEqual(["paint", "wait", "pixel"]);
  const hasBars = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && red > 200 && data[at + 1] < 100 && data[at + 3] === 255);
  };
  expect(await page.locator("canvas").first().evaluate(hasBars)).toBe(true);
  await card("By tool").getByRole("button", { name: "Error rate" }).click();
  await shows(card("By tool"), /charge[^]*order/);

  await feed.getByText("charge").click();
  await shows(feed, /Error: the database is down\s+at .*server\.ts:\d+/);
  await call("pixel");
  await feed.getByRole("button", { name: "Paused, 1 new" }).click();
  await shows(feed.locator("li").first(), "pixel");
  await feed.getByRole("button", { name: "Errors only" }).click();
  await eventually(async () => expect(await feed.locator("li").count()).toBe(4));
});

test("a tool can be found, read and called with the keyboard alone", async () => {
  const dev = await startDev({ "server.ts": SHOP });
  const { page, card, feed } = await open(dev.page);
  const { keyboard } = page;
  const tabTo = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
      expect(presses).toBeLessThan(20);
      await keyboard.press("Tab");
    }
  };
  await page.getByPlaceholder("Filter 5 tools").waitFor();
  await keyboard.type("/ORD");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");

  await shows(card("As the model sees it"), /Order something\.[^]*"description": "What to order\."/);
  await shows(page.getByRole("main"), /about \d+ tokens/);
  await shows(page.getByRole("list", { name: "Findings" }), "units");
  for (const [label, text] of Object.entries({
    sku: "007",
    units: "2",
    city: "Oslo",
    speed: "f",
    gift: "t",
    tags: '["a"]',
  })) {
    await tabTo(card("Try it").getByLabel(label));
    await keyboard.type(text);
  }
  await keyboard.press("Enter");
  const result = JSON.parse(await card("Result").locator("pre").innerText());
  expect(result).toEqual({ sku: "007", units: 2, to: { city: "Oslo" }, speed: "fast", gift: true, tags: ["a"] });

  await tabTo(feed.locator("summary"));
  await keyboard.press("Enter");
  await shows(feed, /From this page\.\s+Repeat\s+Arguments[^]*Result/);
});

test("a call that began before a save can still be cancelled", async () => {
  const dev = await startDev({ "server.ts": SHOP });
  const { page, card, feed } = await open(`${dev.page}#tool=wait`);
  await page.getByRole("button", { name: "Call", exact: true }).click();
  await shows(feed, "running");
  await dev.save({ "server.ts": `${SHOP}\n` });
  await page.getByRole("button", { name: "Cancel" }).click();
  await shows(card("Result"), "Cancelled");
  await shows(feed, "cancelled");
});

test("it follows saves and faults, keeps what was typed, and says when the server has gone", async () => {
  const dev = await startDev({ "server.ts": SHOP });
  const { page, card } = await open(`${dev.page}#tool=order`);
  await card("Try it").getByLabel("sku").fill("kept");
  await dev.save({ "server.ts": `${SHOP}\nexport function broken(untyped) {}` });
  await shows(page.getByRole("alert"), /server\.ts:\d+: .*untyped[^]*Still serving the last good version/);

  await dev.save({ "server.ts": SHOP.replace("tags?: string[]", "tags?: string[], coupon?: string") });
  await card("Try it").getByLabel("coupon").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
  expect(await card("Try it").getByLabel("sku").inputValue()).toBe("kept");
  dev.child.kill();
  await shows(page.getByRole("banner"), "Not connected");
});

test("markup anywhere shows as text, and the policy stops what is injected by other means", async () => {
  const markup = "</script><img src=x onerror=alert(1)><b id=planted>";
  const source = `
    import { Server } from "plainmcp";
    const markup = ${JSON.stringify(markup)};
    const property = { type: "string", enum: [markup], description: markup };
    const form = { type: "object", properties: { [markup]: property } };
    export default new Server({ name: markup, version: markup }).tool((input) => input, {
      name: "echo", description: markup, input: { type: "object", properties: { form } },
    });`;
  const dev = await startDev({ "server.ts": source });
  const { page, card, feed } = await open(`${dev.page}#tool=echo`);
  await card("Try it").getByRole("combobox").selectOption({ label: markup });
  await page.getByRole("button", { name: "Call", exact: true }).click();
  const call = await callerOf(dev);
  await call("echo", { form: { [markup]: "other" } });
  await call(markup);
  const expectText = async (locators) => {
    for (const locator of locators) await shows(locator, markup);
    expect(await page.locator("#planted, img").count()).toBe(0);
  };
  await expectText([
    page.getByRole("banner"),
    card("Result"),
    card("As the model sees it"),
    card("Most refused arguments"),
    feed,
  ]);
  await page.getByRole("link", { name: "Overview" }).click();
  await feed.locator("li", { hasText: "unknown" }).locator("summary").click();
  await expectText([feed.locator("pre").last()]);
  await page.goto(`${dev.page}#${new URLSearchParams({ tool: markup })}`);
  await expectText([page.getByRole("heading", { level: 1 })]);

  const bare = await page.context().newPage();
  await bare.goto(dev.page);
  await expect(bare.evaluate((html) => (document.body.innerHTML = html), markup)).rejects.toThrow("TrustedHTML");
});

test("it is legible in light and dark, and never wider than its window", async () => {
  const long = "a".repeat(64);
  const dev = await startDev({ "server.ts": `${SHOP}\nexport const ${long} = (${long}: string) => 1;` });
  const call = await callerOf(dev);
  for (const name of ["order", "charge", "pixel", long])
    await call(name, name === long ? { [long]: long.repeat(9) } : {});
  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    const { page, feed } = await open(dev.page, { colorScheme });
    for (const hash of ["#", "#tool=order", `#tool=${long}`]) {
      await page.goto(dev.page + hash);
      await page.getByRole("heading", { name: hash.slice(6) || "Overview", level: 1 }).waitFor();
      await feed.locator("summary").first().click();
      expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
      for (const width of [320, 800, 1360]) {
        await page.setViewportSize({ width, height: 800 });
        const overflow = () =>
          [...document.querySelectorAll("html, main, aside, nav")].map((box) => box.scrollWidth - box.clientWidth);
        await eventually(async () =>
          expect(await page.evaluate(overflow), `${hash} at ${width}`).toEqual([0, 0, 0, 0]),
        );
      }
    }
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  expect(backgrounds.size).toBe(2);
});

test("with 2,000 tools it draws a few, and finds any", async () => {
  const source = `
    import { Server } from "plainmcp";
    const server = new Server({ name: "many" });
    for (let n = 0; n < 2000; n++) server.tool(() => n, { name: "tool" + n, input: { type: "object" } });
    export default server;`;
  const dev = await startDev({ "server.ts": source });
  const { page, card } = await open(dev.page);
  await page.getByPlaceholder("Filter 2,000 tools").waitFor();
  expect(await page.locator("*").count()).toBeLessThan(2000);
  await card("Never called").getByRole("button", { name: "Show more (1,988)" }).click();
  await shows(card("Never called"), "tool47");
  await page.getByLabel("Filter").fill("1999");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Call", exact: true }).click();
  await shows(card("Result"), "1999");
});

test("a deployed server's page asks for a token, keeps it out of URLs and storage, and shows no values", async () => {
  const tokens = new Map([
    ["token-of-ops", ["activity:read"]],
    ["token-of-user", []],
  ]);
  const auth = bearer((token) => (tokens.has(token) ? { subject: "ada", scopes: tokens.get(token) } : null));
  const server = new Server({ name: "live", auth, logger() {} }).use(activity());
  server.tool((text: string) => text, { name: "echo" });
  onTestFinished(() => server.close());
  await (await connect(server)).callTool("echo", { text: "SECRET" });
  const { page, card, feed, requested } = await open(new URL("/activity/", await listen(server, { port: 0 })).href);
  const signIn = async (token) => {
    await page.getByLabel("Access token").fill(token);
    await page.keyboard.press("Enter");
  };

  await signIn("wrong");
  await shows(page.getByRole("alert"), "not valid");
  await signIn("token-of-user");
  await shows(page.getByRole("alert"), "activity:read");
  await signIn("Bearer token-of-ops");
  await card("By tool").getByRole("link", { name: "echo" }).click();
  await page.getByRole("heading", { name: "echo" }).waitFor();
  await feed.locator("summary").click();
  await shows(feed, /are not recorded[^]*It returned a result/);
  expect(await page.content()).not.toContain("SECRET");
  expect(await card("Try it").count()).toBe(0);
  expect([...requested, page.url()].join()).not.toContain("token-of");
  expect(await page.evaluate(() => [localStorage.length, sessionStorage.length, document.cookie])).toEqual([0, 0, ""]);

  tokens.clear();
  await page.getByLabel("Access token").waitFor();
  expect(await card("Traffic").count()).toBe(0);
});
