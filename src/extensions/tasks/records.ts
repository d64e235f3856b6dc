import type { AuthInfo, Call, Client, RequestId, Store } from "../../toolkit.js";
import { readRecord, writeRecord } from "../durable/record.js";
import type { Task } from "./wire.js";
import { CREDENTIAL, type SentRequest, sentRequestOf } from "./sent-request.js";

export type TaskEnding = Pick<Task, "status" | "statusMessage" | "error"> & { resultJson?: string };

/** A task that is not yet in the store, and the stored form of its call. */
export interface NewTask {
  task: Task;
  callText: string;
}

/** What a worker needs to make the call. It is kept apart, so that polling does not read it, and only until the end. */
interface StoredCall {
  id: RequestId;
  /** As they reached the tool, after any middleware. */
  arguments: unknown;
  client: Client;
  auth?: AuthInfo;
  headers: [string, string][];
  address?: string;
  local: boolean;
  sent?: SentRequest | undefined;
}

/** Tasks as the store holds them. */
export class TaskRecords {
  readonly #store: Store;
  readonly #ttlMs: number;

  constructor(store: Store, ttlMs: number) {
    this.#store = store;
    this.#ttlMs = Math.ceil(Math.min(ttlMs, 2 ** 48));
  }

  newTask(call: Call, fields: Pick<Task, "tool" | "scopes" | "tags" | "repeatable" | "given">): NewTask {
    const { client, auth, address, local } = call.caller;
    const headers = [...call.caller.headers].filter(([name]) => !CREDENTIAL.test(name));
    const request = { id: call.id, arguments: call.params.arguments, sent: sentRequestOf(call) };
    const stored: StoredCall = { ...request, client, auth, headers, address, local };
    const now = Date.now();
    const times = { createdAt: now, updatedAt: now, expiresAt: now + this.#ttlMs };
    const task: Task = {
      ...fields,
      owner: auth?.subject,
      address: auth ? undefined : address,
      status: "working",
      ...times,
      runs: 0,
    };
    return { task, callText: writeRecord(stored) };
  }

  async create(id: string, { task, callText }: NewTask): Promise<Task> {
    // A task that is claimed from the start, and may not run again, will never have its call read.
    const needsCall = task.runner === undefined || task.repeatable;
    await Promise.all([
      needsCall && this.#store.swap(`task-call:${id}`, undefined, callText, this.#ttlMs),
      this.#store.swap(`task:${id}`, undefined, writeRecord(task), this.#ttlMs),
    ]);
    return task;
  }

  async get(id: string): Promise<Task | undefined> {
    const text = await this.#store.get(`task:${id}`);
    return text === undefined ? undefined : readRecord(text);
  }

  /** The stored form of the call that started a task. It may be large, so `readCall` parses it only once there is room. */
  callText(id: string): Promise<string | undefined> {
    return this.#store.get(`task-call:${id}`);
  }

  /** The call that started a task, as its tool accepted it and as its client sent it. */
  readCall(id: string, name: string, text: string): { accepted: Omit<Call, "channel">; sent?: SentRequest } {
    const { client, auth, headers, address, local, ...request } = readRecord<StoredCall>(text);
    const caller = { client, auth, headers: new Headers(headers), address, local };
    const params = { name, arguments: request.arguments };
    return { accepted: { method: "tools/call", params, id: request.id, caller, taskId: id }, sent: request.sent };
  }

  /** Atomically changes a task that has not ended, unless `change` gives nothing. Resolves with it if it was changed. */
  async change(
    id: string,
    change: (task: Task) => Partial<Task> | false,
    resultJson?: string,
  ): Promise<Task | undefined> {
    for (;;) {
      const text = await this.#store.get(`task:${id}`);
      const before = text === undefined ? undefined : readRecord<Task>(text);
      const changes = before?.status === "working" && change(before);
      if (!changes) return undefined;
      const task = { ...before, ...changes, updatedAt: Date.now() };
      const changed = writeRecord(task, resultJson);
      if (await this.#store.swap(`task:${id}`, text, changed, task.expiresAt - task.updatedAt)) return task;
    }
  }

  /** Ends a task for which `applies` holds. Its ending is kept for a whole time to live. */
  async end(
    id: string,
    { resultJson, ...ending }: TaskEnding,
    applies: (task: Task) => boolean = () => true,
  ): Promise<void> {
    const cleared = {
      runner: undefined,
      questions: undefined,
      answers: undefined,
      given: undefined,
      statusMessage: undefined,
    };
    const expiresAt = Date.now() + this.#ttlMs;
    if (!(await this.change(id, (task) => applies(task) && { ...cleared, ...ending, expiresAt }, resultJson))) return;
    const callText = await this.callText(id);
    if (callText !== undefined) await this.#store.swap(`task-call:${id}`, callText, undefined);
  }
}
