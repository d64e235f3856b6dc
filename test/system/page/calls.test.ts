import fs from "node:fs";
import http from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { eventually } from "../../support/dev.js";
import { httpClient, MODERN } from "../../support/wire.js";
import { explore, fixture, sharedDev } from "./explorer.js";
import { lowestContrast, shows } from "./support.js";

const dev = sharedDev({ "server.ts": fixture("workshop.ts") });

async function callAsGrace(name, args = {}, more = {}) {
  const client = await httpClient(dev.url, MODERN, { headers: { authorization: "Bearer good" } });
  return client.request("tools/call", { name, arguments: args, ...more });
}

test("every block of a result is shown as what it is, and markup stays text", async () => {
  const { page, form, result, call, visit, press } = await explore(dev, "parcel", { colorScheme: "dark" });
  await call();
  expect(await result.locator("pre").allInnerTexts()).toEqual([
    "<img src=x onerror=alert(1)><b id=planted>",
    "day,total\nMon,12\n",
  ]);
  await eventually(async () => expect(await result.getByRole("img").evaluate((image) => image.naturalWidth)).toBe(1));
  await eventually(async () => expect(await result.locator("audio").evaluate((sound) => sound.duration)).toBe(0.001));
  expect(await page.locator('#planted, [href^="javascript"]').count()).toBe(0);
  expect(await page.evaluate(lowestContrast)).toBeGreaterThanOrEqual(4.5);
  const saved = [];
  for (const link of await result.getByRole("button", { name: "Download" }).all()) {
    const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
    saved.push([download.suggestedFilename(), fs.readFileSync(await download.path(), "latin1")]);
  }
  expect(saved).toEqual([
    ["café sales.csv", "day,total\nMon,12\n"],
    ["raw.bin", "\x00\xff\x07"],
  ]);
  await result.getByRole("link", { name: "repo://core/main" }).click();
  await press("Read");
  await shows(result, '"repo": "core"');

  await visit("poem");
  await call();
  expect(await result.locator("pre").allInnerTexts()).toEqual(['Line "one"\n\tLine two']);
  await result.getByText("The whole response").click();
  await shows(result, '"structuredContent"');
  await visit("upstream");
  await form.getByLabel("id").fill("7");
  await call();
  await shows(result.getByRole("table"), /id\s+price\s+7\s+1/);
  await form.getByLabel("id").fill("9007199254740993");
  await call();
  await shows(result.locator("pre"), '[{"id": 9007199254740993, "price": 1.0}]');
  await visit("malformed");
  await call();
  await shows(result, /A malformed result[^]*image/);
  await visit("mixed");
  await call();
  await shows(result, /A summary[^]*Image, image\/png, 70 bytes[^]*Structured content[^]*"total": 12/);
});

test("1,000 rows are a table that fills most of the window, and a provided value has no field", async () => {
  const { form, result, call, press } = await explore(dev, "listOrders");
  await shows(form, "region is provided by the server");
  await form.getByRole("textbox").fill("1000");
  await call();
  expect(await result.locator("tbody tr").count()).toBe(1000);
  expect(await result.locator("tr").last().innerText()).toBe("999\tnorth\tCustomer 999\t1498.5");
  expect((await result.locator(".rows").boundingBox()).height).toBeGreaterThan(500);
  await press("JSON");
  expect(JSON.parse(await result.locator("pre").innerText())).toHaveLength(1000);
});

