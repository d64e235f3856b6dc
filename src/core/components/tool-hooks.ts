/** How an extension takes part in the calls of a tool that has its option. */
import type { MaybePromise } from "../../protocol/maybe-async.js";
import type { JsonObject, ToolDefinition } from "../../protocol/messages.js";
import type { Result } from "../../protocol/results.js";
import type { Signature } from "../../schema/signature.js";
import type { Call, Handler } from "./call.js";
import type { Tool } from "./component.js";
import type { ToolOptions } from "./tool-options.js";

/** Checks what the client sent, and gives the function's own arguments, with its context in place. */
export type Prepare = (args: JsonObject, call: Call) => MaybePromise<unknown[]>;

/** Calls the function, and checks and encodes what it returns. */
export type Execute = (values: unknown[], call: Call) => MaybePromise<Result>;

/**
 * Gives the function's own arguments with those that extensions fill.
 * With `generators: false` no generator is started, and using a value that one would yield is an error.
 */
export type Fill = (values: unknown[], options?: { generators?: boolean }) => Promise<unknown[]>;

/** A call is `run`, which is `prepare` and then `execute`. Each hook wraps one of these steps. */
export interface ToolHooks {
  /** Changes the tool's entry in the list. */
  define?(definition: ToolDefinition): ToolDefinition;
  /** Changes the finished tool, for example to give it an `allow` rule or an `arrange`. */
  component?(tool: Tool): Tool;
  run?(call: Call, next: Handler): MaybePromise<Result>;
  prepare?(args: JsonObject, call: Call, next: Prepare): MaybePromise<unknown[]>;
  execute?(values: unknown[], call: Call, next: Execute): MaybePromise<Result>;
}

/** A tool that is being built from a function. */
export interface ToolInfo {
  /** Its own name, without the prefix of any mount. */
  readonly name: string;
  readonly options: ToolOptions;
  /** What the compiler found. A tool with its own `input` may have none. */
  readonly signature: Signature | undefined;
  /** The schema of its arguments, before any `define` hook. */
  inputSchema(): JsonObject;
  /** Text that changes whenever the type of its results does. */
  resultType(): string;
  /** Cuts down and checks, by today's return type, a result that was stored under another `resultType`. */
  recheck(result: JsonObject): Promise<JsonObject>;
  /** The `prepare` step with every hook around it. It can be called once the tool is served. */
  readonly prepare: Prepare;
  /**
   * Filled parameters get their values inside all hooks. This lets `work` have them earlier. If the function is called
   * within `work` it gets the same values, and if not, they are cleaned up when `work` ends.
   */
  readonly withFilled: <Value>(call: Call, work: (fill: Fill) => MaybePromise<Value>) => Promise<Value>;
  /** Whether `execute` has just failed in making a filled value, so that the function never started. Ask once. */
  readonly failedToFill: (call: Call) => boolean;
}

/** Gives the hooks for one tool. What it throws stops start-up, with the tool's place in the source. */
export type ToolWrapper = (tool: ToolInfo) => MaybePromise<ToolHooks>;
