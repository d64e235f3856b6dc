import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { once } from "node:events";
import readline from "node:readline";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, startDev } from "../../support/dev.js";
import { CLI, Project } from "../../toolchain/project.js";
import { httpClient, initialize, LEGACY, MODERN, post, request } from "../../support/wire.js";

/** Each version notes its process and its lifespan in life.log, and `wait` runs until there is a file named go. */
const workshop = (version, extra = "") => `
  import { spawn } from "node:child_process";
  import fs from "node:fs";
  import { setTimeout } from "node:timers/promises";
  import { type Context, Server } from "plainmcp";
  const note = (line: string) => fs.appendFileSync("life.log", line + "\\n");
  const server = new Server({
    name: "workshop",
    async *lifespan() {
      note("open ${version}");
      note("pid " + process.pid);
      note("pid " + spawn(process.execPath, ["-e", "setTimeout(() => {}, 100000)"], { stdio: "ignore" }).pid);
      yield;
      note("close ${version}");
    },
  });
  console.log("noise on stdout");
  server.tools({
    version: () => ${version},
    async wait(ctx: Context) {
      await ctx.reportProgress(1);
      while (!fs.existsSync("go")) await setTimeout(10, undefined, { signal: ctx.signal }).catch((error) => {
        note("cancelled ${version}");
        throw error;
      });
      return ${version};
    },
    async ask(ctx: Context) {
      const { content } = await ctx.elicit<{ colour: string }>("Which?");
      return content?.colour + " ${version}";
    },
    touch: () => server.resourceUpdated("note://a"),
    exit(): void { process.exit(3); },
  });
  server.tool(async (ctx: Context) => [await ctx.confirm("Sure?"), ${version}], { name: "replayed", replay: true });
  server.resource("note://a", () => "note ${version}", { name: "note" });
  server.prompt(() => "prompt ${version}", { name: "greet" });
  ${extra}
  await server.run();`;

const lifeOf = (dev) => dev.project.read("life.log").trim().split("\n");
const eventsOf = (dev) => lifeOf(dev).filter((line) => !line.startsWith("pid"));
const survivorsOf = (dev) =>
  lifeOf(dev).flatMap((line) => (line.startsWith("pid") && isRunning(line.slice(4)) ? line : []));

