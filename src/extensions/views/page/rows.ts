/** Which rows a table shows, and in what order. */
import type { Cells, Sheet } from "./cells.js";

export interface Sort {
  column: number;
  isDescending: boolean;
}

/** Absent values come last either way, and equal ones keep the result's order. */
export function sortedRows({ rowCount, columns }: Sheet, sort: Sort | undefined, locale: string | undefined): number[] {
  const rows = Array.from({ length: rowCount }, (_, row) => row);
  const cells = sort && columns[sort.column];
  if (!cells) return rows;
  const ranks = rows.map(cells.rank);
  const { compare } = new Intl.Collator(locale, { numeric: true });
  const sign = sort.isDescending ? -1 : 1;
  return rows.sort((first, second) => {
    const [a = null, b = null] = [ranks[first], ranks[second]];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return (
      sign * (typeof a === "string" ? compare(a, b as string) : Number(a > (b as number)) - Number(a < (b as number)))
    );
  });
}

const folded = (text: string) => text.normalize("NFD").replaceAll(/\p{M}/gu, "").toLowerCase();

/** Gives the function that keeps the rows in which each word of a query stands, as it is shown or as it was sent. */
export function rowFilter({ columns }: Sheet): (rows: number[], query: string) => number[] {
  const texts: string[] = [];
  const searched = (cells: Cells, row: number) =>
    cells.format === "text" ? cells.text(row) : `${cells.text(row)}\n${(cells.values[row] as string | null) ?? ""}`;
  const textOf = (row: number) => (texts[row] ??= folded(columns.map((cells) => searched(cells, row)).join("\n")));
  return (rows, query) => {
    const words = folded(query).split(/\s+/).filter(Boolean);
    return words.length === 0 ? rows : rows.filter((row) => words.every((word) => textOf(row).includes(word)));
  };
}
