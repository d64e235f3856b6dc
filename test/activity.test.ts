import { AuthorizationError, type Context, Server, ToolError, ToolResult, ValidationError } from "plainmcp";
import { activity } from "plainmcp/activity";
import { asTools, toolSearch } from "plainmcp/providers";
import { connect } from "plainmcp/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { eventually } from "./support/dev.js";
import { addressOf, CLI, Project } from "./toolchain/project.js";

const auth = { verify: (token) => (token === "expired" ? null : { subject: "ada", scopes: [token] }) };

async function shop(options = {}, serverOptions = {}) {
  const server = new Server({ name: "shop", auth, logger() {}, ...serverOptions }).use(activity(options));
  server.tools({
    echo: (text: string) => ({ text }),
    order: (lines: { sku: string; sizes?: Record<string, number> }[]) => lines.length,
    change(data: unknown) {
      Object.assign(data as object, { n: 2 });
    },
    fail(how: string, text: string): ToolResult {
      if (how === "result") return new ToolResult({ content: text, isError: true });
      const kinds = { ToolError, ValidationError, AuthorizationError, TypeError };
      throw how in kinds ? new kinds[how](text, { cause: new Error(`because ${text}`) }) : text;
    },
    wait: (signal: AbortSignal) =>
      new Promise<void>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
  });
  server.tool((ctx: Context) => ctx.confirm("Sure?"), { name: "replayed", replay: true });
  server.tool(() => 1, {
    name: "custom",
    input: z.object({ code: z.string().refine(() => false, { error: ({ input }) => `not ${String(input)}` }) }),
  });
  onTestFinished(() => server.close());
  const client = await connect(server, { onElicit: () => ({ action: "accept", content: {} }) });
  const get = (path, headers = {}) => server.fetch(new Request(`http://shop.example${path}`, { headers }));
  return {
    server,
    client,
    get,
    call: (name, args = {}, callOptions?) => client.callTool(name, args, callOptions).catch(() => {}),
    report: async () => (await get("/activity/data", { authorization: "Bearer activity:read" })).json(),
  };
}

async function misbehave(call) {
  await call("echo", { text: "SECRET" });
  for (const how of ["result", "ToolError", "ValidationError", "AuthorizationError", "TypeError", "string"]) {
    await call("fail", { how, text: "SECRET" });
  }
  await call("SECRET");
  await call("order", { lines: [{ sizes: { SECRET: "x", 'a "SECRET".b[0]': "x" } }, {}], SECRET: 1, "@ SECRET": 1 });
  await call("custom", { code: "SECRET" });
}

test("by default it tells how each call ended, and nothing that was sent, returned or thrown", async () => {
  const { call, report } = await shop();
  await misbehave(call);
  const seen = await report();

  expect(JSON.stringify(seen)).not.toContain("SECRET");
  expect(seen.calls.map(({ outcome }) => outcome).join(" ")).toBe(
    "ok error error refused denied exception exception unknown refused refused",
  );
  expect(seen.calls[5]).toMatchObject({ tool: "fail", client: "plainmcp-testing", errorName: "TypeError" });
  expect(seen.total).toMatchObject({ calls: 10, errors: 9 });
  expect(seen.tools.find(({ name }) => name === "order").refusals.toReversed()).toEqual([
    { path: "lines[].sizes.*", reason: "is not valid", count: 1 },
    { path: "lines[].sku", reason: "is required", count: 1 },
    { path: "*", reason: "is not a known name", count: 1 },
  ]);
});

test("with values, it has the arguments as they were sent, the result, and the unmasked error with its cause", async () => {
  const { call, report } = await shop({ values: true });
  await misbehave(call);
  await call("change", { data: { n: 1 } });
  const values = (await report()).calls.map((each) => JSON.parse(each.values));

  expect(values[0]).toEqual({ name: "echo", arguments: { text: "SECRET" }, result: { text: "SECRET" } });
  expect(values[5].error).toMatch(/^TypeError: SECRET\nCaused by Error: because SECRET\n\nTypeError: SECRET\n +at /);
  expect(values[7].name).toBe("SECRET");
  expect(values.at(-1).arguments).toEqual({ data: { n: 1 } });
});

test("a cancelled call is no error, and a replayed one counts once", async () => {
  const { call, report } = await shop();
  const cancel = new AbortController();
  const waiting = call("wait", {}, { signal: cancel.signal });
  await call("replayed");
  cancel.abort();
  await waiting;
  await eventually(async () =>
    expect(await report()).toMatchObject({
      total: { calls: 2, errors: 0 },
      calls: [{ outcome: "ok" }, { outcome: "cancelled" }],
    }),
  );
});

