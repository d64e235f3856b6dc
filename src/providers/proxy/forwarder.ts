import {
  type Client,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  isSpecType,
  type JSONRPCMessage,
  LOG_LEVEL_META_KEY,
  PROTOCOL_VERSION_META_KEY,
  RELATED_TASK_META_KEY,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";
import { CallStreams } from "../../client/call-streams.js";
import { mirroredArguments } from "../../client/mirrored-headers.js";
import { isAnswer } from "../../client/remote-client.js";
import { APPS } from "../../extensions/visibility.js";
import { type Call, ErrorCode, type Logger, ToolError } from "../../index.js";
import { detach, type InputRequestMessage, isJsonObject, type JsonObject } from "../../toolkit.js";
import { HeadersFailure, toFailure } from "./failures.js";
import { UpstreamGate, type UpstreamCall } from "./gate.js";
import type { UpstreamRequest } from "./messages.js";
import type { UpstreamOptions } from "./options.js";
import { type RequestOptions, UpstreamRequests } from "./requests.js";
import { ownResult, wantsInput } from "./results.js";
import { callAsTask } from "./tasks.js";

export const CLIENT_INFO = { name: "plainmcp-proxy", version: "1" };

const MAX_ROUNDS = 100;
/** The pause before going back to an upstream that wants another round but asks nothing. */
const EMPTY_ROUND_MS = 250;
/** The keys of `_meta` that the protocol reserves. They speak of one connection, and not of the call. */
const PROTOCOL_KEY = /^progressToken$|^[^./]+\.(modelcontextprotocol|mcp)(\.[^/]*)?\//;

export interface ForwarderEvents {
  log: Logger;
  /** What earlier connections have shown of the upstream, and this one adds to. */
  observed: { asksUnaddressed: boolean };
  /** A request failed in a way that may mean the connection has. */
  checkConnection(): void;
}

/** Carries calls over one connected client, and brings what the upstream says meanwhile to the right caller. */
export class CallForwarder {
  readonly gate = new UpstreamGate();
  readonly #requests: UpstreamRequests;
  readonly #questions: boolean;
  readonly #computesHeaders: boolean;
  readonly #events: ForwarderEvents;
  /** The upstream's revision, if each request must name it. */
  readonly #statelessVersion: string | undefined;
  /** The call on whose stream each of the upstream's requests came. */
  readonly #askers = new Map<RequestId, UpstreamCall>();
  /** The call that has answered each of the upstream's requests, until the answer is sent. */
  readonly #answerers = new Map<unknown, UpstreamCall>();
  #isRetired = false;

  constructor(client: Client, options: UpstreamOptions, events: ForwarderEvents) {
    this.#requests = new UpstreamRequests(client);
    this.#questions = options.questions ?? true;
    this.#computesHeaders = "headers" in options && typeof options.headers === "function";
    this.#events = events;
    const isModern = client.getProtocolEra() === "modern";
    this.#statelessVersion = isModern ? client.getNegotiatedProtocolVersion() : undefined;
    this.gate.takesTurns = !isModern && (!(client.transport instanceof CallStreams) || events.observed.asksUnaddressed);
    if (this.#computesHeaders) this.#sendAnswersInContext(client.transport!);
    client.fallbackRequestHandler = ({ method, params = {} }, { mcpReq }) =>
      this.#askUnprompted({ method, params } as InputRequestMessage, mcpReq.id);
    client.setNotificationHandler("notifications/message", ({ params }) => this.#tell(params, this.gate.addressee()));
  }

  /** Resolves with nothing, and has sent nothing, if the call needs a fresh connection. */
  forward(request: UpstreamRequest, call: Call): Promise<JsonObject | undefined> {
    const { elicitation, sampling, roots } = this.#questions ? call.caller.client.capabilities : ({} as JsonObject);
    const _meta = applicationMeta(call.params._meta);
    if (this.#statelessVersion) {
      _meta[PROTOCOL_VERSION_META_KEY] = this.#statelessVersion;
      _meta[CLIENT_INFO_META_KEY] = CLIENT_INFO;
      _meta[CLIENT_CAPABILITIES_META_KEY] = { elicitation, sampling, roots, extensions: APPS };
      // Our caller's own level is applied as each message is passed on.
      _meta[LOG_LEVEL_META_KEY] = "debug";
    }
    const params = { _meta, ...request.params };
    const askable = Boolean(elicitation ?? sampling);
    return this.gate.hold(call, askable, async (upstreamCall) => {
      // On this connection the call's questions would be refused, as another client's cancelled call may still ask.
      // Connecting afresh loses the upstream's state, so that is done only for an upstream that has been seen to ask.
      this.#isRetired ||= askable && this.#events.observed.asksUnaddressed && this.gate.othersAbandoned(upstreamCall);
      if (this.#isRetired) return undefined;
      let answers: JsonObject | undefined;
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const result = await this.#send(request, answers ? { ...params, ...answers } : params, upstreamCall);
        if (result.resultType !== "input_required") return result;
        answers = await answerRound(result, upstreamCall);
      }
      throw new ToolError(`The server behind this one still wanted more after ${MAX_ROUNDS} rounds of questions.`);
    });
  }

  /** Gives the checked result, or a modern upstream's questions. */
  async #send(request: UpstreamRequest, params: JsonObject, upstreamCall: UpstreamCall): Promise<JsonObject> {
    const { method, headerParameters, asTask } = request;
    const { call, inContext } = upstreamCall;
    // An upstream that is asked for progress may answer with a stream, which costs more.
    const wantsProgress = (call.params._meta as JsonObject | undefined)?.progressToken !== undefined;
    const mirrors = this.#statelessVersion && headerParameters?.length;
    const options: RequestOptions = {
      cancellation: call.channel,
      inContext,
      headers: mirrors ? mirroredArguments(headerParameters, params.arguments) : undefined,
      onProgress: wantsProgress ? (report) => reportProgress(report, call) : undefined,
      take: (message) => this.#take(message, upstreamCall),
    };
    try {
      const requests = this.#requests;
      const result = await (asTask ? callAsTask(requests, params, options) : requests.send(method, params, options));
      return this.#statelessVersion && wantsInput(result) ? result : ownResult(method, result);
    } catch (error) {
      const { signal } = call.channel;
      if (signal.aborted || !isAnswer(error)) this.gate.abandon(upstreamCall);
      signal.throwIfAborted();
      if (!isAnswer(error) && !(error instanceof HeadersFailure)) this.#events.checkConnection();
      throw toFailure(error, request);
    }
  }

  /** The client sends an answer in the context in which its question came, which may be the shared connection's. */
  #sendAnswersInContext(transport: Transport): void {
    const sendNow = transport.send.bind(transport);
    transport.send = (message, options) => {
      const id = "method" in message ? undefined : message.id;
      const answerer = this.#answerers.get(id);
      this.#answerers.delete(id);
      return answerer ? answerer.inContext(() => sendNow(message, options)) : sendNow(message, options);
    };
  }

  async #askFor(id: RequestId, question: InputRequestMessage, upstreamCall: UpstreamCall): Promise<JsonObject> {
    const answer = await ask(question, upstreamCall);
    if (this.#computesHeaders) this.#answerers.set(id, upstreamCall);
    return answer;
  }

  #take(message: JSONRPCMessage, upstreamCall: UpstreamCall): boolean {
    if (!("method" in message)) return false;
    const isLog = message.method === "notifications/message";
    if (isLog) this.#tell(message.params ?? {}, upstreamCall);
    else if ("id" in message && message.method !== "ping") this.#askers.set(message.id, upstreamCall);
    return isLog;
  }

  #tell({ level, data }: JsonObject, upstreamCall: UpstreamCall | undefined): void {
    if (!upstreamCall) detach(() => this.#events.log({ level: "debug", message: "The upstream server logged", data }));
    else if (isSpecType.LoggingLevel(level))
      void upstreamCall.inContext(() => upstreamCall.call.channel.log(level, data));
  }

  /** Answers a request of a legacy upstream. */
  async #askUnprompted(question: InputRequestMessage, id: RequestId): Promise<JsonObject> {
    const asker = this.#askers.get(id);
    this.#askers.delete(id);
    // A session is shared, and an upstream that learnt one caller's roots would apply them to all.
    if (!this.#questions || !["elicitation/create", "sampling/createMessage"].includes(question.method))
      throw Object.assign(new Error("Method not found"), { code: ErrorCode.methodNotFound });
    if (asker) return this.#askFor(id, question, asker);
    // This upstream does not ask on a call's own stream, so from now on its clients must not overlap.
    this.gate.takesTurns = this.#events.observed.asksUnaddressed = true;
    for (let upstreamCall; (upstreamCall = this.gate.addressee());) {
      upstreamCall.openQuestions++;
      try {
        return await this.#askFor(id, question, upstreamCall);
      } catch (error) {
        // If that call has ended, the question was for another of the same client's.
        if (this.gate.has(upstreamCall) || this.gate.addressee()?.client !== upstreamCall.client) throw error;
      } finally {
        upstreamCall.openQuestions--;
      }
    }
    const message = "A question was not passed on, since there is no telling which client it is for. Try again.";
    this.#events.log({ level: "warning", message });
    throw new Error(message);
  }
}

