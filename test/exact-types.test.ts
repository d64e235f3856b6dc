import { Readable } from "node:stream";
import { Server } from "plainmcp";
import { connect, textOf } from "plainmcp/testing";
import { expect, test } from "vitest";

const stored = (json: string): unknown => JSON.parse(json);
const row = { name: "ada", passwordHash: "secret" };

/** @maxLength 3 */
type Short = string;
interface Parts {
  [name: string]: { id: string };
  [name: `x-${string}`]: { id: string; size: number };
}
interface Cells {
  [name: string]: Short | number;
  [column: number]: number;
  [note: `note-${string}`]: string;
}
type Rows = { id: string }[] & { size: number }[];
type Json = string | Json[] | Fields;
type Fields = { [key in string]: Json };
type Tree = { [key in string]: Tree | Forest | string };
type Forest = { [key in string]: (Tree & Forest) | number };

class Member {
  role: string = "member";
  tags: string[] = [];
  joined = Date.now();
}

const server = new Server({ name: "types", logger: () => {} }).tools({
  present(json: string) {
    const data = stored(json);
    if (!data) throw new Error("empty");
    return { data };
  },
  narrowed(json: string) {
    const data = stored(json);
    if (typeof data !== "object" || !data || !("length" in data)) throw new Error("no length");
    return { data };
  },
  tally: (words: string[]) => words.reduce((all, word) => ({ ...all, [word]: 1 }), {}),
  maybeUser(found: boolean) {
    const user: { name: string } = row;
    if (found) return user;
    return {};
  },
  nestedUser: (found: boolean) => ({ user: found ? (row as { name: string }) : {} }),
  restOf() {
    const { name: _, ...rest } = row as { name: string };
    return rest;
  },
  lookUp: (json: string) => ({ value: stored(json) ?? null }),
  nothingOf: (): Omit<{ name: string }, "name"> => row,
  upload: (stream: boolean): { body?: string | Readable } => ({ body: stream ? Readable.from("a") : "a" }),
  download: (stream: boolean): { body: string | Readable } => ({ body: stream ? Readable.from("a") : "a" }),
  parts: (): Parts => ({ "x-1": { id: "a", size: 1 }, y: { id: "b", size: 2 } as { id: string } }),
  cells: (cells: Cells) => Object.keys(cells).length,
  prefixed: (values: { [key: `n-${string}`]: number; [key: `s-${string}`]: string }) => values,
  rows: (rows: Rows): Rows => rows,
  pair: (two: string[] & { length: 2 }) => two.join(),
  flags: (flags: Partial<Record<string, boolean>>) => flags,
  samples: (): ArrayLike<number> => new Float64Array([1, 2]),
  join(member: Member) {
    member.tags.push("new");
    return member;
  },
  update: (member: Partial<Member>) => member,
  save: (manifest: Fields & { config?: Fields }) => manifest,
  plant: (trees: Tree & Forest) => trees,
  /** Match '**\/*.ts'. */
  glob() {},
});

test.each([
  ["present", { json: '{"id":1}' }, { data: { id: 1 } }],
  ["present", { json: '"text"' }, { data: "text" }],
  ["narrowed", { json: '{"length":1,"unit":"m"}' }, { data: { length: 1, unit: "m" } }],
  ["narrowed", { json: "[1]" }, { data: [1] }],
  ["tally", { words: ["a"] }, { a: 1 }],
  ["maybeUser", { found: true }, { name: "ada" }],
  ["maybeUser", { found: false }, {}],
  ["restOf", {}, {}],
  ["lookUp", { json: '{"id":1}' }, { value: { id: 1 } }],
  ["nothingOf", {}, {}],
  ["upload", { stream: false }, { body: "a" }],
  ["upload", { stream: true }, {}],
  ["download", { stream: false }, { body: "a" }],
  ["parts", {}, { "x-1": { id: "a", size: 1 }, y: { id: "b" } }],
  ["cells", { cells: { a: "x", 1: 2, "note-1": "y" } }, { result: 3 }],
  ["prefixed", { values: { "n-1": 1, "s-1": "a" } }, { "n-1": 1, "s-1": "a" }],
  ["rows", { rows: [{ id: "a", size: 1 }] }, { result: [{ id: "a", size: 1 }] }],
  ["pair", { two: ["a", "b"] }, { result: "a,b" }],
  ["samples", {}, { result: [1, 2] }],
  ["join", { member: { joined: 1 } }, { role: "member", tags: ["new"], joined: 1 }],
  ["join", { member: { joined: 1, role: "admin" } }, { role: "admin", tags: ["new"], joined: 1 }],
  ["plant", { trees: { a: { b: {} } } }, { a: { b: {} } }],
  ["update", { member: {} }, {}],
  ["save", { manifest: { config: { a: ["b"] }, c: "d" } }, { config: { a: ["b"] }, c: "d" }],
])("%s given %j", async (name, args, expected) => {
  await using client = await connect(server);
  await client.listTools();
  expect((await client.callTool(name, args)).structuredContent).toEqual(expected);
});

test.each([
  ["nestedUser", { found: true }, "could not be sent"],
  ["download", { stream: true }, "could not be sent"],
  ["cells", { cells: { 1: "x" } }, 'cells["1"] must be a number'],
  ["cells", { cells: { a: "long" } }, "cells.a must have at most 3"],
  ["prefixed", { values: { "s-1": 1 } }, "must be a string"],
  ["prefixed", { values: { other: 1 } }, "is not a valid key"],
  ["rows", { rows: [{ id: "a" }] }, "rows[0].size is required"],
  ["pair", { two: ["a"] }, "two must have exactly 2 items"],
  ["join", { member: {} }, "member.joined is required"],
])("%s fails for %j", async (name, args, message) => {
  await using client = await connect(server);
  const result = await client.callTool(name, args);
  expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining(message)]);
});

test("what is advertised", async () => {
  await using client = await connect(server);
  const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  expect(tools.flags.inputSchema.properties.flags.additionalProperties).toEqual({ type: "boolean" });
  expect(tools.join.inputSchema.properties.member.required).toEqual(["joined"]);
  expect(tools.glob.description).toBe("Match '**/*.ts'.");
});

test("a @writeOnly property is taken, and never sent back", async () => {
  interface Account {
    name: string;
    /** Chosen by the user. @writeOnly */
    password: string;
  }
  const save = (account: Account) => ({ saved: account, length: account.password.length });
  await using client = await connect(new Server({ name: "s" }).tool(save));
  const { structuredContent } = await client.callTool("save", { account: { name: "ada", password: "hunter2" } });
  expect(structuredContent).toEqual({ saved: { name: "ada" }, length: 7 });
});
