/** Reads a doc comment from its text. TypeScript's own parser cuts patterns short and knows no docstring sections. */
import { isConstraintLike } from "./constraints.js";

export interface Tag {
  name: string;
  text: string;
}

export interface DocComment {
  description?: string;
  /** By name or dotted path, from `@param`, `@property` and the docstring sections. */
  parameters: Map<string, string>;
  tags: Tag[];
}

const PARAMETER_TAGS = new Set(["param", "arg", "argument", "property", "prop"]);
const DEFAULT_TAGS = new Set(["default", "defaultValue"]);
/** Only these start a tag in the middle of a line, where `@alice` is more likely a word. */
const INLINE_TAGS =
  /^(?:param|returns?|description|default|defaultValue|example|deprecated|throws|type|typedef|property|internal|writeOnly)$/;

/** @param comment The comment with its delimiters. */
export function parseDocComment(comment: string): DocComment {
  const { prose, tags } = splitTags(linesOf(comment));
  const parameters = new Map<string, string>();
  const explicit = tags.find((tag) => tag.name === "description" || tag.name === "desc");
  const summary = tags.find((tag) => tag.name === "summary");
  const [fromProse, fromTag] = [prose, explicit?.text.split("\n") ?? []].map((lines) =>
    tidy(takeSections(lines, parameters).join("\n")),
  );
  for (const tag of tags) if (PARAMETER_TAGS.has(tag.name)) readParameterTag(tag.text, parameters);
  const description = fromTag || fromProse || tidy(summary?.text ?? "");
  return { ...(description && { description }), parameters, tags };
}

export const defaultTag = (doc: DocComment): string | undefined =>
  doc.tags.find((tag) => DEFAULT_TAGS.has(tag.name))?.text;

const indentOf = (line: string) => line.length - line.trimStart().length;

function linesOf(comment: string): string[] {
  const body = comment.startsWith("//") ? comment.slice(2) : comment.slice(2, -2).replace(/^\*+/, "");
  const [first = "", ...rest] = body
    .replace(/\s\*{1,3}$/, "")
    .replaceAll("*\\/", "*/")
    .split(/\r\n|[\n\r]/);
  const lines = rest.map((line) => line.replace(/^\s*\*(?!\*\S)/, "").trimEnd());
  const margin = lines.reduce((least, line) => (line ? Math.min(least, indentOf(line)) : least), Infinity);
  return [first.trim(), ...lines.map((line) => line.slice(margin))];
}

function splitTags(lines: string[]): { prose: string[]; tags: Tag[] } {
  const prose: string[] = [];
  const tags: Tag[] = [];
  let open: Tag | undefined;
  let fenced = false;
  for (const line of lines) {
    if (/^\s*```[^`]*$/.test(line)) fenced = !fenced;
    const starts = fenced ? [] : tagStarts(line);
    const before = line.slice(0, starts[0]?.index);
    if (starts.length === 0 || before.trim()) {
      if (open) open.text += `\n${before.trimEnd()}`;
      else prose.push(before.trimEnd());
    }
    for (const [position, { index, name }] of starts.entries()) {
      const tag = { name, text: line.slice(index + name.length + 1, starts[position + 1]?.index).trim() };
      tags.push(tag);
      // A value ends with its line, and what follows goes on with the text that it interrupted.
      if (!isConstraintLike(name)) open = tag;
    }
  }
  for (const tag of tags) tag.text = tag.text.trim();
  return { prose, tags };
}

