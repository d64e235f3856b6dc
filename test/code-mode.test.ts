import { AsyncLocalStorage } from "node:async_hooks";
import { type Context, Image, Server, ToolError } from "plainmcp";
import { codeMode } from "plainmcp/code";
import { rateLimit } from "plainmcp/middleware";
import { openapi } from "plainmcp/providers";
import { connect, textOf } from "plainmcp/testing";
import { afterAll, describe, expect, test } from "vitest";
import { clientOf, mockApi, newServer, toolNames, until } from "./providers/support.js";

interface Order {
  id: string;
  placedAt: Date;
}

const READ = { readOnly: true };

/**
 * List the orders of a customer.
 * @param customer As the invoice names them.
 */
function listOrders(customer: string, limit = 2): Order[] {
  return Array.from({ length: limit }, (_, index) => ({ id: `${customer}-${index}`, placedAt: new Date(0) }));
}
const zip = () => "007";
const verdict = () => ({ result: "guilty" });
const echo = (value: unknown) => value;
const nothing = () => {};
const picture = () => new Image("AAAA");
function fail(shown: boolean): string {
  throw shown ? new ToolError("The shop is shut.") : new Error("password=hunter2");
}

/** A server with some tools that read, one that writes, and one that never answers. */
function shop(options = {}, server = newServer()) {
  const cancelled: string[] = [];
  const hanging: AbortSignal[] = [];
  /** Cancel an order. */
  const cancelOrder = (id: string) => void cancelled.push(id);
  const hang = (signal: AbortSignal) => new Promise<string>(() => hanging.push(signal));
  server
    .tools(
      { listOrders, zip, verdict, echo, nothing, picture, fail, hang },
      { listOrders: READ, zip: READ, verdict: READ, echo: READ, nothing: READ, picture: READ, fail: READ, hang: READ },
    )
    .tool(cancelOrder)
    .use(codeMode(options));
  return Object.assign(server, { cancelled, hanging });
}

async function run(client, code, options = {}) {
  const result = await client.callTool("run_code", { code }, options);
  return (result.isError ? "ERROR " : "") + textOf(result);
}

const server = shop({ pinned: ["zip"] }, new Server({ name: "shop", logger() {} }));
const client = await connect(server);
afterAll(() => server.close());

describe("a script", () => {
  test("is offered beside search and the pinned tools, as a tool that only reads", async () => {
    expect(await toolNames(client)).toEqual(["search_tools", "call_tool", "run_code", "zip"]);
    expect((await client.listTools()).tools[2].annotations).toEqual({ readOnlyHint: true });
  });

  test.each([
    [
      "const all: { id: string }[] = await tools.listOrders({ customer: 'a' }); return all.map((o) => o.id!)",
      '["a-0","a-1"]',
    ],
    ["return (await tools.listOrders({ customer: 'a', limit: 1 }))[0].placedAt", "1970-01-01T00:00:00.000Z"],
    ["return [await tools.zip(), await tools.verdict(), await tools.nothing()]", '["007",{"result":"guilty"},null]'],
    ["return [await tools.echo({ value: [1] }), await tools.echo({ value: 'no json' })]", '[[1],"no json"]'],
    ["return (await tools.picture())[0].mimeType", "image/png"],
    ["enum E { A = 2 }; interface I {}; const f = <T,>(x: T) => x; return f<E>(E.A) satisfies number", "2"],
    ["console.log('a', { b: 1 }); console.error(null); return 'c' // end", 'a {"b":1}\nnull\nc'],
    ["return { m: new Map([['a', new Set([1n])]]), n: 0 / 0 }", '{"m":{"a":["1"]},"n":"NaN"}'],
    ["return (await tools.echo({ value: { s: 'a\\0é😀\\ud800' } })).s === 'a\\0é😀\\ud800'", "true"],
    ["['a', 'b'].forEach(async (value) => console.log(await tools.echo({ value })))", "a\nb"],
    ["try { await tools.fail({ shown: true }) } catch (e) { return [e.name, e.tool] }", '["ToolError","fail"]'],
    ["const x = 1", "The script ended, and neither returned nor logged anything."],
  ])("gives its output alone: %s", async (code, output) => {
    expect(await run(client, code)).toBe(output);
  });

  test.each([
    [
      "type A = {\n a: 1 };\r\nconsole.log('hi');\nnull.x;",
      /^ERROR TypeError: .*\nAt line 4: null\.x;\nIt had logged:\nhi$/,
    ],
    ["\nawait tools.fail({ shown: true })", /^ERROR ToolError: fail: The shop is shut\.\nAt line 2: await tools\.fail/],
    ["await tools.fail({ shown: false })", /^ERROR ToolError: fail: Internal error \(reference [\w-]+\)\.\nAt line 1/],
    ["await tools.listOrders({})", /listOrders: .*customer/s],
    ["await tools.listOrders('a', 1)", /It takes one object of named arguments/],
    ["await tools.echo({ value: NaN })", /The argument value is NaN/],
    ["await tools.echo({ value: JSON.parse('['.repeat(200) + ']'.repeat(200)) })", /nest more than 128 levels/],
    ["await tools.lsitOrders()", /lsitOrders: There is no such tool\. Did you mean listOrders/],
    ["await tools.orders_list()", /Did you mean listOrders/],
    ["await tools.call_tool({ name: 'cancelOrder', arguments: { id: '1' } })", /There is no such tool/],
    ["await tools.run_code({ code: '' })", /There is no such tool/],
    ["1;\nconst a = ;", /^ERROR SyntaxError: .*\nAt line 2: const a = ;$/],
    ["let a;\nlet a;", /^ERROR SyntaxError: .*\nAt line 2/],
    ["return { zip: tools.zip() }", /Is an await missing\?/],
    ["throw { code: 1 }", /^ERROR The script threw {"code":1}$/],
    [
      "tools.fail({ shown: true }); return 1",
      /^ERROR A call that the script never awaited has failed\. fail: The shop/,
    ],
  ])("says what went wrong, and where: %s", async (code, output) => {
    expect(await run(client, code)).toMatch(output);
  });

  test("sees nothing of the host, or of an earlier run", async () => {
    await run(client, "globalThis.left = 1; Array.prototype.left = 1; JSON.parse = () => 0");
    const names = "left process require fetch setTimeout WebAssembly Deno Bun std os report".split(" ");
    const look = `const outer = tools.zip.constructor("return globalThis")();
      return [${JSON.stringify(names)}.filter((name) => name in outer || name in []), await tools.zip()]`;
    expect(await run(client, look)).toBe('[[],"007"]');
    expect(await run(client, "await import('node:fs')")).toMatch(/^ERROR .*could not load module/);
  });
});

