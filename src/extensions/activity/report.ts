/** What the server tells the page. The browser's code imports this file, so it imports nothing. */

/**
 * `error` was meant for the model to read, and `exception` was not. `interrupted` is a call whose process ended, which
 * only `plainmcp dev` lives to see.
 */
export type ReportedOutcome =
  | "running"
  | "ok"
  | "cancelled"
  | "error"
  | "exception"
  | "refused"
  | "denied"
  | "unknown"
  | "interrupted";

export function isFailure(outcome: ReportedOutcome): boolean {
  return outcome !== "ok" && outcome !== "cancelled" && outcome !== "running";
}

/** The history keeps these apart, so that a flood of one kind does not push out the others. */
export type CallGroup = "open" | "failed" | "other";

export function groupOf({ durationMs, outcome }: Pick<CallState, "durationMs" | "outcome">): CallGroup {
  return durationMs === undefined ? "open" : isFailure(outcome) ? "failed" : "other";
}

export interface ReportedRefusal {
  /** Such as `order.lines[].sku`. */
  path: string;
  reason: string;
}

export interface CallState {
  /** Absent when the server has no such tool. */
  tool: string | undefined;
  client: string | undefined;
  startedAt: number;
  /** Absent until its function has ended, which for a cancelled call may be much later, or never. */
  durationMs: number | undefined;
  outcome: ReportedOutcome;
  /** The name of what was thrown, such as `TypeError`. */
  errorName: string | undefined;
  /** What its client was told of a masked error. The server's log has it too. */
  reference: string | undefined;
  refusals: ReportedRefusal[] | undefined;
  /** `Values` as JSON, if they are recorded. */
  values: string | undefined;
  /** `Repeatable` as JSON. Only `plainmcp dev` tells this, and only of a call that can be made again exactly. */
  repeat: string | undefined;
}

/** What an observer tells of a call. All events about one call have the same `key`. */
export type ObservedCall = { key: string | number } & (
  | { kind: "call"; call: CallState }
  /** It will be seen again as another call: as the run of a task, or with the answer to its question. */
  | { kind: "withdrawn" }
  /** Its error was masked after it had ended. */
  | { kind: "reference"; reference: string }
);

/** A call as it was sent, with nothing cut. */
export interface Repeatable {
  name: string;
  arguments: unknown;
  subject?: string | undefined;
  scopes?: readonly string[] | undefined;
  claims?: object | undefined;
}

export interface Values {
  name: unknown;
  subject: unknown;
  arguments: unknown;
  result?: unknown;
  error?: string;
}

export interface RecordedCall extends Omit<CallState, "refusals"> {
  /** It stays the same when the call ends. */
  id: number;
  /** The number of its latest change, among the changes to all calls. */
  change: number;
}

export interface Figures {
  calls: number;
  errors: number;
  p50: number;
  p95: number;
  p99: number;
}

export interface ToolFigures extends Figures {
  name: string;
  refusals: (ReportedRefusal & { count: number })[];
}

/** How far back each plot reaches. */
export const RANGES_MS = { "5m": 300_000, "1h": 3_600_000, "24h": 86_400_000 };
export type Range = keyof typeof RANGES_MS;

/** One stretch of a plot, by the time at which it began. */
export type Point = Figures & { at: number };

export interface ToolEntry {
  name: string;
  /** Only `plainmcp dev` tells these. */
  details?: ToolDetails;
}

export interface ToolDetails {
  /** Its entry in `tools/list`. */
  definition: { description?: string; inputSchema: object; annotations?: Record<string, unknown> };
  /** False if the server leaves it out of `tools/list`, though it can be called. */
  listed: boolean;
  /** The parameters that the server fills. */
  provided?: readonly string[] | undefined;
  tokens: number;
  findings: { severity: "error" | "warning"; message: string }[];
  source: string | undefined;
}

export interface Overview {
  name: string;
  version: string;
  tools: ToolEntry[];
  recordsValues: boolean;
  development?: { endpoint: string; loadedAt: number | undefined; fault: string | undefined };
}

/** The answer to one poll. What the page already has, by its `cursor`, is left out. */
export interface Report {
  cursor: string;
  /** The cursor was another process's, or there was none: the page must forget what it has. */
  fresh: boolean;
  since: number;
  /** The server's clock, which may differ from the browser's. */
  now: number;
  overview: Overview | undefined;
  total: Figures;
  tools: ToolFigures[];
  /** The calls that have changed, in the order of their changes. */
  calls: RecordedCall[];
  /** What the history still has: the oldest `change` among the ended calls of each group, and the ids of the open ones. */
  kept: { failed: number; other: number; open: number[] };
  /** How many ended calls have left the history. */
  dropped: { failed: number; other: number };
  points: Point[];
}