test("a call is in the feed while it runs, and one that ignores its cancellation is counted when it ends", async () => {
  const { server, call, report } = await shop({ values: true });
  let fail;
  await server.tool(() => new Promise<void>((_, reject) => (fail = reject)), { name: "stubborn" }).ready();
  const cancel = new AbortController();
  void call("stubborn", {}, { signal: cancel.signal });
  const comesTo = (outcome, calls) =>
    eventually(async () => expect(await report()).toMatchObject({ calls: [{ id: 1, outcome }], total: { calls } }));

  await comesTo("running", 0);
  cancel.abort();
  await comesTo("cancelled", 0);
  fail(new Error("late"));
  await comesTo("exception", 1);
});

test("a failure outlasts any number of results, and the report says what was dropped", async () => {
  const { call, report } = await shop({ values: true, maxBytes: 200_000 });
  await call("fail", { how: "TypeError", text: "rare" });
  for (let made = 0; made < 30; made++) await call("echo", { text: "x".repeat(10_000) });
  const { calls, dropped } = await report();
  expect(calls[0].outcome).toBe("exception");
  expect(dropped).toEqual({ failed: 0, other: 31 - calls.length });
  expect(dropped.other).toBeGreaterThan(20);
});

test.each([
  [false, ["is not valid", "a ValidationError was thrown", "is required"]],
  [true, ['must be "eu" or "us"', "No street <street> (of 2)", 'is required and must be "eu" or "us"']],
])("each reason for a refusal has a count of its own (values: %s)", async (values, reasons) => {
  const { server, call, report } = await shop({ values });
  function ship(zone: "eu" | "us", street: string) {
    throw new ValidationError(`No street ${street} (of 2)`);
  }
  await server.tool(ship).ready();
  for (let made = 0; made < 9; made++) await call("ship", { zone: `z${made}`, street: "a" });
  for (const street of ["Elm (north)", "Oak+", "\\d"]) await call("ship", { zone: "eu", street });
  await call("ship", { street: "a" });
  expect((await report()).tools[0].refusals).toEqual([
    { path: "zone", reason: reasons[0], count: 9 },
    { path: "", reason: reasons[1], count: 3 },
    { path: "zone", reason: reasons[2], count: 1 },
  ]);
});

test("the tools that an extension answers are counted, and a forwarded call counts once, as its tool's", async () => {
  const { server, call, report } = await shop();
  server.use(toolSearch()).use(asTools());
  await call("search_tools", { query: "echo" });
  await call("search_tools", { SECRET: 1 });
  await call("call_tool", { name: "SECRET" });
  await call("call_tool", {});
  await call("call_tool", { name: "echo", arguments: { text: "a" } });
  await call("call_tool", { name: "echo" });
  await call("read_resource", { uri: "no://SECRET" });
  await call("list_prompts");
  const seen = await report();

  expect(seen.tools.map(({ name, calls, errors }) => `${name} ${calls} ${errors}`)).toEqual([
    "search_tools 2 1",
    "call_tool 2 2",
    "echo 2 1",
    "read_resource 1 1",
    "list_prompts 1 0",
  ]);
  expect(seen.calls).toHaveLength(8);
  expect(seen.tools[1].refusals).toEqual([{ path: "name", reason: "is required", count: 1 }]);
  expect(seen.overview.tools).toContainEqual({ name: "call_tool" });
  expect(JSON.stringify(seen)).not.toContain("SECRET");
});

test("a masked error has the reference that its client was given, and a mapped one has none", async () => {
  const { server, client, report } = await shop(
    {},
    { mapError: (error) => (error instanceof TypeError ? "No." : undefined) },
  );
  await server.tool(() => Promise.reject(new Error("down")), { name: "charge", once: true }).ready();
  const told = [
    await client.callTool("fail", { how: "string", text: "a" }),
    await client.callTool("charge", { idempotencyKey: "k1" }),
    await client.callTool("fail", { how: "TypeError", text: "a" }),
  ].map(({ content }) => /reference ([\w-]+)/.exec(content[0].text)?.[1]);

  expect(told).toEqual([expect.any(String), expect.any(String), undefined]);
  expect((await report()).calls.map(({ reference }) => reference)).toEqual(told);
});