function reportProgress({ progress, total, message }: JsonObject, { channel }: Call): void {
  void channel.progress(progress as number, total as number, typeof message === "string" ? message : undefined);
}

async function ask(
  { method, params: sent }: InputRequestMessage,
  { call, inContext }: UpstreamCall,
): Promise<JsonObject> {
  const { _meta, elicitationId: _, ...params } = { ...sent };
  const answer = await inContext(() => call.channel.ask({ method, params, read: (result) => result }));
  const task = (_meta as JsonObject | undefined)?.[RELATED_TASK_META_KEY];
  return task ? { ...answer, _meta: { [RELATED_TASK_META_KEY]: task } } : answer;
}

/** Puts a modern upstream's questions to the caller, and gives the members with which the request goes on. */
async function answerRound(
  { inputRequests, requestState }: JsonObject,
  upstreamCall: UpstreamCall,
): Promise<JsonObject> {
  const questions = Object.entries((inputRequests ?? {}) as Record<string, InputRequestMessage>);
  if (questions.length === 0) await new Promise((resolve) => setTimeout(resolve, EMPTY_ROUND_MS));
  const answers = await Promise.all(
    questions.map(async ([key, question]) => [key, await ask(question, upstreamCall)] as const),
  );
  return { inputResponses: Object.fromEntries(answers), requestState };
}

function applicationMeta(meta: unknown): JsonObject {
  return isJsonObject(meta) ? Object.fromEntries(Object.entries(meta).filter(([key]) => !PROTOCOL_KEY.test(key))) : {};
}
