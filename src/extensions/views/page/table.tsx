import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ViewHost } from "../index.js";
import type { Cells, Sheet } from "./cells.js";
import { rowFilter, type Sort, sortedRows } from "./rows.js";

/** A longer table draws only the rows in sight, each on one line of this height. */
const MAX_WHOLE_ROWS = 200;
const ROW_HEIGHT = 32;
const ROWS_IN_SIGHT = 80;
const ROWS_ABOVE = 15;
/** A column of a long table is as wide as the longest value among its first rows and its extremes, up to a limit. */
const SAMPLED_ROWS = 200;
const MAX_COLUMN_CHARACTERS = 80;
const MAX_UNWRAPPED_CHARACTERS = 30;

interface Props {
  title: string;
  sheet: Sheet;
  host: ViewHost;
}

export function Table({ title, sheet, host }: Props) {
  const { rowCount, columns } = sheet;
  const [sort, setSort] = useState<Sort | undefined>(undefined);
  const [query, setQuery] = useState("");
  const [topRow, setTopRow] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const sorted = useMemo(() => sortedRows(sheet, sort, host.locale), [sheet, sort]);
  const filter = useMemo(() => rowFilter(sheet), [sheet]);
  const rows = useMemo(() => filter(sorted, query), [sorted, query]);
  const isLong = rowCount > MAX_WHOLE_ROWS;
  const widths = useMemo(() => (isLong ? columns.map(widthOf) : []), [sheet]);

  useLayoutEffect(() => {
    scroller.current!.scrollTop = 0;
    setTopRow(0);
  }, [rows]);

  const first = isLong ? Math.max(0, Math.min(topRow - ROWS_ABOVE, rows.length - ROWS_IN_SIGHT)) : 0;
  const shown = isLong ? rows.slice(first, first + ROWS_IN_SIGHT) : rows;
  const count = (amount: number) => amount.toLocaleString(host.locale);
  const total = `${count(rowCount)} ${rowCount === 1 ? "row" : "rows"}`;

  return (
    <>
      <div class="bar">
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter the rows"
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <output>{rows.length < rowCount ? `${count(rows.length)} of ${total}` : total}</output>
      </div>
      <div
        ref={scroller}
        class="rows"
        role="region"
        aria-label={title}
        tabIndex={0}
        onScroll={(event) => setTopRow(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
      >
        <table class={isLong ? "long" : undefined} aria-rowcount={rows.length + 1}>
          <thead>
            <tr aria-rowindex={1}>
              {columns.map((cells, at) => (
                <Heading key={at} cells={cells} at={at} width={widths[at]} sort={sort} onSort={setSort} />
              ))}
            </tr>
          </thead>
          <tbody>
            <Gap rowCount={first} />
            {shown.map((row, at) => (
              <tr key={row} aria-rowindex={first + at + 2}>
                {columns.map((cells, column) => (
                  <Cell key={column} cells={cells} row={row} isCut={isLong} host={host} />
                ))}
              </tr>
            ))}
            <Gap rowCount={rows.length - first - shown.length} />
          </tbody>
        </table>
        {rows.length === 0 && <p class="note">No row matches.</p>}
      </div>
    </>
  );
}

interface HeadingProps {
  cells: Cells;
  at: number;
  width: string | undefined;
  sort: Sort | undefined;
  onSort(sort: Sort | undefined): void;
}

/** Each press goes on from ascending to descending, and then to the result's own order. */
function Heading({ cells, at, width, sort, onSort }: HeadingProps) {
  const order = sort?.column !== at ? undefined : sort.isDescending ? "descending" : "ascending";
  const next = order === "descending" ? undefined : { column: at, isDescending: order === "ascending" };
  return (
    <th scope="col" class={cells.format} style={{ width }} aria-sort={order} title={cells.description}>
      <button type="button" onClick={() => onSort(next)}>
        {cells.heading}
      </button>
    </th>
  );
}

function Cell({ cells, row, isCut, host }: { cells: Cells; row: number; isCut: boolean; host: ViewHost }) {
  const text = cells.text(row);
  const isProse = text.length > MAX_UNWRAPPED_CHARACTERS && (cells.format === "text" || cells.format === "url");
  const open = (event: Event) => {
    event.preventDefault();
    // A host that does not open it has asked the user, or says why itself.
    host.openLink(text).catch(() => {});
  };
  return (
    <td class={isProse && !isCut ? "wraps" : cells.format} title={isProse && isCut ? text : undefined}>
      {cells.format === "url" && text ? (
        <a href={text} onClick={open}>
          {text}
        </a>
      ) : (
        text
      )}
    </td>
  );
}

/** Takes the room of rows that are not drawn. */
function Gap({ rowCount }: { rowCount: number }) {
  return rowCount > 0 ? <tr aria-hidden="true" style={{ height: `${rowCount * ROW_HEIGHT}px` }} /> : null;
}

function widthOf({ heading, values, text }: Cells): string {
  const lengthOf = (row: number) => (JSON.stringify(values[row]) ?? "").length;
  const rows = [...values.keys()];
  const longest = rows.reduce((best, row) => (lengthOf(row) > lengthOf(best) ? row : best));
  const lengths = [longest, ...rows.slice(0, SAMPLED_ROWS)].map((row) => text(row).length);
  return `calc(${Math.min(Math.max(heading.length + 2, ...lengths), MAX_COLUMN_CHARACTERS)}ch + 24px)`;
}
