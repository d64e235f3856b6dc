import type { JsonObject } from "../../protocol/messages.js";
import { checkOptions, checkScopes } from "../check-options.js";
import { type AllowRule, byToken, checkAllow, failClosed } from "../components/allow.js";
import { type Call, hasScopes } from "../components/call.js";
import {
  type Access,
  type Component,
  isNamed,
  type PerCaller,
  type Provider,
  type ProviderEvents,
} from "../components/component.js";
import { fitName } from "../components/fit-name.js";
import type { Selector } from "./selector.js";
import { removes, type SelectorUse } from "./selector-uses.js";
import { oncePerComponent } from "./sources.js";

export interface MountOptions {
  /** Joins each name with "_". One that gets too long is cut, and ends in a hash. Resources keep their URIs. */
  prefix?: string;
  /** Scopes that a caller needs for all of it, besides any of its own. */
  scopes?: readonly string[];
  /** A caller for whom this is not true cannot see or use any of it. A component's own `allow` holds too. */
  allow?: AllowRule;
}

/** A provider as a server mounts it: under a prefix, scopes and `allow`, and less what that server has removed. */
export class Mount implements Provider {
  readonly access: Access;
  readonly #source: Provider;
  readonly #mounted: (component: Component) => Component;
  readonly #removed = new Map<string, SelectorUse>();
  readonly #prefix: string;
  #events: ProviderEvents | undefined;

  constructor(source: Provider, options: MountOptions) {
    checkOptions("server.mount()", options, ["prefix", "scopes", "allow"]);
    const { prefix, scopes = [] } = options;
    checkScopes("server.mount()", scopes);
    checkAllow("server.mount()", options.allow);
    const allow =
      options.allow && failClosed(byToken(options.allow), (entry) => this.#events?.config.log({ ...entry, prefix }));
    this.access = { scopes, allow };
    this.#source = source;
    this.#prefix = prefix ? `${prefix}_` : "";
    this.#mounted = oncePerComponent((component) => {
      const named = prefix ? renamed(component, `${prefix}_${component.name}`) : component;
      if (scopes.length === 0 && !allow) return named;
      const own = named.allow;
      return {
        ...named,
        scopes: [...new Set([...scopes, ...named.scopes])],
        allow: allow && own ? (caller) => allow(caller) && own(caller) : (allow ?? own),
      };
    });
  }

  start(events: ProviderEvents) {
    this.#events = events;
    return this.#source.start?.(events);
  }

  components(): readonly Component[] {
    return this.#served(this.#source.components());
  }

  get perCaller(): PerCaller | undefined {
    const source = this.#source.perCaller;
    const { scopes, allow } = this.access;
    // A call from a caller who lacks only scopes must find its component, to be told which those are.
    const mayNeed = ({ caller, method }: Call) =>
      (allow?.(caller) ?? true) && (hasScopes(caller, scopes) || !method.endsWith("/list"));
    return (
      source && {
        acquire: async (call) => (mayNeed(call) ? source.acquire(call) : () => {}),
        components: (caller) => this.#served(source.components(caller)),
        scopes: [...scopes, ...(source.scopes ?? [])],
      }
    );
  }

  subscriptionsChanged(): void {
    this.#source.subscriptionsChanged?.();
  }

  close() {
    return this.#source.close?.();
  }

  mayGain(selector: Selector): boolean {
    const name = typeof selector === "string" ? selector : "name" in selector ? selector.name : undefined;
    // A tag and a URI get no prefix.
    const isPrefixed = name !== undefined && !name.includes(":");
    if (isPrefixed && !name.startsWith(this.#prefix)) return false;
    const own = isPrefixed ? name.slice(this.#prefix.length) : selector;
    return this.#source.mayGain?.(own) ?? this.#source.perCaller !== undefined;
  }

  remove(removal: SelectorUse): void {
    const key = JSON.stringify(removal.selector);
    // The same removal twice says nothing that the first does not.
    if (this.#removed.has(key)) removal.hasRemoved = true;
    else this.#removed.set(key, removal);
  }

  #served(components: readonly Component[]): Component[] {
    const removed = [...this.#removed.values()];
    const isKept = (component: Component) => removed.filter((removal) => removes(removal, component)).length === 0;
    return components.map(this.#mounted).filter(isKept);
  }
}

/** A component under another name. Its calls reach it by its old name. A resource keeps its URI, so that links hold. */
export function renamed<Renamed extends Component>(component: Renamed, newName: string): Renamed {
  const name = isNamed(component) ? fitName(newName) : newName;
  const define = () => ({ ...component.define(), name });
  if (!isNamed(component)) return { ...component, name, define };
  const own = component.key;
  return {
    ...component,
    key: name,
    name,
    define,
    run: (call) => component.run({ ...call, params: { ...call.params, name: own } }),
    complete:
      component.complete &&
      ((call: Call) =>
        component.complete!({
          ...call,
          params: { ...call.params, ref: { ...(call.params.ref as JsonObject), name: own } },
        })),
  };
}

/**
 * A component with another entry in its list. For one of a mounted server, `change` also gets the entry as that
 * server's middleware leaves it, which replacing `define` would miss.
 * @example
 * context.transform((each) => redefined(each, (entry) => ({ ...entry, title: entry.title ?? entry.name })));
 */
export function redefined<Changed extends Component>(
  component: Changed,
  change: (definition: ReturnType<Changed["define"]>) => ReturnType<Changed["define"]>,
): Changed {
  const { origin } = component;
  const apply = change as unknown as (entry: object) => JsonObject;
  let definition: object | undefined;
  return {
    ...component,
    define: () => (definition ??= apply(component.define())),
    origin: origin && { ...origin, redefine: (entry: JsonObject) => apply(origin.redefine?.(entry) ?? entry) },
  };
}
