/** Changes one value in TOML, and keeps the comments and layout around it. */
import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { isJsonObject } from "../../protocol/messages.js";

type Path = (string | number)[];

/** A value or a `[table]`, with the path that it defines. */
interface Definition {
  path: Path;
  node: AST.TOMLContentNode | AST.TOMLTable;
}

/** Throws for a fault in `text`, or if something other than a table lies on the way to `path`. */
export function valueAt(text: string, path: Path): unknown {
  let value: unknown = dataOf(definitionsOf(text));
  for (const [depth, key] of path.entries()) {
    if (typeof key === "string" && (!isJsonObject(value) || value instanceof Date))
      throw new Error(`${path[depth - 1]} is not a TOML table`);
    if (!Object.hasOwn(value as object, key)) return undefined;
    value = Reflect.get(value as object, key);
  }
  return value;
}

/** `text` with `value` at `path`. If it is no object, the path must have a value already, or a neighbour that has. */
export function withValue(text: string, path: Path, value: unknown): string {
  const changed = edit(text, path, value, /\r?\n/.exec(text)?.[0] ?? "\n");
  // TOML has many ways to spell a table, and a file that cannot be read would cost the user all of their settings.
  if (inline(valueAt(changed, path)) !== inline(value)) throw new Error(`${dotted(path)} cannot be set in it`);
  return changed;
}

function edit(text: string, path: Path, value: unknown, eol: string): string {
  const all = definitionsOf(text);
  const around = all.findLast((each) => each.node.type !== "TOMLTable" && startsWith(path, each.path));
  if (around) {
    const [start, end] = around.node.range;
    const rest = path.slice(around.path.length);
    if (rest.length === 0) return text.slice(0, start) + inline(value) + text.slice(end);
    // Nothing can be added to an inline table from outside its braces.
    const comma = (around.node as AST.TOMLInlineTable).body.length > 0 ? "," : " ";
    return `${text.slice(0, start + 1)} ${dotted(rest)} = ${inline(value)}${comma}${text.slice(start + 1)}`;
  }
  const old = all.find((each) => startsWith(each.path, path))?.node;
  if (old) {
    const [start, end] = (old.type === "TOMLTable" ? old : old.parent).range;
    return edit(text.slice(0, start) + text.slice(end).replace(/^[ \t]*(#.*)?(\r?\n)*/, ""), path, value, eol);
  }
  if (!isJsonObject(value)) {
    // It goes above another member of its table, whose key shows how much of the path the header gives.
    const member = all.find(
      ({ path: own, node }) =>
        node.parent.type === "TOMLKeyValue" && own.length === path.length && startsWith(own, path.slice(0, -1)),
    )?.node.parent as AST.TOMLKeyValue | undefined;
    const at = member?.range[0];
    const line = `${dotted(path.slice(-(member?.key.keys.length ?? 1)))} = ${inline(value)}${eol}`;
    return at === undefined ? text : text.slice(0, at) + line + text.slice(at);
  }
  const gap = /(^\uFEFF?|\n\r?\n)$/.test(text) ? "" : text.endsWith("\n") ? eol : eol + eol;
  return text + gap + [`[${dotted(path)}]`, ...members(value as object), ""].join(eol);
}

function parse(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text.replace(/^\uFEFF/, " "));
  } catch (error) {
    throw error instanceof ParseError ? new Error(`${error.message} on line ${error.lineNumber}`) : error;
  }
}

function definitionsOf(text: string): Definition[] {
  return parse(text).body[0].body.flatMap((node) => definitionsIn(node, []));
}

/** Its tables have no prototype. The parser's own conversion would write `__proto__.a` onto every object. */
function dataOf(definitions: Definition[]): object {
  const root = Object.create(null) as Record<string | number, unknown>;
  for (const { path, node } of definitions) {
    let holder = root;
    for (const [depth, key] of path.entries()) {
      const next = path[depth + 1];
      if (next === undefined && node.type === "TOMLValue") holder[key] = node.value;
      const isList = next === undefined ? node.type === "TOMLArray" : typeof next === "number";
      holder = (holder[key] ??= isList ? [] : Object.create(null)) as typeof root;
    }
  }
  return root;
}

/** In source order, each before those inside it. */
function definitionsIn(node: AST.TOMLKeyValue | Definition["node"], above: Path): Definition[] {
  if (node.type === "TOMLKeyValue") return definitionsIn(node.value, [...above, ...getStaticTOMLValue(node.key)]);
  const path = node.type === "TOMLTable" ? node.resolvedKey : above;
  if (node.type === "TOMLValue") return [{ path, node }];
  const inner =
    node.type === "TOMLArray"
      ? node.elements.flatMap((element, index) => definitionsIn(element, [...path, index]))
      : node.body.flatMap((member) => definitionsIn(member, path));
  return [{ path, node }, ...inner];
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((key, index) => key === path[index]);
}

function dotted(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : inline(key))).join(".");
}

function members(table: object): string[] {
  const given = Object.entries(table).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${dotted([key])} = ${inline(value)}`);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (isJsonObject(value)) return `{ ${members(value).join(", ")} }`;
  // A JSON string is a TOML string, except that TOML also forbids a bare DEL.
  return JSON.stringify(value ?? null).replaceAll("\x7f", "\\u007f");
}
