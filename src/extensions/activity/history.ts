import { type CallGroup, groupOf, type RecordedCall, type Report } from "./report.js";

export interface HistoryLimits {
  /** How many calls the feed keeps. Default 1,000. */
  maxCalls?: number;
  /** How much memory they may take. Default 4 MiB. */
  maxBytes?: number;
}

/** A record's own fields, with the longest names that they can hold. */
const RECORD_BYTES = 600;

/** A call in the history, with the key by which its observer tells more of it. */
interface Entry {
  key: string | number;
  call: RecordedCall;
}

/** The calls of one group, in the order of their last change. */
class Group {
  readonly entries: Entry[] = [];
  bytes = 0;
  dropped = 0;
  /** The part of the history that it is sure of. It may use more while the other groups leave that free. */
  readonly share: number;

  constructor(share: number) {
    this.share = share;
  }

  add(entry: Entry): void {
    this.entries.push(entry);
    this.bytes += sizeOf(entry.call);
  }

  take(key: Entry["key"]): RecordedCall | undefined {
    const index = this.entries.findLastIndex((entry) => entry.key === key);
    if (index < 0) return undefined;
    const { call } = index === this.entries.length - 1 ? this.entries.pop()! : this.entries.splice(index, 1)[0]!;
    this.bytes -= sizeOf(call);
    return call;
  }

  dropOldest(): void {
    this.bytes -= sizeOf(this.entries.shift()!.call);
    this.dropped++;
  }
}

/** The calls of the feed. When it is full, the group that is furthest over its share loses its oldest call. */
export class History {
  readonly #maxCalls: number;
  readonly #maxBytes: number;
  readonly groups: Record<CallGroup, Group> = { failed: new Group(0.6), other: new Group(0.2), open: new Group(0.2) };
  readonly #groups = Object.values(this.groups);

  constructor({ maxCalls = 1000, maxBytes = 4 * 1024 * 1024 }: HistoryLimits) {
    this.#maxCalls = maxCalls;
    this.#maxBytes = maxBytes;
  }

  add(key: Entry["key"], call: RecordedCall): void {
    const { failed, other, open } = this.groups;
    this.groups[groupOf(call)].add({ key, call });
    while (failed.entries.length + other.entries.length + open.entries.length > this.#maxCalls)
      this.#fullest((group) => group.entries.length).dropOldest();
    while (failed.bytes + other.bytes + open.bytes > this.#maxBytes) this.#fullest((group) => group.bytes).dropOldest();
  }

  /** @param after The last change that the page has. */
  report(after: number): Pick<Report, "calls" | "kept" | "dropped"> {
    const { failed, other, open } = this.groups;
    const oldestOf = ({ entries }: Group) => entries[0]?.call.change ?? Number.MAX_SAFE_INTEGER;
    return {
      calls: this.#groups
        .flatMap(({ entries }) => entries.map(({ call }) => call).filter(({ change }) => change > after))
        .sort((a, b) => a.change - b.change),
      kept: { failed: oldestOf(failed), other: oldestOf(other), open: open.entries.map(({ call }) => call.id) },
      // An open call that was dropped comes back when it ends.
      dropped: { failed: failed.dropped, other: other.dropped },
    };
  }

  #fullest(measure: (group: Group) => number): Group {
    return this.#groups.reduce((a, b) => (measure(b) / b.share >= measure(a) / a.share ? b : a));
  }
}

function sizeOf({ values = "", repeat = "" }: RecordedCall): number {
  return RECORD_BYTES + 2 * (values.length + repeat.length);
}
