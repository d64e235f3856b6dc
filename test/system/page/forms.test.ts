import { expect, test } from "vitest";
import { eventually, startDev } from "../../support/dev.js";
import { explore, fixture, isInSight, sharedDev } from "./explorer.js";
import { shows } from "./support.js";

const dev = sharedDev({ "server.ts": fixture("workshop.ts") });
const NARROW = { viewport: { width: 390, height: 700 } };

test("each type gets its control, and sends what that shows", async () => {
  const { form, call, visit } = await explore(dev, "order");
  await form.getByLabel("zip").fill("90210");
  await form.getByLabel("speed").selectOption("fast");
  await form.getByLabel("insure").check();
  await form.getByLabel("wrap").check();
  await form.getByLabel("city").fill("null");
  await form.getByLabel("floor").pressSequentially("3.0");
  await form.getByLabel("refs").fill("7");
  expect(await form.getByLabel("floor").inputValue()).toBe("3.0");
  expect(await call()).toEqual({
    zip: "90210",
    speed: "fast",
    extras: ["insure", "wrap"],
    to: { city: "null", floor: 3 },
    refs: "7",
  });

  for (const box of await form.getByLabel("Send null").all()) await box.check();
  await form.getByLabel("speed").selectOption("null");
  for (const extra of ["insure", "wrap"]) await form.getByLabel(extra).uncheck();
  await form.getByLabel("refs").fill('["a"]');
  expect(await call()).toEqual({ zip: null, speed: null, to: null, refs: ["a"] });

  await visit("titled");
  await form.getByLabel("Main colour").selectOption({ label: "Green (g)" });
  await form.getByLabel("Red (r)", { exact: true }).check();
  await form.getByLabel("label").fill("first");
  await form.getByLabel("next").fill('{"label": "second"}');
  expect(await call()).toEqual({ one: "g", many: ["r"], chain: { label: "first", next: { label: "second" } } });
});

test("edits made as JSON come back to the fields, also those that no field would make", async () => {
  const { page, form, press, call } = await explore(dev, "order");
  const box = form.getByLabel("Arguments as JSON");
  await form.getByLabel("zip").fill("1");
  await press("Edit as JSON");
  expect(JSON.parse(await box.inputValue())).toEqual({ zip: "1" });
  for (const [text, problem] of [
    ["{", "That is not JSON"],
    ["[]", "only a JSON object"],
  ]) {
    await box.fill(text);
    await press("Back to fields");
    await shows(page.getByRole("alert"), problem);
    expect(await box.inputValue()).toBe(text);
  }

  const args = { zip: 5, speed: "warp", extras: [], to: { city: "Oslo", floor: "3" }, note: "", stray: [1] };
  await box.fill(JSON.stringify(args));
  await press("Back to fields");
  const shown = ["zip", "city", "floor", "stray"].map((label) => form.getByLabel(label).inputValue());
  expect(await Promise.all(shown)).toEqual(["5", "Oslo", '"3"', "[1]"]);
  expect(await call()).toEqual(args);

  await press('Sends "". Leave it out');
  await press("Sends []. Leave it out");
  await shows(form, "This is sent as JSON of the type number.");
  await form.getByLabel("zip").fill("56");
  await form.getByLabel("stray").fill("");
  await form.getByLabel("floor").fill("9007199254740993");
  expect(await call()).toEqual({ zip: "56", speed: "warp", to: { city: "Oslo", floor: "9007199254740993" } });
  await press("Edit as JSON");
  await box.fill('{"to": {"floor": 9007199254740993}}');
  expect(await call()).toEqual({ to: { floor: "9007199254740993" } });
});

test("a form, its result and its running call outlast a visit elsewhere", async () => {
  const { page, form, result, press, visit, status, feed } = await explore(dev, "getOrder");
  await form.getByLabel("id").fill("A-7");
  await press("Call");
  await visit("slow");
  await form.getByLabel("label").fill("kept");
  await press("Call");
  await shows(result, "kept begun");

  await page.goBack();
  await shows(result, '"id": "A-7"');
  expect(await form.getByLabel("id").inputValue()).toBe("A-7");
  await page.goForward();
  await status("Running");
  expect(await form.getByLabel("label").inputValue()).toBe("kept");
  await press("Cancel");
  await status("Cancelled");
  await shows(feed, "cancelled");
});

