import type { Component, Provider } from "../components/component.js";
import type { Logger } from "../components/logger.js";
import { mismatch, type SelectorUse } from "./selector-uses.js";
import type { ComponentSources } from "./sources.js";

/** A selector that was let through at start-up, because some providers did not yet know their components. */
interface Undecided {
  readonly use: SelectorUse;
  readonly providers: readonly Provider[];
  /** What the server had at start-up, by `idOf`. */
  readonly known: ReadonlySet<string>;
  isReported: boolean;
}

const idOf = ({ kind, key }: Component) => `${kind} ${key}`;

/** Sees to it that a selector which matches nothing does not leave served what its author meant to hide. */
export class SelectorChecks {
  readonly #sources: ComponentSources;
  readonly #log: Logger;
  readonly #undecided = new Set<Undecided>();
  /** The selectors of the removals that have matched, as JSON. To repeat one is no mistake. */
  readonly #removed = new Set<string>();

  constructor(sources: ComponentSources, log: Logger) {
    this.#sources = sources;
    this.#log = log;
  }

  /** A selector that matches nothing is one of `problems`, unless its match may yet come. */
  atStart(all: readonly Component[], problems: string[]): void {
    for (const use of this.#takeUses()) {
      const providers = this.#sources.providers.filter((provider) => provider.mayGain?.(use.selector));
      const message = mismatch(use, all, providers.length > 0);
      if (!message) continue;
      if (providers.length === 0) problems.push(message);
      else {
        this.#log({ level: "warning", message });
        this.#undecided.add({ use, providers, known: new Set(all.map(idOf)), isReported: false });
      }
    }
  }

  /** Logs the new selectors that match nothing, and gives what may be served of `all`. */
  whileRunning(all: readonly Component[]): readonly Component[] {
    for (const use of this.#takeUses()) {
      const isRemoval = use.hasRemoved !== undefined;
      if (use.hasRemoved || (isRemoval && this.#removed.has(JSON.stringify(use.selector)))) continue;
      // A removal that comes just before its match has made room for it.
      const message = mismatch({ ...use, hasRemoved: undefined }, all, !isRemoval);
      if (message) this.#log({ level: "warning", message });
    }
    const withheld = new Set([...this.#undecided].flatMap((each) => this.#withheldBy(each, all)));
    return withheld.size > 0 ? all.filter((component) => !withheld.has(idOf(component))) : all;
  }

  #takeUses(): SelectorUse[] {
    const uses = this.#sources.uses.splice(0);
    for (const { hasRemoved, selector } of uses) if (hasRemoved) this.#removed.add(JSON.stringify(selector));
    return uses;
  }

  /** It is too late to stop start-up for a selector that turns out to match nothing, so what came late is not served. */
  #withheldBy(undecided: Undecided, all: readonly Component[]): string[] {
    const { use, providers, known } = undecided;
    const message = mismatch(use, all, false);
    if (!message) this.#undecided.delete(undecided);
    if (!message || providers.some((provider) => provider.mayGain?.(use.selector))) return [];
    if (!undecided.isReported)
      this.#log({ level: "error", message: `${message} Until it matches, the lists that came late are not served.` });
    undecided.isReported = true;
    const given = providers.flatMap((provider) => provider.components());
    return this.#sources
      .transformed(given, [])
      .map(idOf)
      .filter((id) => !known.has(id));
  }
}
