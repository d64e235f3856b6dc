import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { Point } from "../report.js";
import { moment, time } from "./format.js";

const HEIGHT = 150;
const FONT = "11px Inter, system-ui, sans-serif";
const TIME_STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60_000);
const WHOLE_STEPS = Array.from({ length: 27 }, (_, step) => [1, 2, 5][step % 3]! * 10 ** Math.floor(step / 3));

interface Props {
  kind: "bars" | "lines";
  label: string;
  /** The figures to plot. Each has a colour of its name in the style sheet. */
  series: readonly Exclude<keyof Point, "at">[];
  format: (value: number) => string;
  points: Point[];
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };

export function Chart(props: Props) {
  const { label, series, format, points } = props;
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  /** The time of the stretch that the keyboard is on. It steps through those that had calls. */
  const [chosenAt, setChosenAt] = useState<number | undefined>(undefined);
  const busy = points.filter(({ calls }) => calls > 0);
  const chosen = chosenAt === undefined ? undefined : (busy.find(({ at }) => at >= chosenAt) ?? busy.at(-1));

  useLayoutEffect(() => {
    const element = box.current!;
    const made = (plot.current = new uPlot(optionsFor(props, element.clientWidth), [[]], element));
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, []);

  // Each poll draws it again, which also takes up a change of theme.
  useLayoutEffect(() => {
    const columns = series.map((name) => points.map((point) => (point.calls > 0 ? point[name] : null)));
    plot.current!.setData([points.map(({ at }) => at), ...columns]);
  }, [points]);

  // The plot takes up new data a moment later, so this is no layout effect.
  useEffect(() => {
    if (chosen) plot.current!.setCursor({ left: plot.current!.valToPos(chosen.at, "x"), top: 0 });
  }, [chosen]);

  function step(event: KeyboardEvent): void {
    const by = STEPS[event.key];
    if (by === undefined) return;
    event.preventDefault();
    const from = chosen ? busy.indexOf(chosen) : busy.length;
    setChosenAt(busy[Math.min(Math.max(from + by, 0), busy.length - 1)]?.at);
  }

  function leave(): void {
    setChosenAt(undefined);
    plot.current!.setCursor({ left: -10, top: -10 });
  }

  const values = chosen && series.map((name) => `${name} ${format(chosen[name])}`).join(", ");
  return (
    <figure>
      <figcaption>{label}</figcaption>
      <div
        ref={box}
        class="plot"
        role="slider"
        tabIndex={0}
        aria-label={`${label}, over time`}
        aria-valuemin={0}
        aria-valuemax={busy.length}
        aria-valuenow={chosen ? busy.indexOf(chosen) + 1 : 0}
        aria-valuetext={chosen ? `${moment(chosen.at)}: ${values}` : "No calls"}
        onFocus={({ currentTarget }) => currentTarget.matches(":focus-visible") && setChosenAt(busy.at(-1)?.at ?? 0)}
        onBlur={leave}
        onKeyDown={step}
      />
    </figure>
  );
}

function optionsFor({ kind, series, format }: Props, width: number): uPlot.Options {
  const colour = (name: string) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);
  const axis = { stroke: colour("muted"), font: FONT, ticks: { show: false } };
  const look = (name: string): uPlot.Series =>
    kind === "bars"
      ? { fill: colour(name), width: 0, paths: uPlot.paths.bars!({ size: [0.75, 16] }), points: { show: false } }
      : { width: 1.5, points: { show: true, size: 3, fill: colour(name) } };
  return {
    width,
    height: HEIGHT,
    ms: 1,
    padding: [8, 18, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    legend: { markers: { width: 0, fill: (_, index) => colour(series[index - 1] ?? "none")() } },
    scales: {
      // The margin keeps the outermost bars whole.
      x: { range: (_, first, last) => [first - (last - first) / 100, last + (last - first) / 100] },
      y: { range: (_, __, most) => [0, (most || 1) * 1.1] },
    },
    axes: [
      { ...axis, size: 24, space: 42, incrs: TIME_STEPS_MS, grid: { show: false }, values: "{HH}:{mm}" },
      {
        ...axis,
        size: kind === "bars" ? 44 : 56,
        space: 28,
        grid: { stroke: colour("line"), width: 1 },
        incrs: kind === "bars" ? WHOLE_STEPS : undefined,
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      { label: "", value: (_, at: number | null) => (at === null ? "" : time(at)) },
      ...series.map((name) => ({
        label: name,
        stroke: colour(name),
        value: (_: uPlot, value: number | null) => (value === null ? "" : format(value)),
        ...look(name),
      })),
    ],
  };
}