test.each([
  ["let n = 0; if (n) for (;;); else while (n < 2) n++; return n", "2"],
  ["let n = 0; do { do { `${n++}` } while (n < 2) } while (n < 3) while (n < 4) n++; return n", "4"],
  ["let n = 0; do if (n) while (n < 3) n++; while (++n < 2); return n", "4"],
  ["let n = 0; a: for (;;) { b: while (true) if (++n < 3) continue a; else break a } return n", "3"],
  ["let n = 0, k = 0; switch (0) { case k: for (; n < 2; ) n++ } return n", "2"],
  ["const o = { for: 1, while() { return 'for (' }, do: /while/ }; return o.for + o.while() + o?.do", "1for (/while/"],
  ["class A { for = 1; static do() { return 2 } while() {} } const { for: n } = new A(); return n + A.do()", "3"],
  ["let n = 0; for await (const each of [1, 2]) n += each; return n", "3"],
])("a loop does what it says wherever it stands: %s", async (code, result) => {
  expect(await run(client, code)).toBe(result);
});

describe("a bad script ends alone", () => {
  const limits = { computeMs: 300, maxCalls: 20, maxOutputCharacters: 1000, maxMemoryBytes: 16 * 2 ** 20 };
  const COMPUTE = /^ERROR The script computed for more than 300 ms/;
  const MEMORY = /^ERROR The script needed more than 16 MiB/;
  const STACK = /^ERROR The script recursed or nested too deeply/;
  const OUTPUT = /^ERROR The script logged and returned more than 1000 characters/;

  test.concurrent.for([
    ["loops", "let n = 0;\nwhile (true) n++;", COMPUTE],
    ["loops and catches", "for (;;) (async () => { try { for (;;); } catch {} })()", COMPUTE],
    ["loops through promises", "for (;;) await null", COMPUTE],
    ["loops in a built-in", "Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)", COMPUTE],
    [
      "loops after it has thrown",
      "const f = async () => { await 0; await 0; await 0; [].indexOf.call({ length: 2 ** 53 - 1 }, 1) }; f(); throw 1",
      COMPUTE,
    ],
    ["backtracks", "/(a+)+$/.test('a'.repeat(60) + 'b')", COMPUTE],
    ["loops as its result is written", "return { toJSON() { for (;;); } }", COMPUTE],
    ["allocates without end", "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}", MEMORY],
    ["allocates at once", "return 'x'.repeat(2 ** 29).length", MEMORY],
    ["recurses", "const f = () => f() + 1; f()", STACK],
    ["recurses in a built-in", "JSON.parse('['.repeat(1e6))", STACK],
    ["nests its code", `return ${"[".repeat(40_000)}`, STACK],
    ["floods calls", "for (;;) tools.cancelOrder({ id: 'a' })", /^ERROR The script made more than 20 calls/],
    ["floods failing calls", "for (;;) await tools.fail({ shown: true }).catch(() => {})", /more than 20 calls/],
    ["floods its log", "for (;;) console.log('')", OUTPUT],
    ["returns too much", "return 'x'.repeat(1e5)", OUTPUT],
    ["throws too much", "throw new Error('x'.repeat(1e5))", /^ERROR Error: x+\nAt line 1/],
    ["awaits for ever", "await new Promise(() => {})", /^ERROR The script waits for a promise that nothing can settle/],
  ])("if it %s", async ([, code, error], { expect, onTestFinished }) => {
    const computeMs = error === COMPUTE ? limits.computeMs : 30_000;
    const server = shop(
      { limits: { ...limits, computeMs }, writes: "allow" },
      new Server({ name: "shop", logger() {} }),
    );
    onTestFinished(() => server.close());
    const client = await connect(server);
    const text = await run(client, code);
    expect(text).toMatch(error);
    expect(text.length).toBeLessThan(1500);
    expect(server.cancelled).toEqual([]);
    expect(await run(client, "return 1")).toBe("1");
  });

  test.concurrent.for([
    ["Math.abs(1);\nlet n = 0;\nwhile (true) n++;", 3],
    ["await tools.zip();\nfor (const n of [1]) Math.abs(n);\nouter: for (;;) continue outer;", 3],
    ["const spin = () => {\n  do {} while (true);\n};\nspin();", 2],
    ["let n = 0;\n/(a+)+$/.test('a'.repeat(60) + 'b');", 2],
  ] as const)("with the line at which it computed too long: %j", async ([code, line], { expect, onTestFinished }) => {
    const server = shop({ limits: { computeMs: 200 } }, new Server({ name: "shop", logger() {} }));
    onTestFinished(() => server.close());
    const [, place] = (await run(await connect(server), code)).split("\n");
    expect(place).toBe(`At line ${line}: ${code.split("\n")[line - 1].trim()}`);
  });

  test("if a tool never answers, and that call is cancelled", async () => {
    const server = shop({ limits: { timeoutMs: 1000 } });
    expect(await run(await clientOf(server), "await tools.hang()")).toMatch(/than 1000 ms.*was waiting for hang/);
    expect(server.hanging.map(({ aborted }) => aborted)).toEqual([true]);
  });

  test("while others are answered, and one caller cannot take every thread", async () => {
    const server = shop({ limits: { computeMs: 60_000, maxConcurrentScripts: 2 } });
    const as = (subject) => clientOf(server, { auth: { subject, scopes: [] } });
    const [ann, bob, giveUp] = [await as("ann"), await as("bob"), new AbortController()];
    const loop = "tools.hang(); await tools.zip(); for (;;);";
    const loops = [1, 2, 3].map(() => run(ann, loop, { signal: giveUp.signal }).catch(() => "cancelled"));
    await until(() => server.hanging.length > 0);

    expect(textOf(await bob.callTool("zip"))).toBe("007");
    expect(await run(bob, "return tools.zip()")).toBe("007");

    giveUp.abort();
    expect(await Promise.all(loops)).toEqual(["cancelled", "cancelled", "cancelled"]);
    expect(await run(ann, "return 1")).toBe("1");
    expect(server.hanging.map(({ aborted }) => aborted)).toEqual([true]);
  });

  test("if its arguments are more than a client could send", async () => {
    const server = shop({}, newServer({ limits: { maxMessageBytes: 10_000 } }));
    const text = await run(await clientOf(server), "await tools.echo({ value: 'é'.repeat(6000) })");
    expect(text).toMatch(/^ERROR The arguments that the script passed to echo are too large/);
  });
});

