/** The life of a call, from its admission until its function returns or it is given up on. */
import { busy, type ProtocolError, shuttingDown, ToolError } from "../../protocol/errors.js";
import { messageText } from "../../protocol/jsonrpc.js";
import { after, isPromise, type MaybePromise, pause, within } from "../../protocol/maybe-async.js";
import { type JsonObject, type LogLevel, reaches, type RequestId } from "../../protocol/messages.js";
import { encodeJson } from "../../schema/encoder.js";
import type { Caller, Channel, InputRequest } from "../components/call.js";
import type { ServerConfig } from "../config.js";
import { InputRequests, type InputStrategy } from "../input/input-requests.js";
import { memory, noRoom } from "../memory.js";
import type { ReplicaBus } from "../replica-bus.js";
import { type Holder, Shares } from "../shares.js";
import { TransientMap } from "../transient-map.js";
import { describeFailure } from "./failure.js";
import type { Outcome, PendingRequest } from "./pending-request.js";

/** Gives the way in which a call that began with `request` asks its client for input. */
export type StrategyFor = (call: RunningCall, request: PendingRequest) => InputStrategy;

/** A call, from its first request until its function returns. It is the call's `Channel`. */
export class RunningCall implements Channel {
  /** The request that waits for it. There is none while it is suspended, or once it is answered or cancelled. */
  request: PendingRequest | undefined;
  /** How it ended, if that was while it was suspended. A result that has been sent is not kept, as it may be large. */
  outcome: Outcome | undefined;
  /** When it was given up on, after which no one wants its result. */
  abandonedAt: number | undefined;
  /** Whoever keeps it because it did not finish at once. It is told when a request stops waiting. */
  tracker: RunningCalls | undefined;
  /** The memory that its tracker has counted for it. */
  weight = 0;
  /** The request that began it. */
  readonly first: PendingRequest;
  readonly #strategyFor: StrategyFor;
  #inputs: InputRequests | undefined;
  #guards: Map<object, (caller: Caller) => void> | undefined;
  #controller: AbortController | undefined;
  #abortReason: Error | undefined;
  #abortListeners: ((reason: Error) => void)[] | undefined;
  #hasEnded = false;
  #progress = -Infinity;
  /** Log messages that still wait to learn the client's level. The response must not overtake them. */
  #logging: Promise<void> | undefined;

