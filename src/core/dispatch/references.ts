/** A masked error's reference: the client is told it, and the log has it beside the error itself. */
import type { Call, Channel } from "../components/call.js";

// Both are by the call's signal, which is the same in each copy of its channel.
const references = new WeakMap<AbortSignal, string>();
const listeners = new WeakMap<AbortSignal, (reference: string) => void>();

/**
 * Tells `listener` the reference that a call's error gets if it is masked, at once if it has been. That usually happens
 * after all middleware has seen the error, so middleware cannot learn it in any other way.
 * @example
 * onReference(call, (reference) => span.setAttribute("error.reference", reference));
 */
export function onReference({ channel: { signal } }: Call, listener: (reference: string) => void): void {
  if (references.has(signal)) return listener(references.get(signal)!);
  const earlier = listeners.get(signal);
  listeners.set(signal, earlier ? (reference) => (earlier(reference), listener(reference)) : listener);
}

export function newReference(channel: Channel | undefined): string {
  const reference = crypto.randomUUID().slice(0, 13);
  if (channel) {
    references.set(channel.signal, reference);
    listeners.get(channel.signal)?.(reference);
  }
  return reference;
}
