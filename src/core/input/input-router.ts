import { invalidParams } from "../../protocol/errors.js";
import type { JsonObject } from "../../protocol/messages.js";
import type { ServerConfig } from "../config.js";
import type { PendingRequest } from "../dispatch/pending-request.js";
import type { RunningCalls, StrategyFor } from "../dispatch/running-calls.js";
import type { ReplicaBus } from "../replica-bus.js";
import { MultiRoundTrip } from "./multi-round-trip.js";
import { PendingInputs } from "./pending-inputs.js";
import { holdsAnswers, RequestStateCodec } from "./request-state.js";
import { type Dispatch, RetryForwarder } from "./retry-forwarder.js";
import { ServerInitiated } from "./server-initiated.js";
import { SuspendedCalls } from "./suspended-calls.js";

/** Gives each call the way of asking for input that its revision has, and takes a client's retry back to its call. */
export class InputRouter {
  readonly pending: PendingInputs;
  readonly serverInitiated: ServerInitiated;
  readonly forwarder: RetryForwarder;
  readonly #bus: ReplicaBus;
  readonly #calls: RunningCalls;
  readonly #suspended: SuspendedCalls;
  readonly #codec: RequestStateCodec;
  /** For each retry of a `replay` function, the results that its `requestState` held. */
  readonly #decoded = new WeakMap<PendingRequest, JsonObject>();

  constructor(config: ServerConfig, bus: ReplicaBus, calls: RunningCalls, dispatch: Dispatch) {
    this.pending = new PendingInputs(config.limits);
    this.serverInitiated = new ServerInitiated(this.pending, bus, config.log);
    this.forwarder = new RetryForwarder(bus, dispatch);
    this.#bus = bus;
    this.#calls = calls;
    this.#suspended = new SuspendedCalls(this.pending, bus);
    this.#codec = new RequestStateCodec(config);
  }

  readonly strategyFor: StrategyFor = (call, request) =>
    request.revision.stateless
      ? new MultiRoundTrip(call, request, this.#decoded.get(request) ?? {}, this.#suspended, this.#codec)
      : this.serverInitiated.strategyFor(call, request);

  /**
   * Deals with a request that has a `requestState`.
   * @param replay Starts the call anew, to run once the promise has resolved.
   */
  resume(retry: PendingRequest, replay: (decoding: Promise<unknown>) => void): void {
    const state = retry.message.params.requestState;
    if (typeof state !== "string") throw invalidParams("requestState must be a string.");
    if (holdsAnswers(state)) {
      const decoding = this.#codec.decode(state, retry).then((results) => this.#decoded.set(retry, results));
      // A call that is refused at once never looks at it.
      decoding.catch(() => {});
      return replay(decoding);
    }
    const owner = retry.caller.local ? undefined : this.#bus.ownerOf(state);
    if (owner && !this.#bus.connected) {
      throw invalidParams(
        "The requestState is from another process: one that has ended, or a replica that this server cannot reach " +
          "because it has no `store`. Nothing was run again, though what the call did before its question stands.",
      );
    }
    if (owner) return this.forwarder.forward(owner, retry);
    this.#suspended.resume(state, retry, (call) => this.#calls.resume(call, retry)).catch((error) => retry.fail(error));
  }
}
