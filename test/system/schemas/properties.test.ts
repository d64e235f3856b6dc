import fc from "fast-check";
import { expect, test } from "vitest";
import { createDecoder } from "../../../src/schema/decoder.js";
import { createJsonEncoder, createResultEncoder, encodeJson } from "../../../src/schema/encoder.js";
import { picks, sample, types } from "../../../src/schema/fixtures/arbitraries.js";
import * as t from "../../../src/schema/fixtures/types.js";
import { inputSchema, outputSchema } from "../../../src/schema/json-schema.js";
import { ArgumentsError, ResultError } from "../../../src/schema/problems.js";

const SAMPLES_PER_TYPE = 20;
const seeded = (numRuns) => ({ seed: 20_260_728, numRuns, endOnFailure: true });
const decoderOf = ({ type, definitions }, strict) =>
  createDecoder(t.taking({ value: type }, definitions), { strict, ignore: [] });

function samples({ type, definitions }, form, pick) {
  return Array.from({ length: SAMPLES_PER_TYPE }, () => sample(type, definitions, form, pick));
}

/** What `run` gives, or undefined if it throws `Refused`. */
function unless(Refused, run) {
  try {
    return run();
  } catch (error) {
    if (error instanceof Refused) return undefined;
    throw error;
  }
}

/** The schema with the one rule that is enforced but never advertised. */
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (_, node) =>
    node?.type === "object" && node.properties ? { additionalProperties: false, ...node } : node,
  );
}

test("the strict decoder agrees with Ajv wherever the advertised schema is exact", () => {
  const verdicts = { true: 0, false: 0 };
  const agrees = fc.property(types({ rich: false }), picks, (generated, pick) => {
    const validate = t.ajv.compile(
      closed(inputSchema(t.taking({ value: generated.type }, generated.definitions), "default")),
    );
    const decode = decoderOf(generated, true);
    for (const value of samples(generated, "json", pick)) {
      const fits = validate({ value });
      expect(
        unless(ArgumentsError, () => decode({ value })),
        JSON.stringify(value),
      ).toEqual(fits ? [value] : undefined);
      verdicts[fits]++;
    }
  });
  fc.assert(agrees, seeded(400));
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(1500);
});

test("a value that fits is decoded alike with and without repairs, and the arguments are left alone", () => {
  let fitting = 0;
  const unchanged = fc.property(types({ rich: true }), picks, (generated, pick) => {
    const [strict, flexible] = [decoderOf(generated, true), decoderOf(generated, false)];
    for (const value of samples(generated, "json", pick)) {
      const before = JSON.stringify(value);
      const exact = unless(ArgumentsError, () => strict({ value }));
      const repaired = unless(ArgumentsError, () => flexible({ value }));
      if (exact) expect(repaired).toEqual(exact);
      if (exact) fitting++;
      expect(JSON.stringify(value)).toBe(before);
    }
  });
  fc.assert(unchanged, seeded(500));
  expect(fitting).toBeGreaterThan(3000);
});

test("arbitrary JSON is decoded or refused, and never makes the decoder fail", () => {
  const survives = fc.property(
    types({ rich: true }),
    fc.array(fc.jsonValue({ stringUnit: "binary" })),
    (generated, values) => {
      const decode = decoderOf(generated, false);
      for (const value of [...values, ...values.map((json) => JSON.stringify(json))]) {
        expect(unless(ArgumentsError, () => decode({ value })) ?? [undefined]).toHaveLength(1);
      }
    },
  );
  fc.assert(survives, seeded(500));
});

test.each([
  ["default", t.ajv],
  ["default", t.olderAjv],
  ["restricted", t.ajv],
])("every result satisfies its %s schema, and its text holds the same value", (profile, ajv) => {
  let sent = 0;
  const satisfies = fc.property(types({ rich: true }), picks, (generated, pick) => {
    const signature = t.returning(t.object({ value: generated.type }), generated.definitions);
    const validate = ajv.compile(outputSchema(signature, profile));
    const encode = createResultEncoder(signature);
    for (const value of samples(generated, "returned", pick)) {
      const result = unless(ResultError, () => encode({ value }));
      if (!result) continue;
      const structured = JSON.parse(result.structured);
      expect(validate(structured), result.structured).toBe(true);
      expect(JSON.parse(JSON.parse(result.text))).toEqual(structured);
      sent++;
    }
  });
  fc.assert(satisfies, seeded(250));
  expect(sent).toBeGreaterThan(1500);
});

test("an undeclared field leaves only through a type that takes any key", () => {
  let sent = 0;
  const closedTypes = types({ rich: true }).filter((generated) => !/"any"|"values":\{/.test(JSON.stringify(generated)));
  const keepsSecret = fc.property(closedTypes, picks, (generated, pick) => {
    const encode = createJsonEncoder(t.returning(generated.type, generated.definitions));
    for (const value of samples(generated, "returned", pick)) {
      const json = unless(ResultError, () => encode(value));
      if (json?.includes("{")) sent++;
      expect(json ?? "").not.toContain("s3cret");
    }
  });
  fc.assert(keepsSecret, seeded(300));
  expect(sent).toBeGreaterThan(500);
});

test("a union keeps all that any one of its branches would keep", () => {
  let compared = 0;
  const losesNothing = fc.property(types({ rich: true }), picks, ({ type, definitions }, pick) => {
    const branches = type.kind === "union" ? type.options : [type, t.ref("Node<T>")];
    const [whole, ...parts] = [t.union(...branches), ...branches].map((option) =>
      createJsonEncoder(t.returning(option, definitions)),
    );
    for (const value of samples({ type: t.union(...branches), definitions }, "returned", pick)) {
      for (const json of parts.flatMap((part) => unless(ResultError, () => part(value)) ?? [])) {
        expect({ value: JSON.parse(whole(value)) }).toMatchObject({ value: JSON.parse(json) });
        compared++;
      }
    }
  });
  fc.assert(losesNothing, seeded(300));
  expect(compared).toBeGreaterThan(2000);
});

test("plain JSON is written exactly as JSON.stringify writes it", () => {
  const units = fc.oneof(
    fc.constantFrom("a", " ", '"', "\\", "\n", "\0", "\x7f", "é", "雪", "🦊"),
    fc.nat(0xffff).map((code) => String.fromCharCode(code)),
  );
  const values = fc.oneof(
    fc.jsonValue({ stringUnit: "binary" }),
    fc.string({ unit: units, maxLength: 300, size: "max" }),
    fc.string({ maxLength: 300, size: "max" }),
    fc.integer().map((hundredths) => hundredths / 100),
    fc.date({ min: new Date("0000-01-01T00:00:00Z"), max: new Date("9999-12-31T23:59:59.999Z"), noInvalidDate: true }),
  );
  const encode = createResultEncoder(t.returning(t.object({ value: t.any })));
  const matches = fc.property(values, (value) => {
    const json = JSON.stringify({ value });
    const { text, structured } = encode({ value });
    expect(encodeJson({ value })).toBe(json);
    expect(JSON.parse(text)).toBe(json);
    expect(JSON.stringify(JSON.parse(structured))).toBe(json);
  });
  fc.assert(matches, seeded(3000));
});
