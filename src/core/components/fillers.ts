/** The parameters that extensions fill by name, and what that makes of a function's signature. */
import { StartupError } from "../../protocol/errors.js";
import type { MaybePromise } from "../../protocol/maybe-async.js";
import type { FilledParameter, Parameter, Signature } from "../../schema/signature.js";
import { reaches } from "../../schema/types.js";
import type { Context } from "./context.js";
import { located } from "./faults.js";

export interface ParameterFiller {
  /**
   * Gives one call's value, or a promise of it, or a generator that yields it once. The generator goes on when the
   * function has ended, with the function's exception if there is one, and what it throws then fails the call.
   */
  make(ctx: Context): unknown;
  /** Hears of each function that has the parameter, as it is built. What it throws stops start-up. */
  check?(signature: Signature): MaybePromise<void>;
}

/** One server's fillers. */
export class Fillers {
  readonly #byName = new Map<string, ParameterFiller>();
  /** The parameters of the functions that have been built, which it is too late to fill. */
  readonly #built = new Set<string>();

  add(name: string, filler: ParameterFiller): void {
    if (this.#byName.has(name)) throw new StartupError(`\`${name}\` is already provided. Remove one of the two.`);
    if (this.#built.has(name)) {
      throw new StartupError(
        `A function that takes \`${name}\` is already being served without it. Provide it before the server starts.`,
      );
    }
    this.#byName.set(name, filler);
  }

  get(name: string): ParameterFiller {
    return this.#byName.get(name)!;
  }

  /**
   * The signature as clients should meet it: without the parameters that are filled, or the faults in their types.
   * @param hasInput Its first parameter takes what the author's own schema parses.
   */
  async applyTo(signature: Signature, hasInput = false): Promise<Signature> {
    for (const { parameters } of signature.overloads ?? [signature])
      for (const parameter of parameters) for (const name of namesOf(parameter)) this.#built.add(name);
    if (this.#byName.size === 0) return signature;
    const lists = (signature.overloads ?? [signature]).map(({ parameters }) => parameters);
    const filled = [...this.#byName.keys()].flatMap(
      (name) => lists.map((parameters) => placesOf(name, parameters)).find((places) => places.length > 0) ?? [],
    );
    if (filled.length === 0) return signature;
    for (const each of filled) {
      const obstacle = lists
        .map((list) =>
          lists.length > 1 && !isInPlace(each, list) ? MISPLACED : obstacleTo(each, list[each.index]!, hasInput),
        )
        .find(Boolean);
      const subject = `\`${each.name}\` cannot be provided to ${signature.name ? `\`${signature.name}\`` : "this function"}`;
      if (obstacle) throw new StartupError(located(signature.source, `${subject}: ${obstacle}`));
      await this.get(each.name).check?.(signature);
    }
    const names = filled.map(({ name }) => name);
    const isOffered = (path: string) => !names.includes(path.split(/[.[]/)[0]!);
    const faults = signature.faults?.filter(({ argument }) => argument === undefined || isOffered(argument));
    const withheld = signature.withheld?.filter(isOffered);
    const offered = lists.map((list) => list.map((parameter) => without(parameter, names)));
    const needsValue = (each: Parameter) =>
      "type" in each &&
      reaches(each.type, signature.definitions, (type) => Boolean(type.validators ?? type.instanceOf));
    return {
      ...signature,
      parameters: offered[0]!,
      overloads: signature.overloads?.map((overload, index) => ({ ...overload, parameters: offered[index]! })),
      // A schema or a class that only a filled parameter's type comes from need not be reached.
      references: offered.flat().some(needsValue) ? signature.references : { result: signature.references?.result },
      faults: faults?.length ? faults : undefined,
      omitted: signature.omitted?.filter(isOffered),
      withheld: withheld?.length ? withheld : undefined,
      filled,
    };
  }
}

const nameOf = (parameter: Parameter) => ("name" in parameter ? parameter.name : undefined);

/** The names by which a parameter, or a part of it, can be filled. */
function namesOf(parameter: Parameter): string[] {
  const leftOut = ("leftOut" in parameter && parameter.leftOut) || [];
  if (parameter.kind === "spread") return [...parameter.type.properties.map(({ name }) => name), ...leftOut];
  const name = nameOf(parameter);
  return name === undefined ? leftOut : [name, ...leftOut];
}

function placesOf(name: string, parameters: Parameter[]): FilledParameter[] {
  return parameters.flatMap((parameter, index) =>
    namesOf(parameter).includes(name) ? [{ name, index, isKey: nameOf(parameter) !== name }] : [],
  );
}

const MISPLACED = "its overloads do not all have it in the same place. Wrap it in a function with one signature.";

/** Whether an overload can be filled as another is. A branch of a destructured union need not have the key. */
function isInPlace({ name, index, isKey }: FilledParameter, parameters: Parameter[]): boolean {
  const places = placesOf(name, parameters);
  if (places.length === 0) return isKey && parameters[index]?.kind === "spread";
  return places.every((place) => place.index === index && place.isKey === isKey);
}

function obstacleTo({ index, isKey }: FilledParameter, parameter: Parameter, hasInput: boolean): string | undefined {
  if (hasInput && index === 0)
    return isKey ? undefined : "its first parameter takes the `input`. Make this the second, or rename it.";
  if (parameter.kind === "refused" && parameter.rest) return "it is a rest parameter. Take one value.";
  if (!isKey) return undefined;
  if (parameter.kind !== "spread")
    return "the parameter that has it is optional, or is not one plain object. Take it as a parameter of its own.";
  if (parameter.type.validators) return "a schema checks the object that has it. Take it as a parameter of its own.";
  return undefined;
}

function without(parameter: Parameter, names: string[]): Parameter {
  if (!namesOf(parameter).some((name) => names.includes(name))) return parameter;
  if (parameter.kind !== "spread") return { kind: "omitted" };
  const properties = parameter.type.properties.filter(({ name }) => !names.includes(name));
  if (properties.length === 0 && !parameter.type.rest) return { kind: "omitted" };
  // The object is now always passed, so it is no longer optional.
  return { kind: "spread", type: { ...parameter.type, properties } };
}
