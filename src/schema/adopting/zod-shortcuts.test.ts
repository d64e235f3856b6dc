import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { z as z3 } from "zod/v3";
import { parse } from "./validator.js";

const list = (length, item) => Array.from({ length }, (_, index) => item(index));
const record = (length, value) => Object.fromEntries(list(length, (index) => [`k${index}`, value]));

test.each([
  ["a list", (wrong) => z.array(wrong), list(5000, () => 1)],
  ["lists in a list", (wrong) => z.array(z.array(wrong)), list(1000, () => [1, 1, 1])],
  ["a tuple's rest", (wrong) => z.tuple([z.number()], wrong), list(5000, () => 1)],
  ["a record", (wrong) => z.record(z.string(), wrong), record(5000, 1)],
  ["a record's keys", (wrong) => z.record(wrong, z.number()), record(5000, 1)],
  ["other keys", (wrong) => z.object({}).catchall(wrong), record(5000, 1)],
  ["a list in Zod 3", (wrong) => z3.array(wrong), list(5000, () => 1), z3],
])("checking %s stops after the problems that are shown", async (_, around, value, library = z) => {
  let checked = 0;
  const schema = around(library.any().refine(() => (checked++, false), "Too small"));

  const { issues } = await parse(schema, value);

  expect(issues).toHaveLength(11);
  expect(issues.map(({ message }) => message)).not.toContain("Not checked");
  // Zod 3 has begun every item before an async check ends.
  if (library === z) expect(checked).toBeLessThan(30);
  expect(schema.safeParse(value).error.issues.length).toBeGreaterThan(2000);
});

test("the author's code never sees a value that was not checked", async () => {
  const name = z.string().min(3);
  const seen = [];
  const names = z.record(z.string(), name).refine((all) => seen.push(all));
  const schema = z.object({ names, title: name.transform((text) => text.toUpperCase()) });

  expect((await parse(schema, { names: record(3000, "a"), title: "Dune" })).issues).toHaveLength(11);
  expect(seen).toEqual([]);
});

test("an intersection still forgives a record the keys of its other side", async () => {
  const schema = z.intersection(z.record(z.string().startsWith("k"), z.number()), z.looseObject({}));
  const value = { ...Object.fromEntries(list(20, (index) => [`other${index}`, 1])), ...record(3000, 1) };
  expect(await parse(schema, value)).toEqual({ value: schema.parse(value) });
});

test("a megabyte of small objects is within the work limit of z.json()", async () => {
  const value = list(100_000, () => ({ a: null }));
  expect((await parse(z.json(), value)).value).toHaveLength(value.length);
});

test("a large value passes and is parsed just as Zod alone has it", async () => {
  const small = z.number().min(0);
  const schemas = [
    z.json(),
    z.array(small).catch([]),
    z.union([z.array(small), z.array(z.number().transform(String)), z.null()]),
    z.union([z.array(z.union([small, z.string().trim(), z.record(z.string(), small)])), z.boolean()]),
    z.array(z.union([z.coerce.number(), z.string(), z.array(z.any())])),
    z.array(z.union([z.number(), z.string()]).refine((item) => item !== 0)),
  ].map((schema) => z.object({ padding: z.any(), value: schema }));
  const padding = list(2000, () => 0);
  const item = fc.oneof(fc.integer({ min: -9, max: 3 }), fc.jsonValue({ maxDepth: 1 }));
  const values = fc.oneof(fc.array(item, { size: "medium" }), fc.array(fc.integer(), { size: "medium" }), item);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...schemas), values, async (schema, value) => {
      const { issues, value: parsed } = await parse(schema, { padding, value });
      const expected = schema.safeParse({ padding, value });
      expect([!issues, parsed?.value]).toEqual([expected.success, expected.data?.value]);
    }),
    { seed: 17, numRuns: 600 },
  );
});
