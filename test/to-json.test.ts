import { Decimal } from "decimal.js";
import { Server } from "plainmcp";
import { connect, textOf } from "plainmcp/testing";
import { expect, test } from "vitest";

const joined = new Date(0);

class Team {
  title = "engines";
  token = "hunter2";
  founded = joined;
  toJSON() {
    return { title: this.title, founded: this.founded.toISOString() };
  }
}

class User {
  name = "ada";
  password = "hunter2";
  card = "hunter2-4242";
  joined = joined;
  views = 5n;
  roles = new Set(["admin"]);
  logins = new Map([["laptop", joined]]);
  balance = new Decimal("1.5");
  team = new Team();
  toJSON() {
    return {
      kind: "user",
      name: this.name,
      card: this.card.slice(-4),
      joined: this.joined.toISOString(),
      views: Number(this.views),
      roles: [...this.roles],
      logins: Object.fromEntries([...this.logins].map(([device, at]) => [device, at.toISOString()])),
      balance: this.balance.toJSON(),
      team: this.team.toJSON(),
    };
  }
}

class Visit {
  at = new Date(5000);
  toJSON() {
    return { at: this.at.toISOString().slice(0, 10) };
  }
}

class Secret {
  value = "hunter2";
  toJSON() {
    return "[hidden]";
  }
}

interface Row {
  name: string;
  password?: string;
  card: string;
}
interface Rich {
  joined: Date;
  views: bigint;
  roles: Set<string>;
  logins: Map<string, Date>;
  balance: Decimal | null;
  team: Team;
}

class Overloaded {
  toJSON(options: { long: true }): { name: string; bio: string };
  toJSON(): { name: string };
  toJSON(options?: { long: true }) {
    return { name: "ada", ...(options && { bio: "…" }) };
  }
}

type Dto<T> = { [Key in keyof T as T[Key] extends Function ? never : Key]: T[Key] };
class Page<Item> {
  constructor(private items: Item[]) {}
  toJSON<Shown extends Item>(): Dto<Shown>[] {
    return this.items as never;
  }
}

const tools = {
  row: (): Row => new User(),
  nested: (): { rows: Row[] } => ({ rows: [new User()] }),
  literal: (): Row => ({ ...new User(), toJSON: () => new User().toJSON() }) as Row,
  merged: (): { name: string; password?: string } | { card: string; password?: string } => new User(),
  indexed: () => new Team() as unknown as Record<string, string | Date>,
  rich: (): Rich => new User(),
  inner: (): { team: { token?: string; founded: Date } } => new User(),
  coarse: (): { at: Date } => new Visit(),
  untyped: (): unknown => new User(),
  url: (): { hostname: string } => new URL("https://example.com/a"),
  overloaded: () => new Overloaded(),
  generic: () => new Page([{ name: "ada" }]),
  required: (): { name: string; password: string } => new User(),
  secret: (): { value?: string } => new Secret(),
};

const ISO = joined.toISOString();
const ROW = { name: "ada", card: "4242" };
const TEAM = { title: "engines", founded: ISO };
const RICH = { joined: ISO, roles: ["admin"], logins: { laptop: ISO }, balance: "1.5", team: TEAM };

test.each([
  ["row", ROW],
  ["nested", { rows: [ROW] }],
  ["literal", ROW],
  ["merged", ROW],
  ["indexed", TEAM],
  ["rich", { ...RICH, views: "5" }],
  ["inner", { team: { founded: ISO } }],
  ["coarse", { at: ISO }],
  ["untyped", { kind: "user", ...ROW, ...RICH, views: 5 }],
  ["url", { hostname: "example.com" }],
  ["overloaded", { name: "ada" }],
  ["generic", [{ name: "ada" }]],
])("a value goes out as its toJSON has it, whatever its declared type: %s", async (name, expected) => {
  await using client = await connect(new Server({ name: "s" }).tools(tools));
  expect(JSON.parse(textOf(await client.callTool(name)))).toEqual(expected);
});

test.each([
  ["required", "result.password must be in what toJSON returns. Take it out of the return type"],
  ["secret", "result must have a toJSON that returns an object. Declare its class"],
])("a type that needs what toJSON withholds fails the call, and the log has the remedy: %s", async (name, remedy) => {
  const log = [];
  await using client = await connect(new Server({ name: "s", logger: (entry) => log.push(entry) }).tools(tools));
  const result = await client.callTool(name);
  expect(result.isError).toBe(true);
  expect(JSON.stringify(result)).not.toContain("hunter2");
  expect(log[0].error.message).toContain(remedy);
});

test("the text option gets no more than toJSON shows", async () => {
  const server = new Server({ name: "s" }).tool(tools.row, { text: (row) => `${row.card} ${row.password}` });
  await using client = await connect(server);
  expect(textOf(await client.callTool("row"))).toBe("4242 undefined");
});
