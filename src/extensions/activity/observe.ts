import {
  AuthorizationError,
  type Call,
  type ExtensionContext,
  findInexact,
  type JsonObject,
  NotFoundError,
  onReference,
  plainResult,
  ProtocolError,
  ReplayInterruption,
  ScopeError,
  type Tool,
  type ToolDefinition,
  ToolError,
  ValidationError,
} from "../../toolkit.js";
import type { Server } from "../../index.js";
import { errorText } from "./error-text.js";
import { clip, excerpt } from "./excerpt.js";
import { refusalsOf } from "./refusals.js";
import type { ObservedCall, CallState, Repeatable, ReportedOutcome, Values } from "./report.js";

const MAX_NAME_LENGTH = 64;
/** Most calls end sooner, and so never need their signal, which costs more than all the rest of observing them. */
const QUICK_MS = 50;
const MAX_REPEATABLE_LENGTH = 50_000;

export interface ObserveOptions {
  /** Without this, nothing is told that a caller or a tool wrote. */
  values: boolean;
  /** Whether to tell what is needed to make each call again. */
  repeatable?: boolean;
  report(event: ObservedCall): void;
}

/** Tells `report` of each tool call as it starts, when it is cancelled, and as it ends. */
export function observe(server: Server, context: ExtensionContext, options: ObserveOptions): void {
  /** The calls of tools such as `call_tool`, which middleware may meet again as calls of other tools. */
  const intercepted = new WeakMap<Call["channel"], Observation>();
  let lastKey = 0;

  function toolOf(call: Call): CalledTool | undefined {
    const definition = context.declaredTools.get(call.params.name as string);
    return definition ? { name: definition.name, define: () => definition } : (server.componentOf(call) as Tool);
  }

  async function watch(call: Call, next: () => Promise<JsonObject>): Promise<JsonObject> {
    const observation = intercepted.get(call.channel) ?? new Observation(++lastKey, call, options);
    observation.start(call, toolOf(call));
    try {
      const result = await next();
      observation.returned(result);
      return result;
    } catch (error) {
      observation.threw(error);
      throw error;
    }
  }

  server.use((call, next) => (call.method === "tools/call" ? watch(call, next) : next()), {
    outermost: true,
    sameForAll: true,
  });
  context.intercept(
    "tools/call",
    (call, next) => {
      if (!context.declaredTools.has(call.params.name as string)) return next(call);
      const observation = new Observation(++lastKey, call, options);
      intercepted.set(call.channel, observation);
      observation.start(call, toolOf(call));
      return (async () => next(call))().then(
        (result) => {
          if (!observation.hasEnded) observation.returned(plainResult(result));
          return result;
        },
        (error: unknown) => {
          if (!observation.hasEnded) observation.threw(error);
          throw error;
        },
      );
    },
    { outermost: true },
  );
}

interface CalledTool {
  name: string;
  define(): ToolDefinition;
}

/** One call, from its start to its end. */
class Observation {
  hasEnded = false;
  readonly #key: number;
  readonly #options: ObserveOptions;
  readonly #call: Call;
  readonly #timer: ReturnType<typeof setTimeout>;
  readonly #client: string | undefined;
  readonly #startedAt = Date.now();
  readonly #startedMs = performance.now();
  #tool: CalledTool | undefined;
  #name: unknown;
  #sent: Values | undefined;
  #repeat: string | undefined;
  #reference: string | undefined;
  #isCancelled = false;

  constructor(key: number, call: Call, options: ObserveOptions) {
    this.#key = key;
    this.#options = options;
    this.#client = clientName(call.caller.client.name);
    this.#call = call;
    this.#timer = setTimeout(() => this.#watchCancellation(), QUICK_MS);
  }

  #watchCancellation(): void {
    const { signal } = this.#call.channel;
    const note = () => {
      // A time-out and a shutdown abort the signal too, but with a `ToolError`.
      this.#isCancelled = isAbortError(signal.reason);
      if (this.#isCancelled && !this.hasEnded) this.#report("cancelled");
    };
    if (signal.aborted) note();
    else signal.addEventListener("abort", note);
  }

