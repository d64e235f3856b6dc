/** Takes each message from a transport to whatever deals with it. */
import { invalidParams, type ProtocolError, shuttingDown } from "../../protocol/errors.js";
import {
  errorText,
  invalid,
  type InvalidMessage,
  isRequestId,
  type Message,
  type RequestMessage,
} from "../../protocol/jsonrpc.js";
import { isPromise } from "../../protocol/maybe-async.js";
import { describeClient } from "../../protocol/messages.js";
import { envelopeVersion, negotiate, revisionOf } from "../../protocol/revisions/index.js";
import type { Revision } from "../../protocol/revisions/revision.js";
import type { Catalog } from "../catalog/catalog.js";
import { componentOf, requireAccess } from "../catalog/find.js";
import type { Call, Handler } from "../components/call.js";
import type { ServerConfig } from "../config.js";
import type { InputRouter } from "../input/input-router.js";
import type { Lifecycle } from "../lifecycle.js";
import type { Listens } from "../subscriptions/listen.js";
import { batchWriters } from "./batch.js";
import { describeFailure } from "./failure.js";
import type { Notifications } from "./notifications.js";
import { type Outcome, PendingRequest, RequestCaller, type TransportFacts } from "./pending-request.js";
import type { ResponseWriter } from "./response-writer.js";
import { type Router, type SessionHandler, unknownMethod } from "./router.js";
import { RunningCall, type RunningCalls } from "./running-calls.js";
import type { Session } from "./session.js";

/** The parts of a server that a message can reach. */
interface DispatchParts {
  readonly config: ServerConfig;
  readonly catalog: Catalog;
  readonly lifecycle: Lifecycle;
  readonly router: Router;
  readonly calls: RunningCalls;
  readonly inputs: InputRouter;
  readonly listens: Listens;
  readonly notifications: Notifications;
}

/** Whatever happens, `writer` is ended exactly once. */
export function dispatch(
  core: DispatchParts,
  message: Message,
  facts: TransportFacts,
  session: Session,
  writer: ResponseWriter,
): void {
  const { connectionId } = session;
  switch (message.kind) {
    case "request":
      return dispatchRequest(core, message, facts, session, writer);
    case "invalid":
      return refuse(message, writer);
    case "batch": {
      const { version, batches } = session.revision;
      if (!batches)
        return refuse(invalid(undefined, `MCP ${version} has no batches. Send each message alone.`), writer);
      const writers = batchWriters(message.messages.length, writer);
      return message.messages.forEach((each, index) =>
        dispatch(core, batchable(each), facts, session, writers[index]!),
      );
    }
    case "response": {
      const error =
        connectionId === undefined ? undefined : core.inputs.serverInitiated.receive(connectionId, message, facts.auth);
      return error ? refuse({ id: undefined, error }, writer) : writer.end();
    }
    case "notification": {
      const { requestId } = message.params;
      if (message.method === "notifications/cancelled" && connectionId !== undefined && isRequestId(requestId)) {
        core.calls.cancel(connectionId, requestId, !facts.local);
        core.listens.cancel(connectionId, requestId);
      }
      if (core.lifecycle.phase !== "closed")
        core.notifications.receive(message.method, message.params, new RequestCaller(facts, session));
      return writer.end();
    }
  }
}

export function refuse({ id, error }: Omit<InvalidMessage, "kind">, writer: ResponseWriter): void {
  writer.end(errorText(id, error), error);
}

function batchable(message: Message): Message {
  const mustBeAlone =
    message.kind === "request" && (message.method === "initialize" || envelopeVersion(message.params) !== undefined);
  return mustBeAlone ? invalid(message.id, "This request cannot be part of a batch.") : message;
}

function dispatchRequest(
  core: DispatchParts,
  message: RequestMessage,
  facts: TransportFacts,
  session: Session,
  writer: ResponseWriter,
): void {
  const { id, method: name, params } = message;
  let revision;
  try {
    revision = revisionOf(message, session.revision);
    if (name === "initialize" && !revision.stateless) revision = beginSession(message, session);
  } catch (error) {
    return refuse({ id, error: error as ProtocolError }, writer);
  }
  const caller = new RequestCaller(facts, session, revision, params);
  const request = new PendingRequest(message, revision, caller, session, writer, core.config);
  try {
    if (core.lifecycle.phase === "closed") throw shuttingDown();
    const method = revision.has(name) ? core.router.methods.get(name) : undefined;
    if (!method) throw unknownMethod(name);
    if ("session" in method) answerDirectly(request, method.session);
    else if (!revision.stateless || params.requestState === undefined) startCall(core, request, method.enter);
    else resumeCall(core, request, method.enter);
  } catch (error) {
    request.fail(error);
  }
}

/** A retry goes on with a call that asked a question. Its caller may have lost the right to the component since. */
function resumeCall(core: DispatchParts, retry: PendingRequest, handle: Handler): void {
  const call = { ...retry.message, caller: retry.caller };
  const component = componentOf(call, core.catalog, core.config.limits);
  if (component) requireAccess(component, call);
  core.inputs.resume(retry, (unsealing) => startCall(core, retry, handle, unsealing));
}

/** A connection keeps what its client says of itself, so that must not be heavy. */
const MAX_INITIALIZE_WEIGHT = 256 * 1024;

function beginSession({ params, weight = 0 }: RequestMessage, session: Session): Revision {
  const { protocolVersion, clientInfo, capabilities } = params;
  if (weight > MAX_INITIALIZE_WEIGHT) throw invalidParams("The client's description of itself is too large.");
  if (typeof protocolVersion !== "string") throw invalidParams("protocolVersion must be a string.");
  const revision = negotiate(protocolVersion);
  session.begin?.(revision, describeClient(clientInfo, revision.version, capabilities));
  return revision;
}

function answerDirectly(request: PendingRequest, handler: SessionHandler): void {
  const result = handler(request);
  if (!isPromise(result)) return result && request.respond(result);
  result.then(
    (fields) => request.respond(fields!),
    (error) => request.fail(error),
  );
}

/**
 * A call whose function is synchronous is answered before this returns, and costs no promise.
 * @param handle The method's handler as it stands. A call that waits looks it up again, since middleware may be added.
 * @param prepared What must resolve before the call may run.
 */
function startCall(core: DispatchParts, request: PendingRequest, handle: Handler, prepared?: Promise<unknown>): void {
  const { calls, lifecycle } = core;
  const { id, method, params, weight = 0 } = request.message;
  const refusal = calls.refusal(request.caller, weight);
  if (refusal) return request.respond(refusal);

  const running = new RunningCall(request, core.inputs.strategyFor);
  const call: Call = { method, params, id, caller: request.caller, channel: running };
  let outcome;
  try {
    outcome =
      prepared || lifecycle.isUpdating
        ? Promise.all([prepared, lifecycle.updated()]).then(() => core.router.enter(call))
        : handle(call);
  } catch (error) {
    outcome = outcomeOf(error, call, running, core);
  }
  const finishing = isPromise(outcome)
    ? outcome.then(
        (result) => running.finish(result),
        (error) => running.finish(outcomeOf(error, call, running, core)),
      )
    : running.finish(outcome);
  if (finishing) calls.track(running, finishing);
}

function outcomeOf(error: unknown, call: Call, running: RunningCall, { config }: DispatchParts): Outcome {
  const isAbort = () => error === running.signal.reason || (error instanceof Error && error.name === "AbortError");
  // A function that stops when it is told to has done nothing worth logging, and no one waits for its result.
  return running.abandonedAt !== undefined && isAbort() ? {} : describeFailure(error, call, config);
}
