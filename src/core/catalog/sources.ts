import { messageOf, StartupError } from "../../protocol/errors.js";
import type { Component, Provider } from "../components/component.js";
import { type Selector, selects } from "./selector.js";
import type { SelectorUse } from "./selector-uses.js";

/** Gives the component to serve in place of this one, or nothing to leave it out. It is called once for each. */
export type Transform = (component: Component) => Component | undefined;

/** Where a server's components come from: its providers, then its transforms, then what is enabled and disabled. */
export class ComponentSources {
  readonly providers: Provider[] = [];
  /** The selectors that have not yet been checked for a match. */
  readonly uses: SelectorUse[] = [];
  readonly #transforms: Transform[] = [];
  /** Rules also cover components that come later, and the last that applies wins. */
  readonly #rules = new Map<string, { selector: Selector; enabled: boolean }>();

  addTransform(transform: Transform): void {
    this.#transforms.push(oncePerComponent(transform));
  }

  setEnabled(selector: Selector, enabled: boolean): void {
    const key = JSON.stringify(selector);
    this.#rules.delete(key);
    this.#rules.set(key, { selector, enabled });
  }

  /** Every component, whether or not it is enabled. One that a transform throws on is left out, and reported. */
  all(problems: string[]): Component[] {
    return this.transformed(
      this.providers.flatMap((provider) => provider.components()),
      problems,
    );
  }

  transformed(components: Component[], problems: string[]): Component[] {
    for (const transform of this.#transforms) {
      components = components.flatMap((component) => {
        try {
          return transform(component) ?? [];
        } catch (error) {
          const lead =
            error instanceof StartupError ? "" : `The ${component.kind} "${component.key}" cannot be served. `;
          problems.push(lead + messageOf(error));
          return [];
        }
      });
    }
    return components;
  }

  /** `component` after every transform that keeps it. */
  asIfKept(component: Component): Component {
    return this.#transforms.reduce((current, transform) => {
      try {
        return transform(current) ?? current;
      } catch {
        return current;
      }
    }, component);
  }

  enabled(components: readonly Component[]): readonly Component[] {
    const rules = [...this.#rules.values()];
    if (rules.length === 0) return components;
    return components.filter(
      (component) => rules.findLast(({ selector }) => selects(selector, component))?.enabled ?? true,
    );
  }

  /** Whether a provider may have something that `selector` matches, and that is not known yet. */
  mayGain(selector: Selector): boolean {
    return this.providers.some((provider) => provider.mayGain?.(selector));
  }
}

/** `change` with a memory, so that a component that has not changed keeps its identity. */
export function oncePerComponent<Changed>(change: (component: Component) => Changed): typeof change {
  const changed = new WeakMap<Component, Changed>();
  return (component) => {
    if (!changed.has(component)) changed.set(component, change(component));
    return changed.get(component) as Changed;
  };
}
