import { describe, expect, test } from "vitest";
import { createJsonEncoder, createResultEncoder, encodeJson } from "./encoder.js";
import * as t from "./fixtures/types.js";
import { ResultError } from "./problems.js";

const cut = (type, value, definitions?) => JSON.parse(createJsonEncoder(t.returning(type, definitions))(value));

function send(signature, value) {
  const { text, structured } = createResultEncoder(signature)(value);
  return [text && JSON.parse(text), structured && JSON.parse(structured)];
}

class Account {
  passwordHash = "s3cret";
  get id() {
    return 7;
  }
}

const money = { kind: "toJSON", json: t.object({ amount: t.string }) };
const price = { cents: 150, toJSON: () => ({ amount: "1.50", internal: true }) };

describe("the shape of a result", () => {
  test.each([
    ["an object", t.object({ a: t.string }), { a: 'é"' }, '{"a":"é\\""}', { a: 'é"' }],
    ["a Map", t.map(t.int), new Map([["a", 1]]), '{"a":1}', { a: 1 }],
    ["toJSON", money, price, '{"amount":"1.50"}', { amount: "1.50" }],
    ["a string", t.string, 'a "b"\n', 'a "b"\n', { result: 'a "b"\n' }],
    ["a number", t.number, -0.5, "-0.5", { result: -0.5 }],
    ["an array", t.array(t.string), ["a"], '["a"]', { result: ["a"] }],
    ["a Date", t.date, new Date(0), "1970-01-01T00:00:00.000Z", { result: "1970-01-01T00:00:00.000Z" }],
    ["an optional object", t.union(t.object({}), t.absent), {}, "{}", { result: {} }],
    ["a missing object", t.union(t.object({}), t.absent), undefined, "null", { result: null }],
    ["an unknown object", t.any, { a: 1 }, '{"a":1}', { a: 1 }],
    ["an unknown array", t.any, [1], "[1]", undefined],
    ["an unknown string", t.any, "{a", "{a", undefined],
    ["an unknown undefined", t.any, undefined, undefined, undefined],
    ["void", undefined, "s3cret", undefined, undefined],
    ["readable bytes", t.bytes, new Uint8Array([104, 105]), "hi", undefined],
    ["other bytes", t.bytes, new Uint8Array([255, 254]), "//4=", undefined],
    ["optional bytes", t.union(t.bytes, t.absent), new Uint8Array([104, 105]), "hi", { result: "aGk=" }],
    ["Base64", t.base64, new Uint8Array([104, 105]), "aGk=", { result: "aGk=" }],
  ])("%s", (_, type, value, text, structured) => {
    expect(send(t.returning(type), value)).toEqual([text, structured]);
  });

  test("beside content, a string is only text and an object is still cut", () => {
    const signature = { ...t.returning(t.union(t.string, t.object({ id: t.int }))), content: true };
    expect(send(signature, "a")).toEqual(["a", undefined]);
    expect(send(signature, new Account())[0]).toBe('{"id":7}');
  });

  test("results larger than the buffers arrive whole, and leave nothing behind", () => {
    const rows = Array.from({ length: 30_000 }, (_, id) => ({ id, name: `é雪🦊 "${id}"`, body: "x".repeat(id % 200) }));
    const signature = t.returning(t.array(t.object({ id: t.int, name: t.string, body: t.string })));
    expect(send(signature, rows)[0] === JSON.stringify(rows)).toBe(true);
    expect(send(signature, [])).toEqual(["[]", { result: [] }]);
  });

  test("a long string arrives whole, alone or inside a result, and leaves nothing behind", () => {
    const text = 'Größe "📦"\n\ud800'.repeat(1000);
    expect(send(t.returning({ kind: "string" }), text)).toEqual([text, { result: text }]);
    expect(JSON.parse(encodeJson([text]))).toEqual([text]);
    expect([JSON.parse(encodeJson(text)), encodeJson("")]).toEqual([text, '""']);
  });

  test("a getter may encode something else", () => {
    const value = {
      a: 1,
      get b() {
        return encodeJson([2]);
      },
    };
    expect(cut(t.object({ a: t.int, b: t.string }), value)).toEqual({ a: 1, b: "[2]" });
  });
});

