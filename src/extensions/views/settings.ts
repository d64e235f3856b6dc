/** What the server tells a view's page. It is one element of JSON in the page, which a proxy can rewrite. */
import type { TypedTool } from "../../client/typed/conversion.js";

export type ColumnFormat = "text" | "number" | "bigint" | "boolean" | "date" | "date-time" | "url";

export interface Column {
  /** The keys that lead from a row to the value. There are none if the row is the value. */
  path: string[];
  heading: string;
  /** The doc comment, if it is too long to be the heading. */
  description?: string | undefined;
  /** Absent if the type does not say. A `bigint` travels as a string. */
  format?: ColumnFormat | undefined;
}

/** Where a result's rows are, and what is in them. What its type leaves open is read from the result itself. */
export interface Layout {
  /** The member of the result that holds the rows, unless the result is the list. */
  rowsKey?: string | undefined;
  columns: Column[];
  /** The rows may have keys that `columns` lacks. */
  isOpen: boolean;
  /** The result's other members, such as a total. */
  summary: Column[];
}

export interface ChartSettings {
  kind: "line" | "bar";
  x: string;
  y: string[];
}

export interface PageSettings {
  title: string;
  /** For a built-in view. */
  layout?: Layout;
  chart?: ChartSettings | undefined;
  /** The tool whose result it shows. */
  tool: TypedTool;
  /** The tools that the page may call, by the names that its code has for them. */
  calls: Record<string, TypedTool>;
}

export const SETTINGS_ID = "plainmcp-view";

const OPENING = `<script type="application/json" id="${SETTINGS_ID}">`;

export function settingsElement(settings: PageSettings): string {
  return `${OPENING}${JSON.stringify(settings).replaceAll("<", "\\u003c")}</script>`;
}

/** A page with other settings. One that has none is left as it is. */
export function withSettings(html: string, change: (settings: PageSettings) => PageSettings): string {
  const start = html.indexOf(OPENING);
  if (start < 0) return html;
  const end = html.indexOf("</script>", start);
  const settings = JSON.parse(html.slice(start + OPENING.length, end)) as PageSettings;
  return html.slice(0, start) + settingsElement(change(settings)) + html.slice(end + "</script>".length);
}
