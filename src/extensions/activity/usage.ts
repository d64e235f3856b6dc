import { type Range, RANGES_MS, type ReportedRefusal, type ToolFigures } from "./report.js";
import { type Sample, ActivityTally } from "./tally.js";
import { Timeline } from "./timeline.js";

const MAX_REFUSALS = 20;

/** How one tool, or all of them together, has been used. Its size does not grow with the calls. */
export class Usage {
  /** The number of the change by which its latest call ended. */
  lastChange = 0;
  readonly tally = new ActivityTally();
  readonly timelines: Record<Range, Timeline> = {
    "5m": new Timeline(RANGES_MS["5m"]),
    "1h": new Timeline(RANGES_MS["1h"]),
    "24h": new Timeline(RANGES_MS["24h"]),
  };
  readonly #timelines = Object.values(this.timelines);
  readonly refusals: ToolFigures["refusals"] = [];

  add(change: number, sample: Sample): void {
    this.lastChange = change;
    this.tally.add(sample);
    for (const timeline of this.#timelines) timeline.add(sample);
  }

  /** A new reason takes the place of the rarest, so invented names push out one another and not the common mistakes. */
  countRefusal({ path, reason }: ReportedRefusal): void {
    const index = this.refusals.findIndex((refusal) => refusal.path === path && refusal.reason === reason);
    const [known] = this.refusals.splice(index < 0 ? MAX_REFUSALS - 1 : index, 1);
    this.refusals.unshift({ path, reason, count: index < 0 ? 1 : known!.count + 1 });
    this.refusals.sort((a, b) => b.count - a.count);
  }
}
