import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CLI, Project, ROOT } from "../../toolchain/project.js";
import { clientOf, openView, shows, soon, tabInto } from "./support.js";

test("the example's Preact view has its style and image, and books a seat by keyboard", async () => {
  const client = await clientOf([CLI, "run", "examples/theatre/server.ts"], ROOT);
  const { page, view, asked } = await openView(client, "seatMap", { showId: 101 });
  await shows(view.getByRole("main"), /The Tempest\s+Mar 5, 2027, 8:30 PM/);
  expect(await view.locator(".seats").evaluate((seats) => getComputedStyle(seats).display)).toBe("grid");
  await soon(() => view.getByRole("img").evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);

  await tabInto(page, view);
  await page.keyboard.press("Enter");
  await shows(view.locator("output"), "A2 is yours. Pay by Mar 5, 2027, 7:30 PM.");
  await soon(asked).toEqual([{ content: [{ type: "text", text: "The user has booked A2 for The Tempest." }] }]);
  await page.keyboard.press("Enter");
  await shows(view.locator("output"), "Seat A2 is not free.");
});

const REACT_SERVER = `
  import { type Context, Server, ToolResult } from "plainmcp";
  export function stock(mode: string) {
    const data = { mode, at: new Date(5), count: 2n ** 64n, tags: new Set(["a"]), sizes: new Map([["s", new Date(6)]]) };
    return new ToolResult<typeof data>({ content: "For the model", structuredContent: data });
  }
  export const postpone = (user: string, from: Date, ctx: Context, days = 1) => [user, new Date(+from + days * 864e5)] as const;
  const shop = new Server({ name: "shop" }).provide({ user: () => "ann" });
  shop.tool(stock, { view: { component: () => import("./stock.js"), csp: { connectDomains: ["ALLOWED"] } } });
  shop.tool(stock, { name: "broken", view: () => import("./broken.js") });
  shop.tool(postpone, { once: true });
  export default new Server({ name: "gateway" })
    .mount(shop, { prefix: "shop" })
    .reshape("shop_postpone", { arguments: { from: { name: "since" } } });`;

const REACT_VIEW = `
  import { useState } from "react";
  import { provided, type ViewProps } from "plainmcp/view";
  import type { postpone, stock } from "./server.js";
  import styles from "./stock.module.css";
  export default function Stock({ result, args, content, call, host }: ViewProps<typeof stock>) {
    const [answer, setAnswer] = useState("");
    if (result.mode === "throw") throw new Error("No <b>shelves</b>");
    const actions = {
      async postpone() {
        const [user, until] = await call<typeof postpone>("postpone", provided, result.at, 2);
        setAnswer(user + " " + until.toISOString());
      },
      fetch: () => fetch(result.mode).then((response) => response.text(), () => "refused").then(setAnswer),
      unknown: () => call<typeof stock>("stoc".concat(result.mode), ""),
    };
    const { at, count, tags, sizes } = result;
    return (
      <main className={styles.shelf}>
        <p>{[at.getTime(), count + 1n, tags.has("a"), sizes.get("s")!.getTime(), args.mode, content[0].text, host.theme].join("|")}</p>
        {Object.entries(actions).map(([name, act]) => <button key={name} onClick={act}>{name}</button>)}
        <output>{answer}</output>
      </main>
    );
  }`;

describe("a React view", () => {
  const reached = [];
  const origins = [0, 1].map((index) =>
    http.createServer((_, response) => {
      reached.push(index);
      response.writeHead(200, { "access-control-allow-origin": "*" }).end("reached");
    }),
  );
  const originOf = (index) => `http://127.0.0.1:${origins[index].address().port}`;
  const cleanUps = [];
  let client;
  beforeAll(async () => {
    await Promise.all(origins.map((origin) => once(origin.listen(0, "127.0.0.1"), "listening")));
    const files = {
      "server.ts": REACT_SERVER.replace("ALLOWED", originOf(0)),
      "stock.tsx": REACT_VIEW,
      "stock.module.css": ".shelf { color: rgb(1, 2, 3) }",
      "broken.tsx": "const { port } = process.env; export default () => <p>{port}</p>;",
    };
    const project = new Project(files, ["plainmcp"], (cleanUp) => cleanUps.push(cleanUp));
    for (const name of ["react", "react-dom"])
      project.link(`node_modules/${name}`, path.join(ROOT, "test/system/frameworks/next-jest/node_modules", name));
    client = await clientOf([CLI, "run", "server.ts"], project.root, (cleanUp) => cleanUps.unshift(cleanUp));
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
    for (const origin of origins) origin.close();
  });

  test("gets the function's own values, and calls a mounted and reshaped tool with its own", async () => {
    const { view, bridge, calls } = await openView(client, "shop_stock", { mode: "plain" });
    await shows(view.getByRole("main"), "5|18446744073709551617|true|6|plain|For the model|light");
    expect(await view.getByRole("main").evaluate((main) => getComputedStyle(main).color)).toBe("rgb(1, 2, 3)");

    await view.getByRole("button", { name: "postpone" }).click();
    await shows(view.locator("output"), "ann 1970-01-03T00:00:00.005Z");
    const sent = { since: "1970-01-01T00:00:00.005Z", days: 2, idempotencyKey: expect.any(String) };
    expect(calls).toEqual([{ name: "shop_postpone", arguments: sent }]);

    // A host may pass on the result of the view's own call, which is not for its props.
    await bridge("sendToolResult", await client.callTool(calls[0]));
    await bridge("sendHostContextChange", { theme: "dark" });
    await shows(view.getByRole("main"), /For the model\|dark[^]*ann 1970/);
    await view.getByRole("button", { name: "unknown" }).click();
    await shows(view.getByRole("alert"), 'This view has no tool "stocplain" that you may use.');
  });

  test("reaches only the origin that it declares, even where the host sets no policy", async () => {
    const { view, bridge } = await openView(client, "shop_stock", { mode: originOf(0) }, { isStrict: false });
    await view.getByRole("button", { name: "fetch" }).click();
    await shows(view.locator("output"), "reached");

    await bridge("sendToolResult", await client.callTool({ name: "shop_stock", arguments: { mode: originOf(1) } }));
    await view.getByRole("button", { name: "fetch" }).click();
    await shows(view.getByRole("alert"), `may not reach ${originOf(1)}. Its \`csp.connectDomains\` must name`);
    expect(reached).toEqual([0]);
  });

  test("shows what it throws as it renders, or as it loads", async () => {
    await shows((await openView(client, "shop_stock", { mode: "throw" })).body, "The view failed: No <b>shelves</b>");
    await shows((await openView(client, "shop_broken", { mode: "" })).body, "The view failed: process is not defined");
  });
});
