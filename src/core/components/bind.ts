import { after, isPromise, type MaybePromise } from "../../protocol/maybe-async.js";
import type { JsonObject } from "../../protocol/messages.js";
import type { AdoptedSchema } from "../../schema/custom.js";
import { decoderOf, type LinkedSignature } from "../../schema/linked.js";
import { createOverloadDecoder } from "../../schema/overloads.js";
import type { Parameter } from "../../schema/signature.js";
import type { Owner } from "./call-context.js";
import type { Call } from "./call.js";
import type { AnyFunction } from "./options.js";
import { errorMask } from "./returned-errors.js";
import { type Invoke, invoker, overloadInvoker } from "./returned-value.js";

/** A function as it was registered. */
export interface Target {
  fn: AnyFunction;
  /** The object whose method it is. */
  self?: object | undefined;
}

/** A function that can be called with what a client sent. Tools, resources and prompts all go through one. */
export interface Binding {
  /** Checks the arguments, and gives the function's own, with its context and signal in place. */
  prepare(args: JsonObject, call: Call): MaybePromise<unknown[]>;
  invoke: Invoke;
}

/** Gives a parameter's value from the call itself. */
type Filler = (call: Call) => unknown;

export function bind(target: Target, signature: LinkedSignature, owner: Owner, strict: boolean): Binding {
  if (signature.overloads) return bindOverloads(target, signature, owner, strict);
  const fill = filling(signature.parameters.map((parameter) => fillerOf(parameter, owner)));
  // Made on first use, so that start-up does not grow with the number of tools.
  let decode: ReturnType<typeof decoderOf> | undefined;
  return {
    prepare(args, call) {
      decode ??= decoderOf(signature, { strict, ignore: owner.environment.config.ignoreArguments });
      const values = decode(args);
      return isPromise(values) ? values.then((ready) => fill(ready, call)) : fill(values, call);
    },
    invoke: invoker(applying(target), signature),
  };
}

function bindOverloads(target: Target, signature: LinkedSignature, owner: Owner, strict: boolean): Binding {
  const maskFor = ({ method }: Call) => errorMask(owner.environment, method, owner.name);
  const overloads = signature.overloads!.map((overload) => ({
    fill: filling(overload.parameters.map((parameter) => fillerOf(parameter, owner))),
    invoke: overloadInvoker(applying(target), signature, overload, maskFor),
  }));
  // Calls are told apart by their `params`, which copies of a call share.
  const chosen = new WeakMap<JsonObject, Invoke>();
  let decode: ReturnType<typeof createOverloadDecoder> | undefined;
  return {
    prepare(args, call) {
      decode ??= createOverloadDecoder(signature, { strict, ignore: owner.environment.config.ignoreArguments });
      return after(decode(args), ({ index, values }) => {
        const { fill, invoke } = overloads[index]!;
        chosen.set(call.params, invoke);
        return fill(values, call);
      });
    },
    invoke(values, call) {
      const invoke = chosen.get(call.params);
      if (!invoke) throw new Error("A hook has replaced the call's `params` after `prepare` chose an overload.");
      // The implementation may count its arguments.
      return invoke(values.slice(0, values.findLastIndex((value) => value !== undefined) + 1), call);
    },
  };
}

/**
 * Binds a function whose first parameter is the object that the author's own schema parses.
 * Throws if another parameter needs a value that nothing gives.
 */
export function bindCustom(
  target: Target,
  schema: AdoptedSchema,
  signature: LinkedSignature | undefined,
  owner: Owner,
): Binding {
  const [first, ...others] = signature?.parameters ?? [];
  const isKnown = first !== undefined && !(first.kind === "refused" && first.rest);
  const rest = (isKnown ? others : othersOf(target.fn)).map((parameter, index) =>
    fillerBeside(parameter, index === 0, owner),
  );
  const fill = filling([undefined, ...rest]);
  return {
    prepare: (args, call) => after(schema.parse(args), (input) => fill([input], call)),
    invoke: invoker(applying(target), signature),
  };
}

function applying({ fn, self }: Target): Invoke {
  return (values) => fn.apply(self, values as never[]);
}

/** How a parameter is filled. Nothing for one that the arguments fill, or that is left alone. */
function fillerOf(parameter: Parameter, owner: Owner): Filler | undefined {
  if (parameter.kind === "signal") return (call) => call.channel.signal;
  return parameter.kind === "context" ? (call) => owner.environment.extras.createContext(call, owner) : undefined;
}

/** How a parameter after the one that takes `input` is filled. With no type to go by, the second is the context. */
function fillerBeside(parameter: Parameter, isSecond: boolean, owner: Owner): Filler | undefined {
  if (parameter.kind !== "named" && parameter.kind !== "spread" && parameter.kind !== "refused")
    return fillerOf(parameter, owner);
  if (parameter.optional) return undefined;
  const isUntyped = parameter.kind === "refused" ? parameter.untyped : parameter.type.kind === "any";
  if (isUntyped && isSecond) return fillerOf({ kind: "context" }, owner);
  const subject = parameter.kind === "spread" ? "its destructured parameter" : `its parameter \`${parameter.name}\``;
  throw new Error(
    `Nothing can fill ${subject}, since \`input\` goes to the first. ` +
      "Move it into the schema, make it optional, or declare it as a `Context` or an `AbortSignal`.",
  );
}

/** The parameters after the first, as far as a function without types shows them. `length` stops at a default value. */
function othersOf(fn: AnyFunction): Parameter[] {
  const passesAllOn = /^[^()]*\(\s*\.\.\./.test(Function.prototype.toString.call(fn));
  const count = passesAllOn ? 1 : Math.max(fn.length - 1, 0);
  return Array.from({ length: count }, (_, index) => ({ kind: "refused", name: `#${index + 2}`, untyped: true }));
}

function filling(fillers: (Filler | undefined)[]): (values: unknown[], call: Call) => unknown[] {
  if (!fillers.some(Boolean)) return (values) => values;
  const filled = fillers.flatMap((filler, index) => (filler ? [{ filler, index }] : []));
  return (values, call) => {
    for (const { filler, index } of filled) values[index] = filler(call);
    return values;
  };
}
