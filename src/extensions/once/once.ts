import {
  type Call,
  type Execute,
  type ExtensionContext,
  isRefusal,
  type MaybePromise,
  messageOf,
  type InputRequest,
  ProtocolError,
  ReplayInterruption,
  type Result,
  ToolError,
  type ToolHooks,
  type ToolInfo,
  withAsk,
} from "../../toolkit.js";
import { readFlagOption } from "../durable/flag-option.js";
import { orUnavailable } from "../durable/unavailable.js";
import { type Claim, OUTCOME_UNKNOWN } from "./idempotency-store.js";
import { claimRequester, keyArgumentHooks, sha256 } from "./keys.js";
import { keyStoresOf } from "./key-stores.js";

const SEVEN_DAYS_MS = 7 * 86_400_000;

/** The claim that each running call holds, by its signal, which stays the same however the call is wrapped. */
const claims = new WeakMap<AbortSignal, Claim>();

/** For each error with which a question failed, that question's place among those of its call, from 1. */
const failedQuestions = new WeakMap<object, number>();

/** A tool's `once` option: its function runs at most once for each key, and the ending is stored even if the caller has gone. */
export function onceHooks(context: ExtensionContext, tool: ToolInfo): ToolHooks {
  const once = readFlagOption("once", tool.options.once, "key", "ttlMs");
  const { ttlMs = SEVEN_DAYS_MS } = once;
  if (!(ttlMs >= 1)) throw new Error("`once.ttlMs` must be at least 1.");
  const argumentHooks = once.key ? undefined : keyArgumentHooks(tool);
  const requestFor = claimRequester(tool, once, context.config.ignoreArguments);
  const stores = keyStoresOf(context);
  let hashing: Promise<string> | undefined;
  const resultType = () => (hashing ??= sha256(tool.resultType()).then((hash) => hash.slice(0, 12)));

  async function runClaimed(claim: Claim, call: Call, execute: () => unknown): Promise<Result> {
    const { signal } = call.channel;
    // The next round will run the function from the top, whatever it made of being stopped.
    const willReplay = () => signal.reason instanceof ReplayInterruption;
    claims.set(signal, claim);
    if (signal.aborted) return free(claim, signal.reason);
    let result;
    try {
      result = (await execute()) as Result;
    } catch (error) {
      const position = failedQuestions.get(error as object);
      const nothingRan =
        position !== undefined && (tool.options.replay || (position === 1 && tool.signature?.asksFirst));
      if (tool.failedToFill(call) || willReplay() || nothingRan) return free(claim, error);
      const shown = error === signal.reason ? error : context.mapError(error);
      // A time-out or a question can fail with a ToolError too, but not as the author's word that nothing happened.
      if (isRefusal(shown) && error !== signal.reason && position === undefined)
        return free(claim, shown, messageOf(shown));
      return hold(claim, call, error, shown);
    }
    if (willReplay()) return free(claim, signal.reason);
    await claim.end({ state: "done", result, resultType: await resultType(), ttlMs });
    return result;
  }

  /** The function may or may not have had its effect. */
  async function hold(claim: Claim, call: Call, error: unknown, shown: unknown): Promise<never> {
    await claim.end({ state: "unknown", reason: messageOf(error).slice(0, 1000) });
    const message = "A `once` key is held until an operator releases it";
    context.root.config.log({ level: "error", message, name: tool.name });
    const told = error === call.channel.signal.reason ? undefined : context.describeFailure(shown, call);
    if (!told || told instanceof ProtocolError) throw error;
    const [{ text }] = told.content as [{ text: string }];
    throw new ToolError(`${text}\n${OUTCOME_UNKNOWN}`, { logLevel: "debug" });
  }

  async function execute(values: unknown[], forKey: unknown[], call: Call, next: Execute): Promise<Result> {
    const { signal } = call.channel;
    const request = await requestFor(values, forKey, call);
    const entered = await orUnavailable(
      async () => (await stores.open(call.caller)).enter(request, call.channel),
      signal,
    );
    if (!("result" in entered)) return runClaimed(entered, call, () => next(values, call));
    return entered.resultType === (await resultType()) ? entered.result : tool.recheck(entered.result);
  }

  return {
    ...argumentHooks,
    // Shutdown waits for a function even when its call has timed out.
    run: (call, next) => stores.pendingWork.track((async () => next(watchingQuestions(call)))()),
    execute(values, call, next) {
      if (!once.key || !tool.signature?.filled) return execute(values, values, call, next);
      // A duplicate must open no transaction, so the key is made before any generator starts.
      return tool.withFilled(call, async (fill) =>
        execute(values, await fill(values, { generators: false }), call, next),
      );
    },
  };
}

async function free(claim: Claim, error: unknown, message?: string): Promise<never> {
  await claim.end({ state: "freed", message });
  throw error;
}

function watchingQuestions(call: Call): Call {
  let asked = 0;
  return withAsk(call, <Answer>(preparing: MaybePromise<InputRequest<Answer>>) => {
    const position = ++asked;
    const own = call.channel.ask(preparing);
    own.catch((error: unknown) => error instanceof Object && failedQuestions.set(error, position));
    const claim = claims.get(call.channel.signal);
    if (!claim) return own;
    const answer = Promise.resolve(preparing).then(
      (question) => claim.questions.race(question, own),
      () => own,
    );
    answer.catch(() => {});
    return answer;
  });
}