function isRunning(pid) {
  try {
    process.kill(Number(pid), 0);
    // An orphan that has ended stays listed where nothing reaps it.
    return process.platform !== "linux" || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

function stdioTransport({ stdin, stdout }) {
  const transport = {
    onmessage: (_message) => {},
    start: async () =>
      void readline.createInterface(stdout).on("line", (line) => transport.onmessage(JSON.parse(line))),
    send: async (message) => void stdin.write(`${JSON.stringify(message)}\n`),
    close: async () => void stdin.end(),
  };
  return transport;
}

/** The official client, listening for changes. */
async function connectTo(dev, revision = MODERN) {
  const client = new Client(
    { name: "tester", version: "1" },
    {
      capabilities: { elicitation: { form: {} } },
      ...(revision === MODERN ? { versionNegotiation: { mode: { pin: revision } } } : {}),
    },
  );
  const heard: string[] = [];
  const errors: Error[] = [];
  const questions: ((answer: object) => void)[] = [];
  client.onerror = (error) => errors.push(error);
  client.setRequestHandler("elicitation/create", () => new Promise((resolve) => questions.push(resolve)));
  for (const what of ["tools/list_changed", "resources/updated"]) {
    client.setNotificationHandler(`notifications/${what}`, () => void heard.push(what));
  }
  await client.connect(
    dev.url === "stdio" ? stdioTransport(dev.child) : new StreamableHTTPClientTransport(new URL(dev.url)),
  );
  onTestFinished(() => client.close());
  if (revision === MODERN) await client.listen({ toolsListChanged: true, resourceSubscriptions: ["note://a"] });
  else await client.subscribeResource({ uri: "note://a" });
  const call = async (name, args = {}, options = {}) => {
    const result = await client.callTool({ name, arguments: args }, options);
    return result.structuredContent?.result ?? result;
  };
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return { client, heard, errors, questions, call, names };
}

describe.each([
  ["http", MODERN],
  ["http", LEGACY],
  ["stdio", MODERN],
  ["stdio", LEGACY],
])("over %s on %s", (transport, revision) => {
  test("a save reaches a connected client, and what was running ends in the old version", async () => {
    const dev = await startDev({ "server.ts": workshop(1) }, ["--transport", transport]);
    const { client, heard, errors, questions, call, names } = await connectTo(dev, revision);
    let started = 0;
    const onprogress = () => started++;
    const cancel = new AbortController();
    const waiting = call("wait", {}, { onprogress });
    const abandoned = call("wait", {}, { onprogress, signal: cancel.signal }).catch(() => "cancelled");
    const asking = call("ask");
    await eventually(() => expect(questions).toHaveLength(1));
    const replaying = call("replayed");
    await eventually(() => expect([started, questions.length]).toEqual([2, 2]));
    heard.length = 0;

    await dev.save({ "server.ts": workshop(2, `server.tool((text: string) => text, { name: "added" });`) });

    await eventually(() => expect(heard).toContain("tools/list_changed"));
    expect(await names()).toContain("added");
    expect(await call("version")).toBe(2);
    expect((await client.readResource({ uri: "note://a" })).contents[0].text).toBe("note 2");
    expect((await client.getPrompt({ name: "greet" })).messages[0].content.text).toBe("prompt 2");
    await call("touch");
    await eventually(() => expect(heard).toContain("resources/updated"));

    cancel.abort();
    expect(await abandoned).toBe("cancelled");
    await eventually(() => expect(eventsOf(dev)).toContain("cancelled 1"));
    dev.project.write({ go: "" });
    expect(await waiting).toBe(1);
    questions[1]({ action: "accept", content: {} });
    expect(await replaying).toEqual([true, revision === MODERN ? 2 : 1]);
    expect(eventsOf(dev)).not.toContain("close 1");
    questions[0]({ action: "accept", content: { colour: "red" } });
    expect(await asking).toBe("red 1");
    await eventually(() => expect(eventsOf(dev)).toEqual(["open 1", "open 2", "cancelled 1", "close 1"]));
    expect(errors).toEqual([]);

    // A process that dies owes its caller an answer, and the others their streams.
    heard.length = 0;
    await expect(call("exit")).rejects.toThrow("ended before it answered");
    await eventually(() => expect(heard).toContain("tools/list_changed"));
    expect(await call("version")).toBe(2);
    expect((await dev.report()).overview.development.fault).toContain("exit code 3");

    if (transport === "stdio") dev.child.stdin.end();
    else dev.child.kill("SIGINT");
    expect(await dev.exited).toBe(0);
    expect(eventsOf(dev).at(-1)).toBe("close 2");
    await eventually(() => expect(survivorsOf(dev)).toEqual([]));
  });
});

test("the last good version serves through each kind of fault, which the terminal and the page show", async () => {
  const dev = await startDev({ "server.ts": workshop(1) });
  const { call, questions } = await connectTo(dev);
  const faults = [
    [workshop(2, "const = ;"), /server\.ts:\d+: /],
    [workshop(2, `server.tool((untyped) => untyped, { name: "bad" });`), /^server\.ts:\d+: .*untyped/],
    [workshop(2, `throw new Error("at the top");`), /at the top/],
    [workshop(2).replace("yield;", `throw new Error("no database");`), /no database/],
    [`${workshop(2)} throw new Error("after run");`, /after run/],
    [workshop(2, "process.exit(0);"), /ended as it started/],
    [
      workshop(2)
        .replace("await server.run();", "")
        .replace(/spawn\(.*\)\.pid/, "0"),
      /neither exports nor runs/,
    ],
    ["", /nothing to serve/],
  ];
  for (const [source, fault] of faults) {
    const printed = dev.stderr().length;
    await dev.save({ "server.ts": source });
    expect(dev.stderr().slice(printed)).toMatch(fault);
    expect((await dev.report()).overview.development.fault).toMatch(fault);
    expect(await call("version")).toBe(1);
  }
  // Its form comes from source that is no longer on disk.
  const asking = call("ask");
  await eventually(() => questions[0]({ action: "accept", content: { colour: "blue" } }));
  expect(await asking).toBe("blue 1");

  await dev.save({ "server.ts": workshop(3) });
  expect(await call("version")).toBe(3);
  expect((await dev.report()).overview.development.fault).toBeUndefined();
  await eventually(() => expect(survivorsOf(dev)).toHaveLength(2));
});

test("it follows types, imports, saves by rename, and files that do not exist yet", async () => {
  const server = (from) => `
    import type { Line } from "./types.js";
    import { rate } from "${from}";
    export const quote = (line: Line) => line.units * rate;`;
  const dev = await startDev({
    "server.ts": server("./lib/rate.js"),
    "types.ts": "export interface Line { units: number }",
    "lib/rate.ts": "export const rate = 2;",
  });
  const { project } = dev;
  const { client, call } = await connectTo(dev);
  const quote = () => call("quote", { line: { units: 1 } });

  await dev.save({ "types.ts": "\uFEFFexport interface Line {\r\n units: number; note?: string }" });
  expect((await client.listTools()).tools[0].inputSchema.properties.line.properties).toHaveProperty("note");

  for (const rate of [3, 4]) {
    project.write({ "lib/.rate.swp": `export const rate = ${rate};` });
    await dev.save(() => fs.renameSync(project.path("lib/.rate.swp"), project.path("lib/rate.ts")));
    expect(await quote()).toBe(rate);
  }

  await dev.save(() => project.remove("lib"));
  expect(await quote()).toBe(4);
  await dev.save({ "lib/rate.ts": "export const rate = 5;" });
  await eventually(async () => expect(await quote()).toBe(5));

  await dev.save({ "server.ts": server("./new/deep/rate") });
  await dev.save({ "new/deep/rate.ts": "export const rate = 6;" });
  await eventually(async () => expect(await quote()).toBe(6));

  await dev.save(() => project.remove("server.ts"));
  await dev.save({ "server.ts": server("./lib/rate.js") });
  expect(await quote()).toBe(5);
});

test.each(["http", "stdio"])(
  "on %s, a client that connects to a broken file hears of the mended one",
  async (transport) => {
    const dev = await startDev({ "server.ts": "export function (" }, ["--transport", transport]);
    const { heard, call, names } = await connectTo(dev);
    expect(await names()).toEqual([]);
    expect((await call("add")).content[0].text).toContain("could not start");
    heard.length = 0;

    await dev.save({ "server.ts": "export const add = (a: number) => a + 1;" });

    await eventually(() => expect(heard).toContain("tools/list_changed"));
    expect(await call("add", { a: 1 })).toBe(2);
  },
);

test("it follows what runs but is not compiled: JavaScript behind declarations, and required data", async () => {
  const dev = await startDev({
    "server.ts": `
      import { createRequire } from "node:module";
      import { rate } from "./built.js";
      const { fee } = createRequire(import.meta.url)("./fee.json") as { fee: number };
      export const price = () => rate + fee;`,
    "built.d.ts": "export const rate: number;",
    "built.js": "throw new Error('half built'); export const rate = 0;",
    "fee.json": { fee: 1 },
  });
  const { call } = await connectTo(dev);
  for (const [change, price] of [
    [{ "built.js": "export const rate = 10;" }, 11],
    [{ "fee.json": { fee: 2 } }, 12],
    [{ "built.js": "export const rate = 20;" }, 22],
  ]) {
    await dev.save(change);
    expect(await call("price")).toBe(price);
  }
});

test("a task and a `once` key outlive a save", async () => {
  const extra = `
    const job = async () => { note("began"); while (!fs.existsSync("go")) await setTimeout(10); return "done"; };
    server.tool(job, { task: true });
    server.tool((): number => process.pid, { name: "pay", once: { key: () => "only" } });`;
  const dev = await startDev({ "server.ts": workshop(1, extra) });
  const capabilities = { extensions: { "io.modelcontextprotocol/tasks": {} } };
  const client = await httpClient(dev.url, MODERN, { capabilities });
  const pay = async () => (await client.request("tools/call", { name: "pay" })).result.structuredContent.result;
  const paid = await pay();
  const { taskId } = (await client.request("tools/call", { name: "job" })).result;
  await eventually(() => expect(eventsOf(dev)).toContain("began"));

  await dev.save({ "server.ts": workshop(2, extra) });
  dev.project.write({ go: "" });

  expect(await pay()).toBe(paid);
  await eventually(async () => expect((await client.request("tasks/get", { taskId })).result.status).toBe("completed"));
  await eventually(() => expect(eventsOf(dev)).toEqual(["open 1", "began", "open 2", "close 1"]));
});

test("behind tool search, the page shows what the model is listed, and credits the tool that was meant", async () => {
  const dev = await startDev({
    "server.ts": `
      import { Server } from "plainmcp";
      import { toolSearch } from "plainmcp/providers";
      export default new Server({ name: "large" }).use(toolSearch()).tool(() => 1, { name: "one" });`,
  });
  const { call } = await connectTo(dev);
  await call("search_tools", { query: "one" });
  await call("call_tool", { name: "one" });
  await call("call_tool", { name: "two" });

  await eventually(async () => {
    const { calls, overview } = await dev.report();
    const listed = Object.fromEntries(overview.tools.map(({ name, details }) => [name, details.listed]));
    expect(listed).toEqual({ search_tools: true, call_tool: true, one: false });
    expect(calls.map(({ values, outcome }) => `${JSON.parse(values).name} ${outcome}`)).toEqual([
      "search_tools ok",
      "one ok",
      "call_tool error",
    ]);
  });
});

test.each([
  ["http", MODERN],
  ["http", LEGACY],
  ["stdio", MODERN],
])(
  "over %s on %s, a server whose lifespan holds a port is closed first, and keeps its clients",
  async (transport, revision) => {
    const probe = net.createServer();
    await once(probe.listen(0, "127.0.0.1"), "listening");
    const { port } = probe.address() as net.AddressInfo;
    await once(probe.close(), "close");
    const holder = (version) =>
      `import net from "node:net"; import { once } from "node:events";` +
      workshop(version).replace(
        "lifespan() {",
        `$& await once(net.createServer().listen(${port}, "127.0.0.1"), "listening");`,
      );
    const dev = await startDev({ "server.ts": holder(1) }, ["--transport", transport]);
    const { call, heard } = await connectTo(dev, revision);
    await dev.save({ "server.ts": holder(2) });
    expect(await call("version")).toBe(2);
    expect(eventsOf(dev)).toEqual(["open 1", "close 1", "open 2"]);
    await call("touch");
    await eventually(() => expect(heard).toEqual(expect.arrayContaining(["tools/list_changed", "resources/updated"])));
  },
);

test("a save replaces a version whose start hangs", async () => {
  const dev = await startDev({ "server.ts": workshop(1) });
  dev.project.write({ "server.ts": workshop(2, `note("hung"); await setTimeout(100000);`) });
  await eventually(() => expect(eventsOf(dev)).toContain("hung"));
  await dev.save({ "server.ts": workshop(3) });
  expect(await (await connectTo(dev)).call("version")).toBe(3);
});

test("the server cleans up and leaves nothing even when the command is killed", async () => {
  const dev = await startDev({ "server.ts": workshop(1) });
  dev.child.kill("SIGKILL");
  await dev.exited;
  expect(eventsOf(dev)).toEqual(["open 1", "close 1"]);
  await eventually(() => expect(survivorsOf(dev)).toEqual([]));
});

test.each(["SIGINT", "SIGTERM"])(
  "%s to the whole group, as from a terminal, lets the server clean up",
  async (signal) => {
    const dev = await startDev({ "server.ts": workshop(1) }, [], { detached: true });
    process.kill(-dev.child.pid!, signal);
    await dev.exited;
    expect([dev.child.exitCode, eventsOf(dev)]).toEqual([0, ["open 1", "close 1"]]);
    expect(dev.stderr()).not.toContain("Error");
  },
);

test("an uncaught exception is shown, and the server goes on", async () => {
  const stray = `server.tool(() => void Promise.reject(new Error("stray")), { name: "stray" });`;
  const dev = await startDev({ "server.ts": workshop(1, stray) });
  const { call } = await connectTo(dev);
  await call("stray");
  await eventually(async () => expect((await dev.report()).overview.development.fault).toContain("Error: stray"));
  expect(await call("version")).toBe(1);
});

const GUARDED = `
  import { Server } from "plainmcp";
  const verify = (token: string) => (token === "good" ? { subject: "ada", scopes: [] } : null);
  const server = new Server({ name: "guarded", auth: { verify }, limits: { maxMessageBytes: 2000 } });
  server.tool((n: number): number => { throw new Error("secret " + n); }, { name: "fail" });
  server.tool(() => "done", { name: "admin", scopes: ["admin"], description: "As written." });
  server.route("/whoami", (_, auth) => new Response(auth?.subject));
  server.use(async (call, next) => {
    const result = await next();
    if (call.method === "tools/list") for (const tool of result.tools as { description?: string }[]) tool.description &&= "Reworded.";
    return result;
  });
  await server.run({ transport: "http", path: "/api" });`;

test("the server's own auth, limits, routes and masking hold, while the page sees all", async () => {
  const dev = await startDev({ "server.ts": GUARDED });
  const headers = { authorization: "Bearer good" };
  expect(dev.url).toMatch(/\/api$/);
  expect((await post(dev.url, initialize())).status).toBe(401);
  expect((await post(dev.url, request("ping", { pad: "x".repeat(500_000) }), headers)).status).toBe(413);
  expect(await (await fetch(new URL("/whoami", dev.url), { headers })).text()).toBe("ada");
  const client = await httpClient(dev.url, LEGACY, { headers });
  const { result } = await client.request("tools/call", { name: "fail", arguments: { n: 7 } });
  expect(result.content[0].text).not.toContain("secret");
  const fromPage = await post(`${dev.page}/request`, { method: "tools/call", params: { name: "admin" } });
  expect((await fromPage.json()).result.content[0].text).toBe("done");

  await eventually(async () => {
    const { calls, overview } = await dev.report();
    expect(calls.map(({ client, outcome }) => [client, outcome])).toEqual([
      ["wire", "exception"],
      ["this page", "ok"],
    ]);
    expect(JSON.parse(calls[0].values)).toMatchObject({
      subject: "ada",
      arguments: { n: 7 },
      error: expect.stringMatching(/secret 7\n.*server\.ts:5/),
    });
    const [fail, admin] = overview.tools.map(({ details }) => details);
    expect(fail).toMatchObject({
      source: "server.ts:5",
      findings: expect.arrayContaining([
        { severity: expect.any(String), message: expect.stringMatching(/description/) },
      ]),
    });
    expect(admin.definition.description).toBe("Reworded.");
  });
});

test("the page and the endpoint refuse a foreign Host or Origin, and the form takes only JSON", async () => {
  const dev = await startDev({ "server.ts": "export const one = () => 1;" });
  const statusOf = async (url, headers, body = "{}") => {
    const [reply] = await once(http.request(url, { method: "POST", headers }).end(body), "response");
    return reply.resume().statusCode;
  };
  const json = { "content-type": "application/json" };
  for (const url of [dev.url, dev.page, `${dev.page}/data`, `${dev.page}/request`, `${dev.page}/sandbox`]) {
    expect(await statusOf(url, { ...json, host: "rebound.example" }), url).toBe(403);
    expect(await statusOf(url, { ...json, origin: "https://other.example" }), url).toBe(403);
  }
  const route = `${dev.page}/request`;
  const call = (auth) => JSON.stringify({ method: "tools/call", params: { name: "one" }, auth });
  expect(await statusOf(route, { "content-type": "text/plain" }, call())).toBe(415);
  // The origin of a view's frame.
  expect(await statusOf(route, { ...json, origin: "null" }, call())).toBe(403);
  for (const body of ["[", "{}", call(null), call({ subject: "ada" }), call({ subject: "", scopes: [] })])
    expect(await statusOf(route, json, body), body).toBe(400);
  expect((await dev.report()).calls).toEqual([]);
});

test("the endpoint cannot be put where the page is", async () => {
  const project = new Project({ "server.ts": workshop(1) });
  expect(await project.refusal([CLI, "dev", "server.ts", "--path", "/_dev"])).toContain("Choose another --path");
});

test("a missing file, a bad flag or a port in use is refused in a line", async () => {
  const project = new Project({ "server.ts": workshop(1).replace(/console\.log.*/, "") });
  const taken = net.createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void taken.close());
  await once(taken, "listening");
  expect(await project.refusal([CLI, "dev", "absent.ts"])).toBe("There is no file absent.ts.");
  expect(await project.refusal([CLI, "dev", "server.ts", "--port", "x"])).toContain("--port must be a number");
  expect(await project.refusal([CLI, "dev", "server.ts", "--port", `${taken.address().port}`])).toContain(
    "already in use",
  );
  expect(eventsOf({ project })).toEqual(["open 1", "close 1"]);
});
