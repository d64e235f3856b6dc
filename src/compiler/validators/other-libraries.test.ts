import { beforeAll, expect, test } from "vitest";
import { compile } from "../compile.js";
import { installed, makeProject } from "../fixtures/project.js";

/** Each stands for one way in which libraries give a schema's type. */
const PACKAGES = {
  box: `export interface TSchema<T = unknown> { static: T; params: unknown[] }
    export type Static<S extends TSchema> = S["static"];
    export type BoxModel<S extends TSchema> = S["static"];
    export declare function make<T>(): TSchema<T>;`,
  codec: `export interface Codec<T> { ast: object; Type: T }
    export declare function make<T>(): Codec<T>;`,
  unheard: `export interface Rule<T> { passes(value: unknown): value is T }
    export type Accepted<R> = R extends Rule<infer T> ? T : never;
    export type RuleOutput<R> = Accepted<R>;
    export declare function make<T>(): Rule<T>;
    export type Guard<T> = (value: unknown) => T;
    export type GuardResult<G> = G extends Guard<infer T> ? T : never;
    export declare function guard<T>(): Guard<T>;
    export interface Query<T> { run(options?: unknown): T; equals(other: unknown): boolean }
    export type QueryResult<Q> = Q extends Query<infer T> ? T : never;
    export declare function query<T>(): Query<T>;`,
  json: "export type FromSchema<S> = S extends { type: 'number' } ? number : never;",
  utilities: "export type Simplify<T> = { [K in keyof T]: T[K] };",
};

const HEAD = `import * as box from "box"; import * as codec from "codec"; import * as unheard from "unheard";
  import type { FromSchema } from "json"; import type { Simplify } from "utilities";
  import type { InferInsertModel } from "drizzle-orm"; import { pgTable, text } from "drizzle-orm/pg-core";
  const Box = box.make<{ seats: number }>(), Colour = box.make<"red" | "blue">(), Codec = codec.make<{ seats: number }>();
  const Rule = unheard.make<string>(), Json = { type: "number", minimum: 1 } as const;
  const Guard = unheard.guard<{ seats: number }>(), Query = unheard.query<{ seats: number }>();
  const users = pgTable("users", { name: text().notNull() }), defaults = { Type: "a" }, load = () => defaults;
  type Box = box.Static<typeof Box>; type Own<S extends box.TSchema> = box.Static<S>;`;

const REFUSED = [
  "Box",
  "Partial<Box>",
  "Box['seats']",
  "{ all?: Box[] }",
  "Own<typeof Box>",
  "Simplify<Box>",
  "typeof Box.static",
  "typeof Codec.Type",
  "unheard.Accepted<typeof Rule>",
  "unheard.RuleOutput<typeof Rule>",
  "unheard.GuardResult<typeof Guard>",
  "box.BoxModel<typeof Box>",
  "FromSchema<typeof Json>",
];
const ORDINARY = [
  "box.Static<typeof Colour>",
  "unheard.QueryResult<typeof Query>",
  "typeof users.$inferSelect",
  "InferInsertModel<typeof users>",
  "Simplify<typeof users.$inferSelect>",
  "Simplify<typeof defaults>",
  "ReturnType<typeof load>",
  "keyof typeof defaults",
  "typeof defaults.Type",
];
const TYPES = [...REFUSED, ...ORDINARY];

let signatureOf;
beforeAll(async () => {
  const project = makeProject({
    ...installed("drizzle-orm"),
    ...Object.fromEntries(Object.entries(PACKAGES).map(([name, text]) => [`node_modules/${name}/index.d.ts`, text])),
    "main.ts": [HEAD, ...TYPES.map((type, index) => `export const f${index} = (a: ${type}): ${type} => a;`)].join("\n"),
  });
  const file = project.at("main.ts");
  const { signatures } = (await compile([{ file, exports: true }])).files[file].exports;
  signatureOf = (type) => signatures.find(({ name }) => name === `f${TYPES.indexOf(type)}`);
});

test.each(REFUSED)("%s is refused as a parameter, with `input` as the remedy, and serves as a result", (type) => {
  const { faults, returnFaults } = signatureOf(type);
  expect(faults).toMatchObject([
    { file: expect.stringMatching(/main\.ts$/), line: expect.any(Number), message: expect.stringContaining("`input`") },
  ]);
  expect(returnFaults).toBeUndefined();
});

test.each(ORDINARY)("%s is an ordinary type", (type) => {
  expect(signatureOf(type).faults).toBeUndefined();
});
