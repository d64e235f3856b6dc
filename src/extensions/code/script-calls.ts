/** The calls that one script makes. Each is an ordinary call by the script's own caller. */
import type { Server } from "../../index.js";
import {
  after,
  type Call,
  type Caller,
  canUse,
  type Channel,
  type ExtensionContext,
  isJsonObject,
  type JsonObject,
  nearestName,
  nestsDeeperThan,
  ProtocolError,
  type Result,
  ScopeError,
  TASKS_EXTENSION,
  type Tool,
  ToolError,
} from "../../toolkit.js";
import type { ToolFinder } from "../tool-search/finder.js";
import type { Countdown } from "./countdown.js";
import { isReadOnly } from "./declarations.js";
import type { CodeSettings } from "./options.js";
import type { Answer, CallRequest, ScriptFailure, InnerCallOutcome } from "./sandbox/messages.js";
import { Semaphore } from "./semaphore.js";
import { outcomeOf } from "./tool-value.js";

export interface ScriptHost {
  server: Server;
  context: ExtensionContext;
  finder: ToolFinder;
  settings: CodeSettings;
  /** The writes of all scripts that have not returned yet. One may outlive its script, and so its request. */
  runningWrites: Set<PromiseLike<unknown>>;
}

/** The script, as its calls see it. */
interface Script {
  /** Aborted when it has ended. */
  signal: AbortSignal;
  time: Countdown;
  stop(reason: ScriptFailure["reason"], text?: string): void;
}

/** A call that has begun, of a tool that is not read-only. */
export interface Write extends CallRequest {
  state: "running" | "done" | "failed";
}

/** Finding near names takes milliseconds in a large server, so a script gets them for only a few of its slips. */
const MAX_NAMES_CORRECTED = 3;
const SUGGESTIONS = 3;

export class ScriptCalls {
  readonly writes: Write[] = [];
  readonly #outer: Call;
  readonly #caller: Caller;
  readonly #host: ScriptHost;
  readonly #script: Script;
  readonly #turns: Semaphore;
  /** The name of each call that is running, by what aborts it. */
  readonly #running = new Map<AbortController, string>();
  readonly #corrections = new Map<string, Promise<string[]>>();

  constructor(outer: Call, host: ScriptHost, script: Script) {
    this.#outer = outer;
    this.#caller = withoutTasks(outer.caller);
    this.#host = host;
    this.#script = script;
    this.#turns = new Semaphore(host.settings.limits.maxConcurrentCalls);
  }

