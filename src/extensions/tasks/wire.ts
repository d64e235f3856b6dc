/** A task, and how the tasks extension (SEP-2663) shows it to clients. */
import {
  type Caller,
  findRevision,
  type InputRequestMessage,
  type Holder,
  invalidParams,
  type JsonObject,
  type ProtocolError,
  TASKS_EXTENSION,
} from "../../toolkit.js";

/** A task as it is stored. */
export interface Task {
  tool: string;
  /** The subject of the token that started it. */
  owner?: string;
  /** The address that it came from, if it has no owner. */
  address?: string;
  scopes: readonly string[];
  /** Those of its tool, for rules that must judge the task where the tool is gone. */
  tags?: readonly string[] | undefined;
  /** It may run again from the top after its worker has died. */
  repeatable: boolean;
  /** A task that waits for a worker is "working" with no `runner`. */
  status: "working" | "completed" | "failed" | "cancelled";
  statusMessage?: string;
  /** These three are in milliseconds since 1970. */
  createdAt: number;
  updatedAt: number;
  expiresAt: number;
  /** How many runs have begun. Only the latest may write. */
  runs: number;
  /** The id of the lease of the process that runs it. */
  runner?: string;
  /** The questions that await an answer, by key. */
  questions?: Record<string, InputRequestMessage>;
  answers?: JsonObject;
  /** The answers that `before` got, which hold for every run. */
  given?: JsonObject;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

export const TASK_METHODS = ["tasks/get", "tasks/update", "tasks/cancel"];

/** Whose share of the workers and of memory a task counts against. */
export function holderOf({ owner, address }: Task): Holder {
  return { auth: owner === undefined ? undefined : { subject: owner, scopes: [] }, address };
}

export function hasTasks({ client }: Caller): boolean {
  return Boolean(
    client.capabilities.extensions?.[TASKS_EXTENSION] && findRevision(client.protocolVersion)?.has("tasks/get"),
  );
}

/** The same words for another caller's task, so that a stranger learns nothing of whether it exists. */
export function unknownTask(): ProtocolError {
  return invalidParams("There is no task with this taskId. It may have expired.");
}

/** An id begins with its server's name, by which a request finds a server that is mounted. */
export function newTaskId(server: string): string {
  return `${encodeURIComponent(server)}.${crypto.randomUUID()}`;
}

export function isTaskOf(server: string, id: unknown): id is string {
  return typeof id === "string" && /^(.*)\.[\da-f-]{36}$/.exec(id)?.[1] === encodeURIComponent(server);
}

export function describeTask(taskId: string, task: Task): JsonObject {
  const { statusMessage, createdAt, result, error, questions = {} } = task;
  const isAsking = Object.keys(questions).length > 0;
  return {
    taskId,
    status: isAsking ? "input_required" : task.status,
    statusMessage,
    createdAt: new Date(createdAt).toISOString(),
    lastUpdatedAt: new Date(task.updatedAt).toISOString(),
    ttlMs: task.expiresAt - createdAt,
    // A tenth of the task's age, so that short work is seen to end soon and long work is not polled for nothing.
    pollIntervalMs: Math.min(Math.max(Math.round((Date.now() - createdAt) / 10), 250), 5000),
    inputRequests: isAsking ? questions : undefined,
    result: result && { resultType: "complete", ...result },
    error,
  };
}
