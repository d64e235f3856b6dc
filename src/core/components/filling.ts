/** Makes the values of a function's filled parameters for each call, and cleans up after them. */
import { isPromise, type MaybePromise } from "../../protocol/maybe-async.js";
import type { JsonObject } from "../../protocol/messages.js";
import { ArgumentsError, ResultError } from "../../schema/problems.js";
import { argumentsType } from "../../schema/parameters.js";
import type { FilledParameter, Signature } from "../../schema/signature.js";
import { ReplayInterruption } from "../input/input-requests.js";
import type { Owner } from "./call-context.js";
import type { Call } from "./call.js";
import type { Context } from "./context.js";
import type { ParameterFiller } from "./fillers.js";
import { lazyContext } from "./lazy-context.js";
import { notARefusal } from "./refusal.js";
import type { Fill, ToolInfo } from "./tool-hooks.js";

type AnyGenerator = Generator<unknown, unknown> | AsyncGenerator<unknown, unknown>;
type Failure = { error: unknown } | undefined;
type Step<Result> = (values: unknown[], call: Call) => MaybePromise<Result>;

interface Slot extends FilledParameter {
  filler: ParameterFiller;
}

/** The filled parameters of one function. Calls are told apart by their `params`, which copies of a call share. */
export class Filling {
  /** Absent if there are none. */
  readonly names: string[] | undefined;
  readonly #slots: Slot[];
  readonly #owner: Owner;
  /** The names that an index signature would let a client send. */
  readonly #refused: string[];
  /** The values of calls that have asked for them ahead of the function. */
  #early: WeakMap<JsonObject, CallValues> | undefined;
  readonly #unstarted = new WeakSet<JsonObject>();

