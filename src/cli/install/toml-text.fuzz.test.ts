import fc from "fast-check";
import { parseTOML } from "toml-eslint-parser";
import { expect, test } from "vitest";
import { noise, settings, spliced } from "../../../test/support/fuzz.js";
import { CLIENT_CONFIGS } from "./clients.js";
import { withEntry } from "./entry.js";

const FILE = "/work/server.ts";
const RUNS_IT = `["/old/cli.js", 'run', "${FILE}"]`;

/** Keys that an edit could take for the entry's, or that mean something to an object or a pattern. */
// oxfmt-ignore
const key = fc.constantFrom(
  "a", "shop2", "Shop", "0", '""', '"a.b"', "'shop.env'", '"mcp_servers.shop"', '"é 😀"', '"$&"', '"#"', "constructor", "toString", "__proto__",
);
// oxfmt-ignore
const value = fc.constantFrom(
  "1", "9007199254740993", "nan", "1979-05-27T07:32:00Z", '"😀 # ]"', "'C:\\new'", "{}", "{ shop = 1 }", "[\n  1, # item\n]",
  '"""\n[mcp_servers.shop]\n\n# text\n"""',
);
const pairs = fc
  .uniqueArray(fc.tuple(key, value), { maxLength: 2, selector: ([name]) => name })
  .map((all) => all.map(([name, text]) => `${name} = ${text}`));

/** The members of the entry that is there: none, those of another program, or those that run the same file. */
const entry = fc.constantFrom(
  undefined,
  [],
  ['url = "x"', 'env.A = "1"'],
  ['command = "old"', `args = ${RUNS_IT}`, "env = { A = '1' }"],
  [`"args" = ${RUNS_IT}`, 'env.A = "1"'],
);
const shop = fc.constantFrom("shop", '"shop"', "'shop'", '"sh\\u006fp"');

/** Statements in each of TOML's spellings of the servers' table. Those of the entry begin with "!". */
const statements = fc
  .tuple(pairs, pairs, pairs, key, shop, entry, fc.nat(5))
  .map(([top, other, last, otherName, name, members, spelling]) => {
    const own = (lines: string[]) => (members ? lines.map((line) => `!${line}`) : []);
    const under = (path: string, lines: string[] = []) => lines.map((line) => `${path}.${line}`);
    const inline = `${name} = { ${members?.join(", ")} }`;
    const otherTable = [`[mcp_servers.${otherName}]`, ...other];
    const ownTable = [`[ mcp_servers . ${name} ]`, ...(members ?? [])];
    const servers = [
      [...own(ownTable), ...otherTable],
      [...otherTable, ...own([...ownTable, `[[mcp_servers.${name}.list]]`, "a = 1"])],
      [...own(under(`mcp_servers.${name}`, members)), ...under(`mcp_servers.${otherName}`, other)],
      ["[mcp_servers]", ...own(under(name, members)), ...under(otherName, other)],
      ["[mcp_servers]", ...own([inline]), ...otherTable],
      [`!mcp_servers = { ${[...(members ? [inline] : []), `${otherName} = { a = 1 }`].join(", ")} }`],
    ][spelling];
    return [...top, ...servers, ...(last.length > 0 ? ["[tui]", ...last] : [])];
  });

/** A file, and the pieces of it that are not the entry's. */
const file = fc
  .record({
    statements,
    layouts: fc.array(fc.nat(15), { minLength: 16, maxLength: 16 }),
    eol: fc.constantFrom("\n", "\r\n"),
    bom: fc.constantFrom("", "\uFEFF"),
    hasLastBreak: fc.boolean(),
  })
  .map(({ statements: all, layouts, eol, bom, hasLastBreak }) => {
    const kept: string[] = [];
    const lines = all.flatMap((statement, index) => {
      const layout = layouts[index % 16];
      const above = layout & 1 ? [`# [mcp_servers.shop] ${index}`] : [];
      const line = (layout & 2 ? "\t " : "") + statement.replace(/^!/, "") + (layout & 4 ? ` # beside ${index}` : "");
      const isOwn = statement.startsWith("!");
      // A comment between two lines of the entry is the entry's.
      if (!isOwn || !all[index - 1]?.startsWith("!")) kept.push(...above);
      if (!isOwn) kept.push(line);
      return [...(layout & 8 ? [""] : []), ...above, line];
    });
    const text = bom + (lines.join("\n") + (hasLastBreak ? "\n" : "")).replaceAll("\n", eol);
    return { text, bom, eol, kept: kept.map((piece) => piece.replaceAll("\n", eol)) };
  });

const word = noise.filter((text) => text.isWellFormed());
const launch = fc.record({
  node: word,
  cli: word.map((folder) => `${folder}/cli.js`),
  file: fc.constant(FILE),
  envFiles: fc.constant(undefined),
  serverArgs: fc.option(fc.array(word, { minLength: 1, maxLength: 2 }), { nil: undefined }),
});

/** Each plain value of a file by its whole path, for the entry, and as it is written, for the rest. */
function read(text: string) {
  const own: Record<string, unknown> = {};
  const others: string[] = [];
  const source = text.replace(/^\uFEFF/, "");
  function visit(node, path: unknown[]) {
    if (node.type === "TOMLKeyValue")
      visit(node.value, [...path, ...node.key.keys.map((each) => each.name ?? each.value)]);
    else if (node.type === "TOMLArray") node.elements.forEach((item, index) => visit(item, [...path, index]));
    else if (node.body) for (const member of node.body) visit(member, node.resolvedKey ?? path);
    else if (path[0] === "mcp_servers" && path[1] === "shop") own[path.slice(2).join(".")] = node.value;
    else others.push(`${JSON.stringify(path)} = ${source.slice(...node.range)}`);
  }
  visit(parseTOML(source), []);
  return { own, others };
}

const install = (text, given) => withEntry(text, CLIENT_CONFIGS.codex, "shop", given, true);

test("installing for Codex sets the entry, keeps all else as it was written, and does nothing the second time", () => {
  const property = fc.property(file, launch, ({ text, bom, eol, kept }, given) => {
    const changed = install(text, given);
    const [before, after] = [read(text), read(changed)];
    expect(after.others).toEqual(before.others);
    const isUpdate = "args.0" in before.own;
    const args = [given.cli, "run", FILE, ...(isUpdate ? [] : ["--transport", "stdio"])];
    if (given.serverArgs) args.push("--", ...given.serverArgs);
    expect(after.own).toEqual({
      ...(isUpdate && before.own),
      command: given.node,
      ...Object.fromEntries(args.map((arg, index) => [`args.${index}`, arg])),
    });
    for (const piece of kept) expect(changed.replace(bom, eol)).toContain(piece);
    expect(changed.startsWith("\uFEFF")).toBe(bom !== "");
    if (text.includes("\n")) expect(new Set(changed.match(/\r?\n/g))).toEqual(new Set([eol]));
    expect(install(changed, given)).toBe(changed);
  });
  fc.assert(property, settings(200));
});

test("a damaged file is refused in plain words, or else loses none of its other settings", () => {
  const damaged = file.chain(({ text }) => spliced(text));
  const property = fc.property(damaged, launch, (text, given) => {
    let changed;
    try {
      changed = install(text, given);
    } catch (error) {
      expect(String(error)).toMatch(/^Error: .*(?:on line \d+|is not a TOML table)$/s);
      return;
    }
    expect(read(changed).others).toEqual(read(text).others);
  });
  fc.assert(property, settings(200));
});
