import type { Owner } from "./call-context.js";
import type { Call } from "./call.js";
import type { Context } from "./context.js";

/** Typed as a record so that no member is forgotten. `auth` and `state` are what most fillers read. */
// oxfmt-ignore
const DELEGATED: Record<Exclude<keyof Context, "auth" | "state" | "__plainmcp">, true> = {
  signal: true, requestId: true, client: true, connectionId: true, headers: true, debug: true, info: true, warning: true, error: true,
  reportProgress: true, readResource: true, confirm: true, elicit: true, sample: true, listRoots: true,
};

class LazyContext {
  readonly #call: Call;
  readonly #owner: Owner;
  #whole: Context | undefined;

  static {
    for (const key of Object.keys(DELEGATED) as (keyof typeof DELEGATED)[]) {
      Object.defineProperty(this.prototype, key, {
        get(this: LazyContext) {
          return (this.#whole ??= this.#owner.environment.extras.createContext(this.#call, this.#owner))[key];
        },
      });
    }
  }

  constructor(call: Call, owner: Owner) {
    this.#call = call;
    this.#owner = owner;
  }

  get auth() {
    return this.#call.caller.auth;
  }

  get state() {
    return this.#owner.environment.state();
  }
}

/** A context that binds its functions only once one is used, since that would cost more than filling a parameter. */
export const lazyContext = (call: Call, owner: Owner) => new LazyContext(call, owner) as unknown as Context;
