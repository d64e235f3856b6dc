/** A result as columns of values, each with its text and its place in the order. */
import { headingOf } from "../headings.js";
import type { ViewHost } from "../index.js";
import type { Column, ColumnFormat, Layout } from "../settings.js";

export type Locale = Pick<ViewHost, "locale" | "timeZone">;

export interface Cells extends Column {
  format: ColumnFormat;
  /** One for each row. An absent one is null. */
  values: unknown[];
  text(row: number): string;
  /** Numbers for what has a size or a time, text for the rest, and null for what is absent. */
  rank(row: number): number | bigint | string | null;
}

export interface Sheet {
  rowCount: number;
  columns: Cells[];
  /** Each has one row. */
  summary: Cells[];
}

/** Such numbers are names, and are not written with separators. */
const IS_LABEL = /(?:^| )(?:id|year|number|no|code|zip|port|pid)$/i;
const GUESSED = ["number", "boolean", "date-time", "date", "url"] as const;
const DATE_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/;
const DATE = /^\d{4}-\d\d-\d\d$/;
/** Where no type says which keys the rows have, each row may have its own. Past this many, a row is one value. */
const MAX_FOUND_COLUMNS = 200;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Throws if the result has no rows, as after middleware has replaced it with a notice. */
export function sheetOf(result: unknown, layout: Layout, locale: Locale): Sheet {
  const rows = rowsOf(result, layout);
  const isPresent = ({ values }: Cells) => values.some((value) => value !== null);
  const columns = (layout.isOpen ? withFoundColumns(layout.columns, rows) : layout.columns)
    .map((column) => cellsOf(column, rows, locale))
    // A redaction may have taken a key out of every row.
    .filter(({ path }) => rows.length === 0 || rows.some((row) => valueAt(row, path) !== undefined));
  const summary = layout.summary.map((column) => cellsOf(column, [result], locale)).filter(isPresent);
  return { rowCount: rows.length, columns, summary };
}

function rowsOf(result: unknown, { rowsKey }: Layout): unknown[] {
  if (Array.isArray(result)) return result;
  if (result === null || result === undefined) return [];
  if (isObject(result)) {
    const lists = rowsKey === undefined ? Object.values(result).filter(Array.isArray) : [result[rowsKey] ?? []];
    if (lists.length === 1 && Array.isArray(lists[0])) return lists[0];
  }
  throw new Error(`The result has no rows. It is: ${plainText(result).slice(0, 500)}`);
}

function withFoundColumns(known: Column[], rows: unknown[]): Column[] {
  const keys = new Set(rows.flatMap((row) => (isObject(row) ? Object.keys(row) : [])));
  if (keys.size > MAX_FOUND_COLUMNS || !rows.every(isObject)) return [{ path: [], heading: "Value" }];
  for (const { path } of known) keys.delete(path[0]!);
  return [...known, ...Array.from(keys, (key) => ({ path: [key], heading: headingOf(key) }))];
}

function valueAt(row: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), row);
}

function cellsOf(column: Column, rows: unknown[], locale: Locale): Cells {
  const values = rows.map((row) => valueAt(row, column.path) ?? null);
  const present = values.filter((value) => value !== null);
  // A value that does not fit, such as "[redacted]" in place of a number, makes its column one of text.
  const candidates = column.format && column.format !== "text" ? [column.format] : GUESSED;
  const format = candidates.find((each) => present.every(FITS[each])) ?? "text";
  const write = writerOf(column, format, present, locale);
  const texts: string[] = [];
  const text = (row: number) => (texts[row] ??= values[row] === null ? "" : write(values[row]));
  // A `Decimal`, or a database's NUMERIC, travels as a string.
  const rankOf = RANKS[format] ?? (present.every(isDecimal) && present.some(isNotDigits) ? Number : undefined);
  const rank = (row: number) => (values[row] === null ? null : (rankOf?.(values[row]) ?? text(row)));
  return { ...column, format, values, text, rank };
}

