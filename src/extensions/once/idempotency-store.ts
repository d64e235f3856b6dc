import {
  type JsonObject,
  type Channel,
  type ServerConfig,
  pause,
  type Result,
  type Store,
  ToolError,
} from "../../toolkit.js";
import type { Lease } from "../durable/lease.js";
import { readRecord, resultJson, writeRecord } from "../durable/record.js";
import { type PendingWork, RETRY_MS } from "../durable/pending-work.js";
import type { KeyName, UnknownOutcome } from "./key-name.js";
import { QuestionSharing } from "./shared-question.js";

/** One call's request for a key. */
export interface ClaimRequest {
  tool: string;
  key: string;
  caller: string | undefined;
  /** The key is this caller's own, and another may use the same. */
  perCaller: boolean;
  /** A hash of the arguments, by name. */
  digest: string;
  /** The names of the tool's arguments, in order. */
  names: readonly string[];
  /** The hash that these arguments would have had when the tool's arguments had those names. */
  digestUnder(names: readonly string[]): Promise<string>;
  arguments: JsonObject | undefined;
}

/** How a run ended. */
export type RunEnding =
  | { state: "done"; result: Result; resultType: string; ttlMs: number }
  | { state: "unknown"; reason: string }
  /** It had no effect. The calls that joined it get `message`, or without one take their own turn. */
  | { state: "freed"; message?: string };

/** Only "done" and "freed" expire. A "running" record whose holder has died stands for an unknown outcome. */
interface KeyRecord {
  state: "running" | RunEnding["state"];
  /** Unique to the run. */
  claim: string;
  /** The id of the lease of the process that made the claim. */
  holder: string;
  caller?: string;
  digest: string;
  /** Absent, like `resultType`, in the records of the first release. */
  names?: readonly string[];
  startedAt: string;
  arguments?: JsonObject;
  result?: JsonObject;
  /** A hash of the return type that `result` was cut to. */
  resultType?: string;
  reason?: string;
  message?: string;
}

/** The right to run the function. `end` resolves when the ending is stored or has first failed to be. */
export interface Claim {
  end(ending: RunEnding): Promise<void>;
  readonly questions: QuestionSharing;
}

export const OUTCOME_UNKNOWN =
  "Outcome unknown: the call with this key may or may not have taken effect, so it will not be run again until an " +
  "operator has checked and released the key. Do not try again under another key.";

/** How long the calls that joined a run have to learn of its `ToolError`. */
const FREED_TTL_MS = 60_000;

/** The `once` keys of one server in one store. */
export class IdempotencyStore {
  readonly #server: string;
  readonly #store: Store;
  readonly #lease: Lease;
  readonly #pendingWork: PendingWork;
  readonly #config: ServerConfig;

  constructor(server: string, store: Store, lease: Lease, pendingWork: PendingWork, config: ServerConfig) {
    this.#server = server;
    this.#store = store;
    this.#lease = lease;
    this.#pendingWork = pendingWork;
    this.#config = config;
  }

