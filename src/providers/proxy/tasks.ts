/**
 * Calls a tool that a 2025-11-25 upstream runs only as a task, and waits for its result:
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/tasks
 */
import { type Client, isSpecType } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../toolkit.js";
import type { RequestOptions, UpstreamRequests } from "./requests.js";

/** For creating or cancelling a task, which the upstream does at once. */
const TIMEOUT_MS = 60_000;

export function runsToolsAsTasks(client: Client): boolean {
  return client.getProtocolEra() === "legacy" && Boolean(client.getServerCapabilities()?.tasks?.requests?.tools?.call);
}

export async function callAsTask(
  requests: UpstreamRequests,
  params: JsonObject,
  options: RequestOptions,
): Promise<JsonObject> {
  // The call is not cancelled until its task is known, or the task would run on unseen.
  const uncancelled = () => ({
    ...options,
    cancellation: { signal: AbortSignal.timeout(TIMEOUT_MS) },
    onProgress: undefined,
  });
  const created = await requests.send("tools/call", { ...params, task: {} }, uncancelled());
  // Some upstreams refuse arguments with an ordinary result.
  if (!isSpecType.CreateTaskResult(created)) return created;
  const task = { taskId: created.task.taskId };
  try {
    // The answer comes when the task ends. Its questions come meanwhile, as those of a plain call would.
    return await requests.send("tasks/result", task, { ...options, onProgress: undefined });
  } catch (error) {
    // Cancelling the wait does not cancel the task. It may have ended, and the upstream then refuses.
    if (options.cancellation.signal.aborted) requests.send("tasks/cancel", task, uncancelled()).catch(() => {});
    throw error;
  }
}
