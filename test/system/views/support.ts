/** Shows a tool's view in Chromium. A test file that imports this gets one browser. */
import { execFileSync } from "node:child_process";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

const entryPoints = [path.join(import.meta.dirname, "host.ts")];
const HOST = buildSync({ entryPoints, bundle: true, write: false }).outputFiles[0].text;
const APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };

let browser;
beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

/** An `expect` that waits for the browser, which may be slow to get a core. */
export const soon = (read) => expect.poll(read, { timeout: 20_000 });

export const shows = (locator, text) => soon(async () => (await locator.allInnerTexts()).join("\n")).toMatch(text);

/** Tabs to a view's first control. The view runs in another process, and keys go to the host until the focus is there. */
export async function tabInto(page, view) {
  await page.keyboard.press("Tab");
  await soon(() => view.evaluate(() => document.hasFocus() && document.activeElement !== document.body)).toBe(true);
}

/** A client with MCP Apps, for a program that serves stdio. */
export async function clientOf(args, cwd, closeWhen = onTestFinished) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: APPS });
  const env = { PLAINMCP_CACHE_DIR: path.join(cwd, ".cache/plainmcp") };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
  closeWhen(() => client.close());
  return client;
}

/**
 * Opens the view of a tool, and gives it the result of a call with `args`, unless those are null.
 * @param options.isStrict Without it, the host adds no policy of its own.
 */
export async function openView(client, name, args = {}, { width = 760, isStrict = true, ...context } = {}) {
  const tool = (await client.listTools()).tools.find((each) => each.name === name);
  const [resource] = (await client.readResource({ uri: tool._meta.ui.resourceUri })).contents;
  const hostContext = { theme: "light", locale: "en-US", timeZone: "Europe/Oslo", ...context };
  const page = await browser.newPage({ viewport: { width, height: 700 }, colorScheme: hostContext.theme });
  page.setDefaultTimeout(20_000);
  onTestFinished(() => page.close());
  const calls = [];
  await page.exposeFunction("callTool", (params) => (calls.push(params), client.callTool(params)));
  await page.setContent('<!doctype html><meta name="color-scheme" content="light dark"><body style="margin: 0">');
  await page.addScriptTag({ content: HOST });
  await page.evaluate((given) => globalThis.show(...given), [resource, hostContext, isStrict]);
  /** Calls a method of the bridge. JSON crosses to the page far faster than Playwright's own form. */
  const bridge = (method, params) =>
    page.evaluate(([key, json]) => globalThis.bridge[key](JSON.parse(json)), [method, JSON.stringify(params)]);
  if (args) {
    await bridge("sendToolInput", { arguments: args });
    await bridge("sendToolResult", await client.callTool({ name, arguments: args }));
  }
  const view = page.frames()[1];
  return { page, view, body: view.locator("body"), bridge, calls, resource, asked: () => page.evaluate("asked") };
}