describe("each call of a script", () => {
  test("is its caller's own: hidden tools are unknown, and scopes and middleware hold", async () => {
    const server = shop();
    const storage = new AsyncLocalStorage();
    const whoami = (ctx: Context) => `${ctx.auth?.subject} in ${String(storage.getStore())}`;
    server.tool(whoami, READ).tool(zip, { ...READ, name: "salaries", scopes: ["hr"] });
    server.use({ install: (_, context) => context.hide(({ name }) => name === "verdict") });
    server.use(async (call, next) => {
      if (call.params.name === "run_code") return storage.run(call.caller.auth?.subject, next);
      if (call.params.name === "zip") return { content: [{ type: "text", text: "[redacted]" }] };
      const result = await next();
      return result.tools ? { tools: result.tools.filter(({ name }) => name !== "picture") } : result;
    });
    server.use(rateLimit({ calls: 2, windowMs: 60_000, when: ({ params }) => params.name === "echo" }));
    const as = (subject, ...scopes) => clientOf(server, { auth: { subject, scopes } });
    const [ann, bob] = [await as("ann"), await as("bob", "hr")];

    expect(await run(ann, "return [await tools.whoami(), await tools.zip()]")).toBe('["ann in ann","[redacted]"]');
    expect(await run(bob, "return [await tools.whoami(), await tools.salaries()]")).toBe('["bob in bob","007"]');
    expect(await run(ann, "await tools.salaries()")).toContain("needs a token with the scopes: hr");
    expect(await run(ann, "await tools.verdict()")).toContain("There is no such tool.");
    for (const slip of ["salarie", "verdic", "pictur"])
      expect(await run(ann, `await tools.${slip}()`)).toContain("There is no such tool. Find one with search_tools.");
    expect(await run(ann, "for (const value of [1, 2, 3]) console.log(await tools.echo({ value }))")).toMatch(
      /^ERROR ToolError: echo: .*It had logged:\n1\n2$/s,
    );
  });

  test("waits for its turn, and times out alone", async () => {
    let [running, most] = [0, 0];
    async function slow() {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 2));
      return running--;
    }
    const stuck = () => new Promise<string>(() => {});
    const server = shop({ limits: { maxConcurrentCalls: 3 } });
    server.tool(slow, READ).tool(stuck, { ...READ, timeoutMs: 5 });
    const code = `console.log(await tools.stuck().catch((error) => error.message));
      return (await Promise.all(Array.from({ length: 30 }, () => tools.slow()))).length`;
    expect(await run(await clientOf(server), code)).toMatch(/^stuck: The call timed out after 5 ms.*\n30$/);
    expect(most).toBe(3);
  });

  test("keeps its `once` key, and never becomes a task", async () => {
    let charges = 0;
    const charge = () => ++charges;
    const server = shop({ writes: "allow" });
    server.tool(charge, { once: true }).tool(zip, { name: "report", task: true });
    await clientOf(server);
    const replies = [];
    const connection = await server.connect({ send: (text) => void replies.push(JSON.parse(text)) });
    const code = `const pay = () => tools.charge({ idempotencyKey: "k" }); return [await pay(), await pay(), await tools.report()]`;
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": { extensions: { "io.modelcontextprotocol/tasks": {} } },
    };
    const call = (id, name, args) =>
      connection.receive(
        JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args, _meta } }),
      );
    call(1, "run_code", { code });
    call(2, "report", {});
    await until(() => replies.length === 2);
    const [script, direct] = replies.sort((a, b) => a.id - b.id).map(({ result }) => result);
    expect([textOf(script), direct.resultType]).toEqual(['[1,1,"007"]', "task"]);
  });
});

