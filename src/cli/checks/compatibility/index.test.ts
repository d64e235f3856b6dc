import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { inputSchema } from "../../../schema/json-schema.js";
import { breakingChanges } from "./index.js";

const TEXT = { type: "string" };
const NUMBER = { type: "number" };
const INTEGER = { type: "integer" };
const NULL = { type: "null" };
const list = (items, more = {}) => ({ type: "array", items, ...more });
const union = (...anyOf) => ({ anyOf });
const among = (...values) => ({ enum: values });
const record = (additionalProperties) => ({ type: "object", properties: {}, additionalProperties });
const object = (required, optional = {}) => ({
  type: "object",
  properties: { ...required, ...optional },
  required: Object.keys(required),
});

const NONE = { tools: [], prompts: [], resources: [], resourceTemplates: [] };
const messages = (old, now) =>
  breakingChanges({ ...NONE, ...old }, { ...NONE, ...now }, []).map(({ message }) => message);
const tool = (fields) => ({ tools: [{ name: "t", inputSchema: object({}), ...fields }] });
const inputs = (old, now) => messages(tool({ inputSchema: old }), tool({ inputSchema: now }));
const outputs = (old, now) => messages(tool({ outputSchema: old }), tool({ outputSchema: now }));

test.each([
  ["a number", TEXT, union(TEXT, NUMBER)],
  ["null", TEXT, { type: ["string", "null"] }],
  ['"b"', among("a"), among("a", "b")],
  ["false", among(true), { type: "boolean" }],
  ['a value other than "a"', among("a"), TEXT],
  ["a fraction", INTEGER, NUMBER],
  ["more than 5", { ...NUMBER, maximum: 5 }, { ...NUMBER, maximum: 6 }],
  ["less than 1", { ...INTEGER, exclusiveMinimum: 0 }, INTEGER],
  ["0 or less", { ...NUMBER, exclusiveMinimum: 0 }, { ...NUMBER, minimum: 0 }],
  ["3", among(1, 2), { ...INTEGER, minimum: 1, maximum: 3 }],
  ["a number that is no multiple of 0.3", { ...NUMBER, multipleOf: 0.3 }, { ...NUMBER, multipleOf: 0.1 }],
  ["longer than 3 characters", { ...TEXT, maxLength: 3 }, TEXT],
  ["shorter than 2 items", list(TEXT, { minItems: 2 }), list(TEXT)],
  ['a value that fails pattern: "^a"', { ...TEXT, pattern: "^a" }, TEXT],
  ['a value that fails format: "email"', { ...TEXT, format: "email" }, TEXT],
  ["a value that fails uniqueItems: true", list(TEXT, { uniqueItems: true }), list(TEXT)],
  ["more than 5", { allOf: [NUMBER, { maximum: 5 }] }, NUMBER],
])("allowing %s breaks a result, and refusing it breaks an argument, at any depth", (what, narrow, wide) => {
  const deep = (schema) => ({
    ...object({ a: list(union(NULL, { $ref: "#/$defs/B" })) }),
    $defs: { B: object({ b: record(schema) }, { next: { $ref: "#/$defs/B" } }) },
  });

  expect(inputs(deep(wide), deep(narrow))).toEqual([`The argument a.*.b.* may no longer be ${what}.`]);
  expect(outputs(deep(narrow), deep(wide))).toEqual([`In the result, a.*.b.* may now be ${what}.`]);
  expect(inputs(deep(narrow), deep(wide))).toEqual([]);
  expect(outputs(deep(wide), deep(narrow))).toEqual([]);
});

test("a tuple's items may not change places, though the rest of its description may", () => {
  const advertised = (description, ...kinds) => {
    const type = { kind: "tuple", items: kinds.map((kind) => ({ kind })), required: 2 };
    return inputSchema({ parameters: [{ kind: "named", name: "pair", description, type }] }, "default");
  };
  const old = advertised("A pair.", "string", "number");

  expect(inputs(old, advertised("Two values.", "string", "number"))).toEqual([]);
  expect(inputs(old, advertised("A pair.", "number", "string"))).toEqual([
    "The argument pair may no longer be in another order than: a number; a string.",
  ]);
});

test("a server refuses keys that it does not name, and a client does not", () => {
  const [none, optional, required] = [object({}), object({}, { a: TEXT }), object({ a: TEXT })];

  expect([inputs(none, optional), inputs(required, optional)]).toEqual([[], []]);
  expect(inputs(optional, none)).toEqual(["The argument a is no longer accepted."]);
  expect(inputs(optional, required)).toEqual(["The argument a is now required."]);
  expect(inputs(record(TEXT), optional)).toEqual(["The argument * is no longer accepted."]);
  expect([outputs(none, required), outputs(optional, none), outputs(undefined, none)]).toEqual([[], [], []]);
  expect(outputs(required, optional)).toEqual(["In the result, a may now be left out."]);
  expect(outputs({ ...none, additionalProperties: false }, optional)).toEqual(["In the result, a may now be present."]);
  expect(outputs(none, undefined)).toEqual(["Its result no longer has a schema."]);
});

