/** What the tests of the page share. A test file that imports this gets one browser. */
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { eventually } from "../../support/dev.js";
import { httpClient, MODERN } from "../../support/wire.js";

let browser;
beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser?.close());

/** Opens the page. The test fails if it breaks its own policy, throws, or asks anything of another origin. */
export async function open(url, options = {}) {
  const context = await browser.newContext({ locale: "en-US", viewport: { width: 1360, height: 800 }, ...options });
  const page = await context.newPage();
  const problems: string[] = [];
  const requested: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (entry) => entry.text().startsWith("Failed to load resource") || problems.push(entry.text()));
  page.on("request", (request) => requested.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(problems).toEqual([]);
    expect(requested.filter((each) => !each.startsWith(new URL(url).origin))).toEqual([]);
  });
  await page.goto(url);
  const card = (name) => page.getByRole("region", { name });
  return { page, problems, requested, card, feed: page.getByRole("complementary", { name: "Calls" }) };
}

export const shows = (locator, text) => eventually(async () => expect(await locator.innerText()).toMatch(text));

export async function callerOf(dev) {
  const client = await httpClient(dev.url, MODERN);
  return (name, args = {}) => client.request("tools/call", { name, arguments: args });
}

/** The lowest contrast of any text with what is behind it, as WCAG measures it. */
export function lowestContrast() {
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) Object.assign(brush, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const linear = [...brush.getImageData(0, 0, 1, 1).data].map((level) => ((level / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const written = [...document.body.querySelectorAll("*")].filter((element) =>
    [...element.childNodes].some((node) => node.data?.trim()),
  );
  const ratios = written.map((element) => luminance([getComputedStyle(element).color]) / luminance(behind(element)));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}
