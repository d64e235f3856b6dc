import { invalidParams } from "../../protocol/errors.js";
import { type Client, isJsonObject, type JsonObject } from "../../protocol/messages.js";
import type { InputRequest } from "../components/call.js";
import type { PendingRequest } from "../dispatch/pending-request.js";
import type { RunningCall } from "../dispatch/running-calls.js";
import { type InputStrategy, type OpenInput, readAnswer, ReplayInterruption } from "./input-requests.js";
import type { RequestStateCodec } from "./request-state.js";
import type { Suspendable, SuspendedCalls } from "./suspended-calls.js";

/**
 * Input on a stateless revision: the request ends with `input_required`, and the client retries it with the answers.
 * Meanwhile the call is suspended. One that may be replayed is stopped instead, and its answers so far travel
 * encrypted in `requestState`. See https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr.
 */
export class MultiRoundTrip implements InputStrategy, Suspendable {
  readonly call: RunningCall;
  readonly #suspended: SuspendedCalls;
  readonly #codec: RequestStateCodec;
  readonly #open = new Set<OpenInput>();
  /** The results that a replayed function must be given again in its next round, by key. */
  readonly #kept: JsonObject;
  #latest: PendingRequest;

  /** @param kept The results that the request's `requestState` held. */
  constructor(
    call: RunningCall,
    request: PendingRequest,
    kept: JsonObject,
    suspended: SuspendedCalls,
    codec: RequestStateCodec,
  ) {
    this.call = call;
    this.#latest = request;
    this.#kept = Object.assign(Object.create(null) as JsonObject, kept);
    this.#suspended = suspended;
    this.#codec = codec;
  }

  get client(): Client {
    return this.#latest.caller.client;
  }

  earlierResults(key: string, { replay }: InputRequest<unknown>): JsonObject | undefined {
    if (!replay) return undefined;
    const responses = responsesOf(this.#latest);
    if (!(key in this.#kept) && Object.hasOwn(responses, key)) this.#kept[key] = responses[key];
    return this.#kept;
  }

  open(input: OpenInput): () => void {
    this.#open.add(input);
    return () => this.#open.delete(input);
  }

  flush(): void {
    const open = [...this.#open];
    if (open.length === 0 || !this.call.request) return;
    const inputRequests = Object.fromEntries(open.map(({ key, request }) => [key, request]));
    const result = (requestState: string) => ({ resultType: "input_required", inputRequests, requestState });
    if (open.every(({ question }) => question.replay)) return this.#stop(result);
    try {
      const state = this.#suspended.add(this, this.call.request);
      this.call.takeRequest()!.respond(result(state));
    } catch (error) {
      for (const input of open) input.reject(error);
    }
  }

  async checkAnswers(retry: PendingRequest): Promise<() => void> {
    const responses = responsesOf(retry);
    const answered = [...this.#open].filter(({ key }) => Object.hasOwn(responses, key));
    const answers = await Promise.all(answered.map(({ key, question }) => readAnswer(question, responses[key])));
    return () => {
      this.#latest = retry;
      for (const [index, input] of answered.entries()) input.resolve(answers[index]);
      this.flush();
    };
  }

  #stop(result: (state: string) => JsonObject): void {
    const request = this.call.takeRequest()!;
    this.call.abandon(new ReplayInterruption("The call will run again from the top once its question is answered."));
    this.#codec.encode(this.#kept, request).then(
      (state) => request.respond(result(state)),
      (error) => request.fail(error),
    );
  }
}

function responsesOf({ message }: PendingRequest): JsonObject {
  const { inputResponses = {} } = message.params;
  if (!isJsonObject(inputResponses)) throw invalidParams("inputResponses must be an object.");
  return inputResponses;
}
