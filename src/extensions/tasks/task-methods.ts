/** `tasks/get`, `tasks/update` and `tasks/cancel`, on a server with tasks and on every server that it is mounted on. */
import {
  type Call,
  ErrorCode,
  type ExtensionContext,
  hasScopes,
  type JsonObject,
  needsTasks,
  ProtocolError,
  type Result,
  ScopeError,
  TASKS_EXTENSION,
  ToolError,
} from "../../toolkit.js";
import { passedThrough } from "./access.js";
import { noteSentRequest } from "./sent-request.js";
import { hasTasks, isTaskOf, TASK_METHODS, unknownTask } from "./wire.js";

type Answer = (id: string, call: Call) => Promise<JsonObject>;

/** For each server that has tasks of its own, how it answers a request about one. */
const owners = new WeakMap<ExtensionContext, Answer>();
const offering = new WeakSet<ExtensionContext>();

export function offerTasks(owner: ExtensionContext, answer: Answer): void {
  owners.set(owner, answer);
  for (const context of upward(owner)) {
    if (offering.has(context)) continue;
    offering.add(context);
    context.declareCapability(TASKS_EXTENSION);
    context.intercept("tools/call", (call, next) => noteSentRequest(context.config.info.name, call, next));
    for (const method of TASK_METHODS)
      context.serveMethod(method, (call) => route(context, passedThrough(call, context)));
  }
}

/** A server, and then all that it is mounted on. */
export function upward(context: ExtensionContext): ExtensionContext[] {
  return [context, ...context.parents.flatMap(upward)];
}

/** A request goes down to the task's own server, past the scopes, `allow` and the middleware of each on the way. */
async function route(context: ExtensionContext, call: Call): Promise<Result> {
  if (!hasTasks(call.caller)) throw needsTasks();
  const id = call.params.taskId;
  const owns = (each: ExtensionContext) => owners.has(each) && isTaskOf(each.config.info.name, id);
  const leadsToOwner = ({ context: each }: { context: ExtensionContext }) =>
    owns(each) || each.children.some(leadsToOwner);
  if (!owns(context)) {
    const ways = context.children.filter((child) => leadsToOwner(child) && (child.allow?.(call.caller) ?? true));
    const open = ways.find(({ scopes }) => hasScopes(call.caller, scopes));
    if (!open) throw ways[0] ? new ScopeError(ways[0].scopes) : unknownTask();
    return open.context.handle(call);
  }
  try {
    return await owners.get(context)!(id as string, call);
  } catch (error) {
    if (error instanceof ProtocolError || error instanceof ToolError) throw error;
    context.root.config.log({ level: "error", message: "Cannot reach a task in the store", error });
    throw new ProtocolError(ErrorCode.busy, "The server's store is unavailable. Send the same request again shortly.");
  }
}
