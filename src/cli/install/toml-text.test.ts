import { expect, test } from "vitest";
import { valueAt, withValue } from "./toml-text.js";

const PLACE = ["mcp_servers", "shop"];
const ENTRY = { command: "node", args: ["a.js"] };
const TABLE = '[mcp_servers.shop]\ncommand = "node"\nargs = ["a.js"]\n';

test.each([
  ["an empty file", "", TABLE],
  ["a file with no last line break", 'model = "o3" # mine', `model = "o3" # mine\n\n${TABLE}`],
  ["other servers", '[mcp_servers.a]\nurl = "x"\n', `[mcp_servers.a]\nurl = "x"\n\n${TABLE}`],
  ["dotted keys", 'mcp_servers.a.url = "x"\n\n', `mcp_servers.a.url = "x"\n\n${TABLE}`],
  ["a header inside a string", `a = '''\n${TABLE}'''\n`, `a = '''\n${TABLE}'''\n\n${TABLE}`],
  ["a BOM and CRLF", "\uFEFFa = 1\r\n", `\uFEFFa = 1\r\n\r\n${TABLE.replaceAll("\n", "\r\n")}`],
  [
    "an inline table",
    "mcp_servers = { a = {} }",
    'mcp_servers = { shop = { command = "node", args = ["a.js"] }, a = {} }',
  ],
])("an entry is added to %s, and nothing else changes", (_, before, after) => {
  expect(withValue(before, PLACE, ENTRY)).toBe(after);
});

test.each([
  [
    "a table and its subtables",
    '[mcp_servers."shop"]\nurl = "x" # old\n\n# Mine\n[tui]\n[mcp_servers.shop.env]\nA = "1"\n',
  ],
  ["dotted keys", 'mcp_servers.shop.url = "x"\nmcp_servers.shop.env.A = "1"\n# Mine\n[tui]\n'],
])("an entry that is written as %s is replaced whole", (_, before) => {
  expect(withValue(before, PLACE, ENTRY)).toBe(`# Mine\n[tui]\n\n${TABLE}`);
});

test("CRLF stays where the entry that is replaced was the whole file", () => {
  expect(withValue('[mcp_servers.shop]\r\nurl = "x"\r\n', PLACE, ENTRY)).toBe(TABLE.replaceAll("\n", "\r\n"));
});

test("one item of a list changes, and the comments beside it stay", () => {
  const text = "[mcp_servers.shop]\nargs = [\n  'old', # the script\n  'run',\n]\n";

  expect(withValue(text, [...PLACE, "args", 0], "new")).toBe(text.replace("'old'", '"new"'));
});

test.each([
  ["[mcp_servers.shop]\nargs = []", '[mcp_servers.shop]\ncommand = "node"\nargs = []'],
  ["[mcp_servers]\r\nshop.args = []", '[mcp_servers]\r\nshop.command = "node"\r\nshop.args = []'],
])("a member that is missing from %j is added", (before, after) => {
  expect(withValue(before, [...PLACE, "command"], "node")).toBe(after);
});

test("a key that every object has is a key like any other", () => {
  const before = "[mcp_servers.__proto__]\nshop = 1\n[mcp_servers.toString]\ncall = 1\n";

  expect(valueAt(before, PLACE)).toBeUndefined();
  expect(withValue(before, PLACE, ENTRY)).toBe(`${before}\n${TABLE}`);
  expect("shop" in {}).toBe(false);
});

test("any text stays text", () => {
  const entry = { command: 'C:\\new "é"\n[tui]\x7f\0😀', args: [] };

  expect(valueAt(withValue("", ["mcp_servers", "a.b]"], entry), ["mcp_servers", "a.b]"])).toEqual(entry);
});

test.each([
  ["a = 1\nb = \n", "on line"],
  ["a = 1\na = 2", "on line 2"],
  ["mcp_servers = 1979-05-27", "mcp_servers is not a TOML table"],
  ["mcp_servers = 3", "mcp_servers is not a TOML table"],
  ['[[mcp_servers]]\nname = "a"', "mcp_servers is not a TOML table"],
])("%j is refused", (text, cause) => {
  expect(() => valueAt(text, PLACE)).toThrow(cause);
});
