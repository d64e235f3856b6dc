/** A masked error's reference: the client is told it, and the log has it beside the error itself. */
import type { Call, Channel } from "../components/call.js";

/** By the call's signal, which is the same in each copy of its channel. */
const listeners = new WeakMap<AbortSignal, (reference: string) => void>();

/**
 * Tells `listener` the reference that a call's error gets if it is masked. That happens after all middleware has seen the
 * error, so middleware cannot learn it in any other way.
 * @example
 * onReference(call, (reference) => span.setAttribute("error.reference", reference));
 */
export function onReference({ channel: { signal } }: Call, listener: (reference: string) => void): void {
  const earlier = listeners.get(signal);
  listeners.set(signal, earlier ? (reference) => (earlier(reference), listener(reference)) : listener);
}

export function newReference(channel: Channel | undefined): string {
  const reference = crypto.randomUUID().slice(0, 13);
  if (channel) listeners.get(channel.signal)?.(reference);
  return reference;
}
