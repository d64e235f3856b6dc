import http from "node:http";
import path from "node:path";
import { buildSync } from "esbuild";
import { afterAll, expect, test } from "vitest";
import { eventually } from "../../support/dev.js";
import { explore, isInSight, sharedDev } from "./explorer.js";
import { shows } from "./support.js";

const reached = [];
const origins = await Promise.all(
  ["declared", "undeclared"].map(async (name) => {
    const api = http.createServer((_, response) => {
      reached.push(name);
      response.setHeader("access-control-allow-origin", "*").end(`from ${name}`);
    });
    await new Promise((resolve) => api.listen(0, "127.0.0.1", resolve));
    afterAll(() => void api.close());
    return `http://127.0.0.1:${api.address().port}`;
  }),
);

const entryPoints = [path.join(import.meta.dirname, "fixtures/counter-view.ts")];
const script = buildSync({ entryPoints, bundle: true, minify: true, write: false, pure: ["console.debug"] })
  .outputFiles[0].text;

const source = (label) => `
  import fs from "node:fs";
  import { type Context, Server, ToolError } from "plainmcp";
  const origins = ${JSON.stringify(origins)};
  const server = new Server({ name: "counter", logger() {} });
  const page = () => '<!doctype html><body><script>const LABEL = "${label}";' + fs.readFileSync("view.txt", "utf8") + "</script>";
  const mimeType = "text/html;profile=mcp-app";
  server.resource("ui://counter", page, { mimeType, meta: { ui: { csp: { connectDomains: [origins[0]] } } } });
  server.resource("ui://loose", page, { mimeType, meta: { ui: { csp: { connectDomains: ["a.example; script-src *"] } } } });
  async function count(from: number, signal: AbortSignal) {
    if (from < 0) throw new ToolError("Too low.");
    if (from === 0) await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return { count: from + 1, origins };
  }
  for (const name of ["counter", "loose", "missing"]) server.tool(count, { name, meta: { ui: { resourceUri: "ui://" + name } } });
  server.tool((ctx: Context) => ctx.auth?.subject ?? "nobody", { name: "whoami" });
  server.tool(async (ctx: Context) => ((await ctx.confirm("Sure?")) ? "yes" : "no"), { name: "sure" });
  server.tool(() => "secret", { name: "modelOnly", meta: { ui: { visibility: ["model"] } } });
  server.tool((from: number) => [{ seat: "<b>4A</b>", price: from }], { name: "seats", view: "table" });
  export default server;`;

const dev = sharedDev({ "server.ts": source("first"), "view.txt": script });

async function openView(tool, from, options = {}) {
  const opened = await explore(dev, tool, options);
  await opened.form.getByLabel("from").fill(from);
  const view = opened.page.frameLocator("iframe");
  const outcomeOf = async (name, expected) => {
    await view.getByRole("button", { name, exact: true }).click();
    await shows(view.locator("#outcome"), expected);
  };
  return { ...opened, view, outcomeOf };
}

test("a view gets its call, calls back as the same subject, and follows theme, size and saves", async () => {
  const { page, form, result, press, view, outcomeOf } = await openView("counter", "41");
  await form.getByText("As a local client").click();
  await form.getByLabel("Subject").fill("ada");
  await press("Call");
  await shows(view.locator("#input"), '{"from":41}');
  await shows(view.locator("#result"), "42");
  await outcomeOf("whoami", "ada");
  await outcomeOf("modelOnly", "A view cannot call modelOnly");
  await view.getByRole("button", { name: "sure" }).click();
  await press("Accept");
  await shows(view.locator("#outcome"), "yes");
  await outcomeOf("chat", "{}");
  await shows(result.getByRole("log"), /sent a message to the chat.*Seat 4A/);

  await shows(view.locator("#context"), '["light","#ffffff"]');
  await page.emulateMedia({ colorScheme: "dark" });
  await shows(view.locator("#context"), '["dark","#171b23"]');
  await page.setViewportSize({ width: 390, height: 800 });
  await shows(view.locator("#width"), /^32\d$/);
  await outcomeOf("grow", "400px");
  await eventually(async () => expect((await page.locator("iframe").boundingBox()).height).toBeGreaterThan(400));

  await dev.save({ "server.ts": source("second") });
  await shows(view.locator("#label"), "second");
  await shows(view.locator("#result"), "42");
});

test("a view is there while its call runs, and hears that it was cancelled or has failed", async () => {
  const { form, press, view } = await openView("counter", "0");
  await press("Call");
  await shows(view.locator("#input"), '{"from":0}');
  await press("Cancel");
  await shows(view.locator("#result"), "cancelled");
  await form.getByLabel("from").fill("-1");
  await press("Call");
  await shows(view.locator("#result"), "Too low.");
});

test("the built-in table is shown, in sight and with nothing in the log", async () => {
  const { page, result, press, view, problems } = await openView("seats", "12", {
    viewport: { width: 390, height: 600 },
  });
  await press("Call");
  await shows(view.getByRole("row").last(), /<b>4A<\/b>\s+12/);
  await eventually(async () => expect(await isInSight(page.locator("iframe"))).toBe(true));
  expect(await result.getByRole("log").count()).toBe(0);
  // The SDK in the view writes each message to the console.
  problems.splice(0, Infinity, ...problems.filter((text) => !/^(Sending|Parsed) message/.test(text)));
});

test("a view reaches only the origins that it declares, and its faults are shown", async () => {
  const { form, result, press, view, visit, outcomeOf, problems, requested } = await openView("counter", "1");
  await press("Call");
  await shows(view.locator("#result"), "2");
  await outcomeOf("declared", "from declared");
  await outcomeOf("undeclared", "Failed to fetch");
  await outcomeOf("parent", "SecurityError");
  await outcomeOf("throw", /^\d+$/);
  await shows(result.getByRole("log"), new RegExp(`connect-src blocked ${origins[1]}[^]*Uncaught SyntaxError`));
  expect(reached).toEqual(["declared"]);
  // This test has caused them.
  problems.length = requested.length = 0;

  for (const [tool, fault] of [
    ["loose", view.getByText("which is not an origin")],
    ["missing", result.getByText("The view cannot be read")],
  ]) {
    await visit(tool);
    await form.getByLabel("from").fill("1");
    await press("Call");
    await fault.waitFor();
  }
});