  /** The values are copied now, since the function may change what it is given. */
  start(call: Call, tool: CalledTool | undefined): void {
    const { values, repeatable } = this.#options;
    this.#tool = tool;
    this.#name = call.params.name;
    this.#sent = values ? sentValues(call) : undefined;
    this.#repeat = repeatable ? repeatOf(call) : undefined;
    this.#report("running");
  }

  returned(result: JsonObject): void {
    // A call that has become a task has not run yet. Its run comes by later.
    if (result.resultType === "task") return this.#withdraw();
    const outcome = result.isError ? "error" : this.#isCancelled ? "cancelled" : "ok";
    // Middleware can answer for a tool that the server does not have.
    const answered = outcome === "ok" && typeof this.#name === "string" ? this.#name : undefined;
    const tool = this.#tool?.name ?? (answered && clip(answered, MAX_NAME_LENGTH));
    this.#end(outcome, { tool }, () => ({ result: excerpt(result.structuredContent ?? result.content ?? result) }));
  }

  threw(error: unknown): void {
    // A `replay` function that stops to ask runs again with the answer.
    if (error instanceof ReplayInterruption) return this.#withdraw();
    const outcome = this.#outcomeOf(error);
    onReference(this.#call, (reference) => {
      this.#reference = reference;
      if (this.hasEnded) this.#options.report({ kind: "reference", key: this.#key, reference });
    });
    const fields = {
      errorName: error instanceof Error ? clip(String(error.name), MAX_NAME_LENGTH) : undefined,
      refusals: error instanceof ValidationError ? refusalsOf(error, this.#tool?.define(), this.#sent) : undefined,
    };
    this.#end(outcome, fields, () => ({ error: errorText(error, outcome === "exception") }));
  }

  #outcomeOf(error: unknown): ReportedOutcome {
    if (error instanceof NotFoundError && !this.#tool) return "unknown";
    if (error instanceof ValidationError) return "refused";
    if (error instanceof AuthorizationError || error instanceof ScopeError) return "denied";
    if (error instanceof ToolError || error instanceof ProtocolError) return "error";
    return isAbortError(error) && this.#call.channel.signal.aborted ? "cancelled" : "exception";
  }

  #withdraw(): void {
    this.hasEnded = true;
    clearTimeout(this.#timer);
    this.#options.report({ kind: "withdrawn", key: this.#key });
  }

  #end(outcome: ReportedOutcome, fields: Partial<CallState>, values: () => Partial<Values>): void {
    this.hasEnded = true;
    clearTimeout(this.#timer);
    this.#report(outcome, fields, this.#sent && values());
  }

  #report(outcome: ReportedOutcome, fields?: Partial<CallState>, values?: Partial<Values>): void {
    const call: CallState = {
      tool: fields?.tool ?? this.#tool?.name,
      client: this.#client,
      startedAt: this.#startedAt,
      durationMs: this.hasEnded ? performance.now() - this.#startedMs : undefined,
      outcome,
      errorName: fields?.errorName,
      reference: this.#reference,
      refusals: fields?.refusals,
      values: this.#sent && JSON.stringify({ ...this.#sent, ...values }),
      repeat: this.#repeat,
    };
    this.#options.report({ kind: "call", key: this.#key, call });
  }
}

function isAbortError(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}

let lastClient: string | undefined;

/** Most calls come from the client that made the one before, and a copy of its name costs more than a comparison. */
function clientName(name: string | undefined): string | undefined {
  return name === lastClient ? lastClient : (lastClient = name && clip(name, MAX_NAME_LENGTH));
}

function sentValues({ params, caller }: Call): Values {
  return {
    name: excerpt(params.name),
    subject: excerpt(caller.auth?.subject),
    arguments: excerpt(params.arguments ?? {}),
  };
}

/** Nothing if the call is too large to keep, or if parsing it may have changed one of its numbers. */
function repeatOf({ params: { name, arguments: args }, caller: { auth } }: Call): string | undefined {
  if (typeof name !== "string" || findInexact(args)) return undefined;
  const { subject, scopes, claims } = auth ?? {};
  const repeatable: Repeatable = { name, arguments: args ?? {}, subject, scopes, claims };
  try {
    const json = JSON.stringify(repeatable);
    return json.length <= MAX_REPEATABLE_LENGTH ? json : undefined;
  } catch {
    // A verifier can put anything in the claims, such as a bigint.
    return undefined;
  }
}
