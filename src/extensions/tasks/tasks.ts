import {
  type Call,
  detach,
  type ExtensionContext,
  hasScopes,
  invalidParams,
  isJsonObject,
  type JsonObject,
  type Queue,
  ScopeError,
  type Store,
  ToolError,
  type ToolInfo,
} from "../../toolkit.js";
import { requireToolAccess } from "./access.js";
import { localQueue } from "./local-queue.js";
import { TaskRecords } from "./records.js";
import { describeTask, holderOf, newTaskId, type Task, unknownTask } from "./wire.js";
import { type TaskTools, Worker } from "./worker.js";

/** The tasks of one server in one store, as clients see them. */
export class Tasks {
  readonly #context: ExtensionContext;
  readonly #store: Store;
  readonly #records: TaskRecords;
  readonly #worker: Worker;
  readonly #queue: Queue;
  readonly #topic: string;
  #listening: Promise<(() => void) | void> | undefined;
  #admitting = 0;

  static async open(context: ExtensionContext, store: Store, tools: TaskTools): Promise<Tasks> {
    const { maxRunningTasks: concurrency, leaseMs, taskTtlMs } = context.root.config.limits;
    const records = new TaskRecords(store, taskTtlMs);
    const worker = new Worker(context, store, records, tools);
    // If this fails, the task's next poll queues it.
    const requeue = (id: string) => void queue.add(id).catch(() => {});
    // A queue hands out work from within whichever request, or other task, made room for it.
    const work = (id: string) => detach(() => worker.work(id, () => requeue(id)));
    const options = { work, concurrency, leaseMs };
    const queue: Queue = (await store.queue?.(context.config.info.name, options)) ?? localQueue(options);
    return new Tasks(context, store, records, worker, queue);
  }

  private constructor(context: ExtensionContext, store: Store, records: TaskRecords, worker: Worker, queue: Queue) {
    this.#context = context;
    this.#store = store;
    this.#records = records;
    this.#worker = worker;
    this.#queue = queue;
    this.#topic = `tasks:${context.config.info.name}`;
  }

  /** Makes this process a worker. One that only lists tools or keys must not take tasks. */
  start(): void {
    detach(() => {
      this.#queue.start();
      // Without these messages, a run learns of a change when it next reads its record.
      this.#listening ??= this.#store.subscribe(this.#topic, (id) => this.#worker.recordChanged(id)).catch(() => {});
    });
  }

  /** @param given The answers that the client has already given, by key. */
  async create({ name, options }: ToolInfo, call: Call, given: JsonObject): Promise<JsonObject> {
    const { limits } = this.#context.root.config;
    const { scopes = [], tags, idempotent, replay } = options;
    const ahead = this.#admitting++;
    try {
      const isLocal = this.#store.queue === undefined;
      const queued = (await this.#queue.size()) + (isLocal ? this.#worker.unstarted : 0);
      const isFull = ahead + queued >= limits.maxQueuedTasks;
      if (isFull && !this.#worker.slots.isOwedWorker(call.caller))
        throw new ToolError("Too many tasks are waiting, so this one was not started. Try again later.");
      const id = newTaskId(this.#context.config.info.name);
      const repeatable = Boolean(idempotent || replay);
      const made = this.#records.newTask(call, { tool: name, scopes, tags, repeatable, given });
      const requeue = () => void this.#queue.add(id).catch(() => {});
      let task = isLocal && queued === 0 && (await detach(() => this.#worker.startNew(id, made, requeue)));
      if (!task) await this.#enqueue(id, (task = await this.#records.create(id, made)));
      return { resultType: "task", ...describeTask(id, task) };
    } finally {
      this.#admitting--;
    }
  }

  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  async answer(id: string, call: Call): Promise<JsonObject> {
    const { method, params, caller } = call;
    const task = await this.#records.get(id);
    if (!task || task.owner !== caller.auth?.subject) throw unknownTask();
    requireToolAccess(call, task, this.#worker.tools.get(task.tool));
    if (!hasScopes(caller, task.scopes)) throw new ScopeError(task.scopes);
    if (method === "tasks/get") return this.#poll(id, task);
    if (method === "tasks/cancel") await this.#records.end(id, { status: "cancelled" });
    else await this.#takeAnswers(id, params.inputResponses);
    this.#store.publish(this.#topic, id).catch(() => {});
    return {};
  }

  stop(): void {
    this.#queue.stop();
    this.#worker.stop(this.#store.queue !== undefined);
  }

  /** Takes no more tasks, and lets the running ones finish within the grace period. */
  drain(): Promise<void> {
    this.stop();
    return this.#worker.drain();
  }

  async close(): Promise<void> {
    void this.#listening?.then((unsubscribe) => unsubscribe?.());
    await Promise.all([this.#worker.close(), this.#queue.close()]);
  }

  async #poll(id: string, found: Task): Promise<JsonObject> {
    const task = await this.#worker.checked(id, found);
    if (!task) throw unknownTask();
    if (task.status === "working" && task.runner === undefined) await this.#enqueue(id, task);
    return describeTask(id, task);
  }

  /** If this fails, the task may be queued all the same. So it stands, and the next poll queues it again. */
  async #enqueue(id: string, task: Task): Promise<void> {
    // Another caller's tasks may fill the workers and the queue. It is the record that keeps a task from running twice.
    if (this.#worker.slots.isOwedWorker(holderOf(task)))
      return void detach(() => this.#worker.work(id, () => {}).catch(() => this.#queue.add(id).catch(() => {})));
    await this.#queue.add(id).catch((error: unknown) => {
      this.#context.root.config.log({ level: "warning", message: "Cannot yet queue a task", error });
    });
  }

  async #takeAnswers(id: string, responses: unknown): Promise<void> {
    if (!isJsonObject(responses)) throw invalidParams("inputResponses must be an object.");
    await this.#records.change(id, ({ questions = {}, answers }) => {
      const taken = Object.entries(responses).filter(([key]) => Object.hasOwn(questions, key));
      const left = Object.entries(questions).filter(([key]) => !Object.hasOwn(responses, key));
      return (
        taken.length > 0 && {
          questions: Object.fromEntries(left),
          answers: { ...answers, ...Object.fromEntries(taken) },
        }
      );
    });
  }
}
