// What reshape and code mode read by hand.
import fc from "fast-check";
import { codeMode } from "plainmcp/code";
import { textOf } from "plainmcp/testing";
import { SerializedToolResult } from "plainmcp/toolkit";
import { expect, test } from "vitest";
import { clientOf, newServer } from "./providers/support.js";
import { noise, settings, spliced } from "./support/fuzz.js";

/** A server with one tool, `raw`, that has this schema and gives what `run` does. */
function serving(inputSchema, run) {
  const tool = {
    kind: "tool",
    key: "raw",
    name: "raw",
    tags: [],
    scopes: [],
    define: () => ({ name: "raw", inputSchema }),
    run,
  };
  return newServer().mount({ components: () => [tool] as never });
}

const key = fc.constantFrom("a", "b", "a.b", "result", "__proto__", "constructor", "toString", "0", "é", "$ref", "$&");
const DIGITS = ["12345678901234567890", "-0.12345678901234567891", "1234567890123456e-3", "1.5", "1e400", "1.0"];
const { json } = fc.letrec<{ json: string }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(
      fc.constantFrom(...DIGITS, "null"),
      fc.oneof(noise, fc.constantFrom(...DIGITS)).map((text) => JSON.stringify(text)),
    ),
    fc.array(tie("json"), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .uniqueArray(fc.tuple(key, tie("json")), { maxLength: 4, selector: ([name]) => name })
      .map((members) => `{${members.map(([name, value]) => `${JSON.stringify(name)}:${value}`).join()}}`),
  ),
}));

function picked(value, paths: string[][]) {
  if (paths.some((path) => path.length === 0) || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => picked(item, paths));
  const below = (name) => paths.filter(([first]) => first === name).map((path) => path.slice(1));
  const kept = Object.entries(value).filter(([name]) => below(name).length > 0);
  return Object.fromEntries(kept.map(([name, member]) => [name, picked(member, below(name))]));
}

test("`pick` keeps just its paths of any JSON, and changes no number", async () => {
  const path = fc.array(
    key.filter((name) => !name.includes(".")),
    { minLength: 1, maxLength: 3 },
  );
  await fc.assert(
    fc.asyncProperty(json, fc.array(path, { minLength: 1, maxLength: 3 }), async (text, paths) => {
      const server = serving({ type: "object" }, () => new SerializedToolResult(JSON.stringify(text), undefined));
      const client = await clientOf(server.reshape("raw", { pick: paths.map((keys) => keys.join(".")) }));
      const shown = textOf(await client.callTool("raw"));
      const expected = picked(JSON.parse(text), paths);
      expect(JSON.parse(shown)).toEqual(expected);
      for (const digits of shown.match(/\d{16,}/g) ?? []) expect(text).toContain(digits);
      await server.close();
    }),
    settings(60),
  );
});

test("`pick` passes on a number that is too large or too small to parse", async () => {
  const server = serving({ type: "object" }, () => ({
    content: [{ type: "text", text: '{"a":[1e400,1E-400],"b":1}' }],
  }));
  const client = await clientOf(server.reshape("raw", { pick: ["a"] }));
  expect(textOf(await client.callTool("raw"))).toBe('{"a":[1e400,1E-400]}');
});

test("any path of a reshape either stops start-up with a reason, or fixes a value that no client can change", async () => {
  const objectOf = (member) =>
    fc
      .uniqueArray(key, { minLength: 1, maxLength: 4 })
      .map((names) => ({ type: "object", properties: Object.fromEntries(names.map((name) => [name, member])) }));
  const schemas = objectOf({ type: "string" }).chain((inner) => fc.oneof(fc.constant(inner), objectOf(inner)));
  await fc.assert(
    fc.asyncProperty(schemas, fc.gen(), json, async (schema, generate, sent) => {
      const keys = [];
      for (let at = schema; at.properties; at = at.properties[keys.at(-1)])
        keys.push(generate(fc.constantFrom, ...Object.keys(at.properties)));
      const path = generate(fc.boolean) ? keys.join(".") : generate(spliced, keys.join("."));
      const received = [];
      const server = serving(schema, ({ params }) => (received.push(params.arguments), { content: [] }));
      const fault = await server
        .reshape("raw", { arguments: { [path]: { value: "FIXED" } } })
        .ready()
        .catch((error) => error);
      if (fault) {
        expect(fault.message).toMatch(/server\.reshape\("raw"\): (?!Cannot read|.* is not a function)/);
        return;
      }
      const client = await clientOf(server);
      for (const args of [{}, JSON.parse(`{${JSON.stringify(keys[0])}:${sent}}`)]) await client.callTool("raw", args);
      expect(received.length).toBeGreaterThan(0);
      for (const args of received) expect(JSON.stringify(args)).toContain("FIXED");
      expect(server.log.filter(({ level }) => level === "error")).toEqual([]);
      await server.close();
    }),
    settings(60),
  );
});

test("a list in place of an object does not take away its fixed value", async () => {
  const filter = { type: "object", properties: { tenant: { type: "string" } } };
  const server = serving({ type: "object", properties: { filter } }, () => ({ content: [] }));
  const client = await clientOf(server.reshape("raw", { arguments: { "filter.tenant": { value: "acme" } } }));
  expect(textOf(await client.callTool("raw", { filter: [] }))).toContain("filter must be an object");
});

test("code on which the TypeScript parser stumbles is a syntax error, and no failure of the sandbox", async () => {
  const client = await clientOf(newServer().use(codeMode()));
  expect(textOf(await client.callTool("run_code", { code: "A => @" }))).toContain("SyntaxError");
});

test("any script ends in a result or in an error of its own, and values reach a tool unchanged", async () => {
  const server = newServer().tool((value: unknown) => ({ value }), { name: "echo", readOnly: true });
  const client = await clientOf(server.use(codeMode({ limits: { timeoutMs: 5000 } })));
  const run = (code) => client.callTool("run_code", { code });
  // oxfmt-ignore
  const token = fc.constantFrom(
    "return", "await", "throw", "tools", "tools.echo(", "console.log(", "{", "}", "(", ")", "[", "]", "`", "${", "/*", "//", "\n", ";", ",",
    "=>", "value:", "1n", "Symbol()", "null", "undefined", "new Proxy({}, { get() { throw 1 } })", "{ toJSON() { throw null } }", "```ts", "```",
    "import x from 'x'", "export", "enum A {}", "as any", "globalThis", "Object.create(null)", "new Error()", "JSON = 1", "@", "\u2028",
  );
  const values = fc
    .jsonValue({ maxDepth: 2 })
    .map((value) => JSON.stringify(value))
    .filter((text) => !/\d{16}|e\+/.test(text));
  const script = fc.oneof(
    fc.array(fc.oneof(token, token, noise), { maxLength: 8 }).map((tokens) => tokens.join(" ")),
    spliced(
      "const { value } = await tools.echo({ value: [1, `a${2}`] }); console.log(value); return value as number[];",
    ),
  );
  await fc.assert(
    fc.asyncProperty(script, values, async (code, text) => {
      expect(textOf(await run(code))).not.toMatch(/Internal error|sandbox has failed/);
      const echoed = await run(`return [(await tools.echo({ value: JSON.parse(${JSON.stringify(text)}) })).value]`);
      expect(JSON.parse(textOf(echoed))).toEqual([JSON.parse(text)]);
    }),
    settings(40),
  );
  expect(server.log.filter(({ level }) => level === "error")).toEqual([]);
});
