import {
  type CallToolRequestParams,
  type Client,
  CLIENT_CAPABILITIES_META_KEY,
  isSpecType,
  type JSONRPCMessage,
  LOG_LEVEL_META_KEY,
  RELATED_TASK_META_KEY,
  type RequestId,
  type RequestOptions,
  SERVER_INFO_META_KEY,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { CallStreams } from "../../client/call-streams.js";
import { isAnswer, NO_TIMEOUT } from "../../client/remote-client.js";
import { APPS } from "../../extensions/visibility.js";
import { type Call, ErrorCode, type Logger, ToolError } from "../../index.js";
import { detach, type InputRequestMessage, isJsonObject, type JsonObject } from "../../toolkit.js";
import { HeadersFailure, toFailure } from "./failures.js";
import { UpstreamGate, type UpstreamCall } from "./gate.js";
import type { UpstreamRequest } from "./messages.js";
import type { UpstreamOptions } from "./options.js";
import { callAsTask } from "./tasks.js";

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
  readonly #client: Client;
  readonly #questions: boolean;
  readonly #computesHeaders: boolean;
  readonly #events: ForwarderEvents;
  readonly #modern: boolean;
  readonly #streams: CallStreams | undefined;
  /** The call on whose stream each of the upstream's requests came. */
  readonly #askers = new Map<RequestId, UpstreamCall>();
  /** The call that has answered each of the upstream's requests, until the answer is sent. */
  readonly #answerers = new Map<unknown, UpstreamCall>();
  #sent = 0;
  #isRetired = false;

  constructor(client: Client, options: UpstreamOptions, events: ForwarderEvents) {
    this.#client = client;
    this.#questions = options.questions ?? true;
    this.#computesHeaders = "headers" in options && typeof options.headers === "function";
    this.#events = events;
    this.#modern = client.getProtocolEra() === "modern";
    this.#streams = client.transport instanceof CallStreams ? client.transport : undefined;
    this.gate.takesTurns = !this.#modern && (!this.#streams || events.observed.asksUnaddressed);
    if (this.#computesHeaders) this.#sendAnswersInContext(client.transport!);
    client.fallbackRequestHandler = ({ method, params = {} }, { mcpReq }) =>
      this.#askUnprompted({ method, params } as InputRequestMessage, mcpReq.id);
    client.setNotificationHandler("notifications/message", ({ params }) => this.#tell(params, this.gate.addressee()));
  }

  /** Resolves with nothing, and has sent nothing, if the call needs a fresh connection. */
  forward(request: UpstreamRequest, call: Call): Promise<JsonObject | undefined> {
    const { elicitation, sampling, roots } = this.#questions ? call.caller.client.capabilities : ({} as JsonObject);
    // Our caller's own level is applied as each message is passed on.
    const envelope = this.#modern && {
      [CLIENT_CAPABILITIES_META_KEY]: { elicitation, sampling, roots, extensions: APPS },
      [LOG_LEVEL_META_KEY]: "debug",
    };
    const params = { ...request.params, _meta: { ...applicationMeta(call.params._meta), ...envelope } };
    const askable = Boolean(elicitation ?? sampling);
    return this.gate.hold(call, askable, async (upstreamCall) => {
      // On this connection the call's questions would be refused, as another client's cancelled call may still ask.
      // Connecting afresh loses the upstream's state, so that is done only for an upstream that has been seen to ask.
      this.#isRetired ||= askable && this.#events.observed.asksUnaddressed && this.gate.othersAbandoned(upstreamCall);
      if (this.#isRetired) return undefined;
      let answers: JsonObject = {};
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const result = await this.#send({ ...request, params: { ...params, ...answers } }, upstreamCall);
        if (result.resultType !== "input_required") return ownResult(result);
        answers = await answerRound(result, upstreamCall);
      }
      throw new ToolError(`The server behind this one still wanted more after ${MAX_ROUNDS} rounds of questions.`);
    });
  }

  async #send(request: UpstreamRequest, upstreamCall: UpstreamCall): Promise<JsonObject> {
    const { channel, params } = upstreamCall.call;
    // The client adds a token for any listener, and an upstream may then answer with a stream, which costs more.
    const wantsProgress = (params._meta as JsonObject | undefined)?.progressToken !== undefined;
    const id = ++this.#sent;
    const options: RequestOptions = {
      signal: this.#signalOf(upstreamCall),
      timeout: NO_TIMEOUT,
      allowInputRequired: true,
      relatedRequestId: id,
      onprogress: wantsProgress
        ? ({ progress, total, message }) =>
            void upstreamCall.inContext(() => channel.progress(progress, total, message))
        : undefined,
    };
    const unwatch = this.#streams?.watch(id, (message) => this.#take(message, upstreamCall));
    try {
      return await send(this.#client, request, options);
    } catch (error) {
      if (channel.signal.aborted || !isAnswer(error)) this.gate.abandon(upstreamCall);
      channel.signal.throwIfAborted();
      if (!isAnswer(error) && !(error instanceof HeadersFailure)) this.#events.checkConnection();
      throw toFailure(error, request);
    } finally {
      unwatch?.();
    }
  }

  /** The client sends a cancellation from the signal's listener, and a `headers` function must then see this call. */
  #signalOf({ call, inContext }: UpstreamCall): AbortSignal {
    const { signal } = call.channel;
    if (!this.#computesHeaders || signal.aborted) return signal;
    const own = new AbortController();
    signal.addEventListener("abort", () => inContext(() => own.abort(signal.reason)), { once: true });
    return own.signal;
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

async function send(
  client: Client,
  { method, params, inputSchema, asTask }: UpstreamRequest,
  options: RequestOptions,
): Promise<JsonObject> {
  if (method !== "tools/call") return client.request({ method, params }, options);
  if (asTask) return callAsTask(client, params, options);
  // Given the definition, the client mirrors arguments in headers, and never tries a call a second time.
  const toolDefinition = { name: params.name, inputSchema } as Tool;
  return client.callTool(params as CallToolRequestParams, { ...options, toolDefinition });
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

/** The result without what concerns only the upstream. Its `cacheScope` knows nothing of our own `auth`. */
function ownResult(result: JsonObject): JsonObject {
  const { _meta, resultType: _type, cacheScope: _scope, ...fields } = result;
  const { [SERVER_INFO_META_KEY]: _server, [RELATED_TASK_META_KEY]: _task, ...meta } = (_meta ?? {}) as JsonObject;
  return Object.keys(meta).length > 0 ? { ...fields, _meta: meta } : fields;
}

function applicationMeta(meta: unknown): JsonObject {
  return isJsonObject(meta) ? Object.fromEntries(Object.entries(meta).filter(([key]) => !PROTOCOL_KEY.test(key))) : {};
}
