/** Values and texts of any size. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count, json, plural } from "../../../extensions/activity/page/format.js";
import { Code, useFirst } from "../../../extensions/activity/page/parts.js";
import { isJsonObject, type JsonObject } from "../../../protocol/messages.js";
import { memberOf } from "./draft.js";
import { plainly } from "./fields.js";

const FIRST_CHARACTERS = 200_000;
const FIRST_CELLS = 10_000;
/** Rows with more keys than this between them are no table. */
const MAX_COLUMNS = 100;
const MAX_CELL_LENGTH = 200;

export function LongText({ text, failed }: { text: string; failed?: boolean }) {
  const [isWhole, setWhole] = useState(text.length <= FIRST_CHARACTERS);
  return (
    <>
      <Code failed={failed}>{isWhole ? text : text.slice(0, FIRST_CHARACTERS)}</Code>
      {!isWhole && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
    </>
  );
}

/** JSON, or a table if it is a list of objects. */
export function Data({ title, value, aside }: { title: string; value: unknown; aside?: ComponentChildren }) {
  const [prefersJson, setPrefersJson] = useState(false);
  const table = tableOf(value);
  return (
    <div class="block">
      <header>
        <h3>{table ? `${title}: ${plural(table.rows.length, "row")}` : title}</h3>
        {aside}
        {table && (
          <div class="segments">
            {[false, true].map((isJson) => (
              <button type="button" aria-pressed={isJson === prefersJson} onClick={() => setPrefersJson(isJson)}>
                {isJson ? "JSON" : "Table"}
              </button>
            ))}
          </div>
        )}
      </header>
      {table && !prefersJson ? <Table {...table} /> : <LongText text={json(value)} />}
    </div>
  );
}

interface Rows {
  rows: JsonObject[];
  columns: string[];
}

/** The rows are the value itself, or its only member. */
function tableOf(value: unknown): Rows | undefined {
  const members = isJsonObject(value) ? Object.values(value) : [value];
  const [rows] = members;
  if (members.length > 1 || !Array.isArray(rows) || !rows.every(isJsonObject)) return undefined;
  const columns = [...new Set(rows.flatMap(Object.keys))];
  return columns.length > 0 && columns.length <= MAX_COLUMNS ? { rows, columns } : undefined;
}

function Table({ rows, columns }: Rows) {
  const [shown, more] = useFirst(rows, Math.min(1000, Math.ceil(FIRST_CELLS / columns.length)));
  const alignments = columns.map((column) => (typeof memberOf(rows[0], column) === "number" ? "number" : undefined));
  return (
    <div class="rows" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th class={alignments[index]}>{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr>
              {columns.map((column, index) => (
                <td class={alignments[index]}>{cellOf(memberOf(row, column))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}

function cellOf(value: unknown): string {
  const text = value === undefined ? "" : plainly(value);
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;
}