test("resources, templates and prompts are listed and tried, with completion", async () => {
  const { page, form, result, press, visit, sent } = await explore(dev, { resource: "docs://handbook" });
  const { keyboard } = page;
  const suggests = (values) =>
    eventually(async () => expect(await form.getByRole("option").allInnerTexts()).toEqual(values));
  await shows(page.getByRole("navigation"), /Resources\s+docs:\/\/handbook\s+Templates\s+repo:\S+\s+Prompts\s+letter/);
  await press("Read");
  await shows(result, /text\/plain, 15 bytes[^]*25 days a year\./);

  await visit("repo://{repo}/{name}{?limit}");
  await shows(form, /Which repository\.[^]*limit string, optional/);
  await form.getByLabel("repo").fill("a/b");
  await form.getByLabel("name").focus();
  await suggests(["a/b main", "a/b next"]);
  for (const key of ["ArrowUp", "Enter"]) await keyboard.press(key);
  await form.getByLabel("limit").fill("many");
  await press("Read");
  await shows(form, "limit must be an integer");
  await form.getByLabel("limit").fill("5");
  await keyboard.press("Enter");
  await shows(result, /"repo": "a\/b",\s+"name": "a\/b next",\s+"limit": 5/);
  expect(sent.findLast(({ method }) => method === "resources/read").params.uri).toBe(
    "repo://a%2Fb/a%2Fb%20next?limit=5",
  );

  await visit("letter");
  await form.getByLabel("customer").fill("42");
  await form.getByLabel("tone").fill("fo");
  await suggests(["formal"]);
  await form.getByRole("option").click();
  await press("Get");
  await shows(result, /user[^]*A formal note to 42[^]*Image[^]*assistant[^]*How long\?/);
});

test("a running call shows its own progress, logs and time, and a fifth waits its turn", async () => {
  const { page, form, result, press, visit, status } = await explore(dev, "slow");
  const names = ["hold1", "hold2", "hold3", "hold4", "hold5"];
  for (const name of names) {
    await visit(name);
    await form.getByLabel("label").fill(name);
    await press("Call");
    await status(name === "hold5" ? "Queued" : "Running");
  }
  await visit("hold2");
  await shows(result, "1 of 4 · hold2 begun");
  expect(await result.getByRole("progressbar").evaluate((bar) => bar.position)).toBe(0.25);
  expect(await result.getByRole("log").innerText()).toMatch(/^[\d.]+ m?s\s+warning\s+\S*hold2 is slow\S*$/);
  const elapsed = async () => parseFloat(await result.getByRole("timer").innerText());
  const before = await elapsed();
  await eventually(async () => expect(await elapsed()).toBeGreaterThan(before));
  await press("Cancel");

  await visit("hold5");
  await shows(result, "hold5 begun");
  await callAsGrace("finish");
  await shows(result, /hold5 is slow[^]*hold5 finished/);
  await page.close();
  await eventually(async () => {
    const { calls } = await dev.report();
    const outcomes = names.map((name) => calls.findLast(({ tool }) => tool === name)?.outcome);
    expect(outcomes).toEqual(["cancelled", "cancelled", "cancelled", "cancelled", "ok"]);
  });
});

test("an answered question closes, and one whose answer does not fit stays open", async () => {
  const { page, result, press, button, status, visit, sent } = await explore(dev, "paint");
  await press("Call");
  await button("Accept").waitFor();
  await page.evaluate(() => {
    const [accept, decline] = document.querySelectorAll(".question button");
    accept.click();
    decline.click();
  });
  await shows(result, "Which colour?");
  expect(sent).toHaveLength(2);
  await press("Accept");
  await shows(result.getByRole("alert"), "colour is required");
  await result.getByLabel("colour").fill("teal");
  await visit("tally");
  await page.goBack();
  await press("Accept");
  await shows(result.locator("pre"), "teal");
  expect(await button("Decline").count()).toBe(0);

  await press("Call");
  await press("Decline");
  await shows(result, "declined");
  await press("Call");
  await status("Waiting for an answer");
  await press("Cancel");
  await status("Cancelled");
  expect(await button("Accept").count()).toBe(0);
  await eventually(() => expect(Object.values(sent.at(-1).params.inputResponses)).toEqual([{ action: "cancel" }]));
});