  constructor(request: PendingRequest, strategyFor: StrategyFor) {
    this.request = this.first = request;
    this.#strategyFor = strategyFor;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      if (this.#abortReason) this.#controller.abort(this.#abortReason);
    }
    return this.#controller.signal;
  }

  onAbort(listener: (reason: Error) => void): void {
    if (this.#abortReason) listener(this.#abortReason);
    else (this.#abortListeners ??= []).push(listener);
  }

  abort(reason: Error): void {
    this.#abortReason ??= reason;
    this.#controller?.abort(reason);
    for (const listener of this.#abortListeners?.splice(0) ?? []) listener(reason);
    this.#inputs?.close(reason);
  }

  /** Gives up on the call. Its request ends with `outcome`, or with no response at all. */
  abandon(reason: Error, outcome?: Outcome): void {
    this.abandonedAt ??= Date.now();
    // Open questions are withdrawn first, while there is still a stream to say so on.
    this.#inputs?.close(reason);
    const request = this.takeRequest();
    this.abort(reason);
    if (outcome) request?.respond(outcome);
    else request?.writer.end();
  }

  /** Called once, when the function has returned or thrown. */
  finish(outcome: Outcome): MaybePromise<void> {
    if (this.#logging) {
      const logging = this.#logging;
      this.#logging = undefined;
      return logging.then(() => this.finish(outcome));
    }
    this.#hasEnded = true;
    if (!this.request) this.outcome = outcome;
    this.#inputs?.close(new ToolError("The call ended before its question was answered."));
    this.takeRequest()?.respond(outcome);
  }

  /** Takes the waiting request away from the call. Whoever takes it must end it. */
  takeRequest(): PendingRequest | undefined {
    const { request } = this;
    this.request = undefined;
    if (request) this.tracker?.release(this, request);
    return request;
  }

  progress(progress: number, total?: number, message?: string): MaybePromise<void> {
    const progressToken = this.request?.progressToken;
    if (progressToken === undefined || !Number.isFinite(progress) || progress <= this.#progress) return;
    this.#progress = progress;
    const params = { progressToken, progress, total: Number.isFinite(total) ? total : undefined, message };
    return this.#notify("notifications/progress", this.request!.revision.encodeProgress(params));
  }

  log(level: LogLevel, data: unknown): MaybePromise<void> {
    if (!this.request || this.request.writer.responseOnly) return;
    const send = (threshold: LogLevel | undefined) =>
      threshold && reaches(level, threshold)
        ? this.#notify("notifications/message", { level, data: loggable(data) })
        : undefined;
    const threshold = this.request.logLevel();
    if (!isPromise(threshold)) return send(threshold);
    return (this.#logging = Promise.resolve(after(this.#logging, () => after(threshold, send))));
  }

  guardAnswers(key: object, check: (caller: Caller) => void): void {
    (this.#guards ??= new Map()).set(key, check);
  }

  /**
   * Throws if the sender of an answer may no longer use all that the call has used. An answer that another replica has
   * passed on has no headers, so the first request's stand in.
   */
  admitAnswer(auth: Caller["auth"], given?: Headers): void {
    if (!this.#guards) return;
    const { client, address, local, connectionId, headers: first } = this.first.caller;
    const headers = given && !given.keys().next().done ? given : first;
    for (const check of this.#guards.values()) check({ client, address, local, connectionId, headers, auth });
  }

  ask<Answer>(question: MaybePromise<InputRequest<Answer>>): Promise<Answer> {
    if (!this.#inputs) {
      this.#inputs = new InputRequests(this.#strategyFor(this, this.first));
      const over =
        this.#abortReason ?? (this.#hasEnded && new ToolError("A call that has ended cannot ask a question."));
      if (over) this.#inputs.close(over);
    }
    return this.#inputs.ask(question);
  }

  #notify(method: string, params: JsonObject): MaybePromise<void> {
    const writer = this.request?.writer;
    if (!writer || writer.responseOnly) return;
    // The message is dropped. The pause lets a function that reports in a tight loop make way for the write.
    if (writer.congested) return pause(0);
    writer.send(messageText(method, params));
  }
}

function loggable(data: unknown): unknown {
  try {
    return typeof data === "string" ? data : JSON.parse(encodeJson(data));
  } catch {
    return (data as JsonObject | undefined)?.message ?? "(no JSON form)";
  }
}

/** How long aborted functions get for their `finally` blocks. */
const UNWIND_MS = 500;

/** A request up to this weight is not counted against memory, since the limit on calls bounds what all of them take. */
const UNCOUNTED_WEIGHT = 6 * 1024;

/** The calls that did not finish at once, kept so that they can be counted, cancelled and waited for. */
export class RunningCalls {
  /** Whether new calls may start. */
  accepting = true;
  readonly #all = new TransientMap<RunningCall, true>();
  readonly #shares = new Shares();
  readonly #config: ServerConfig;
  readonly #bus: ReplicaBus;
  readonly #byConnection = new TransientMap<string, TransientMap<RequestId, RunningCall>>();
  readonly #waiters: (() => void)[] = [];

  constructor(config: ServerConfig, bus: ReplicaBus) {
    this.#config = config;
    this.#bus = bus;
    bus.on("cancel", ({ scope: connectionId, id }) => this.#cancelHere(connectionId, id));
  }

  /** Why a new call must not start, if it must not. */
  refusal(caller: Holder, weight: number): ProtocolError | undefined {
    const { limits } = this.#config;
    if (!this.accepting) return shuttingDown();
    if (this.#shares.total >= limits.maxCallsInFlight) {
      this.#forgetAbandoned();
      if (!this.#shares.hasRoom(caller, 1, limits.maxCallsInFlight))
        return busy("The server has too many calls in flight. This one did not run; try again shortly.");
    }
    return weight > UNCOUNTED_WEIGHT || memory.total > 0 ? noRoom(caller, weight, limits) : undefined;
  }

  /** Counts `call`, and the memory of the request that began it, until `finishing` resolves. */
  track(call: RunningCall, finishing: PromiseLike<void>): void {
    const { caller, message } = call.first;
    this.#all.set(call, true);
    this.#shares.add(caller, 1);
    if (message.weight! > UNCOUNTED_WEIGHT) memory.add(caller, (call.weight = message.weight!));
    call.tracker = this;
    if (call.request) this.#attach(call, call.request);
    finishing.then(() => this.#forget(call));
  }

  /** Hands a suspended call its client's retry, which it keeps in place of any earlier retry. */
  resume(call: RunningCall, retry: PendingRequest): void {
    const { caller, message } = call.first;
    const weight = (message.weight ?? 1) + (retry.message.weight ?? 1);
    if (this.#all.has(call) && weight !== call.weight) memory.add(caller, weight - call.weight);
    call.weight = weight;
    this.#attach(call, retry);
  }

  /** `request` no longer waits for `call`, so its id no longer cancels it. */
  release(call: RunningCall, { session: { connectionId }, message: { id } }: PendingRequest): void {
    const byId = connectionId === undefined ? undefined : this.#byConnection.get(connectionId);
    if (byId?.get(id) === call && byId.delete(id) && byId.size === 0) this.#byConnection.delete(connectionId!);
    this.#wake();
  }

  /** Makes `request` the one that waits for `call`, and by which it can be cancelled. */
  #attach(call: RunningCall, request: PendingRequest): void {
    call.request = request;
    const { connectionId } = request.session;
    if (connectionId !== undefined) {
      let byId = this.#byConnection.get(connectionId);
      if (!byId) this.#byConnection.set(connectionId, (byId = new TransientMap()));
      byId.set(request.message.id, call);
    } else if (request.revision.stateless) this.#cancelOnHangUp(call, request);
  }

  /** On a stateless revision, closing a request's stream is how a client cancels it. */
  #cancelOnHangUp(call: RunningCall, request: PendingRequest): void {
    request.writer.onHangUp(() => call.request === request && call.abandon(cancellation()));
  }

  #forget(call: RunningCall): void {
    if (!this.#all.delete(call)) return;
    this.#shares.add(call.first.caller, -1);
    if (call.weight > 0) memory.add(call.first.caller, -call.weight);
    this.#wake();
  }

  /** Cancels a client's call, on whichever replica runs it. */
  cancel(connectionId: string, id: RequestId, mayBeElsewhere: boolean): void {
    if (!this.#cancelHere(connectionId, id) && mayBeElsewhere)
      this.#bus.broadcast("cancel", { scope: connectionId, id });
  }

  cancelAll(connectionId: string): void {
    for (const call of this.#byConnection.get(connectionId)?.values() ?? []) call.abandon(cancellation());
  }

  /** Resolves when no request of this client waits for its response. */
  answered(connectionId: string): Promise<void> {
    return this.#until(() => !this.#byConnection.has(connectionId));
  }

  /** Lets running functions finish within `graceMs`. The rest are aborted, and their callers told so. */
  async drain(graceMs: number): Promise<void> {
    const idle = this.#until(() => this.#all.size === 0);
    await within(graceMs, idle);
    for (const call of this.#all.keys()) {
      const error = new ToolError("The server shut down before the call finished, so its outcome is unknown.");
      call.abandon(error, call.request && describeFailure(error, call.request.message, this.#config));
    }
    await within(UNWIND_MS, idle);
    for (const call of this.#all.keys()) this.#forget(call);
  }

  /**
   * A cancelled function counts while it runs on, but one that never returns must not hold its place for ever. This
   * looks at the oldest call, and moves it to the back if it still counts, so that each is looked at in turn.
   */
  #forgetAbandoned(): void {
    const [call] = this.#all.keys();
    if ((call!.abandonedAt ?? Infinity) <= Date.now() - this.#config.limits.shutdownGraceMs) return this.#forget(call!);
    this.#all.delete(call!);
    this.#all.set(call!, true);
  }

  #cancelHere(connectionId: string, id: RequestId): boolean {
    const call = this.#byConnection.get(connectionId)?.get(id);
    call?.abandon(cancellation());
    return call !== undefined;
  }

  async #until(condition: () => boolean): Promise<void> {
    while (!condition()) await new Promise<void>((resolve) => this.#waiters.push(resolve));
  }

  #wake(): void {
    if (this.#waiters.length > 0) for (const resolve of this.#waiters.splice(0)) resolve();
  }
}

function cancellation(): Error {
  return new DOMException("The call was cancelled.", "AbortError");
}