describe("a tool that writes", () => {
  test("is refused by default, and is left to call_tool", async () => {
    expect(await run(client, "await tools.cancelOrder({ id: 'a' })")).toContain(
      "no script can call it. Use call_tool.",
    );
    await client.callTool("call_tool", { name: "cancelOrder", arguments: { id: "b" } });
    expect(server.cancelled).toEqual(["b"]);
  });

  test("is listed in an error once it has run, and is waited for when the server closes", async () => {
    let isRefunded = false;
    const refund = (signal: AbortSignal) =>
      new Promise<boolean>((resolve) =>
        signal.addEventListener("abort", () => setTimeout(() => resolve((isRefunded = true)), 200)),
      );
    const server = shop({ writes: "allow" }).tool(refund);
    const client = await clientOf(server);
    const code = "tools.refund(); await tools.cancelOrder({ id: 'a' });\nawait tools.cancelOrder({});";
    expect((await run(client, code)).split("\n").slice(-6)).toEqual([
      "These writes had already run. Do not repeat them:",
      '- cancelOrder({"id":"a"})',
      "These writes were cancelled as they ran, and may have taken effect:",
      "- refund({})",
      "These writes had failed:",
      "- cancelOrder({})",
    ]);
    expect((await client.listTools()).tools[2].annotations).toEqual({ readOnlyHint: false });
    await server.close();
    expect(isRefunded).toBe(true);
  });

  test.each(["2026-07-28", "2025-11-25"])("asks the user first on %s, and no question repeats it", async (revision) => {
    const sure = (ctx: Context) => ctx.confirm("Sure?");
    const server = shop({ writes: "ask" }).tool(sure, { ...READ, replay: true });
    const asked = [];
    const onElicit = ({ message }) => (
      asked.push(message),
      { action: message.includes('"no"') ? "decline" : "accept" }
    );
    const code = `await tools.cancelOrder({ id: "a" }); console.log(await tools.sure());
      for (;;) await tools.cancelOrder({ id: "no" }).catch(() => {})`;

    const text = await run(await clientOf(server, { revision, onElicit }), code);

    expect(text).toMatch(
      /^ERROR The user did not allow a call of cancelOrder.*cancelOrder\({"id":"a"}\).*logged:\ntrue$/s,
    );
    const question = (id) => `Let a script call cancelOrder with these arguments?\n{"id":"${id}"}`;
    expect(asked).toEqual([question("a"), "Sure?", question("no")]);
    expect(await run(await clientOf(server, { revision }), "await tools.cancelOrder({ id: 'b' })")).toMatch(/^ERROR/);
    expect(server.cancelled).toEqual(["a"]);
  });

  test("does not time out while the user thinks", async () => {
    const server = shop({ writes: "ask", limits: { timeoutMs: 700 } });
    const onElicit = () => new Promise((resolve) => setTimeout(resolve, 900, { action: "accept" }));
    expect(await run(await clientOf(server, { onElicit }), "await tools.cancelOrder({ id: 'a' }); return 1")).toBe("1");
  });
});