  running(): string[] {
    return [...new Set(this.#running.values())];
  }

  /** Cancels the calls that are running. */
  abort(): void {
    for (const controller of this.#running.keys())
      controller.abort(new ToolError("The script that made this call has ended.", { logLevel: "debug" }));
  }

  /** It never rejects: a failure is an outcome for the script to throw. */
  async make(request: CallRequest): Promise<Answer> {
    const outcome = await this.#turns
      .run(this.#script.signal, () => this.#run(request))
      .catch((): InnerCallOutcome => ({ form: "error", text: "The script has ended." }));
    return { type: "answer", id: request.id, ...outcome };
  }

  async #run(request: CallRequest): Promise<InnerCallOutcome> {
    const { context } = this.#host;
    const { name } = request;
    const controller = new AbortController();
    const { progressToken: _, ..._meta } = (this.#outer.params._meta ?? {}) as JsonObject;
    const channel = this.#channel(controller);
    let call: Call = { method: "tools/call", params: { name }, id: this.#outer.id, caller: this.#caller, channel };
    let write: Write | undefined;
    this.#running.set(controller, name);
    try {
      const tool = this.#toolOf(name) ?? (await this.#refuseName(name));
      call = { ...call, params: { name, arguments: this.#argumentsOf(request), _meta } };
      if (!isReadOnly(tool)) {
        await this.#admitWrite(tool, call);
        this.writes.push((write = { ...request, state: "running" }));
      }
      const outcome = outcomeOf(await (write ? this.#write(call) : context.handle(call)), tool);
      if (write) write.state = outcome.form === "error" ? "failed" : "done";
      return outcome;
    } catch (error) {
      if (write) write.state = "failed";
      // A call that is cancelled has no one to tell, and its function may throw anything as it stops.
      if (this.#script.signal.aborted) throw error;
      const failure = context.describeFailure(error, call);
      return failure instanceof ProtocolError ? { form: "error", text: failure.message } : outcomeOf(failure);
    } finally {
      this.#running.delete(controller);
    }
  }

  async #write(call: Call): Promise<Result> {
    const { context, runningWrites } = this.#host;
    const result = Promise.resolve(context.handle(call));
    runningWrites.add(result);
    return result.finally(() => runningWrites.delete(result));
  }

  #toolOf(name: string): Tool | undefined {
    const { searchName, callName, runName } = this.#host.settings;
    // These names lead to code mode's own tools, even if the server has others that are called so.
    return [searchName, callName, runName].includes(name) ? undefined : this.#host.finder.named(name, this.#outer);
  }

  async #refuseName(name: string): Promise<never> {
    if (!this.#corrections.has(name) && this.#corrections.size < MAX_NAMES_CORRECTED)
      this.#corrections.set(name, this.#namesNear(name));
    const near = (await this.#corrections.get(name)) ?? [];
    const remedy =
      near.length > 0 ? `Did you mean ${near.join(" or ")}?` : `Find one with ${this.#host.settings.searchName}.`;
    throw refusal(`There is no such tool. ${remedy}`);
  }

  /** The nearest in spelling, and then those with the same words. */
  async #namesNear(name: string): Promise<string[]> {
    const { server, finder } = this.#host;
    const usable = server.list("tool", this.#caller);
    const nearest = nearestName(
      name,
      usable.map((tool) => tool.name),
    );
    const spelt = await finder.entriesOf(
      usable.filter((tool) => tool.name === nearest),
      1,
      this.#outer,
    );
    const found = await finder.search(name, SUGGESTIONS, this.#outer);
    return [...new Set([...spelt, ...found].map((entry) => entry.name))].slice(0, SUGGESTIONS);
  }

  #argumentsOf({ json }: CallRequest): JsonObject {
    const { maxDepth } = this.#host.context.config.limits;
    if (nestsDeeperThan(json, maxDepth)) throw refusal(`Its arguments nest more than ${maxDepth} levels deep.`);
    const args: unknown = JSON.parse(json);
    if (isJsonObject(args)) return args;
    throw refusal("It takes one object of named arguments.");
  }

  async #admitWrite(tool: Tool, call: Call): Promise<void> {
    const { context, settings } = this.#host;
    if (settings.writes === "allow") return;
    if (!canUse(tool, call.caller)) throw new ScopeError(tool.scopes);
    if (settings.writes === "deny")
      throw refusal(`It is not marked as read-only, so no script can call it. Use ${settings.callName}.`);
    const question = `Let a script call ${tool.name} with these arguments?\n${JSON.stringify(call.params.arguments)}`;
    if (!(await context.contextFor(call, settings.runName).confirm(question))) this.#script.stop("declined", tool.name);
    this.#script.signal.throwIfAborted();
  }

  /** A call's timeout aborts that call alone. Its progress is dropped, since it is no measure of the script's. */
  #channel(controller: AbortController): Channel {
    const { channel } = this.#outer;
    const { time } = this.#script;
    const { signal } = controller;
    return {
      signal,
      abort: (reason) => controller.abort(reason),
      progress() {},
      log: (level, data) => channel.log(level, data),
      guardAnswers: (key, check) => channel.guardAnswers?.(key, check),
      ask<Reply>(question: Parameters<typeof channel.ask<Reply>>[0]) {
        const answer = new Promise<Reply>((resolve, reject) => {
          signal.throwIfAborted();
          signal.addEventListener("abort", () => reject(signal.reason as Error));
          // To replay the function would be to replay the whole script.
          channel.ask(after(question, (ready) => ({ ...ready, replay: false }))).then(resolve, reject);
        });
        const resume = () => time.resume();
        time.pause();
        answer.then(resume, resume);
        return answer;
      },
    };
  }
}

function refusal(message: string): ToolError {
  return new ToolError(message, { logLevel: "debug" });
}

/** The same caller, as one that cannot be given a task in place of a result. */
function withoutTasks(caller: Caller): Caller {
  const { client } = caller;
  const { [TASKS_EXTENSION]: tasks, ...extensions } = client.capabilities.extensions ?? {};
  if (!tasks) return caller;
  const capabilities = { ...client.capabilities, extensions };
  return { ...caller, headers: caller.headers, client: { ...client, capabilities } };
}
