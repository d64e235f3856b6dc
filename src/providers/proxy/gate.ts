/**
 * All callers share one connection, and on some transports the upstream's questions and log messages do not say which
 * call they are for. Such a message is passed on only while every call that could have sent it is one client's.
 */
import { onCancel, throwIfCancelled } from "../../client/cancellation.js";
import type { Call } from "../../index.js";
import { TransientMap } from "../../toolkit.js";
import { currentContext, type InContext } from "./async-context.js";

/** A call on its way through a connection. */
export interface UpstreamCall {
  readonly call: Call;
  /** What a shared connection does for this call runs through this, so that it has the call's async context. */
  readonly inContext: InContext;
  /** The same for calls that are known to be one client's. */
  readonly client: unknown;
  /** Calls of one group may overlap: those of one client, or those of all the clients that cannot be asked. */
  readonly group: unknown;
  openQuestions: number;
}

/** Knows whose calls are running upstream, and can make clients take turns. */
export class UpstreamGate {
  /** Once set, a group waits until the one before it has no call running. */
  takesTurns = false;
  readonly #running = new TransientMap<UpstreamCall, true>();
  readonly #waiting = new Map<UpstreamCall, () => void>();
  /** The clients whose calls were left without an answer. Those may run on, so they count while the connection lasts. */
  readonly #abandoned = new Set<unknown>();

  get idle(): boolean {
    return this.#running.size + this.#waiting.size === 0;
  }

  /** Runs `work` when it is the call's turn, unless the call has been cancelled by then. */
  async hold<T>(call: Call, askable: boolean, work: (upstreamCall: UpstreamCall) => Promise<T>): Promise<T> {
    const client = call.caller.connectionId ?? Symbol();
    const upstreamCall: UpstreamCall = {
      call,
      inContext: currentContext(),
      client,
      group: askable ? client : undefined,
      openQuestions: 0,
    };
    throwIfCancelled(call.channel);
    if (this.#waiting.size === 0 && this.#admits(upstreamCall)) this.#running.set(upstreamCall, true);
    else await this.#wait(upstreamCall);
    try {
      return await work(upstreamCall);
    } finally {
      this.#running.delete(upstreamCall);
      this.#admitWaiting();
    }
  }

  /** The call to pass an unaddressed message to, if all that could have sent it are one client's. */
  addressee(): UpstreamCall | undefined {
    let chosen: UpstreamCall | undefined;
    for (const upstreamCall of this.#running.keys()) {
      if (chosen && upstreamCall.client !== chosen.client) return undefined;
      if (!chosen || upstreamCall.openQuestions <= chosen.openQuestions) chosen = upstreamCall;
    }
    return chosen && this.othersAbandoned(chosen) ? undefined : chosen;
  }

  /** Notes that the upstream may go on with this call, though it is over for us. */
  abandon({ client }: UpstreamCall): void {
    // Two clients are enough to note: any caller differs from at least one.
    if (this.#abandoned.size < 2) this.#abandoned.add(client);
  }

  /** Whether another client's abandoned call may still be running. */
  othersAbandoned({ client }: UpstreamCall): boolean {
    return this.#abandoned.size > Number(this.#abandoned.has(client));
  }

  has(upstreamCall: UpstreamCall): boolean {
    return this.#running.has(upstreamCall);
  }

  #admits({ group }: UpstreamCall): boolean {
    if (!this.takesTurns) return true;
    const [first] = this.#running.keys();
    return !first || first.group === group;
  }

  #wait(upstreamCall: UpstreamCall): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#waiting.set(upstreamCall, resolve);
      onCancel(upstreamCall.call.channel, (reason) => {
        if (!this.#waiting.delete(upstreamCall)) return;
        reject(reason);
        this.#admitWaiting();
      });
    });
  }

  /** Admits calls in the order of arrival, so that no client is kept waiting for ever. */
  #admitWaiting(): void {
    for (const [upstreamCall, admit] of this.#waiting) {
      if (!this.#admits(upstreamCall)) return;
      this.#waiting.delete(upstreamCall);
      this.#running.set(upstreamCall, true);
      admit();
    }
  }
}
