import {
  type Call,
  ErrorCode,
  type ExtensionContext,
  pause,
  ProtocolError,
  ReplayInterruption,
  restoreAuth,
  type Store,
  ToolError,
  within,
} from "../../toolkit.js";
import { Lease } from "../durable/lease.js";
import { LAST_WRITES_MS, PendingWork } from "../durable/pending-work.js";
import { resultJson } from "../durable/record.js";
import type { Mark } from "./access.js";
import type { NewTask, TaskEnding, TaskRecords } from "./records.js";
import { callForRun } from "./sent-request.js";
import { type WorkerSlot, Slots } from "./slots.js";
import { upward } from "./task-methods.js";
import { TaskRun } from "./task-run.js";
import { holderOf, type Task } from "./wire.js";

/** How long a function that was aborted at shutdown gets for its `finally` blocks. */
const UNWIND_MS = 500;
/** A task that kills each process that runs it must not go on for ever. */
const MAX_RUNS = 5;

const UNKNOWN =
  "Outcome unknown: the task's worker stopped before it ended. It may have taken effect, in part or whole.";

/** Every tool of a server that has had the `task` option, by name, whether or not it is still served. */
export type TaskTools = Map<string, Mark & { replay: boolean }>;

/** A task that is about to run here. */
interface Job {
  task: Task;
  callText(): Promise<string | undefined>;
  /** Stores that this process runs it. Gives the task as it then is, or nothing if another got there first. */
  claim(claim: Pick<Task, "runner" | "runs">): Promise<Task | undefined>;
}

/** Runs tasks. The queue may hand one out any number of times: the record decides whether it runs. */
export class Worker {
  readonly slots: Slots;
  readonly #context: ExtensionContext;
  readonly #records: TaskRecords;
  readonly tools: TaskTools;
  readonly #lease: Lease;
  readonly #pendingWork = new PendingWork();
  readonly #runs = new Map<string, TaskRun>();
  readonly #working = new Set<string>();
  #stopped = false;
  /** How many tasks this process has been handed that do not have a worker yet. */
  unstarted = 0;

  constructor(context: ExtensionContext, store: Store, records: TaskRecords, tools: TaskTools) {
    this.#context = context;
    this.#records = records;
    this.slots = new Slots(context.root.config.limits);
    this.tools = tools;
    this.#lease = new Lease(store, context.root.config.limits.leaseMs);
  }

