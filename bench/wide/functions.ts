// Inputs and results of shapes that the side-by-side rows do not have.
import type { Context, Int } from "plainmcp";

export interface Row {
  id: Int;
  customer: string;
  placed: Date;
  total: number;
  status: "open" | "paid" | "void";
  note?: string;
}

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
type Kind = `kind${0 | 1 | 2 | 3 | 4}${Digit}`;
export type Event = { [K in Kind]: { kind: K; at: Int } & Record<`${K}Detail`, string> }[Kind];

/** Its branches have no tag. */
export type Filter =
  | { all: Filter[] }
  | { any: Filter[] }
  | { not: Filter }
  | { field: string; is: string | number | null };

export async function addLater(a: number, b: number) {
  return a + b;
}

export function echoText(text: string) {
  return text;
}

export function echoEvents(events: Event[]) {
  return events;
}

export function echoFilter(filter: Filter) {
  return { filter };
}

export function countRows(rows: Row[]): Int {
  return rows.length;
}

export function listRows(count: Int): Row[] {
  return Array.from({ length: count }, (_, id) => ({
    id,
    customer: `Customer ${id % 977}`,
    placed: new Date(1_700_000_000_000 + id * 61_000),
    total: id / 7,
    status: "paid",
    internal: "cut",
  }));
}

export async function askFirst(amount: number, ctx: Context) {
  return (await ctx.confirm("Go on?")) ? amount : 0;
}

/** It has no date, so a bare responder need do nothing to it. */
export function echoRows(rows: (Omit<Row, "placed"> & { placed: string })[]) {
  return rows;
}
