import type { JsonObject } from "../../../protocol/messages.js";
import type { Draft } from "./draft.js";
import { changed } from "./updates.js";
import { type Caller, type Reply, send } from "./wire.js";

/** A browser opens six connections to a server, and the page needs two for its short requests. */
export const MAX_OPEN_CALLS = 4;
const MAX_LOG_LINES = 500;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const MISFIT = "The answer does not fit the question: ";

export interface Question {
  key: string;
  message: string;
  requestedSchema?: JsonObject;
  url?: string;
  draft: Draft;
  /** The last answer, and why the server refused it. */
  sent?: unknown;
  problem?: string;
}

export interface Task {
  taskId: string;
  status: "working" | "input_required" | "completed" | "failed" | "cancelled";
  statusMessage?: string;
  pollIntervalMs?: number;
  inputRequests?: InputRequests;
}

type InputRequests = Record<string, { params: Pick<Question, "message" | "requestedSchema" | "url"> }>;

const openCalls = new Set<Promise<unknown>>();

/** One call, from its request through its questions and its task to its reply. It goes on while its pane is closed. */
export class Run {
  readonly params: JsonObject;
  readonly caller: Caller;
  readonly startedAt = performance.now();
  /** Resolves when it is over. */
  readonly ended: Promise<void>;
  status: "queued" | "running" | "done" | "failed" | "cancelled" = "running";
  endedAt: number | undefined;
  progress: { progress: number; total?: number; message?: string } | undefined;
  readonly logs: { level: string; data: unknown; atMs: number }[] = [];
  droppedLogs = 0;
  question: Question | undefined;
  task: Task | undefined;
  /** Absent until it has ended, and if it was cancelled. */
  reply: Reply | undefined;
  readonly #method: string;
  readonly #questionTimeoutMs: number;
  readonly #cancellation = new AbortController();
  #onAnswer: ((response: JsonObject) => void) | undefined;
  #onEnd!: () => void;

  constructor(method: string, params: JsonObject, caller: Caller, questionTimeoutMs: number) {
    this.#method = method;
    this.params = params;
    this.caller = caller;
    // A limit of `Infinity` has come through JSON as null.
    this.#questionTimeoutMs = Math.min(questionTimeoutMs || Infinity, MAX_TIMEOUT_MS);
    this.ended = new Promise((resolve) => (this.#onEnd = resolve));
    void this.#complete().then((reply) => this.#end(reply));
  }

  get isOver(): boolean {
    return this.endedAt !== undefined;
  }

  /** Closes the open question with this answer. */
  answer(response: JsonObject): void {
    if (!this.question) return;
    this.question = undefined;
    this.#onAnswer!(response);
    changed();
  }

  cancel(): void {
    if (this.isOver) return;
    if (this.task) void send("tasks/cancel", { taskId: this.task.taskId }, this.caller);
    // A call that waits for an answer has no request to close, so only an answer releases it.
    else this.answer({ action: "cancel" });
    this.#cancellation.abort();
    this.#end(undefined);
  }

  log(level: string, data: unknown): void {
    this.logs.push({ level, data, atMs: performance.now() - this.startedAt });
    if (this.logs.length > MAX_LOG_LINES) this.droppedLogs += this.logs.splice(0, 1).length;
    changed();
  }

  async #complete(): Promise<Reply | undefined> {
    let reply = await this.#call({});
    while (reply.result?.resultType === "input_required") reply = await this.#askAndRetry(reply.result);
    return reply.result?.resultType === "task" ? this.#follow(reply.result as unknown as Task) : reply;
  }

  async #call(retry: JsonObject): Promise<Reply> {
    while (openCalls.size >= MAX_OPEN_CALLS && !this.isOver) {
      this.status = "queued";
      await Promise.race([...openCalls, this.ended]);
    }
    if (this.isOver) return {};
    this.status = "running";
    const sending = send(this.#method, { ...this.params, ...retry }, this.caller, {
      signal: this.#cancellation.signal,
      onNotification: (method, params) => this.#hear(method, params),
    }).finally(() => openCalls.delete(sending));
    openCalls.add(sending);
    changed();
    return sending;
  }

  #hear(method: string, params: JsonObject): void {
    if (method === "notifications/message") this.log(params.level as string, params.data);
    if (method === "notifications/progress") this.progress = params as Run["progress"];
    changed();
  }

  /** Puts the first question to the user until an answer fits. The server then asks the others again. */
  async #askAndRetry({ inputRequests = {}, requestState }: JsonObject): Promise<Reply> {
    const question = firstQuestion(inputRequests as InputRequests);
    if (!question) return this.#call({ requestState });
    const expiry = AbortSignal.timeout(this.#questionTimeoutMs);
    for (;;) {
      const response = await new Promise<JsonObject | undefined>((resolve) => {
        if (expiry.aborted) resolve(undefined);
        expiry.addEventListener("abort", () => resolve(undefined));
        this.#ask(question, resolve);
      });
      if (!response) return { error: { message: "The question expired with no answer." } };
      const retry = { requestState, inputResponses: { [question.key]: response } };
      if (this.isOver) return send(this.#method, { ...this.params, ...retry }, this.caller).then(() => ({}));
      const reply = await this.#call(retry);
      if (!reply.error?.message.startsWith(MISFIT)) return reply;
      question.problem = reply.error.message.slice(MISFIT.length);
    }
  }

  #ask(question: Question | undefined, onAnswer: (response: JsonObject) => void): void {
    this.question = question;
    this.#onAnswer = onAnswer;
    changed();
  }

  /** Polls a task until it ends. Gives nothing if it was cancelled. */
  async #follow(task: Task & Reply): Promise<Reply | undefined> {
    const { taskId } = task;
    const answered = new Set<string>();
    while (!this.isOver) {
      this.task = task;
      if (task.status === "cancelled") break;
      if (task.status === "completed" || task.status === "failed") return { result: task.result, error: task.error };
      const first = firstQuestion(task.inputRequests ?? {}, answered);
      const question = first?.key === this.question?.key ? this.question : first;
      this.#ask(question, (response) => {
        answered.add(question!.key);
        void send("tasks/update", { taskId, inputResponses: { [question!.key]: response } }, this.caller).then(
          ({ error }) => error && answered.delete(question!.key) && this.log("error", error.message),
        );
      });
      await new Promise((resolve) => setTimeout(resolve, Math.min(task.pollIntervalMs ?? 1000, 1000)));
      const reply = await send("tasks/get", { taskId }, this.caller, { signal: this.#cancellation.signal });
      if (!reply.result) return reply;
      task = reply.result as unknown as Task;
    }
    return undefined;
  }

  #end(reply: Reply | undefined): void {
    if (this.isOver) return;
    this.reply = reply;
    this.status = !reply ? "cancelled" : reply.error || reply.result?.isError ? "failed" : "done";
    this.question = undefined;
    this.endedAt = performance.now();
    this.#onEnd();
    changed();
  }
}

function firstQuestion(requests: InputRequests, answered?: Set<string>): Question | undefined {
  const [key, request] = Object.entries(requests).find(([each]) => !answered?.has(each)) ?? [];
  return request && { ...request.params, key: key!, draft: { value: {} } };
}
