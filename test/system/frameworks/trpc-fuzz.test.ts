/** Routers of random shape. What tRPC's own caller gives for an input is what its tool must give. */
import type { Tool } from "@modelcontextprotocol/client";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { noise, settings } from "../../support/fuzz.js";
import { CLI, Project } from "../../toolchain/project.js";
import { sharedOverStdio } from "./backends.js";

/** A Zod schema's source, and the JSON that it takes. */
interface Input {
  source: string;
  values: fc.Arbitrary<unknown>;
  isObject?: boolean;
}

const text = noise.filter((each) => each.isWellFormed());
const LEAVES: Input[] = [
  { source: "z.string()", values: text },
  { source: "z.string().trim().transform((each) => each.length)", values: text },
  { source: "z.number().int().min(1)", values: fc.integer({ min: 1 }) },
  { source: "z.boolean()", values: fc.boolean() },
  { source: 'z.enum(["1", "true", "null"])', values: fc.constantFrom("1", "true", "null") },
  { source: "z.union([z.number(), z.string()])", values: fc.constantFrom(1, "1", "", "[]") },
  { source: "z.string().nullable()", values: fc.constantFrom(null, "null", "") },
  { source: "z.unknown()", values: fc.constantFrom(null, "{}", 0, [], { input: 1 }) },
];
const FIELDS = ["a", "input", "ctx", "type", "properties", "required", "a.b", "a-b", "0", "result"];

const { input } = fc.letrec<{ input: Input; object: Input }>((tie) => ({
  input: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...LEAVES),
    { arbitrary: tie("object"), weight: 3 },
    tie("input").map(({ source, values }) => ({
      source: `z.array(${source})`,
      values: fc.array(values, { maxLength: 2 }),
    })),
    tie("input").map(({ source, values }) => ({
      source: `z.record(z.string(), ${source})`,
      values: fc.dictionary(fc.constantFrom(...FIELDS), values, { maxKeys: 2 }),
      isObject: true,
    })),
    fc.tuple(tie("input"), tie("input")).map(([first, second]) => ({
      source: `z.tuple([${first.source}, ${second.source}])`,
      values: fc.tuple(first.values, second.values),
    })),
    fc.tuple(tie("input"), tie("input")).map((branches) => ({
      source: `z.discriminatedUnion("is", [${branches.map(({ source }, is) => `z.object({ is: z.literal(${is}), a: ${source} })`).join()}])`,
      values: fc.oneof(...branches.map(({ values }, is) => fc.record({ is: fc.constant(is), a: values }))),
    })),
  ),
  object: fc
    .uniqueArray(fc.tuple(fc.constantFrom(...FIELDS), tie("input"), fc.boolean()), {
      maxLength: 3,
      selector: ([name]) => name,
    })
    .map((fields) => ({
      source: `z.object({ ${fields.map(([name, { source }, isOptional]) => `"${name}": ${source}${isOptional ? ".optional()" : ""}`).join()} })`,
      values: fc.record(Object.fromEntries(fields.map(([name, { values }]) => [name, values])), {
        requiredKeys: fields.flatMap(([name, , isOptional]) => (isOptional ? [] : name)),
      }),
      isObject: true,
    })),
}));

const segment = fc.constantFrom(
  "a",
  "byId",
  "_def2",
  "a-b",
  "a b",
  "é",
  "0",
  "$x",
  "name",
  "length",
  "record",
  "query",
);
const procedure = fc.record({
  above: fc.array(
    fc.tuple(
      segment,
      fc.constantFrom(
        "{ # }",
        "t.router({ # })",
        "t.mergeRouters(t.router({ # }))",
        "lazy(async () => t.router({ # }))",
      ),
    ),
    { maxLength: 2 },
  ),
  key: segment,
  input,
  type: fc.constantFrom("query", "mutation"),
  isChained: fc.boolean(),
});

