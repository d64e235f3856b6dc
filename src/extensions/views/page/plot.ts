/** A sheet as uPlot's data and options. */
import uPlot from "uplot";
import type { ChartSettings } from "../settings.js";
import { type Cells, isCalendar, type Locale, type Sheet } from "./cells.js";

export const SERIES_COLOURS = 6;
const DAY_MS = 86_400_000;
const MAX_LABEL_CHARACTERS = 18;
const CHARACTER_WIDTH = 7;

export interface Plot {
  kind: ChartSettings["kind"];
  x: Cells;
  series: Cells[];
  /** The sheet's row for each point, from left to right. */
  rows: number[];
  /** A line over times or numbers has them to scale. Otherwise the points are evenly spaced, in the result's order. */
  scale: "time" | "number" | "label";
}

/** Throws if the result lacks a key of the chart, which only a result with no known type can. */
export function plotOf({ rowCount, columns }: Sheet, { kind, x: xKey, y }: ChartSettings): Plot {
  const named = (key: string) => columns.find(({ path }) => path.length === 1 && path[0] === key);
  const x = named(xKey);
  const series = y.flatMap((key) => named(key) ?? []);
  if (!x || series.length === 0) throw new Error(`The result's rows have no "${x ? y[0] : xKey}".`);
  const text = series.find(({ format }) => format !== "number" && format !== "bigint");
  if (text) throw new Error(`The values of "${text.path[0]}" are not all numbers.`);
  const rows = Array.from({ length: rowCount }, (_, row) => row);
  const isTime = x.format === "date" || x.format === "date-time";
  if (kind === "bar" || x.values.includes(null) || !(isTime || x.format === "number"))
    return { kind, x, series, rows, scale: "label" };
  const ranks = rows.map((row) => Number(x.rank(row)));
  return { kind, x, series, rows: rows.sort((a, b) => ranks[a]! - ranks[b]!), scale: isTime ? "time" : "number" };
}

export function dataOf({ x, series, rows, scale }: Plot): uPlot.AlignedData {
  const numbers = ({ values }: Cells) => rows.map((row) => (values[row] === null ? null : Number(values[row])));
  return [rows.map((row, at) => (scale === "label" ? at : Number(x.rank(row)))), ...series.map(numbers)];
}

