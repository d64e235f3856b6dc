import { admissionProblem, type Component, type Provider } from "../components/component.js";
import { messageOf, StartupError } from "../../protocol/errors.js";
import { removes, type SelectorUse } from "./selector-uses.js";

/** Builds the components of one registration. Each may fail by itself. */
export type Registration = () => Promise<Promise<Component>[]>;

/** A server's own functions. Registering is synchronous and compiling is not, so changes queue up until `settle`. */
export class Registry implements Provider {
  readonly #components = new Map<string, Component>();
  readonly #queue: (Registration | { remove: SelectorUse })[] = [];

  get settled(): boolean {
    return this.#queue.length === 0;
  }

  components(): Component[] {
    return [...this.#components.values()];
  }

  add(registration: Registration): void {
    this.#queue.push(registration);
  }

  remove(removal: SelectorUse): void {
    this.#queue.push({ remove: removal });
  }

  /** Applies the queued changes in order. What is sound takes effect, and then every fault is thrown as one. */
  async settle(): Promise<void> {
    const faults = new Set<string>();
    const note = (error: unknown) => void faults.add(messageOf(error));
    const build = async (registration: Registration) =>
      Promise.all(((await registration().catch(note)) ?? []).map((component) => component.catch(note)));

    // All are started at once, so that they share one run of the compiler.
    const changes = await Promise.all(
      this.#queue.splice(0).map(async (change) => (typeof change === "function" ? build(change) : change)),
    );
    for (const change of changes) {
      if (!Array.isArray(change)) this.#drop(change.remove);
      else for (const component of change) if (component) this.#admit(component, faults);
    }
    if (faults.size > 0) throw new StartupError([...faults].join("\n"));
  }

  #admit(component: Component, faults: Set<string>): void {
    const key = `${component.kind} ${component.key}`;
    const problem = admissionProblem(component, this.#components.has(key));
    if (problem) faults.add(problem);
    else this.#components.set(key, component);
  }

  #drop(removal: SelectorUse): void {
    for (const [key, component] of this.#components) if (removes(removal, component)) this.#components.delete(key);
  }
}
