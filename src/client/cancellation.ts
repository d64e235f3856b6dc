/**
 * What tells that work is no longer wanted. A call's `channel` is one. Its `onAbort` spares the making of a signal,
 * which on Node 20 keeps its listeners, and so the whole call, in memory until the next full garbage collection.
 */
import type { Channel } from "../index.js";

export type Cancellation = Pick<Channel, "signal" | "onAbort">;

/** Calls `listener` once when the work is cancelled, and at once if it already is. */
export function onCancel(cancellation: Cancellation, listener: (reason: Error) => void): void {
  if (cancellation.onAbort) return cancellation.onAbort(listener);
  const { signal } = cancellation;
  if (signal.aborted) listener(signal.reason as Error);
  else signal.addEventListener("abort", () => listener(signal.reason as Error));
}

export function throwIfCancelled(cancellation: Cancellation): void {
  let reason: Error | undefined;
  onCancel(cancellation, (given) => void (reason = given));
  if (reason) throw reason;
}