const isDecimal = (value: unknown) => typeof value === "string" && /^-?\d+(?:\.\d+)?$/.test(value);
const isNotDigits = (value: unknown) => /\D/.test(value as string);

const isTime = (pattern: RegExp) => (value: unknown) =>
  typeof value === "string" && pattern.test(value) && isRealDay(value.slice(0, 10)) && !Number.isNaN(Date.parse(value));

/** `Date` would read 30 February as a day in March. */
const isRealDay = (day: string) => new Date(day).getUTCDate() === Number(day.slice(8));

const FITS: Record<ColumnFormat, (value: unknown) => boolean> = {
  text: () => true,
  number: (value) => typeof value === "number",
  bigint: (value) => typeof value === "string" && /^-?\d+$/.test(value),
  boolean: (value) => typeof value === "boolean",
  date: isTime(DATE),
  "date-time": isTime(DATE_TIME),
  url: (value) => typeof value === "string" && /^https?:\/\/\S+$/i.test(value),
};

const RANKS: Partial<Record<ColumnFormat, (value: unknown) => number | bigint>> = {
  number: Number,
  bigint: (value) => BigInt(value as string),
  boolean: Number,
  date: (value) => Date.parse(value as string),
  "date-time": (value) => Date.parse(value as string),
};

function writerOf(column: Column, format: ColumnFormat, values: unknown[], locale: Locale): (value: unknown) => string {
  if (format === "boolean") return (value) => (value ? "Yes" : "No");
  if (format === "date" || format === "date-time") {
    const times = timeFormat(format, values as string[], locale);
    return (value) => times.format(Date.parse(value as string));
  }
  if (format === "text" || format === "url" || IS_LABEL.test(headingOf(column.path.at(-1) ?? ""))) return plainText;
  // Prices line up at two decimals. Fifteen digits show a number as it was written, without binary noise.
  const isInCents = (value: unknown) => /^-?\d+(?:\.\d\d?)?$/.test(String(Number(Number(value).toPrecision(15))));
  const most = Math.max(0, ...new Set(values.map(decimalsOf)));
  const decimals = values.every(isInCents) && (most === 1 && isMoney(column) ? 2 : most);
  const digits = decimals === false ? { maximumSignificantDigits: 15 } : { minimumFractionDigits: decimals };
  const numbers = new Intl.NumberFormat(locale.locale, digits);
  const whole = new Intl.NumberFormat(locale.locale, { minimumFractionDigits: decimals || 0 });
  return (value) =>
    format === "bigint" || Number.isSafeInteger(value)
      ? whole.format(BigInt(value as string))
      : numbers.format(value as number);
}

/** Whether its doc comment names a currency, by its code or its sign. */
function isMoney({ heading, description = "" }: Column): boolean {
  const words = `${heading} ${description}`.match(/\b[A-Z]{3}\b|\p{Sc}/gu) ?? [];
  return words.some((word) => word.length < 3 || Intl.supportedValuesOf("currency").includes(word));
}

const decimalsOf = (value: unknown) => String(Number(Number(value).toPrecision(15))).split(".")[1]?.length ?? 0;

/** A date without a time is the same day everywhere. So are dates that are all at midnight UTC, as databases give them. */
export function isCalendar(format: ColumnFormat, values: unknown[]): boolean {
  return format === "date" || values.every((value) => value === null || /T00:00:00(?:\.0+)?Z$/.test(value as string));
}

function timeFormat(format: ColumnFormat, values: string[], { locale, timeZone }: Locale): Intl.DateTimeFormat {
  if (isCalendar(format, values)) return new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeZone: "UTC" });
  const hasSeconds = values.some((value) => Date.parse(value) % 60_000 !== 0);
  return new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: hasSeconds ? "medium" : "short", timeZone });
}

function plainText(value: unknown): string {
  if (typeof value === "string") return value;
  const isFlatList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  return isFlatList ? value.join(", ") : JSON.stringify(value);
}