const procedures = fc.sample(procedure, settings(40)).map(({ above, key, input: own, type, isChained }, index) => {
  const hasShop = isChained && own.source.startsWith("z.object");
  const builder = `t.procedure${hasShop ? ".input(z.object({ shop: z.string().min(1) }))" : ""}.input(${own.source})`;
  const resolved = `/** Number ${index}. */ "${key}": ${builder}.${type}(({ input }): Echo => echo(${index}, input))`;
  const nested = above.reduceRight((inner, [name, form]) => `"${name}": ${form.replace("#", () => inner)}`, resolved);
  return {
    ...own,
    index,
    type,
    path: [`p${index}`, ...above.map(([name]) => name), key].join("."),
    member: `p${index}: { ${nested} }`,
    values: hasShop ? own.values.map((value) => ({ ...(value as object), shop: "a" })) : own.values,
  };
});

const SERVER = `import { callTRPCProcedure, initTRPC, lazy } from "@trpc/server";
  import { Server } from "plainmcp";
  import { trpc } from "plainmcp/trpc";
  import { z } from "zod";

  interface Echo { index: number; json: string }
  const sorted = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  const echo = (index: number, input: unknown) => ({ index, json: JSON.stringify([input], sorted), secret: 1 });
  const t = initTRPC.create();
  const router = t.router({
    ${procedures.map(({ member }) => member).join(",\n")}
  });

  async function direct(path: string, type: "query" | "mutation", json: string): Promise<Echo> {
    const getRawInput = async () => JSON.parse(json);
    return callTRPCProcedure({ router, path, type, getRawInput, ctx: {}, signal: undefined, batchIndex: 0 }) as never;
  }
  export default new Server({ name: "random", logger() {} }).tool(direct).mount(trpc(router));`;

const project = new Project({ "server.ts": SERVER }, ["plainmcp", "@trpc", "zod"], afterAll);
const server = sharedOverStdio(project, [CLI, "run", "server.ts"]);

const toolOf = (index: number) =>
  Object.values<Tool>(server.tools).find(({ description }) => description === `Number ${index}.`);
const calls = (valuesOf: (each: (typeof procedures)[number]) => fc.Arbitrary<unknown>) =>
  fc.nat(procedures.length - 1).chain((index) => fc.tuple(fc.constant(index), valuesOf(procedures[index])));
const argumentsFor = (index: number, value: unknown) => (procedures[index].isObject ? value : { input: value });

test("each procedure is one tool, with a name that clients take", () => {
  expect(Object.keys(server.tools)).toHaveLength(procedures.length + 1);
  for (const { index, type } of procedures) {
    expect(toolOf(index).name).toMatch(new RegExp(`^p${index}_[\\w-]*$`));
    expect(toolOf(index).annotations?.readOnlyHint ?? false).toBe(type === "query");
  }
});

test("an input that a procedure takes is advertised as valid, and reaches it as through tRPC itself", async () => {
  const ajv = new Ajv2020({ strict: false });
  const property = fc.asyncProperty(
    calls(({ values }) => values),
    async ([index, value]) => {
      const { path, type, source } = procedures[index];
      const [{ name, inputSchema }, args] = [toolOf(index), argumentsFor(index, value)];
      const expected = await server.call("direct", { path, type, json: JSON.stringify(value) });
      expect(expected, source).toEqual({ index, json: expect.any(String) });
      expect(await server.call(name, args), source).toEqual(expected);
      expect(ajv.validate(inputSchema, args), `${source} ${JSON.stringify(inputSchema)}`).toBe(true);
    },
  );
  await fc.assert(property, settings(500));
});

test("any other arguments are taken, or refused in words for the model", async () => {
  const name = fc.constantFrom(...FIELDS, "shop", "is", "__proto__", "constructor");
  const property = fc.asyncProperty(
    calls(() => fc.dictionary(name, fc.oneof(fc.jsonValue({ maxDepth: 2 }), noise), { maxKeys: 3 })),
    async ([index, args]) => {
      const outcome = await server.call(toolOf(index).name, args);
      if (typeof outcome === "string") expect(outcome, procedures[index].source).toMatch(/^Error: Invalid arguments/);
      else expect(outcome).toEqual({ index, json: expect.any(String) });
    },
  );
  await fc.assert(property, settings(500));
});
