import { StartupError } from "../../protocol/errors.js";
import { failClosed } from "../components/allow.js";
import type { Caller } from "../components/call.js";
import {
  admissionProblem,
  canUse,
  COMPONENT_KINDS,
  type Component,
  type ComponentKind,
  type ComponentOf,
  isRestricted,
  type PerCaller,
  type Resource,
  type Template,
} from "../components/component.js";
import type { Logger } from "../components/logger.js";
import { detach } from "../detach.js";
import { ComponentSet } from "./component-set.js";
import { acquireAll } from "./per-caller.js";
import type { SelectorChecks } from "./selector-checks.js";
import { ComponentSources, oncePerComponent } from "./sources.js";
import { TemplateIndex } from "./template-index.js";

/** The components that a server now serves, indexed for look-up. It follows its sources whenever it is read. */
export class Catalog {
  readonly sources = new ComponentSources();
  /** `Server` sets it. A built file of functions can have no selectors, and so leaves out the code. */
  selectorChecks: SelectorChecks | undefined;
  readonly #log: Logger;
  readonly #onChange: (kinds: ComponentKind[]) => void;
  readonly #sets = setsOf([], []);
  #all: readonly Component[] = [];
  #templates: TemplateIndex | undefined;
  /** What has been made of each caller's own components, by the first of them, so that it goes when they do. */
  #owned = new WeakMap<Component, Owned>();
  /** An `allow` may come from an option, an extension or a provider. Past this point, none throws. */
  readonly #guarded = oncePerComponent((component): Component => {
    const { allow, kind, key } = component;
    const log: Logger = (entry) => this.#log({ ...entry, [kind]: key });
    return allow ? { ...component, allow: failClosed(allow, log) } : component;
  });
  #state: "unopened" | "current" | "stale" = "unopened";

  constructor(log: Logger, onChange: (kinds: ComponentKind[]) => void) {
    this.#log = log;
    this.#onChange = onChange;
  }

  /** Begins to serve what the providers, which have started, now hold. Throws if any of it cannot be served. */
  open(): void {
    const problems: string[] = [];
    const all = this.sources.all(problems);
    const complete = arranged(all, problems);
    setsOf(complete, problems);
    if (problems.length === 0) this.selectorChecks?.atStart(complete, problems);
    if (problems.length > 0) throw new StartupError(problems.join("\n"));
    this.#replace(all, problems);
  }

  /** The sources now give something else. Many changes in one tick make one notification. */
  invalidate(): void {
    if (this.#state !== "current") return;
    this.#state = "stale";
    detach(() => queueMicrotask(() => this.#refresh()));
  }

  all(): Component[] {
    return COMPONENT_KINDS.flatMap((kind) => this.list(kind));
  }

  includingDisabled(): readonly Component[] {
    this.#refresh();
    return this.#all;
  }

  /** What a component that no source gives would be, if it were served. */
  asIfServed(component: Component): Component {
    return this.#guarded(this.sources.asIfKept(component));
  }

  /** The components of one kind that `caller` may use, or all. It is the same array for as long as they are the same. */
  list<Kind extends ComponentKind>(kind: Kind, caller?: Caller): readonly ComponentOf<Kind>[] {
    const shared = this.#set(kind).visibleTo(caller);
    const own = this.#ownedBy(caller)?.sets[kind].visibleTo(caller);
    return (own?.length ? [...shared, ...own] : shared) as readonly ComponentOf<Kind>[];
  }

  /** The components that callers have of their own, if some provider has such. */
  get perCaller(): PerCaller | undefined {
    const sources = this.#perCallerSources();
    if (sources.length === 0) return undefined;
    return {
      acquire: (call) => acquireAll(sources, call),
      components: (caller) =>
        Object.values(this.#ownedBy(caller)?.sets ?? {}).flatMap((set) => set.visibleTo(undefined)),
      scopes: sources.flatMap(({ scopes = [] }) => scopes),
    };
  }

  /** Whether callers may get different lists of this kind. */
  variesByCaller(kind: ComponentKind): boolean {
    return this.list(kind).some(isRestricted) || this.perCaller !== undefined;
  }

  /** Every scope that some component needs. */
  scopes(): string[] {
    return [
      ...new Set([...COMPONENT_KINDS.flatMap((kind) => this.#set(kind).scopes), ...(this.perCaller?.scopes ?? [])]),
    ];
  }

  /** A shared component, or else one of the caller's own. */
  find<Kind extends ComponentKind>(kind: Kind, key: string, caller?: Caller): ComponentOf<Kind> | undefined {
    const found = this.#set(kind).byKey.get(key) ?? this.#ownedBy(caller)?.sets[kind].byKey.get(key);
    return found as ComponentOf<Kind> | undefined;
  }

  /** The resource at `uri`, or else the most specific template that matches it. Shared ones come first. */
  findResource(uri: string, caller?: Caller): Resource | Template | undefined {
    const shared =
      this.find("resource", uri) ?? (this.#templates ??= new TemplateIndex(this.list("template"))).find(uri);
    return shared ?? this.find("resource", uri, caller) ?? this.#ownedBy(caller)?.templates.find(uri);
  }

  /** Whether `caller` may be told that the resource at `uri` has changed. */
  mayHearOf(uri: string, caller: Caller): boolean {
    try {
      const resource = this.findResource(uri, caller);
      // A resource that is gone or disabled no longer says which scopes it needed.
      return resource ? canUse(resource, caller) : !caller.auth;
    } catch {
      return false;
    }
  }

  #set(kind: ComponentKind): ComponentSet {
    if (this.#state === "stale") this.#refresh();
    return this.#sets[kind];
  }

  #perCallerSources(): PerCaller[] {
    return this.sources.providers.flatMap((provider) => provider.perCaller ?? []);
  }

  #ownedBy(caller: Caller | undefined): Owned | undefined {
    const given = caller ? this.#perCallerSources().flatMap((source) => source.components(caller)) : [];
    if (!given[0]) return undefined;
    if (this.#state === "stale") this.#refresh();
    const known = this.#owned.get(given[0]);
    if (known?.given.length === given.length && known.given.every((each, index) => each === given[index])) return known;
    const problems: string[] = [];
    const free = this.#served(this.sources.transformed(given, problems), problems).filter((component) => {
      const problem = admissionProblem(component, this.#sets[component.kind].byKey.has(component.key));
      if (problem) problems.push(problem);
      return !problem;
    });
    const sets = setsOf(free, problems);
    for (const message of problems) this.#log({ level: "error", message });
    const owned = { given, sets, templates: new TemplateIndex(sets.template.visibleTo(undefined) as Template[]) };
    this.#owned.set(given[0], owned);
    return owned;
  }

  #served(all: readonly Component[], problems: string[]): readonly Component[] {
    return arranged(this.sources.enabled(all).map(this.#guarded), problems);
  }

  /** Once the server is running, what cannot be served is logged, and the rest goes on. */
  #refresh(): void {
    if (this.#state !== "stale") return;
    this.#state = "current";
    const problems: string[] = [];
    const all = this.sources.all(problems);
    const changed = this.#replace(this.selectorChecks?.whileRunning(all) ?? all, problems);
    for (const message of problems) this.#log({ level: "error", message });
    this.#onChange(changed);
  }

  #replace(all: readonly Component[], problems: string[]): ComponentKind[] {
    this.#state = "current";
    this.#owned = new WeakMap();
    this.#all = all.map(this.#guarded);
    const sets = setsOf(this.#served(all, problems), problems, this.#sets);
    const changed = COMPONENT_KINDS.filter((kind) => !sets[kind].equals(this.#sets[kind]));
    for (const kind of changed) this.#sets[kind] = sets[kind];
    if (changed.includes("template")) this.#templates = undefined;
    return changed;
  }
}

type Sets = Record<ComponentKind, ComponentSet>;

/** One caller's own components, as the providers gave them and as they are served. */
interface Owned {
  given: readonly Component[];
  sets: Sets;
  templates: TemplateIndex;
}

function arranged(components: readonly Component[], problems: string[]): readonly Component[] {
  for (const arrange of new Set(components.map((component) => component.arrange)))
    components = arrange?.(components, problems) ?? components;
  return components;
}

/** Sorts components by kind. Of two with one key, the one that is already `served` is kept, or else the first. */
function setsOf(components: readonly Component[], problems: string[], served?: Sets): Sets {
  const sets = Object.fromEntries(COMPONENT_KINDS.map((kind) => [kind, new ComponentSet()])) as Sets;
  for (const component of components) {
    const { kind, key } = component;
    const problem = admissionProblem(component, sets[kind].byKey.has(key));
    if (problem) problems.push(problem);
    if (!problem || served?.[kind].byKey.get(key) === component) sets[kind].byKey.set(key, component);
  }
  return sets;
}