describe("cutting", () => {
  const [id, name, role] = [
    t.object({ id: t.int }),
    t.object({ name: t.string }),
    t.object({ role: t.literal("admin") }),
  ];
  const row = { id: 1, name: "a", role: "user", passwordHash: "s3cret" };
  const kept = { id: 1, name: "a" };

  test.each([
    ["an instance", id, new Account(), { id: 7 }],
    ["undefined members", t.object({ "a?": t.int, b: t.any }), { a: undefined, b: undefined }, {}],
    ["what every object inherits", t.object({ "constructor?": t.string }), {}, {}],
    ["keys outside a pattern", t.record(t.int, { ...t.string, patterns: ["^i"] }), row, { id: 1 }],
    ["a tuple's missing end", t.tuple([t.int, t.int], { required: 1 }), [1, undefined], [1]],
    ["every branch that fits", t.union(id, name, role), row, kept],
    ["nested branches", t.union(t.object({ u: id }), t.object({ u: name })), { u: row }, { u: kept }],
    ["branches that are arrays", t.union(t.array(id), t.tuple([name])), [row], [kept]],
    ["branches that are Maps", t.union(t.map(id), t.map(name)), new Map([["k", row]]), { k: kept }],
    [
      "branches that share a tag",
      t.union(
        t.object({ role: t.literal("user"), id: t.int }),
        t.object({ role: t.literal("user", "admin"), name: t.string }),
        t.object({ role: t.literal("admin"), passwordHash: t.string }),
      ),
      row,
      { role: "user", ...kept },
    ],
    [
      "an array branch that fits only in part",
      t.union(t.array(id), t.array(name)),
      [row, { id: 2 }],
      [{ id: 1 }, { id: 2 }],
    ],
    ["toJSON before fields", t.union(t.object({ cents: t.int }), money), price, { amount: "1.50" }],
    [
      "a Date beside an open object",
      t.union(t.object({ "a?": t.int }), t.date),
      new Date(0),
      "1970-01-01T00:00:00.000Z",
    ],
  ])("%s", (_, type, value, json) => {
    expect(cut(type, value)).toEqual(json);
  });

  test("a cycle that the type does not follow is cut away", () => {
    const author = { id: 1, books: [] };
    author.books.push({ author });
    expect(cut(t.object({ books: t.array(t.object({ author: id })) }), author)).toEqual({
      books: [{ author: { id: 1 } }],
    });
  });

  test("recursive unions with no tag are merged and refused at any depth", () => {
    const definitions = {
      N: t.union(t.object({ "next?": t.ref("N"), a: t.int }), t.object({ "next?": t.ref("N"), b: t.int })),
    };
    const chain = (last, more) => Array.from({ length: 100 }).reduce((next) => ({ next, a: 1, b: 1, ...more }), last);
    expect(cut(t.ref("N"), chain({ b: 1 }, { c: 1 }), definitions)).toEqual(chain({ b: 1 }));
    expect(() => cut(t.ref("N"), chain({}), definitions)).toThrow(ResultError);
    const loop = { a: 1, b: 1 };
    loop.next = chain(loop);
    expect(() => cut(t.ref("N"), loop, definitions)).toThrow("must not contain itself");
  });
});

test.each([
  [t.number, NaN, "result must be a finite number"],
  [
    t.union(t.object({ total: t.number }), t.object({ error: t.any })),
    { total: NaN },
    "result.total must be a finite number",
  ],
  [t.int, 1.5, "result must be an integer"],
  [t.object({ units: t.number }), { units: "s3cret" }, "result.units must be a finite number"],
  [t.object({ "note?": t.string }), { note: null }, "result.note must be a string"],
  [t.array({ ...t.string, format: "email" }), ["s3cret"], "result[0] must be an email address"],
  [t.array(t.int, { maxItems: 1 }), [1, 2], "result must have at most 1 item"],
  [t.record({ ...t.int, minimum: 1 }), { s3cret: 0 }, "result.* must be at least 1"],
  [t.record(t.int), new Map([["a", 1]]), "result must be an object"],
  [t.object({ "a?": t.int }), Promise.resolve({ a: 1 }), "result must be an object"],
  [
    t.map(t.int, { ...t.string, format: "uuid" }),
    new Map([["s3cret", 1]]),
    "result.* must have a valid key: keys must be a UUID",
  ],
  [t.array(t.int, { set: true }), [1], "result must be a Set"],
  [t.date, new Date(NaN), "result must be a valid Date"],
  [t.date, new Date("+010000-01-01"), "result must be a valid Date"],
  [t.union(t.object({ k: t.literal(1) }), t.object({ k: t.literal(2) })), { k: "s3cret" }, "result.k must be 1 or 2"],
  [t.any, { s3cret: [Infinity] }, "result.*[0] must be a finite number"],
])("a broken result %# is named by path and type, with no data", (type, value, message) => {
  expect(() => cut(type, value)).toThrow(new ResultError(`Invalid result: ${message}.`));
});

describe("untyped values", () => {
  test("are written as the type table says", () => {
    const shared = { a: 1 };
    const value = [
      new Date(0),
      2n ** 64n,
      new Set([1]),
      new Map([["__proto__", 1]]),
      new URL("https://example.com"),
      Buffer.from("hi"),
      new Float32Array([0.5]),
      price,
      undefined,
      { gone: undefined, method() {} },
      shared,
      shared,
    ];
    expect(encodeJson(value)).toBe(
      '["1970-01-01T00:00:00.000Z","18446744073709551616",[1],{"__proto__":1},"https://example.com/","aGk=",[0.5],{"amount":"1.50","internal":true},null,{},{"a":1},{"a":1}]',
    );
  });

  const cycle = {};
  cycle.self = [cycle];
  const endless = { toJSON: () => ({ ...endless }) };

  test.each(
    [
      NaN,
      cycle,
      endless,
      Promise.resolve(),
      new Error("a"),
      /a/,
      new WeakMap(),
      new Map([[{}, 1]]),
      new Blob(["a"]),
      () => 1,
      Symbol("a"),
      new Date(NaN),
    ].map((value) => [value]),
  )("value %# has no JSON form", (value) => {
    expect(() => encodeJson([value])).toThrow(ResultError);
  });
});