/** @param box Where it is drawn. A canvas cannot read CSS variables, so they are resolved on this element. */
export function optionsOf(plot: Plot, box: HTMLElement, locale: Locale): uPlot.Options {
  const colour = (variable: string) => {
    box.style.color = `var(${variable})`;
    return getComputedStyle(box).color;
  };
  const axis = { stroke: colour("--muted"), font: `12px ${getComputedStyle(box).fontFamily}`, ticks: { show: false } };
  const compact = new Intl.NumberFormat(locale.locale, { notation: "compact", maximumSignificantDigits: 6 });
  const timeZone = isCalendar(plot.x.format, plot.x.values) ? "UTC" : locale.timeZone;
  return {
    width: box.clientWidth,
    height: box.clientHeight,
    ms: 1,
    padding: [10, plot.kind === "bar" ? 4 : 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: plot.kind === "line" } },
    ...(timeZone && { tzDate: (time) => uPlot.tzDate(new Date(time), timeZone) }),
    scales: {
      x: { time: plot.scale === "time", range: (_, min, max) => xRange(plot, min, max) },
      y: plot.kind === "bar" ? { range: (_, min, max) => barRange(min, max) } : {},
    },
    axes: [
      { ...axis, size: 28, grid: { show: false }, ...xTicks(plot, { ...locale, timeZone }) },
      {
        ...axis,
        grid: { stroke: colour("--line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => compact.format(tick)),
        size: (_, labels) => 14 + CHARACTER_WIDTH * Math.max(1, ...(labels ?? []).map(({ length }) => length)),
      },
    ],
    series: [{}, ...plot.series.map((_, at) => seriesOf(plot, at, colour(`--series-${at % SERIES_COLOURS}`)))],
  };
}

function xRange({ kind, scale, rows }: Plot, min: number, max: number): uPlot.Range.MinMax {
  if (scale === "label") return kind === "bar" || rows.length === 1 ? [-0.5, rows.length - 0.5] : [0, rows.length - 1];
  const margin = min < max ? 0 : scale === "time" ? DAY_MS : 1;
  return [min - margin, max + margin];
}

/** A bar's length means something only if it starts at zero. */
function barRange(min: number | null, max: number | null): uPlot.Range.MinMax {
  const [low, high] = [Math.min(0, min ?? 0), Math.max(0, max ?? 0)];
  return low === high ? [0, 1] : [low * 1.05, high * 1.05];
}

function seriesOf({ kind, series, rows }: Plot, at: number, colour: string): uPlot.Series {
  if (kind === "line") return { stroke: colour, width: 2, points: { fill: colour, size: 5 } };
  const width = 0.8 / series.length;
  const inXUnits = 1 as uPlot.Series.BarsPathBuilderFacet["unit"];
  const disp = {
    x0: { unit: inXUnits, values: () => rows.map((_, index) => index - 0.4 + at * width) },
    size: { unit: inXUnits, values: () => [width] },
  };
  return { fill: colour, width: 0, points: { show: false }, paths: uPlot.paths.bars!({ disp }) };
}

function xTicks(plot: Plot, locale: Locale): uPlot.Axis {
  if (plot.scale === "time") return timeTicks(plot, locale);
  if (plot.scale === "label") return labelTicks(plot);
  const isWhole = plot.x.values.every(Number.isInteger);
  const numbers = new Intl.NumberFormat(locale.locale, { maximumSignificantDigits: 15, useGrouping: "min2" });
  const write = (tick: number) => (isWhole && !Number.isInteger(tick) ? null : numbers.format(tick));
  return { space: 70, values: (_, ticks) => ticks.map(write) };
}

function timeTicks({ x }: Plot, { locale, timeZone }: Locale): uPlot.Axis {
  const hasTimes = !isCalendar(x.format, x.values);
  return {
    space: 80,
    values(_plot, ticks, _axis, _space, stepMs) {
      const write = (parts: Intl.DateTimeFormatOptions) => {
        const times = new Intl.DateTimeFormat(locale, { ...parts, timeZone });
        return ticks.map((tick) => times.format(tick));
      };
      if (stepMs >= 360 * DAY_MS) return write({ year: "numeric" });
      if (stepMs >= 28 * DAY_MS) return write({ year: "numeric", month: "short" });
      const days = write({ month: "short", day: "numeric" });
      if (stepMs >= DAY_MS) return days;
      if (!hasTimes) return days.map((day, at) => (ticks[at]! % DAY_MS === 0 ? day : null));
      const clock = write({ timeStyle: stepMs < 60_000 ? "medium" : "short" });
      return clock.map((time, at) => (at > 0 && days[at] !== days[at - 1] ? days[at]! : time));
    },
  };
}

/** Labels are shortened to their room. Where that would leave too little of them, only some are shown. */
function labelTicks({ x, rows }: Plot): uPlot.Axis {
  const longest = Math.min(MAX_LABEL_CHARACTERS, Math.max(...rows.slice(0, 200).map((row) => x.text(row).length)));
  const least = x.format === "text" ? Math.min(longest, 6) : longest;
  const charactersEach = ({ bbox }: uPlot) => bbox.width / uPlot.pxRatio / rows.length / CHARACTER_WIDTH;
  const stepOf = (chart: uPlot) => Math.ceil((least + 1) / charactersEach(chart));
  return {
    splits(chart) {
      const step = stepOf(chart);
      return rows.map((_, at) => at).filter((at) => at % step === Math.floor((step - 1) / 2));
    },
    values(chart, ticks) {
      const room = Math.max(least, Math.floor(stepOf(chart) * charactersEach(chart)) - 1);
      return ticks
        .map((at) => x.text(rows[at]!))
        .map((text) => (text.length > room ? `${text.slice(0, room - 1)}…` : text));
    },
  };
}
