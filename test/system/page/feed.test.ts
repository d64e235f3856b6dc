import { Server, ValidationError } from "plainmcp";
import { activity } from "plainmcp/activity";
import { listen } from "plainmcp/node";
import { toolSearch } from "plainmcp/providers";
import { connect } from "plainmcp/testing";
import { expect, onTestFinished, test } from "vitest";
import { eventually, startDev } from "../../support/dev.js";
import { callerOf, lowestContrast, open, shows } from "./support.js";

const LONG_NAME = "list_all_open_purchase_orders_for_the_supplier_and_its_branche";

/** A deployed server with the page, on `port` if it is to take the place of another. */
async function deploy(port = 0) {
  const auth = { verify: () => ({ subject: "ada", scopes: ["activity:read"] }) };
  const server = new Server({ name: "shop", auth, logger() {}, limits: { shutdownGraceMs: 1 } });
  server.use(activity({ values: true })).use(toolSearch());
  server.tools({
    echo: (text: string, note = "") => text + note,
    ship(zone: "eu" | "us", street = "") {
      throw new ValidationError(`No street ${street} in that zone`);
    },
    charge(memo = "", card = "") {
      const refused = Object.assign(new Error(`no route to the bank for ${card}`), { code: "ECONNREFUSED" });
      throw new Error(memo, { cause: new AggregateError([refused]) });
    },
    hang: () => new Promise<void>(() => {}),
  });
  server.tool(() => 1, { name: LONG_NAME });
  onTestFinished(() => server.close());
  const url = new URL("/activity", await listen(server, { port }));
  const client = await connect(server);
  const call = (name, args = {}, options?) => client.callTool(name, args, options).catch(() => undefined);
  return { server, url, call };
}

async function signIn(page) {
  await page.getByLabel("Access token").fill("token");
  await page.keyboard.press("Enter");
}

async function signedIn(url, options?) {
  const opened = await open(url.href, options);
  await signIn(opened.page);
  await shows(opened.page.getByRole("banner"), "Live");
  return opened;
}

const focusedText = (page) => page.evaluate(() => (document.activeElement as HTMLElement).innerText);

test("a failure outlasts 300 large results, is counted, and is found by its reference", async () => {
  const { url, call } = await deploy();
  const told = await call("charge", { memo: "m".repeat(20_000), card: "visa" });
  for (let made = 0; made < 300; made++) await call("echo", { text: "x".repeat(10_000) });
  const { page, feed, card } = await signedIn(url);

  await shows(feed, /has dropped \d+ older calls, of which none had failed/);
  await shows(card("Traffic"), /Calls\s+301\s+Errors\s+1\s/);
  await feed.getByRole("button", { name: "Errors only (1)" }).click();
  await shows(feed.locator("ol"), /^charge\s+exception[^]*"card":"visa"[^\n]*\s+\d\d:\d\d:\d\d$/);
  await feed.getByRole("button", { name: "Errors only" }).click();
  await feed.getByLabel("Search calls").fill("nowhere");
  await shows(feed, "No call in the feed matches.");
  await feed.getByLabel("Search calls").fill(/\(reference .*\)/.exec(told.content[0].text)[0]);
  await feed.locator("summary").click();
  await shows(feed, /"card": "visa"[^]*AggregateError[^]*no route to the bank for visa \(code ECONNREFUSED\)/);

  await page.clock.setFixedTime(Date.now() + 86_400_000);
  await shows(feed.locator("time"), /^[A-Z][a-z]{2} \d+, \d\d:\d\d:\d\d$/);
});

test("each reason for a refusal has its count, and tool search's own failures are counted", async () => {
  const { url, call } = await deploy();
  for (let made = 0; made < 9; made++) await call("ship", { zone: `zone${made}` });
  await call("ship");
  for (const street of ["Elm", "Oak"]) await call("ship", { zone: "eu", street });
  for (const name of ["nothing", "nobody"]) await call("call_tool", { name });
  await call("search_tools", { query: "x", limit: 0 });
  const { card } = await signedIn(url);

  await shows(
    card("Most refused arguments"),
    /must be "eu" or "us"\s+9[^]*No street <street> in that zone\s+2[^]*is required.*\s+1/,
  );
  await shows(card("By tool"), /call_tool\s+2\s+2\s+100%[^]*search_tools\s+1\s+1\s+100%/);
});

