import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { ViewHost } from "../index.js";
import { dataOf, optionsOf, type Plot, SERIES_COLOURS } from "./plot.js";

interface Props {
  title: string;
  plot: Plot;
  host: ViewHost;
}

/** To the keyboard and to a screen reader, the chart is a slider over its points. */
export function Chart({ title, plot, host }: Props) {
  const { x, series, rows } = plot;
  const box = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot | undefined>(undefined);
  const last = rows.length - 1;
  const [chosen, setChosen] = useState(plot.kind === "line" ? last : 0);
  const point = Math.min(chosen, last);

  // `host` is new whenever the theme or its colours may be.
  useLayoutEffect(() => {
    const element = box.current!;
    const hooks = { setCursor: [({ cursor: { idx } }: uPlot) => setChosen((before) => idx ?? before)] };
    const made = (chart.current = new uPlot({ ...optionsOf(plot, element, host), hooks }, dataOf(plot), element));
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [plot, host]);

  function moveTo(wanted: number): void {
    const at = Math.max(0, Math.min(wanted, last));
    // Without its hooks: where many points share a pixel, the cursor would choose another of them.
    chart.current!.setCursor({ left: chart.current!.valToPos(chart.current!.data[0][at]!, "x"), top: 0 }, false);
    setChosen(at);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.ceil(rows.length / 10);
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page };
    const step = ({ ...steps, Home: -last, End: last } as Record<string, number>)[event.key];
    if (step === undefined) return;
    event.preventDefault();
    moveTo(point + step);
  }

  const row = rows[point]!;
  const valueOf = (cells: Plot["x"]) => cells.text(row) || "none";
  return (
    <>
      <dl class="readout" aria-hidden="true">
        {[x, ...series].map((cells, at) => (
          <div key={at} title={cells.description}>
            <dt>
              {at > 0 && <i style={{ background: `var(--series-${(at - 1) % SERIES_COLOURS})` }} />}
              {cells.heading}
            </dt>
            <dd>{valueOf(cells)}</dd>
          </div>
        ))}
      </dl>
      <div
        ref={box}
        class="plot"
        role="slider"
        tabIndex={0}
        aria-label={`${title}, as a ${plot.kind} chart`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={point}
        aria-valuetext={[x, ...series].map((cells) => `${cells.heading}: ${valueOf(cells)}`).join(", ")}
        onKeyDown={onKeyDown}
        onFocus={() => moveTo(point)}
      />
    </>
  );
}
