import { History, type HistoryLimits } from "./history.js";
import {
  type ObservedCall,
  isFailure,
  type CallState,
  type Overview,
  RANGES_MS,
  type Range,
  type Report,
} from "./report.js";
import { toSample } from "./tally.js";
import { Usage } from "./usage.js";

/** Only tools that come and go at run time could fill this. */
const MAX_TOOLS = 5000;

/** Keeps the latest calls, and figures for all that there have been. */
export class Recorder {
  readonly #history: History;
  readonly #tools = new Map<string, Usage>();
  readonly #total = new Usage();
  #changes = 0;
  /** Workers have neither a clock nor randomness at start-up, so these two may be set on first use. */
  #since = Date.now();
  #epoch: string | undefined;
  #overview: Overview | undefined;
  #overviews = 0;

  constructor(limits: HistoryLimits = {}) {
    this.#history = new History(limits);
  }

  add(event: ObservedCall): void {
    const { key } = event;
    const { open, failed } = this.#history.groups;
    const change = ++this.#changes;
    if (event.kind === "reference") {
      const call = failed.take(key);
      return call && this.#history.add(key, { ...call, reference: event.reference, change });
    }
    const id = open.take(key)?.id ?? change;
    if (event.kind === "withdrawn") return;
    // The feed has no use for the refusals, and they would need counting in its size.
    const { tool, client, startedAt, durationMs, outcome, errorName, reference, values, repeat } = event.call;
    this.#history.add(key, {
      id,
      change,
      tool,
      client,
      startedAt,
      durationMs,
      outcome,
      errorName,
      reference,
      values,
      repeat,
    });
    this.#count(event.call, change);
  }

  #count({ tool, startedAt, durationMs, outcome, refusals = [] }: CallState, change: number): void {
    this.#since ||= startedAt;
    if (durationMs === undefined) return;
    const sample = toSample(startedAt + durationMs, durationMs, isFailure(outcome));
    this.#total.add(change, sample);
    if (tool === undefined) return;
    const usage = this.#usageOf(tool);
    usage.add(change, sample);
    for (const refusal of refusals) usage.countRefusal(refusal);
  }

  /**
   * @param query The page's `cursor`, and the `tool` and `range` that it plots.
   * @param overview The same object for as long as nothing in it has changed.
   */
  report(query: URLSearchParams, overview: Overview): Report {
    const now = Date.now();
    this.#since ||= now;
    this.#epoch ??= crypto.randomUUID();
    if (overview !== this.#overview) this.#overviews++;
    this.#overview = overview;

    const [epoch, changes, overviews] = (query.get("cursor") ?? "").split(".");
    const fresh = epoch !== this.#epoch;
    const after = fresh ? 0 : Number(changes);
    const tool = query.get("tool");
    const plotted = tool === null ? this.#total : (this.#tools.get(tool) ?? new Usage());
    const range = (Object.keys(RANGES_MS) as Range[]).find((name) => name === query.get("range")) ?? "5m";
    return {
      cursor: [this.#epoch, this.#changes, this.#overviews].join("."),
      fresh,
      since: this.#since,
      now,
      overview: fresh || Number(overviews) !== this.#overviews ? overview : undefined,
      total: this.#total.tally.figures(),
      tools: [...this.#tools]
        .filter(([, usage]) => usage.lastChange > after)
        .map(([name, { tally, refusals }]) => ({ name, ...tally.figures(), refusals })),
      ...this.#history.report(after),
      points: plotted.timelines[range].points(now),
    };
  }

  #usageOf(tool: string): Usage {
    let usage = this.#tools.get(tool);
    if (!usage) {
      if (this.#tools.size >= MAX_TOOLS) this.#forgetIdlest();
      this.#tools.set(tool, (usage = new Usage()));
    }
    return usage;
  }

  #forgetIdlest(): void {
    const [idlest] = [...this.#tools].reduce((a, b) => (a[1].lastChange < b[1].lastChange ? a : b));
    this.#tools.delete(idlest);
  }
}