test("under dev, a call is seen to run, to be cancelled and to end the process, and keeps what repeats it", async () => {
  const source = `
    export const hang = () => new Promise<void>(() => {});
    export const quit = (): void => process.exit(3);
    export const echo = (data: unknown) => 1;`;
  const dev = await startDev({ "server.ts": source });
  const { page, feed, card } = await open(dev.page);
  const send = (name, args, signal?) =>
    fetch(dev.url, {
      method: "POST",
      signal,
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": name,
      },
      body: `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args},"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
    }).catch(() => {});
  const cancel = new AbortController();
  void send("hang", "{}", cancel.signal);
  await shows(feed, /hang\s+running/);
  await eventually(async () =>
    expect(await card("Never called").getByRole("link").allInnerTexts()).toEqual(["quit", "echo"]),
  );
  cancel.abort();
  await feed.locator("summary").click();
  await shows(feed, /cancelled[^]*its function has not stopped/);
  await feed.locator("summary").click();

  const call = await callerOf(dev);
  await call("echo", { data: "x".repeat(20_000) });
  await call("echo", { data: "x".repeat(200_000) });
  await send("echo", '{"data":9007199254740993}');
  const repeats = (await dev.report()).calls
    .filter(({ tool }) => tool === "echo")
    .map(({ repeat }) => repeat && JSON.parse(repeat));
  expect(repeats).toEqual([{ name: "echo", arguments: { data: "x".repeat(20_000) } }, undefined, undefined]);

  await send("quit", "{}");
  await feed.locator("summary", { hasText: "quit" }).click();
  await shows(feed, /quit\s+interrupted[^]*ended \(exit code 3\)/);
  await shows(card("By tool"), /quit\s+1\s+1\s+100%/);
  await shows(card("By tool"), /hang\s+1\s+0\s+0%/);
  expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
});

test("nothing stale is shown as live when the server is slow, stops or is replaced", async () => {
  const first = await deploy();
  await first.call("echo", { text: "before" });
  await first.call("charge");
  void first.call("hang");
  const { page, feed, card } = await signedIn(first.url);
  const chart = card("Traffic").getByRole("slider").first();
  await feed.locator("summary", { hasText: "before" }).click();
  expect(await chart.getAttribute("aria-valuemax")).not.toBe("0");

  const stalled = [];
  await page.route("**/data?*", (route) => stalled.push(route));
  await shows(page.getByRole("banner"), /Shown as of[^]*Waiting for the server/);
  await first.server.close();
  await page.unroute("**/data?*");
  await card("By tool").getByRole("link", { name: "echo" }).click();
  await shows(page.getByRole("banner"), /cannot be reached[^]*Not connected/);
  expect(await chart.getAttribute("aria-valuemax")).toBe("0");
  await page.goBack();
  await shows(feed, /hang\s+was running/);
  expect(await feed.locator("[open]").count()).toBe(1);

  const second = await deploy(Number(first.url.port));
  await second.call("echo", { text: "after" });
  await shows(page.getByRole("banner"), "Live");
  expect(await feed.innerText()).not.toMatch(/before|hang|Paused/);
  await shows(feed, "after");
});

test("the sign-in form says that it is checking, says why a check failed, and lets one try again", async () => {
  const { url } = await deploy();
  const { page } = await open(url.href);
  await page.getByLabel("Access token").waitFor();
  const requests = [];
  await page.route("**/data?*", (route) => requests.push(route));
  const attempt = async (answer, text) => {
    await signIn(page);
    await shows(page.getByRole("status"), "Checking the token");
    expect(await page.getByRole("alert").count()).toBe(0);
    await eventually(() => expect(requests).toHaveLength(1));
    await answer(requests.pop());
    await shows(page.locator("body"), text);
  };

  const busy = { status: 503, json: { error: { message: "The issuer is down." } } };
  await attempt((route) => route.fulfill(busy), "status 503. The issuer is down.");
  await attempt((route) => route.fulfill({ status: 400, body: "<h1>Bad</h1>" }), "status 400.");
  await attempt((route) => route.fulfill({ status: 401, body: "" }), "status 401.");
  await attempt((route) => route.fulfill({ body: "<h1>Log in</h1>" }), "not with its activity");
  await attempt((route) => route.abort(), "cannot be reached");
  await attempt((route) => route.continue(), "Live");
});

test("the sort order, the filters and Pause are still there after a visit to a tool", async () => {
  const { url, call } = await deploy();
  for (const name of ["echo", "echo", "charge"]) await call(name, name === "echo" ? { text: "a" } : {});
  const { page, feed, card } = await signedIn(url);
  await card("By tool").getByRole("button", { name: "Errors" }).click();
  await feed.getByRole("button", { name: "Errors only" }).click();
  await feed.getByRole("button", { name: "Pause" }).click();
  await feed.getByLabel("Search calls").fill("bank");
  await card("By tool").getByRole("link", { name: "charge" }).click();
  await page.getByRole("heading", { name: "charge" }).waitFor();
  await call("charge");
  await page.goBack();

  await shows(card("By tool"), /charge\s+2[^]*echo/);
  await feed.getByRole("button", { name: "Paused, 1 new" }).waitFor();
  expect(await feed.getByLabel("Search calls").inputValue()).toBe("bank");
  expect(await feed.locator("[aria-pressed=true]").count()).toBe(2);
});

test("every figure of the table by tool is whole and in sight, at any width and with a long name", async () => {
  const { url, call } = await deploy();
  for (let made = 0; made < 1200; made++) await call(LONG_NAME, made % 7 ? {} : { extra: 1 });
  const { page, card } = await signedIn(url);
  const cutCells = (table) => {
    const { left, right } = table.parentElement.getBoundingClientRect();
    return [...table.querySelectorAll("td, tbody th")].flatMap((cell) => {
      const text = document.createRange();
      text.selectNodeContents(cell);
      const box = text.getBoundingClientRect();
      const isBroken = cell.tagName === "TD" && text.getClientRects().length > cell.innerText.split(" ").length;
      return box.left < left - 1 || box.right > right + 1 || isBroken ? cell.innerText : [];
    });
  };
  await shows(card("By tool"), /1,200\s+172\s+14.3%/);
  for (const width of [320, 390, 800, 1200, 1360]) {
    await page.setViewportSize({ width, height: 800 });
    expect(await card("By tool").getByRole("table").evaluate(cutCells), `at ${width}`).toEqual([]);
  }
});

test("the keyboard reads a chart's values, and keeps its place in a busy feed", async () => {
  const { url, call } = await deploy();
  await call("charge");
  for (let made = 0; made < 59; made++) await call("echo", { text: `early${made}` });
  const { page, feed, card } = await signedIn(url);
  await card("Traffic").getByRole("button", { name: "24h" }).focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Home");
  const chart = card("Traffic").getByRole("slider").first();
  await shows(chart, /\d\d:\d\d:\d\d\s*calls\s*\d+\s*errors\s*1/);
  expect(await chart.getAttribute("aria-valuetext")).toMatch(/: calls \d+, errors 1$/);

  await feed.getByLabel("Search calls").focus();
  await page.keyboard.press("Tab");
  await feed.getByRole("button", { name: "Paused" }).waitFor();
  for (let made = 0; made < 60; made++) await call("echo", { text: "late" });
  await feed.getByRole("button", { name: "Paused, 60 new" }).waitFor();
  expect(await focusedText(page)).toContain("early58");
  for (let presses = 0; presses < 50; presses++) await page.keyboard.press("Tab");
  expect(await focusedText(page)).toBe("Show more (10)");
  await page.keyboard.press("Enter");
  await eventually(async () => expect(await focusedText(page)).toContain('"early8"'));
});
