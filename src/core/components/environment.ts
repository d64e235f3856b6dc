import type { ResourceContents } from "../../protocol/messages.js";
import type { adoptSchema } from "../../schema/custom.js";
import type { linked } from "../../schema/linked.js";
import type { CompiledValue, Signature } from "../../schema/signature.js";
import type { withSpread } from "../../schema/spreading.js";
import type { ServerConfig } from "../config.js";
import type { Call } from "./call.js";
import type { Context } from "./context.js";
import type { Fillers } from "./fillers.js";
import type { recheck } from "./stored-result.js";
import type { Execute, ToolInfo } from "./tool-hooks.js";

/**
 * The code that only a function with options, a context, a provided value or a validator needs. Components get it from their server and
 * do not import it, so that a built file of plain functions is without it.
 */
export interface Extras {
  readonly adoptSchema: typeof adoptSchema;
  readonly linked: typeof linked;
  readonly recheck: typeof recheck;
  readonly withSpread: typeof withSpread;
  createContext(call: Call, owner: Owner): Context;
  createFilling(signature: Signature, owner: Owner): ToolFilling;
}

/** What a context knows of the component whose function it is given to. */
export interface Owner {
  name: string;
  replay: boolean | undefined;
  environment: Environment;
}

/** How a tool's provided parameters are filled. */
export interface ToolFilling extends Pick<ToolInfo, "withFilled" | "failedToFill"> {
  readonly names: string[] | undefined;
  around(execute: Execute): Execute;
}

/** What a function's context reaches of the server that the function was registered on. */
export interface Environment {
  readonly config: ServerConfig;
  readonly fillers: Fillers;
  readonly extras: Extras;
  /** Logs an error as if the component `name` had thrown it, and gives what the client may read of it. */
  failureMessage(error: unknown, method: string, name: string): string;
  /** What the lifespan yielded. */
  state(): unknown;
  readResource(uri: string, call: Call): Promise<ResourceContents[]>;
  /** Finds what the compiler knows of the `elicit` call that is being made. It must be called from within `callee`. */
  findForm(form: unknown, callee: Function): Promise<CompiledValue>;
}