test("a double click, or a key held down, makes one call, however quick that is", async () => {
  const { page, form, button, status, sent, visit } = await explore(dev, "tally");
  await button("Call").hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await status("Done");
  }
  await visit("getOrder");
  await form.getByLabel("id").fill("1");
  for (let repeats = 0; repeats < 3; repeats++) {
    await page.keyboard.down("Enter");
    await status("Done");
  }
  expect(sent.map(({ params }) => params.name)).toEqual(["tally", "getOrder"]);
});

test.each([
  ["wide", {}],
  ["narrow", NARROW],
])("on a long, %s page, the answer or the refused field comes into sight", async (_, options) => {
  const { page, form, result, call, status } = await explore(dev, "long", options);
  const size = form.getByLabel("size");
  await size.fill("large");
  await call();
  await eventually(async () => expect(await isInSight(form.getByText(/size must be an integer/))).toBe(true));
  expect(await page.locator("[aria-invalid=true]").and(size).and(page.locator(":focus")).count()).toBe(1);

  await size.fill("2");
  expect(await page.locator("[aria-invalid=true]").count()).toBe(0);
  await page.keyboard.press("Enter");
  await status("Done");
  await eventually(async () => expect(await isInSight(result.getByText("sent", { exact: true }))).toBe(true));
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0);
});

test("the filter puts the exact name first, and matches words and descriptions", async () => {
  const { page } = await explore(dev, "tally");
  const found = async (query) => {
    await page.getByLabel("Filter").fill(query);
    return page.getByRole("navigation").locator(".name").allInnerTexts();
  };
  expect(await found("order")).toEqual(["order", "getOrder", "listOrders"]);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "order", exact: true }).waitFor();
  for (const query of ["get order", "order get", "GET_ORDER", "getorder", "purchase"])
    expect(await found(query), query).toEqual(["getOrder"]);
  expect(await found("customer")).toEqual(["letter", "listOrders"]);
  expect(await found("order bought")).toEqual(["listOrders"]);
  expect(await found("staff")).toEqual(["docs://handbook"]);
  expect(await found("(")).toEqual([]);
});

test("after a save, the form shows all that it sends, a fault is in sight, and an expired question closes", async () => {
  const source = (speed, extra) => `
    import { type Context, Server } from "plainmcp";
    const ship = (speed?: "slow" | "${speed}", modes?: ("slow" | "${speed}")[], ${extra}?: string) => "shipped";
    const ask = (ctx: Context) => ctx.confirm("Really?");
    export default new Server({ name: "post", limits: { questionTimeoutMs: 1000 } }).tools({ ship, ask });`;
  const own = await startDev({ "server.ts": source("fast", "note") });
  const { page, form, result, call, press, visit, button } = await explore(own, "ship", NARROW);
  await form.getByLabel("speed").selectOption("fast");
  await form.getByRole("checkbox", { name: "fast" }).check();
  await form.getByLabel("note").fill("fragile");
  await own.save({ "server.ts": source("express", "remark") });
  await form.getByLabel("remark").waitFor();
  expect(await form.locator("option:checked").innerText()).toBe("fast (not a choice)");
  expect(await form.getByRole("checkbox", { name: "fast (not a choice)" }).isChecked()).toBe(true);
  expect(await form.getByLabel("note not in the schema").inputValue()).toBe("fragile");
  expect(await call()).toEqual({ speed: "fast", modes: ["fast"], note: "fragile" });
  expect(await form.locator("[aria-invalid=true]").count()).toBe(3);

  await own.save({ "server.ts": "export function broken(untyped) {}" });
  await shows(page.getByRole("alert"), "untyped");
  for (const [width, top] of [
    [390, 0],
    [390, 600],
    [390, 9999],
    [1360, 9999],
  ]) {
    await page.setViewportSize({ width, height: 700 });
    await page.evaluate((y) => [window, document.querySelector("main")].forEach((box) => box.scrollTo(0, y)), top);
    expect(await isInSight(page.getByRole("alert")), `${width} at ${top}`).toBe(true);
  }

  await visit("ask");
  await press("Call");
  await shows(result, "The question expired");
  expect(await button("Accept").count()).toBe(0);
});
