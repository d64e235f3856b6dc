import type { MaybePromise } from "../../protocol/maybe-async.js";
import { toBase64, toUtf8 } from "../../schema/bytes.js";
import type { PendingRequest } from "../dispatch/pending-request.js";
import type { RunningCall } from "../dispatch/running-calls.js";
import type { ReplicaBus } from "../replica-bus.js";
import type { PendingInputs } from "./pending-inputs.js";
import { fingerprint, unknownState } from "./request-state.js";

export interface Suspendable {
  readonly call: RunningCall;
  /** Checks the answers that `retry` brings, and gives the function that delivers them. If it throws, nothing changed. */
  checkAnswers(retry: PendingRequest): Promise<() => void>;
}

interface Entry {
  suspended: Suspendable;
  fingerprint: MaybePromise<string>;
  /** A retry is being checked, so a second one is refused. */
  claimed: boolean;
  endWait(): void;
}

/** Calls that wait for their client's retry. The `requestState` of each is an unguessable id, good for one retry. */
export class SuspendedCalls {
  readonly #pending: PendingInputs;
  readonly #bus: ReplicaBus;
  readonly #entries = new Map<string, Entry>();

  constructor(pending: PendingInputs, bus: ReplicaBus) {
    this.#pending = pending;
    this.#bus = bus;
  }

  /** Gives the `requestState` by which the call is resumed. */
  add(suspended: Suspendable, request: PendingRequest): string {
    const state = this.#bus.newId();
    const endWait = this.#pending.add(request.caller, (reason) => {
      this.#entries.delete(state);
      suspended.call.abandon(reason);
    });
    this.#entries.set(state, { suspended, fingerprint: shortFingerprint(request), claimed: false, endWait });
    return state;
  }

  /** Hands `retry` and its answers to the call. After an answer that does not fit, the call waits for a better one. */
  async resume(state: string, retry: PendingRequest, attach: (call: RunningCall) => void): Promise<void> {
    const entry = this.#entries.get(state);
    if (!entry || (await entry.fingerprint) !== (await shortFingerprint(retry)) || entry.claimed) throw unknownState();
    entry.suspended.call.admitAnswer(retry.caller.auth, retry.caller.headers);
    entry.claimed = true;
    const deliver = await entry.suspended.checkAnswers(retry).finally(() => (entry.claimed = false));
    if (!this.#entries.delete(state)) throw unknownState();
    entry.endWait();
    const { call } = entry.suspended;
    if (call.outcome) return retry.respond(call.outcome);
    if (call.abandonedAt !== undefined) throw unknownState();
    attach(call);
    deliver();
  }
}

/** A long fingerprint is hashed, so that a suspended call does not keep its arguments a second time. */
function shortFingerprint(request: PendingRequest): MaybePromise<string> {
  const text = fingerprint(request);
  if (text.length <= 1024) return text;
  return crypto.subtle.digest("SHA-256", toUtf8(text)).then((digest) => toBase64(new Uint8Array(digest)));
}
