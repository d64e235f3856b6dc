/** For the tests that try things on the page of `plainmcp dev`. */
import fs from "node:fs";
import { afterAll, beforeAll } from "vitest";
import { startDev } from "../../support/dev.js";
import { open, shows } from "./support.js";

export const fixture = (name) => fs.readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

/** One `plainmcp dev` for all the tests of a file. */
export function sharedDev(files) {
  const dev = {};
  const cleanUps = [];
  beforeAll(async () => void Object.assign(dev, await startDev(files, [], {}, (cleanUp) => cleanUps.unshift(cleanUp))));
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });
  return dev;
}

/** Opens the page at one tool, or at whatever else `selection` names. */
export async function explore(dev, selection, options = {}) {
  const query = new URLSearchParams(typeof selection === "string" ? { tool: selection } : selection);
  const opened = await open(`${dev.page}#${query}`, options);
  const { page, card } = opened;
  const result = card("Result");
  const sent = [];
  page.on("request", (request) => request.url().endsWith("/request") && sent.push(request.postDataJSON()));
  const button = (name) => page.getByRole("main").getByRole("button", { name, exact: true });
  return {
    ...opened,
    result,
    sent,
    button,
    form: card("Try it"),
    press: (name) => button(name).click(),
    status: (text) => shows(result.getByRole("status"), text),
    /** Presses Call, and gives the arguments that went out, once the call has ended. */
    async call() {
      await Promise.all([page.waitForResponse("**/request"), button("Call").click()]);
      await shows(result.getByRole("status"), /Done|Error/);
      return sent.at(-1).params.arguments;
    },
    async visit(name) {
      await page.getByRole("navigation").getByText(name, { exact: true }).click();
      await page.getByRole("heading", { name, exact: true, level: 1 }).waitFor();
    },
  };
}

/** Whether the start of an element is in the window, with nothing over it. */
export function isInSight(locator) {
  return locator.evaluate((element) => {
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + Math.min(height / 2, 20)));
  });
}
