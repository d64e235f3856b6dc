/** The schemas and classes that a signature refers to, as values of the running program. */
import { messageOf, StartupError } from "../../protocol/errors.js";
import type { ClassValidator, Reference, SchemaValidator, Source } from "../signature.js";
import { pathOf } from "../wording.js";
import type { Class, DecoratedClass } from "./classes.js";
import { beyondJson, isTypeBox, TypeBoxSchema } from "./libraries/typebox.js";
import { isRefined, isSchema, type Schema, schemaAt } from "./schemas.js";

const NOT_INJECTED =
  "To reach it, start with `plainmcp run`, build with `plainmcp build` or `plainmcp tsc`, or add `plainmcp/plugin` to Vitest or your bundler.";
const NOT_FOUND = "Export it from its module and its package, and rebuild that package.";

export class ReferencedValues {
  readonly #references: Map<string, Reference>;
  readonly #source: Source;
  readonly #values = new Map<string, unknown>();

  /**
   * Throws a `StartupError` that names each reference that cannot be reached.
   * @param injected A function for each of the call's references, if a loader or a build has put them in.
   */
  constructor(references: Reference[], injected: readonly unknown[] | undefined, source: Source) {
    this.#source = source;
    this.#references = new Map(references.map((reference) => [reference.id, reference]));
    const faults = new Set<string>();
    for (const reference of references) {
      const problem = injected ? this.#read(reference, injected) : NOT_INJECTED;
      if (problem) faults.add(this.#fault(reference.id, problem));
    }
    if (faults.size > 0) throw new StartupError([...faults].join("\n"));
  }

  get(id: string): unknown {
    return this.#values.get(id);
  }

  schema({ reference, path = [] }: SchemaValidator): Schema {
    const fail = (problem: string) => new StartupError(this.#fault(reference, problem));
    const value = this.get(reference);
    const unchecked = isTypeBox(value) && beyondJson(value);
    if (unchecked)
      throw fail(`It holds ${unchecked}, which only TypeBox can check. Pass a Standard Schema that does as \`input\`.`);
    const root = isTypeBox(value) ? new TypeBoxSchema(value) : value;
    if (!isSchema(root)) throw fail(`It is no schema when the server starts. ${NOT_FOUND}`);
    const schema = schemaAt(root, path);
    if (schema) return schema;
    const part = pathOf(path.map((key) => key ?? 0));
    throw fail(
      `The type takes \`${part}\` out of it, which a transform or a union keeps from being checked alone. ` +
        "Use the whole type, or make a schema for this one.",
    );
  }

  /** Throws if an object's schema, which is not going to run, has a rule beside those of its properties. */
  assertUnrefined(validator: SchemaValidator): void {
    if (!isRefined(this.schema(validator))) return;
    const { reference, path = [] } = validator;
    const object = path.length > 0 ? `\`${pathOf(path.map((key) => key ?? 0))}\`` : "the whole object";
    const problem =
      `The type takes it apart, as Partial, Pick, Omit and a deep partial do, so the refinement of ${object} cannot run. ` +
      "Use the whole type, or make a schema for this one with the rules that it needs.";
    throw new StartupError(this.#fault(reference, problem));
  }

  class({ reference, libraries }: ClassValidator): DecoratedClass {
    const Class = this.get(reference) as Class;
    try {
      new Class();
    } catch (error) {
      const problem = `Its constructor throws when it is given no arguments (${messageOf(error)}). Make them optional.`;
      throw new StartupError(this.#fault(reference, problem));
    }
    return { Class, ...Object.fromEntries(Object.entries(libraries).map(([name, id]) => [name, this.get(id)])) };
  }

  /** Gives the problem, if there is one. */
  #read({ id, index }: Reference, injected: readonly unknown[]): string | undefined {
    try {
      const value = (injected[index ?? -1] as (() => unknown) | undefined)?.();
      this.#values.set(id, value);
      return value === undefined ? `It is undefined when the server starts. ${NOT_FOUND}` : undefined;
    } catch (error) {
      return `It cannot be read when the server starts (${messageOf(error)}). Define and export it before that.`;
    }
  }

  #fault(id: string, problem: string): string {
    const { file, line } = this.#source;
    return `${file}:${line}: The rules of \`${this.#references.get(id)!.name}\` cannot be enforced. ${problem}`;
  }
}
