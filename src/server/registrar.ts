import { AuthorizationError, ScopeError } from "../protocol/errors.js";
import type { ResourceContents } from "../protocol/messages.js";
import { plainResult } from "../protocol/results.js";
import { type FindInSource, locate } from "../core/compiled.js";
import type { Environment, Extras } from "../core/components/environment.js";
import { notARefusal } from "../core/components/refusal.js";
import type { ToolWrapper } from "../core/components/tool-hooks.js";
import { failureMessage } from "../core/dispatch/failure.js";
import { failureConfigOf } from "../core/extension.js";
import type { ServerCore } from "../core/server-core.js";

/** A server, as the functions that are registered on it need it. */
export interface Registrar extends Environment {
  readonly toolWrappers: ReadonlyMap<string, ToolWrapper>;
}

const registrars = new WeakMap<Environment["config"], Registrar>();

/** That of the server whose `config` this is. */
export const registrarOf = (config: Environment["config"]): Registrar => registrars.get(config)!;

export function createRegistrar(core: ServerCore, findInSource: FindInSource | undefined, extras: Extras): Registrar {
  const registrar: Registrar = {
    config: core.config,
    fillers: core.fillers,
    extras,
    toolWrappers: core.toolWrappers,
    state: () => core.lifecycle.state,
    failureMessage: (error, method, name) => failureMessage(error, method, name, failureConfigOf(core)),
    findForm: (value, callee) => locate({ callee, value, isType: true }, findInSource)(),
    async readResource(uri, call) {
      try {
        const result = await core.handle({ ...call, method: "resources/read", params: { uri }, nested: true });
        return plainResult(result).contents as ResourceContents[];
      } catch (error) {
        // After a 403 a client would get a better token and call again, though this function has already begun.
        throw error instanceof ScopeError ? new AuthorizationError(error.message) : notARefusal(error);
      }
    },
  };
  core.environment = registrar;
  registrars.set(core.config, registrar);
  return registrar;
}