describe("a search", () => {
  const search = async (client, query) => textOf(await client.callTool("search_tools", { query }));

  test("gives declarations, and marks the tools that write", async () => {
    expect((await search(client, "list orders")).split("\n")).toEqual([
      "/** List the orders of a customer. */",
      "tools.listOrders(args: { /** As the invoice names them. */ customer: string; /** (default: 2) */ limit?: number; }): Promise<{id: string, placedAt: string /* date-time */}[]>",
      "/** Cancel an order. */",
      "tools.cancelOrder(args: { id: string; }): Promise<unknown> // writes: only with call_tool",
    ]);
    expect(await search(client, "qqq")).toMatch(/^No tool matches/);
  });

  test("has an OpenAPI operation's result: cut short, or in full for its name", async () => {
    const api = await mockApi((_, response) =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end('[{"id":9007199254740993,"n":"9007199254740993"}]'),
    );
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`field${index}`, { type: "string" }]));
    const pet = { $ref: "#/components/schemas/pet" };
    const properties = {
      id: { type: "integer" },
      mother: pet,
      owner: { type: "object", nullable: true, properties: many },
    };
    const responses = { 200: { content: { "application/json": { schema: { type: "array", items: pet } } } } };
    const description = {
      openapi: "3.0.3",
      paths: { "/pets": { get: { operationId: "list-pets", responses } } },
      components: { schemas: { pet: { type: "object", required: ["id"], properties } } },
    };
    const client = await clientOf(
      newServer()
        .mount(await openapi(description, { baseUrl: api.url }))
        .use(codeMode()),
    );

    expect(await search(client, "pets")).toContain(
      'tools["list-pets"](): Promise<Pet[]>\ntype Pet = {id: number, mother?: {…}, owner?: {…}|null}',
    );
    expect(await search(client, "list-pets")).toMatch(/type Pet = {\n {2}id: number;\n {2}mother\?: Pet;.*field199/s);
    expect(await run(client, "return tools['list-pets']()")).toBe('[{"id":"9007199254740993","n":"9007199254740993"}]');
  });
});

test.each([
  [{ write: "ask" }, "has no option `write`. Did you mean `writes`?"],
  [{ writes: true }, 'must be "deny", "ask" or "allow"'],
  [{ limits: { maxCall: 1 } }, "Did you mean `maxCalls`?"],
  [{ limits: { timeoutMs: 0 } }, "`timeoutMs` of codeMode() must be a whole number above 0"],
  [{ limits: { maxMemoryBytes: 64 } }, "must be from 16 MiB to 2 GiB"],
  [{ runName: "call_tool" }, "needs a name of its own"],
])("refuses the options %j", (options, message) => {
  expect(() => codeMode(options)).toThrow(message);
});