test("the branches of a union are matched by their tags, in any order", () => {
  const dot = object({ kind: among("dot") });
  const box = (side) => object({ kind: among("box"), side });
  const line = object({ kind: among("line") });

  expect(inputs(union(dot, box(NUMBER)), union(line, box(NUMBER), dot))).toEqual([]);
  expect(inputs(union(dot, box(NUMBER)), union(box(INTEGER), dot))).toEqual([
    "The argument side may no longer be a fraction.",
  ]);
  expect(outputs(union(dot, box(NUMBER)), union(dot, line))).toEqual(['In the result, kind may now be "line".']);
  expect(inputs(object({ kind: among("dot", "line") }), union(dot, line))).toEqual([]);
});

test("a type may be renamed or inlined, and one that is shared is compared once", () => {
  const chain = (name, leaf) => ({
    $ref: `#/$defs/${name}0`,
    $defs: Object.fromEntries(
      Array.from({ length: 60 }, (_, n) => {
        const next = () => (n < 59 ? { $ref: `#/$defs/${name}${n + 1}` } : leaf);
        return [`${name}${n}`, object({ left: next(), right: next() }, { top: { $ref: "#" } })];
      }),
    ),
  });

  expect(inputs(chain("A", TEXT), chain("B", TEXT))).toEqual([]);
  expect(inputs(chain("A", TEXT), chain("B", NUMBER))).toHaveLength(10);
  expect(inputs(object({ a: TEXT }), { ...object({ a: { $ref: "#/$defs/A" } }), $defs: { A: TEXT } })).toEqual([]);
});

test("what is gone, a prompt's arguments and a tool's promises count too", () => {
  const prompt = (...all) => ({ prompts: [{ name: "p", arguments: all }] });
  const old = {
    ...tool({}),
    resources: [{ uri: "a://b" }],
    resourceTemplates: [{ uriTemplate: "a://{b}" }],
    ...prompt(),
  };

  expect(messages(old, {})).toEqual(["tool", "prompt", "resource", "template"].map((kind) => `This ${kind} is gone.`));
  expect(messages({}, old)).toEqual([]);
  expect(messages(prompt({ name: "a" }), prompt({ name: "b", required: true }))).toEqual([
    "The argument b is now required.",
    "The argument a is no longer accepted.",
  ]);
  expect(messages(tool({ annotations: { readOnlyHint: true } }), tool({}))).toEqual(["It is no longer readOnly."]);
});

test("whenever a change passes, Ajv finds no value that it breaks; and no change always passes", () => {
  const small = fc.integer({ min: 0, max: 2 });
  const scalar = fc.constantFrom("", "a", "ab", 0, 1, 1.5, 2, 3, true, null);
  const { schema, value } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.oneof(
        fc.record(
          { type: fc.constantFrom("number", "integer"), minimum: small, exclusiveMaximum: small },
          { requiredKeys: ["type"] },
        ),
        fc.record({ type: fc.constant("string"), minLength: small, maxLength: small }, { requiredKeys: ["type"] }),
        fc.uniqueArray(scalar, { minLength: 1, maxLength: 3 }).map((values) => among(...values)),
      ),
      fc.tuple(tie("schema"), tie("schema")).map((branches) => union(...branches)),
      fc.tuple(tie("schema"), fc.record({ maxItems: small }, { requiredKeys: [] })).map((parts) => list(...parts)),
      fc
        .tuple(tie("schema"), fc.boolean(), fc.oneof(fc.constant(false), tie("schema")))
        .map(([a, isRequired, rest]) => ({
          ...(isRequired ? object({ a }) : object({}, { a })),
          additionalProperties: rest,
        })),
    ),
    value: fc.oneof(
      { maxDepth: 2 },
      scalar,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.record({ a: tie("value"), b: tie("value") }, { requiredKeys: [] }),
    ),
  }));
  const ajv = new Ajv2020({ strict: false });
  const values = fc.sample(value, { seed: 1, numRuns: 1000 });
  const samples = fc.sample(schema, { seed: 1, numRuns: 120 }).map((each) => {
    const accepts = ajv.compile(each);
    return { each, accepted: new Set(values.filter((candidate) => accepts(candidate))) };
  });

  const passed = samples.flatMap((old) =>
    samples.filter((now) => inputs(old.each, now.each).length === 0).map((now) => [old, now]),
  );
  expect(passed.filter(([old, now]) => [...old.accepted].some((each) => !now.accepted.has(each)))).toEqual([]);
  expect(passed.filter(([old, now]) => old === now)).toHaveLength(samples.length);
  expect(passed.length).toBeGreaterThan(samples.length * 3);
});