test("an error shows its code, the errors that it gathers and its cause, however long its message is", async () => {
  const { server, call, report } = await shop({ values: true });
  const refused = (host) => Object.assign(new Error(`connect to ${host}`), { code: "ECONNREFUSED" });
  const circular = new Error("circular");
  const errors = [
    new TypeError("x".repeat(50_000), { cause: new AggregateError([refused("a"), refused("b")]) }),
    Object.assign(circular, { cause: circular }),
    Object.defineProperty(new Error("odd"), "code", { get: () => JSON.parse("{") }),
  ];
  await server.tool((index: number) => Promise.reject(errors[index]), { name: "raise" }).ready();
  for (const index of errors.keys()) await call("raise", { index });
  const texts = (await report()).calls.map(({ values }) => JSON.parse(values).error);

  expect(texts[0]).toMatch(
    /^TypeError: x+…\nCaused by AggregateError\n[^]*1 of 2: Error: connect to a \(code ECONNREFUSED\)[^]*connect to b/,
  );
  expect(texts[1]).toMatch(/^Error: circular\nCaused by …\n +at /);
  expect(texts[2]).toContain("cannot be read");
});

test.each([false, true])("invented names and large values take bounded room (values: %s)", async (values) => {
  const { call, report } = await shop({ values, maxBytes: 200_000 });
  const long = "x".repeat(100_000);
  for (let made = 0; made < 3; made++) await call("echo", {});
  for (let made = 0; made < 150; made++) {
    await call(`${made}${long}`);
    await call("echo", { text: long, [`k${made}${long}`]: long });
  }
  const seen = await report();

  expect(JSON.stringify(seen).length).toBeLessThan(200_000);
  expect(seen.tools.map(({ name }) => name)).toEqual(["echo"]);
  expect(seen.tools[0].refusals.length).toBeLessThanOrEqual(20);
  expect(seen.tools[0].refusals).toContainEqual(expect.objectContaining({ path: "text", count: 3 }));
});

test("the data needs the scope, in a header, and the page that anyone may load holds none", async () => {
  const { get } = await shop({ path: "/ops/", scope: "ops" });
  const statusOf = async (headers, path = "/ops/data") => (await get(path, headers)).status;
  expect(await statusOf({})).toBe(401);
  expect(await statusOf({}, "/ops/data?access_token=ops")).toBe(401);
  expect(await statusOf({ authorization: "Bearer expired" })).toBe(401);
  expect(await statusOf({ authorization: "Bearer activity:read" })).toBe(403);
  expect(await statusOf({ authorization: "Bearer ops", origin: "https://other.example" })).toBe(403);
  expect(await statusOf({ authorization: "Bearer ops" })).toBe(200);
  const page = await get("/ops");
  expect(page.headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'sha256-[^' ]+';/);
  expect(await page.text()).not.toMatch(/shop|replayed/);
});

test("options that would not work, or a server with no auth, are refused", () => {
  for (const options of [
    { path: "activity" },
    { scope: "" },
    { values: "false" },
    { maxCalls: -1 },
    { maxBytes: NaN },
  ]) {
    expect(() => activity(options)).toThrow(`\`${Object.keys(options)[0]}\` must be`);
  }
  expect(() => new Server({ name: "open", auth: "none" }).use(activity())).toThrow("the server needs `auth`");
});

test("a built server has the page, and one that does not use it has none of it", async () => {
  const source = (used) => `
    import { Server } from "plainmcp";
    ${used ? 'import { activity } from "plainmcp/activity";' : ""}
    const server = new Server({ name: "built", auth: { verify: () => ({ subject: "ada", scopes: ["activity:read"] }) } });
    export default server${used ? ".use(activity())" : ""}.tool(() => 1, { name: "one" });`;
  const project = new Project({ "with.ts": source(true), "without.ts": source(false) });
  for (const file of ["with.ts", "without.ts"]) await project.succeed([CLI, "build", file]);
  project.remove("node_modules", "with.ts");
  const url = await addressOf(project.spawn(["dist/with.mjs", "--transport", "http", "--port", "0"]));

  expect(await (await fetch(new URL("/activity", url))).text()).toBe(
    await (await (await shop()).get("/activity")).text(),
  );
  const data = await fetch(new URL("/activity/data", url), { headers: { authorization: "Bearer any" } });
  expect((await data.json()).overview.tools).toEqual([{ name: "one" }]);
  expect(project.read("dist/without.mjs")).not.toContain("doctype");
});
