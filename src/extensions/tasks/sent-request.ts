/** A task's run goes through the middleware again, so it starts from the request as it was before any middleware. */
import { type Call, copyJson, type Handler, isJsonObject, type JsonObject } from "../../toolkit.js";
import { hasTasks } from "./wire.js";

/** The `tools/call` that made a task, as its client sent it. */
export interface SentRequest {
  /** The name of the server that received it: the tool's own, or one that the tool's is mounted on. */
  server: string;
  name: unknown;
  /** Absent if they reached the tool unchanged. */
  arguments?: unknown;
  meta?: JsonObject;
}

/** Gateways and clients have many names for a header or a key of `_meta` that holds a secret. */
export const CREDENTIAL =
  /authorization|cookie|token|jwt|secret|passw|credential|signature|(?:api|auth|access|app|application|functions|licen[cs]e|master|private|session|subscription)[-_]?key|^x-auth$/i;

const SENT = Symbol("the request as it was sent");
const ACCEPTED = Symbol("the arguments as the tool accepted them");

type TaskCall = Call & { [SENT]?: { server: string; params: JsonObject }; [ACCEPTED]?: unknown };

/** Notes the request on each call that may become a task. It is copied, since middleware may change it in place. */
export function noteSentRequest(server: string, call: Call, next: Handler) {
  if (call.taskId !== undefined || !hasTasks(call.caller)) return next(call);
  const noted: TaskCall = { ...call, [SENT]: { server, params: copyJson(call.params) } };
  return next(noted);
}

export function sentRequestOf(call: TaskCall): SentRequest | undefined {
  if (!call[SENT]) return undefined;
  const { name, arguments: args = {}, _meta } = call[SENT].params;
  const meta = Object.entries(isJsonObject(_meta) ? _meta : {}).filter(([key]) => !CREDENTIAL.test(key));
  const unchanged = JSON.stringify(args) === JSON.stringify(call.params.arguments ?? {});
  return { server: call[SENT].server, name, arguments: unchanged ? undefined : args, meta: Object.fromEntries(meta) };
}

/**
 * The call for a task's run.
 * @param accepted The call as it reached the tool when the task was made.
 * @param sent Absent in the records of the first release. Their arguments have been through the middleware once, so the
 *   tool gets those, whatever the middleware makes of them now.
 */
export function callForRun(accepted: Call, sent: SentRequest | undefined): TaskCall {
  const { arguments: args } = accepted.params;
  if (!sent) return { ...accepted, [ACCEPTED]: structuredClone(args ?? {}) };
  return {
    ...accepted,
    params: { name: sent.name, arguments: sent.arguments === undefined ? args : sent.arguments, _meta: sent.meta },
  };
}

/** The call that a task's run hands to its tool, once it has been through the middleware. */
export function callForTool(call: TaskCall): Call {
  return call[ACCEPTED] === undefined ? call : { ...call, params: { ...call.params, arguments: call[ACCEPTED] } };
}
