import type { ObservedCall, CallState, Values } from "./report.js";

/** The calls that another process has begun and not ended, so that they can be ended if that process goes. */
export class OpenCalls {
  readonly #calls = new Map<ObservedCall["key"], CallState>();

  follow(event: ObservedCall): void {
    if (event.kind === "call" && event.call.durationMs === undefined) this.#calls.set(event.key, event.call);
    else this.#calls.delete(event.key);
  }

  /** An event that ends each of them: as `interrupted`, unless it had been cancelled. */
  endAll(error: string): ObservedCall[] {
    return [...this.#calls].map(([key, call]) => ({
      kind: "call",
      key,
      call: {
        ...call,
        outcome: call.outcome === "cancelled" ? "cancelled" : "interrupted",
        durationMs: Date.now() - call.startedAt,
        values: call.values && JSON.stringify({ ...(JSON.parse(call.values) as Values), error }),
      },
    }));
  }
}