test("a task is followed, answered and cancelled, or run as an ordinary call", async () => {
  const { form, result, press, visit, status, feed } = await explore(dev, "paintTask");
  await press("Call");
  await shows(result, /Task workshop\.[^]*Really\?/);
  await press("Accept");
  await result.getByLabel("colour").fill("teal");
  await press("Accept");
  await shows(result.locator("pre"), "teal");

  await visit("slowTask");
  await form.getByLabel("label").fill("index");
  await press("Call");
  await shows(result, /Task workshop\.[^]*index begun/);
  await press("Cancel");
  await status("Cancelled");
  await shows(feed, "cancelled");

  await form.getByText("As a local client").click();
  await form.getByLabel("Accept tasks").uncheck();
  await press("Call");
  await shows(result, "index is slow");
  expect(await result.innerText()).not.toContain("Task");
});

test("it calls as a chosen subject, with chosen scopes and claims", async () => {
  const { page, form, result, call, visit, press } = await explore(dev, "refund");
  await form.getByLabel("id").fill("A-7");
  await form.getByText("As a local client").click();
  await shows(form, "This server asks for: orders:write");
  await form.getByLabel("Scopes").fill("orders:read");
  await press("Call");
  await shows(page.getByRole("alert"), "needs a subject");
  await form.getByLabel("Subject").fill("ada");
  await call();
  await shows(result, /Error[^]*as ada[^]*orders:write/);
  await form.getByLabel("Scopes").fill("orders:read  orders:write");
  await call();
  await shows(result, "refunded A-7");

  await visit("deploy");
  await call();
  await shows(result, /Error/);
  await form.getByText("As ada").click();
  await form.getByLabel("Claims").fill('{"team": "platform"}');
  await call();
  await shows(result, "deployed");
  await visit("whoami");
  await call();
  const expected = { subject: "ada", scopes: ["orders:read", "orders:write"], team: "platform" };
  expect(JSON.parse(await result.locator("pre").innerText())).toEqual(expected);
});

test("a call in the feed is repeated whole, as its caller", async () => {
  const { page, form, result, feed, sent } = await explore(dev, {});
  const args = { zip: "9".repeat(9000), extras: ["card"] };
  await callAsGrace("order", args);
  await feed.locator("summary", { hasText: "99999" }).click();
  await feed.getByRole("button", { name: "Repeat" }).dblclick();
  await shows(result, /Done\s+as grace/);
  const auth = { subject: "grace", scopes: ["orders:read"], claims: { team: "sales" } };
  expect(sent).toMatchObject([{ params: { name: "order", arguments: args }, auth }]);
  expect(await form.getByLabel("card").isChecked()).toBe(true);
  await shows(form, "As grace, with orders:read");
  expect(page.url()).toMatch(/#tool=order$/);
});

test("no client, and no page on another port, can choose its subject", async () => {
  const auth = { subject: "mallory", scopes: ["orders:write"] };
  const { result } = await callAsGrace("whoami", {}, { auth });
  expect(result.structuredContent).toEqual({ subject: "grace", scopes: ["orders:read"], team: "sales" });

  const other = http.createServer((_, response) => response.end("Another page"));
  await new Promise((resolve) => other.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void other.close());
  const { page } = await explore(dev, "whoami");
  const stranger = await page.context().newPage();
  await stranger.goto(`http://127.0.0.1:${other.address().port}`);
  const body = JSON.stringify({ method: "tools/call", params: { name: "whoami" }, auth });
  const attempt = ([url, init]) =>
    fetch(url, init).then(
      ({ type }) => type,
      ({ name }) => name,
    );
  const json = { method: "POST", headers: { "content-type": "application/json" }, body };
  expect(await stranger.evaluate(attempt, [`${dev.page}/request`, json])).toBe("TypeError");
  expect(await stranger.evaluate(attempt, [`${dev.page}/request`, { ...json, mode: "no-cors" }])).toBe("opaque");
  expect(JSON.stringify((await dev.report()).calls)).not.toContain("mallory");
});