function tagStarts(line: string): { index: number; name: string }[] {
  const starts: { index: number; name: string }[] = [];
  const first = indentOf(line);
  for (const { index, 1: name } of line.matchAll(/`[^`]*`|(?<![^\s.,;(])@((?:TJS-|items\.)?[A-Za-z]+)(?![^\s{:=(])/g)) {
    if (!name) continue;
    const isInline = INLINE_TAGS.test(name) && /\s/.test(line.charAt(index - 1));
    if (index === first || isInline || isConstraintLike(name)) starts.push({ index, name });
  }
  return starts;
}

/** Reads `{type} [name=default] - text`. */
function readParameterTag(text: string, parameters: Map<string, string>): void {
  const rest = skipBrackets(text, "{", "}").trimStart();
  const name = /^\[?\s*((?:\[\]|[^\s=\]:])+)/.exec(rest);
  if (!name?.[1]) return;
  const after = rest.startsWith("[") ? skipBrackets(rest, "[", "]") : rest.slice(name[0].length);
  describe(parameters, [name[1]], after.replace(/^\s*(?:[-–—:](?:\s|$))?/, "").split("\n"));
}

function skipBrackets(text: string, open: string, close: string): string {
  if (!text.startsWith(open)) return text;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    if (text[index] === open) depth++;
    else if (text[index] === close && --depth === 0) return text.slice(index + 1);
  }
  return "";
}

function describe(parameters: Map<string, string>, names: string[], lines: string[]): void {
  const text = tidy(lines.map((line) => line.trim()).join("\n"));
  if (text) for (const name of names) parameters.set(name, text);
}

/** Turns `{@link target label}` into plain words. */
function tidy(text: string): string {
  return text
    .replace(/\{@link(?:code|plain)?\s([^{}]*)\}/g, (_, link: string) => {
      const [target = "", ...label] = link.trim().split(/[\s|]+/);
      if (label.length === 0) return target;
      return target.includes("://") ? `${label.join(" ")} (${target})` : label.join(" ");
    })
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

const GOOGLE_HEADING = /^(?:Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments):$/;
const GOOGLE_ENTRY = /^(?:[-*] )?([\p{ID_Continue}$.]+) ?(?:\(.*?\))?:(.*)$/u;
const NUMPY_HEADING = /^(?:Other )?Parameters$/;
const NUMPY_ENTRY = /^([\p{ID_Continue}$.]+(?:, ?[\p{ID_Continue}$.]+)*)(?: ?:.*)?$/u;
const SPHINX_FIELD = /^:(param|parameter|arg|argument|key|keyword|type|rtype)(?: ([^:]*))?:(.*)$/;

/** Moves the Google, NumPy and Sphinx parameter sections into `parameters`, and returns the other lines. */
function takeSections(lines: string[], parameters: Map<string, string>): string[] {
  const kept: string[] = [];
  const textAt = (index: number) => lines[index]?.trim() ?? "";
  const isUnderlined = (index: number) => /^-{3,}$/.test(textAt(index + 1));

  /** Where the lines that are indented under the one at `start` end. */
  function blockEnd(start: number): number {
    const margin = indentOf(lines[start] ?? "");
    let end = start + 1;
    for (let index = end; index < lines.length; index++) {
      if (!textAt(index)) continue;
      if (indentOf(lines[index] ?? "") <= margin) break;
      end = index + 1;
    }
    return end;
  }

  /** Takes entries from `start` on, and returns where they end. */
  function takeEntries(start: number, entry: RegExp, isEntry: (index: number) => boolean): number {
    let end = start;
    for (let index = start; index < lines.length; index = Math.max(end, index + 1)) {
      if (!textAt(index)) continue;
      const [, names, text = ""] = entry.exec(textAt(index)) ?? [];
      if (!names || !isEntry(index)) break;
      end = blockEnd(index);
      describe(parameters, names.split(/, ?/), [text, ...lines.slice(index + 1, end)]);
    }
    return end;
  }

  function takeSection(start: number): number {
    const line = textAt(start);
    if (NUMPY_HEADING.test(line) && isUnderlined(start)) {
      const isEntry = (index: number) =>
        !isUnderlined(index) && (/ :|:$/.test(textAt(index)) || blockEnd(index) > index + 1);
      return takeEntries(start + 2, NUMPY_ENTRY, isEntry);
    }
    if (GOOGLE_HEADING.test(line)) {
      const indented = blockEnd(start);
      const isFlush = (index: number) => textAt(index - 1) !== "" && !/^[A-Z]\w+:/.test(textAt(index));
      const end = takeEntries(start + 1, GOOGLE_ENTRY, indented > start + 1 ? (index) => index < indented : isFlush);
      return end > start + 1 ? end : start;
    }
    const [, field, names = "", text = ""] = SPHINX_FIELD.exec(line) ?? [];
    if (!field) return start;
    const end = blockEnd(start);
    const name = names.trim().split(" ").at(-1);
    if (name && !field.endsWith("type")) describe(parameters, [name], [text, ...lines.slice(start + 1, end)]);
    return end;
  }

  for (let index = 0; index < lines.length;) {
    const end = takeSection(index);
    if (end === index) kept.push(lines[index] ?? "");
    index = Math.max(end, index + 1);
  }
  return kept;
}
