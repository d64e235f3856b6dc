/** The cards of the activity view. */
import { useState } from "preact/hooks";
import { type Figures, type Point, type Range, RANGES_MS, type ToolFigures } from "../report.js";
import { Chart } from "./chart.js";
import { count, dateAndTime, duration, errorRate } from "./format.js";
import { linkTo } from "./navigation.js";
import { Card, Empty, useFirst } from "./parts.js";

const COLUMNS: { label: string; rank: (figures: Figures) => number; show: (figures: Figures) => string }[] = [
  { label: "Calls", rank: ({ calls }) => calls, show: ({ calls }) => count(calls) },
  { label: "Errors", rank: ({ errors }) => errors, show: ({ errors }) => count(errors) },
  { label: "Error rate", rank: ({ calls, errors }) => errors / calls, show: errorRate },
  ...(["p50", "p95", "p99"] as const).map((name) => ({
    label: name,
    rank: (figures: Figures) => figures[name],
    show: (figures: Figures) => duration(figures[name]),
  })),
];

const STRETCHES: Record<Range, string> = { "5m": "5 seconds", "1h": "minute", "24h": "24 minutes" };

export interface Plotted {
  since: number;
  points: Point[];
  range: Range;
  setRange(range: Range): void;
}

export function Traffic({ figures, since, points, range, setRange }: Plotted & { figures: Figures | undefined }) {
  const ranges = (
    <div class="segments" role="group" aria-label="Time plotted">
      {(Object.keys(RANGES_MS) as Range[]).map((each) => (
        <button key={each} type="button" aria-pressed={each === range} onClick={() => setRange(each)}>
          {each}
        </button>
      ))}
    </div>
  );
  return (
    <Card title="Traffic" aside={<span class="muted">Since {dateAndTime(since)}</span>}>
      <dl class="tiles">
        {COLUMNS.map(({ label, show }) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{figures?.calls ? show(figures) : label === "Calls" || label === "Errors" ? "0" : "–"}</dd>
          </div>
        ))}
      </dl>
      <header>
        <h2>Over time</h2>
        {ranges}
      </header>
      <div class="pair">
        <Chart
          kind="bars"
          label={`Calls per ${STRETCHES[range]}`}
          series={["calls", "errors"]}
          format={count}
          points={points}
        />
        <Chart kind="lines" label="Latency" series={["p50", "p95", "p99"]} format={duration} points={points} />
      </div>
    </Card>
  );
}

/** Outside the table, so that it is still there after a visit to a tool. */
let chosenOrder = COLUMNS[0]!;

export function ToolTable({ tools }: { tools: ToolFigures[] }) {
  const [order, setOrder] = useState(chosenOrder);
  const [rows, more] = useFirst(
    tools.toSorted((a, b) => order.rank(b) - order.rank(a)),
    10,
  );
  return (
    <Card title="By tool">
      {rows.length === 0 ? (
        <Empty>No tool has been called yet.</Empty>
      ) : (
        <div class="by-tool">
          <table>
            <thead>
              <tr>
                <th>Tool</th>
                {COLUMNS.map((column) => (
                  <th key={column.label} aria-sort={column === order ? "descending" : undefined}>
                    <button type="button" onClick={() => setOrder((chosenOrder = column))}>
                      {column.label}
                    </button>
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map((tool) => (
                <tr key={tool.name}>
                  <th scope="row">
                    <a href={linkTo(tool.name)}>{tool.name}</a>
                  </th>
                  {COLUMNS.map(({ label, show }) => (
                    <td key={label} class={label.startsWith("Error") && tool.errors > 0 ? "bad" : undefined}>
                      {show(tool)}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {more}
    </Card>
  );
}

export function Refusals({ tools }: { tools: ToolFigures[] }) {
  const all = tools.flatMap(({ name, refusals }) => refusals.map((refusal) => ({ name, ...refusal })));
  const [rows, more] = useFirst(
    all.sort((a, b) => b.count - a.count),
    5,
  );
  return (
    <Card title="Most refused arguments">
      {rows.length === 0 && <Empty>No argument has been refused.</Empty>}
      <ol class="refusals">
        {rows.map(({ name, path, reason, count: times }) => (
          <li key={`${name} ${path} ${reason}`}>
            <span>
              <a href={linkTo(name)}>{name}</a> <code>{path || "(arguments)"}</code>
              <small>{reason}</small>
            </span>
            <b>{count(times)}</b>
          </li>
        ))}
      </ol>
      {more}
    </Card>
  );
}

export function NeverCalled({ names }: { names: string[] }) {
  const [shown, more] = useFirst(names, 12);
  return (
    <Card title="Never called" aside={<span class="muted">{count(names.length)}</span>}>
      {names.length === 0 && <Empty>None.</Empty>}
      <ul class="chips">
        {shown.map((name) => (
          <li key={name}>
            <a href={linkTo(name)}>{name}</a>
          </li>
        ))}
      </ul>
      {more}
    </Card>
  );
}