  /** Gives the key to this call, or waits for the result of the call that has it. Throws why it can do neither. */
  async enter(
    request: ClaimRequest,
    channel: Channel,
  ): Promise<Claim | { result: JsonObject; resultType: string | undefined }> {
    const storeKey = this.#storeKey(request, request.perCaller);
    let text: string | undefined;
    let joined: string | undefined;
    let questions: QuestionSharing | undefined;
    for (let delayMs = 5; ; text = await this.#store.get(storeKey)) {
      channel.signal.throwIfAborted();
      const record = text === undefined ? undefined : readRecord<KeyRecord>(text);
      if (!record || record.state === "freed") {
        if (record && record.claim === joined) throw refusal(record.message!);
        const claim = await this.#claim(storeKey, text, request);
        if (claim) return claim;
        continue;
      }
      if (record.caller !== request.caller) throw refusal("This key has been used by another caller. Nothing was run.");
      if (
        record.digest !== request.digest &&
        record.digest !== (await request.digestUnder(record.names ?? request.names))
      )
        throw refusal("This key has been used with other arguments. Nothing was run for these.");
      if (record.state === "done") return { result: record.result!, resultType: record.resultType };
      if (await this.#isUnknown(storeKey, text!, record)) throw refusal(OUTCOME_UNKNOWN);
      if (joined !== record.claim) questions = this.#questionsOf(record.claim);
      joined = record.claim;
      if (delayMs === RETRY_MS) await questions!.askIfOpen(channel);
      await pause((delayMs = Math.min(delayMs * 2, RETRY_MS)));
    }
  }

  async unknownOutcomes(): Promise<UnknownOutcome[]> {
    const unsettled = [];
    for await (const [storeKey, text] of this.#store.entries(`once:[${JSON.stringify(this.#server)},`)) {
      const record = readRecord<KeyRecord>(text);
      if (record.state === "running" || record.state === "unknown") unsettled.push({ storeKey, text, record });
    }
    // All at once, since it takes a while to be sure that a holder has died.
    const found = unsettled.map(async ({ storeKey, text, record }) => {
      if (!(await this.#isUnknown(storeKey, text, record))) return [];
      const [server, tool, key] = JSON.parse(storeKey.slice("once:".length)) as [string, string, string];
      const { caller, startedAt, reason = "Its process ended in mid-call." } = record;
      return [{ server, tool, key, caller, startedAt, arguments: record.arguments, reason }];
    });
    return (await Promise.all(found)).flat();
  }

  /** If this key's outcome is unknown, gives the function that releases it. */
  async findUnknown(name: KeyName): Promise<(() => Promise<boolean>) | undefined> {
    for (const storeKey of [this.#storeKey(name, true), this.#storeKey(name, false)]) {
      const text = await this.#store.get(storeKey);
      if (text !== undefined && (await this.#isUnknown(storeKey, text, readRecord(text))))
        return () => this.#store.swap(storeKey, text, undefined);
    }
    return undefined;
  }

  #questionsOf(claim: string): QuestionSharing {
    return new QuestionSharing(this.#store, claim, this.#config.limits.questionTimeoutMs);
  }

  #storeKey({ tool, key, caller }: KeyName, perCaller: boolean): string {
    return `once:${JSON.stringify([this.#server, tool, key, ...(perCaller ? [caller ?? null] : [])])}`;
  }

  async #isUnknown(storeKey: string, text: string, { state, holder }: KeyRecord): Promise<boolean> {
    if (state !== "running") return state === "unknown";
    // The holder may have stored its result, and then left, since the record was read.
    return !(await this.#lease.isAlive(holder)) && (await this.#store.get(storeKey)) === text;
  }

  async #claim(storeKey: string, expected: string | undefined, request: ClaimRequest): Promise<Claim | undefined> {
    const { tool, caller, digest, names } = request;
    const startedAt = new Date().toISOString();
    const common = { claim: crypto.randomUUID(), holder: this.#lease.id, caller, digest, names, startedAt };
    const text = writeRecord({ state: "running", ...common, arguments: request.arguments });
    const releaseLease = await this.#lease.hold();

    const end = (ending: RunEnding) =>
      new Promise<void>((resolve) => {
        const [value, ttlMs] = endingRecord(ending, common, request);
        const failed = (error: unknown) => {
          this.#config.log({ level: "error", message: "Cannot yet store how a `once` call ended", name: tool, error });
          resolve();
        };
        const from = (before?: string) => this.#store.swap(storeKey, before, value, ttlMs);
        // The claim may be gone, released by an operator or lost in a failover. The ending is still worth having.
        const writing = this.#pendingWork.retry(async () => (await from(text)) || from(undefined), failed);
        void this.#pendingWork.track(writing.then(releaseLease).then(resolve));
      });

    try {
      if (await this.#store.swap(storeKey, expected, text)) return { end, questions: this.#questionsOf(common.claim) };
      releaseLease();
      return undefined;
    } catch (error) {
      // The claim may have been stored and only its reply lost. Nothing has run, so it is taken back.
      const undoing = this.#pendingWork.retry(
        () => this.#store.swap(storeKey, text, undefined),
        () => {},
      );
      void this.#pendingWork.track(undoing.then(releaseLease));
      throw error;
    }
  }
}

function endingRecord(
  ending: RunEnding,
  common: Partial<KeyRecord>,
  request: ClaimRequest,
): [value?: string, ttlMs?: number] {
  if (ending.state === "done") {
    const { state, resultType, result, ttlMs } = ending;
    return [writeRecord({ state, resultType, ...common }, resultJson(result)), ttlMs];
  }
  if (ending.state === "unknown") return [writeRecord({ ...ending, ...common, arguments: request.arguments })];
  return ending.message === undefined ? [] : [writeRecord({ ...ending, ...common }), FREED_TTL_MS];
}

function refusal(message: string): ToolError {
  return new ToolError(message, { logLevel: "warning" });
}
