import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { trialsOf } from "../rows.mjs";
import { percentile } from "./measure.mjs";
import { benchDir } from "./programs.mjs";

const units = {
  cpuUs: "CPU µs",
  p50Us: "p50 µs",
  p99Us: "p99 µs",
  cpuMs: "CPU ms",
  wallMs: "Wall ms",
  peakMb: "Peak MB",
  sessionKb: "Heap KB",
};
const packages = [
  "plainmcp",
  "tmcp",
  "mcp-lite",
  "@modelcontextprotocol/server",
  "fastmcp",
  "mcp-proxy",
  "zod",
  "valibot",
  "@hono/node-server",
  "tsx",
];

export const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

export function figure(value) {
  if (value === undefined) return "";
  return value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
}

/** A trial's contender, with whatever sets it apart from that contender's other trials in a row. */
export function label({ name, validator, form, note }) {
  const details = [name !== "floor" && validator, form, note].filter(Boolean);
  return details.length > 0 ? `${name} (${details.join(", ")})` : name;
}

function median(result, metric) {
  if (!result || result.error || !(metric in result.samples[0])) return undefined;
  return percentile(
    result.samples.map((sample) => sample[metric]),
    0.5,
  );
}

function verdict({ holds }, ratio) {
  if (!holds || Number.isNaN(ratio)) return "";
  return holds(ratio) ? "met" : "**missed**";
}

function summaryLine(row, resultOf) {
  const value = (trial) => trial && median(resultOf(trial), row.metric);
  const measured = row.peers.filter((peer) => value(peer) !== undefined);
  const [best] = measured.toSorted((a, b) => value(a) - value(b));
  const figures = {
    ours: value(row.ours),
    floor: value(row.floor),
    base: value(row.base),
    // The best of some peers is not the best peer.
    peer: measured.length === row.peers.length ? value(best) : undefined,
  };
  const failed = trialsOf(row).some((trial) => resultOf(trial)?.error);
  // NaN when a figure is missing.
  const ratio = row.target.ratio(figures);
  return [
    `\`${row.name}\``,
    `${row.title} (${units[row.metric]})`,
    figure(figures.floor),
    best ? `${figure(value(best))} ${label(best)}` : "",
    figure(figures.ours),
    Number.isNaN(ratio) ? "" : `${ratio.toFixed(2)}x`,
    row.target.text,
    failed ? "**failed**" : verdict(row.target, ratio),
  ];
}

function detailLine(result) {
  const samples = result.samples.map((sample) => figure(sample[result.row.metric])).join(" / ");
  const medians = Object.keys(units).map((metric) => figure(median(result, metric)));
  return [`\`${result.row.name}\``, label(result.trial), result.error ? "failed" : samples, ...medians];
}

function setting() {
  const versionOf = (name) =>
    JSON.parse(fs.readFileSync(path.join(benchDir, "node_modules", name, "package.json"), "utf8")).version;
  const memoryGb = Math.round(os.totalmem() / 2 ** 30);
  return [
    `Machine: ${os.cpus()[0].model}, ${os.availableParallelism()} cores, ${memoryGb} GB, ${os.type()} ${os.machine()}.`,
    `Versions: Node ${process.versions.node}, ${packages.map((name) => `${name} ${versionOf(name)}`).join(", ")}.`,
  ].join("\n");
}

/** The results as Markdown: each trial's figures, under the first row that has it, then each row against its target. */
export function report(rows, resultOf) {
  const details = [...new Set(rows.flatMap(trialsOf).map(resultOf))].filter(Boolean).map(detailLine);
  const summary = rows.map((row) => summaryLine(row, resultOf));
  return [
    table(["Row", "Contender", "Samples", ...Object.values(units)], details),
    table(["Row", "Case", "Floor", "Best peer", "plainmcp", "Ratio", "Target", "Result"], summary),
    setting(),
  ].join("\n\n");
}