  constructor(signature: Signature | undefined, owner: Owner) {
    this.#slots = (signature?.filled ?? []).map((each) => ({
      ...each,
      filler: owner.environment.fillers.get(each.name),
    }));
    this.#owner = owner;
    this.names = signature?.filled?.map(({ name }) => name);
    const isOpen = this.names && argumentsType(signature!).rest;
    this.#refused = (isOpen && this.names) || [];
  }

  /** `execute` with the values filled in. It ends after their clean-up. */
  around<Result>(execute: Step<Result>): Step<Result> {
    if (this.#slots.length === 0) return execute;
    const proceed = (own: CallValues, values: unknown[], call: Call): MaybePromise<Result> => {
      let awaited;
      try {
        for (const name of this.#refused) refuseSent(name, call);
        awaited = own.makeUntilAsync();
      } catch (error) {
        return this.#giveUp(own, call, error);
      }
      if (!awaited)
        return own.hasGenerators ? this.#within(own, values, call, execute) : execute(own.into(values), call);
      return awaited.then(
        (value) => (own.keep(value), proceed(own, values, call)),
        (error: unknown) => this.#giveUp(own, call, error),
      );
    };
    return (values, call) => {
      const own = this.#earlyValues(call) ?? new CallValues(this.#slots, call, this.#owner);
      own.isTaken = true;
      return proceed(own, values, call);
    };
  }

  readonly withFilled: ToolInfo["withFilled"] = async (call, work) => {
    const shared = this.#earlyValues(call);
    if (shared) return work(shared.fill);
    const own = new CallValues(this.#slots, call, this.#owner);
    const early = (this.#early ??= new WeakMap()).set(call.params, own);
    const end = (failure?: Failure) => (early.delete(call.params), own.isTaken ? failure : own.end(failure));
    let result;
    try {
      result = await work(own.fill);
    } catch (error) {
      throw (await end({ error }))!.error;
    }
    const failure = await end();
    if (failure) throw failure.error;
    return result;
  };

  readonly failedToFill: ToolInfo["failedToFill"] = (call) => this.#unstarted.delete(call.params);

  #earlyValues({ params, caller }: Call): CallValues | undefined {
    const own = this.#early?.get(params);
    return own?.call.caller === caller && !own.isTaken ? own : undefined;
  }

  async #giveUp(own: CallValues, call: Call, error: unknown): Promise<never> {
    this.#unstarted.add(call.params);
    throw (await own.end({ error }))!.error;
  }

  /** Runs `execute` between the two halves of the generators. */
  async #within<Result>(own: CallValues, values: unknown[], call: Call, execute: Step<Result>): Promise<Result> {
    try {
      await own.open();
    } catch (error) {
      return this.#giveUp(own, call, error);
    }
    let result!: Result;
    let thrown: Failure;
    try {
      const executing = execute(own.into(values), call);
      result = isPromise(executing) ? await executing : executing;
    } catch (error) {
      thrown = { error };
    }
    // The client is told of a result that cannot be sent that the call ran, so its effect must stand.
    const failure =
      (await own.end(this.#interruption(call) ?? (thrown?.error instanceof ResultError ? undefined : thrown))) ??
      thrown;
    if (failure) throw failure.error;
    return result;
  }

  /** The next round runs the function from the top, even if it caught the interruption and returned. */
  #interruption({ channel }: Call): Failure {
    const error: unknown = this.#owner.replay && channel.signal.reason;
    return error instanceof ReplayInterruption ? { error } : undefined;
  }
}

function refuseSent(name: string, { params }: Call): void {
  if (Object.hasOwn(params.arguments ?? {}, name))
    throw new ArgumentsError([{ path: name, message: "is set by the server, and must not be sent" }]);
}

/** The values of one call. Generators start last, so that a transaction is not open while a user is looked up. */
class CallValues {
  readonly call: Call;
  /** The function has them now, so its end is theirs, even if the call times out first. */
  isTaken = false;
  hasGenerators = false;
  readonly #slots: Slot[];
  readonly #owner: Owner;
  readonly #ctx: Context;
  /** By slot. */
  readonly #made: unknown[] = [];
  /** The slots whose generators have not been started. */
  readonly #waiting: number[] = [];
  readonly #open: { name: string; generator: AnyGenerator }[] = [];
  #hasEnded = false;

  constructor(slots: Slot[], call: Call, owner: Owner) {
    this.call = call;
    this.#slots = slots;
    this.#owner = owner;
    this.#ctx = lazyContext(call, owner);
  }

  get fill(): Fill {
    return async (values, { generators = true } = {}) => {
      for (let awaited; (awaited = this.makeUntilAsync());) this.keep(await awaited);
      if (generators) await this.open();
      return this.into(values);
    };
  }

  /** Makes the values that are still lacking. It stops at a promise and gives it, for its value to be passed to `keep`. */
  makeUntilAsync(): Promise<unknown> | undefined {
    while (this.#made.length < this.#slots.length) {
      const value = this.#slots[this.#made.length]!.filler.make(this.#ctx);
      if (isPromise(value)) return Promise.resolve(value);
      this.keep(value);
    }
    return undefined;
  }

  async open(): Promise<void> {
    for (const position of this.#waiting.splice(0)) {
      const { name } = this.#slots[position]!;
      const generator = this.#made[position] as AnyGenerator;
      const { done, value } = await generator.next();
      if (done) throw new Error(`The generator for \`${name}\` ended without a \`yield\`. It must yield once.`);
      this.#open.push({ name, generator });
      this.#made[position] = value;
      if (this.#hasEnded) throw (await this.end({ error: new Error("The call has already ended.") }))!.error;
    }
  }

  into(values: unknown[]): unknown[] {
    const filled = values.slice();
    for (let position = 0; position < this.#slots.length; position++) {
      const { name, index, isKey } = this.#slots[position]!;
      const value = this.hasGenerators && this.#waiting.includes(position) ? notOpen(name) : this.#made[position];
      filled[index] = isKey ? { ...(filled[index] as object), [name]: value } : value;
    }
    return filled;
  }

  /** Runs the clean-ups, the last first, and gives the failure that stands after them. One cannot undo a failure. */
  async end(failure: Failure): Promise<Failure> {
    this.#hasEnded = true;
    let hasCommitted = false;
    for (let last; (last = this.#open.pop());) {
      const { name, generator } = last;
      try {
        const { done } = await (failure ? generator.throw(failure.error) : generator.next());
        if (!done) {
          await generator.return(undefined);
          throw new Error(`The generator for \`${name}\` yielded twice. It must yield once.`);
        }
        hasCommitted ||= !failure;
      } catch (error) {
        if (failure && failure.error !== error) {
          const message = `The clean-up of \`${name}\` threw another error in place of this one`;
          this.#owner.environment.config.log({ level: "warning", message, name: this.#owner.name, ...failure });
        }
        failure = { error: hasCommitted ? notARefusal(error) : error };
      }
    }
    return failure;
  }

  keep(value: unknown): void {
    if (isGenerator(value)) {
      this.hasGenerators = true;
      this.#waiting.push(this.#made.length);
    }
    this.#made.push(value);
  }
}

/** By its methods, since a generator that was compiled for an older target is a plain object. */
function isGenerator(value: unknown): value is AnyGenerator {
  if (typeof value !== "object" || value === null) return false;
  if (typeof (value as Generator).next !== "function" || typeof (value as Generator).throw !== "function") return false;
  return Symbol.asyncIterator in value || Symbol.iterator in value;
}

function notOpen(name: string): object {
  const fail = () => {
    throw new Error(`\`${name}\` comes from a generator, which has not started yet. Do without it here.`);
  };
  return new Proxy({}, { get: fail, has: fail, ownKeys: fail });
}