  /**
   * Resolves when the task has ended, or waits for an answer, so that the queue may hand out another. Rejects if it is
   * for another time or another worker.
   * @param requeue Called if the task is given up after this has resolved.
   */
  work(id: string, requeue: () => void): Promise<void> {
    if (this.#working.has(id)) return Promise.reject(new Error("It is running here."));
    return this.#start(id, this.#findJob(id), requeue);
  }

  /**
   * Stores a new task as one that this process has claimed, and runs it. That is one write, where queuing it is two.
   * Resolves when it is in the store, or with nothing if it cannot start at once, and so has not been stored.
   * @param requeue Called if the task is given up.
   */
  async startNew(id: string, { task, callText }: NewTask, requeue: () => void): Promise<Task | undefined> {
    if (this.#stopped || this.unstarted > 0 || !this.slots.hasFreeWorker) return undefined;
    return new Promise((resolve) => {
      let isStored = false;
      const job: Job = {
        task,
        callText: async () => callText,
        claim: async (claim) => {
          const storing = this.#records.create(id, { task: { ...task, ...claim }, callText });
          resolve(storing);
          await storing;
          isStored = true;
          // The client gets the task's id first, in case the function blocks the event loop.
          await pause(0);
          return storing;
        },
      };
      this.#start(id, job, requeue).catch(() => (isStored ? requeue() : resolve(undefined)));
    });
  }

  recordChanged(id: string): void {
    this.#runs.get(id)?.sync();
  }

  /** The task as it is once a dead runner has been dealt with. */
  async checked(id: string, task: Task): Promise<Task | undefined> {
    const { runner, runs } = task;
    if (runner === undefined || (await this.#lease.isAlive(runner))) return task;
    await this.#lose(id, task, (now) => now.runs === runs);
    return this.#records.get(id);
  }

  /**
   * Takes no more tasks, and gives up those whose questions there is no point in waiting for.
   * @param answersMayCome Another replica can take them.
   */
  stop(answersMayCome: boolean): void {
    this.#stopped = true;
    for (const run of this.#runs.values()) {
      if (run.isAsking && this.tools.get(run.task.tool)!.replay)
        run.abandon(new ReplayInterruption("The task will run again from the top."));
      else if (run.isAsking && !answersMayCome) run.abandon(shutdown());
    }
  }

  /** Waits for the running tasks, and gives up those that outlast the grace period. */
  async drain(): Promise<void> {
    await within(this.#context.root.config.limits.shutdownGraceMs, this.#pendingWork.idle());
    for (const run of this.#runs.values()) run.abandon(shutdown());
    await within(LAST_WRITES_MS, this.#pendingWork.idle());
  }

  close(): Promise<void> {
    this.#pendingWork.close();
    return this.#lease.close();
  }

  #start(id: string, job: Job | Promise<Job | undefined>, requeue: () => void): Promise<void> {
    this.#working.add(id);
    return new Promise((resolve, reject) => {
      let hasAsked = false;
      const onAsking = () => {
        hasAsked = true;
        resolve();
      };
      const working = this.#pendingWork.track(this.#work(id, job, onAsking).finally(() => this.#working.delete(id)));
      working.then(resolve, (error) => (hasAsked ? requeue() : reject(error)));
    });
  }

  /** A stored task, if it still waits to be run. */
  async #findJob(id: string): Promise<Job | undefined> {
    const found = await this.#records.get(id);
    const task = found && (await this.checked(id, found));
    if (task?.status !== "working") return undefined;
    // A claim in this process's name that nothing here works on is one whose reply was lost, so it never ran.
    if (task.runner !== undefined && task.runner !== this.#lease.id) throw new Error("It is running elsewhere.");
    return {
      task,
      callText: () => this.#records.callText(id),
      claim: (claim) => this.#records.change(id, (now) => now.runs === task.runs && claim),
    };
  }

  async #work(id: string, finding: Job | Promise<Job | undefined>, onAsking: () => void): Promise<void> {
    let job, slot;
    this.unstarted++;
    try {
      job = finding instanceof Promise ? await finding : finding;
      if (!job) return;
      slot = await this.slots.take(holderOf(job.task));
    } finally {
      this.unstarted--;
    }
    const { task } = job;
    let releaseMemory: (() => void) | undefined;
    try {
      const stored = await job.callText().then((text) => {
        if (text === undefined) return undefined;
        releaseMemory = this.#context.holdJson(holderOf(task), text);
        if (!releaseMemory) throw new Error("There is no room for its arguments.");
        return this.#records.readCall(id, task.tool, text);
      });
      const startWaiting = () => {
        slot.startWaiting();
        onAsking();
      };
      if (stored) await this.#claimAndRun(id, job, stored, { ...slot, startWaiting });
    } finally {
      releaseMemory?.();
      slot.release();
    }
  }

  async #claimAndRun(
    id: string,
    { task, claim }: Job,
    { accepted, sent }: ReturnType<TaskRecords["readCall"]>,
    slot: WorkerSlot,
  ) {
    const entrance = upward(this.#context).find(({ config }) => !sent || config.info.name === sent.server);
    // During a rolling update, a replica of another release may be the one that has the tool.
    if (this.#stopped || !this.tools.has(task.tool) || !entrance || entrance.phase === "new")
      throw new Error("It cannot run here.");
    const releaseLease = await this.#lease.hold();
    try {
      const claimed = await claim({ runner: this.#lease.id, runs: task.runs + 1 });
      if (!claimed) throw new Error("It has been taken.");
      const { questionTimeoutMs } = this.#context.root.config.limits;
      const run = new TaskRun(id, claimed, this.#records, accepted.caller.client, questionTimeoutMs, slot);
      this.#runs.set(id, run);
      const caller = { ...accepted.caller, auth: restoreAuth(entrance.root.config, accepted.caller.auth) };
      const call = callForRun({ ...accepted, caller, channel: run }, sent);
      await this.#storeEnding(id, run, this.#execute(entrance, call, run));
    } finally {
      this.#runs.delete(id);
      releaseLease();
    }
  }

  /** Waits for a run, and stores how it ended. */
  async #storeEnding(id: string, run: TaskRun, finished: Promise<TaskEnding | undefined>): Promise<void> {
    const ending = await Promise.race([finished, run.abandoned]);
    run.close(new ToolError("The task ended before its question was answered."));
    // A cancelled function counts while it runs on, but one that never returns must not hold its place for ever.
    if (!ending) await within(this.#stopped ? UNWIND_MS : this.#context.root.config.limits.shutdownGraceMs, finished);
    await this.#pendingWork.retry(
      () => (ending ? this.#records.end(id, ending, run.owns) : this.#lose(id, run.task, run.owns)),
      (error) => this.#context.root.config.log({ level: "error", message: "Cannot yet store how a task ended", error }),
    );
    if (!ending) throw new Error("It was given up.");
  }

  /** The run enters where its request did, so it passes the same middleware, mounts and checks of scopes. */
  async #execute(entrance: ExtensionContext, call: Call, run: TaskRun): Promise<TaskEnding | undefined> {
    try {
      // Serialized here, since a result that cannot be would later be taken for an outage of the store.
      const json = resultJson(await entrance.handle(call));
      return run.isAbandoned ? undefined : { status: "completed", resultJson: json };
    } catch (error) {
      return run.isAbandoned ? undefined : this.#endingFor(error, call);
    }
  }

  #endingFor(error: unknown, call: Call): TaskEnding {
    const outcome = this.#context.describeFailure(error, call);
    if (!(outcome instanceof ProtocolError)) return { status: "completed", resultJson: resultJson(outcome) };
    try {
      // As for a result, the ending must be one that can be written.
      JSON.stringify(outcome.data);
      return failure(outcome);
    } catch (fault) {
      return this.#endingFor(fault, call);
    }
  }

  /** A run has stopped with no ending. The task waits for another if that is safe, and fails if not. */
  async #lose(id: string, { repeatable, runs }: Task, applies: (task: Task) => boolean): Promise<void> {
    if (!repeatable || runs >= MAX_RUNS)
      return this.#records.end(id, failure({ code: ErrorCode.internal, message: UNKNOWN }), applies);
    const waiting = { runner: undefined, questions: undefined, statusMessage: undefined };
    await this.#records.change(id, (task) => applies(task) && waiting);
  }
}

function failure({ code, message, data }: NonNullable<Task["error"]>): TaskEnding {
  return { status: "failed", statusMessage: message, error: { code, message, data } };
}

function shutdown(): Error {
  return new DOMException("The server is shutting down.", "AbortError");
}
