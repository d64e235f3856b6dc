/** The rows and columns of a built-in view, from the schema of its tool's result. */
import {
  type Alternative,
  alternativesOf,
  isJsonObject,
  itemSchemas,
  type JsonObject,
  memberSchemas,
  namedKeys,
  nearestName,
  referredSchema,
} from "../../toolkit.js";
import { documentedHeading, headingOf } from "./headings.js";
import type { ChartSettings, Column, ColumnFormat, Layout } from "./settings.js";

/** What `ToolInfo.resultType` gives. */
export type ResultType = { schema: JsonObject; wrapped: boolean } | "void" | "any";

/** A doc comment up to this length goes into the heading. A longer one is its tooltip. */
const MAX_HEADING_LENGTH = 32;
/** The members of a nested object get columns of their own down to this depth. */
const MAX_DEPTH = 3;
const STRING_FORMATS: Record<string, ColumnFormat> = { date: "date", "date-time": "date-time" };
const UNKNOWN: Layout = { columns: [], isOpen: true, summary: [] };
const NO_ROWS = "Its `view` needs rows: return a list, or an object with one list of objects in it.";

/** Throws, with the remedy, if the result has no rows or lacks what `chart` names. */
export function layoutOf(type: ResultType, chart: ChartSettings | undefined): Layout {
  if (type === "void") throw new Error(NO_ROWS);
  const layout = type === "any" ? UNKNOWN : new LayoutReader(type.schema).layout(type.wrapped, chart);
  if (chart) checkChart(layout, chart);
  return layout;
}

class LayoutReader {
  readonly #root: JsonObject;

  constructor(root: JsonObject) {
    this.#root = root;
  }

  layout(isWrapped: boolean, chart: ChartSettings | undefined): Layout {
    const outer = this.#kinds([this.#root]);
    const result = isWrapped ? this.#member(outer, "result") : outer;
    if (isAnything(result)) return UNKNOWN;
    if (result.some(({ type }) => type === "array")) return { ...this.#ofList(result), summary: [] };
    const lists = keysOf(result).filter((key) => {
      const member = this.#member(result, key);
      return !isAnything(member) && this.#items(member).some(({ type }) => type === "object");
    });
    const hasX = (key: string) => keysOf(this.#items(this.#member(result, key))).includes(chart!.x);
    const [rowsKey, ...others] = chart && lists.some(hasX) ? lists.filter(hasX) : lists;
    if (rowsKey === undefined) throw new Error(NO_ROWS);
    if (others.length > 0) {
      const names = [rowsKey, ...others].map((key) => `\`${key}\``).join(" and ");
      throw new Error(`Its \`view\` shows one list, and the result has ${names}. Return one, or write a component.`);
    }
    const summary = this.#columns(result, []).filter(({ path }) => path[0] !== rowsKey);
    return { rowsKey, ...this.#ofList(this.#member(result, rowsKey)), summary };
  }

  #ofList(list: Alternative[]): Pick<Layout, "columns" | "isOpen"> {
    const rows = this.#items(list);
    if (!rows.some(({ type }) => type === "object"))
      return { columns: [{ path: [], heading: "Value", format: formatOf(rows) }], isOpen: false };
    return { columns: this.#columns(rows, []), isOpen: !rows.every(isClosedObject) };
  }

  #columns(objects: Alternative[], path: string[], within?: string): Column[] {
    return keysOf(objects).flatMap((key): Column[] => {
      const schemas = objects.flatMap((each) => memberSchemas(each, key)).filter(isJsonObject);
      const kinds = this.#member(objects, key);
      const { heading: own, description } = this.#named(key, schemas);
      const heading = within === undefined ? own : `${within} · ${own}`;
      if (kinds.length > 0 && kinds.every(isClosedObject) && path.length + 1 < MAX_DEPTH)
        return this.#columns(kinds, [...path, key], heading);
      return [{ path: [...path, key], heading, description, format: formatOf(kinds) }];
    });
  }

  #named(key: string, schemas: JsonObject[]): Pick<Column, "heading" | "description"> {
    const text = (keyword: string) => schemas.map((each) => each[keyword]).find((each) => typeof each === "string");
    const title = text("title");
    // A rule that no keyword can state is put into the description, and is of no use to a reader.
    const description = text("description")?.replace(/(?:^|\n|(?<=[.!?]) )(?:Must |An absolute URL\.$)[^]*/, "");
    const isScalar = !schemas.some((each) => each.properties ?? referredSchema(each, this.#root));
    if (!title && isScalar && description && description.length <= MAX_HEADING_LENGTH && !description.includes("\n"))
      return { heading: documentedHeading(key, description.replace(/\.$/, "")) };
    return { heading: title ?? headingOf(key), description: description || undefined };
  }

  #kinds(schemas: unknown[]): Alternative[] {
    return alternativesOf(schemas, this.#root).filter(({ type }) => type !== "null");
  }

  #member(objects: Alternative[], key: string): Alternative[] {
    return objects.flatMap((each) => (each.type === "object" ? this.#kinds(memberSchemas(each, key, true)) : []));
  }

  #items(lists: Alternative[]): Alternative[] {
    return lists.flatMap((each) => (each.type === "array" ? this.#kinds(itemSchemas(each, 0)) : []));
  }
}

const keysOf = (kinds: Alternative[]) => [...new Set(kinds.filter(({ type }) => type === "object").flatMap(namedKeys))];

const isAnything = (kinds: Alternative[]) => new Set(kinds.map(({ type }) => type)).size === 5;

function isClosedObject(kind: Alternative): boolean {
  return kind.type === "object" && namedKeys(kind).length > 0 && !kind.parts.some((part) => part.additionalProperties);
}

function formatOf(kinds: Alternative[]): ColumnFormat | undefined {
  const formats = new Set(
    kinds.map(({ type, parts }): ColumnFormat => {
      if (type === "number" || type === "boolean") return type;
      if (type !== "string") return "text";
      if (parts.some(({ pattern }) => pattern === String.raw`^-?\d+$`)) return "bigint";
      return parts.map(({ format }) => STRING_FORMATS[String(format)]).find(Boolean) ?? "text";
    }),
  );
  return formats.size === 1 ? [...formats][0] : undefined;
}

function checkChart({ columns, isOpen }: Layout, { x, y }: ChartSettings): void {
  const keys = columns.flatMap(({ path }) => (path.length === 1 ? path : []));
  for (const [axis, key] of [["x", x], ...y.map((each) => ["y", each])] as [string, string][]) {
    const column = columns.find(({ path }) => path.length === 1 && path[0] === key);
    const lead = `The \`${axis}\` of its chart is "${key}", which`;
    if (!column && !isOpen) {
      const nearest = nearestName(key, keys);
      const remedy = nearest ? `Did you mean "${nearest}"?` : `They have ${keys.join(", ") || "no keys"}.`;
      throw new Error(`${lead} is no value of the result's rows. ${remedy}`);
    }
    if (axis === "y" && column?.format && column.format !== "number" && column.format !== "bigint")
      throw new Error(`${lead} is not a number. Return it as one.`);
  }
}
