import type { ResourceContents } from "../../protocol/messages.js";
import type { adoptSchema } from "../../schema/custom.js";
import type { linked } from "../../schema/linked.js";
import type { CompiledValue } from "../../schema/signature.js";
import type { ServerConfig } from "../config.js";
import type { Call } from "./call.js";
import type { Context } from "./context.js";
import type { Fillers } from "./fillers.js";
import type { recheck } from "./stored-result.js";

/**
 * The code that only a function with options, a context or a validator needs. Components get it from their server and
 * do not import it, so that a built file of plain functions is without it.
 */
export interface Extras {
  readonly adoptSchema: typeof adoptSchema;
  readonly linked: typeof linked;
  readonly recheck: typeof recheck;
  /** @param owner The component whose function gets it. */
  createContext(call: Call, owner: { name: string; replay: boolean | undefined; environment: Environment }): Context;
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
