/** From the arguments of `server.tool` and its like to components, with every fault placed in the author's source. */
import { checkScopes } from "../core/check-options.js";
import type { FindCompiled } from "../core/compiled.js";
import type { Target } from "../core/components/bind.js";
import type { Component } from "../core/components/component.js";
import { located, requireSound } from "../core/components/faults.js";
import { checkComponentOptions } from "../core/components/known-options.js";
import type { AnyFunction, ComponentOptions } from "../core/components/options.js";
import { createPrompt, type PromptOptions } from "../core/components/prompt.js";
import { createResource, type ResourceOptions } from "../core/components/resource.js";
import type { ToolOptions } from "../core/components/tool-options.js";
import { createTool } from "../core/components/tool.js";
import { messageOf, StartupError } from "../protocol/errors.js";
import type { CompiledValue, Diagnostic, Signature, Source } from "../schema/signature.js";
import type { Registration } from "../core/catalog/registry.js";
import type { Registrar } from "./registrar.js";

/** One function's signature, with the way to the values that it needs. */
interface Found extends Pick<CompiledValue, "references"> {
  signature: Signature;
}

/** RFC 6749, section 3.3. */
const SCOPE = /^[!#-[\]-~]+$/;

export function toolRegistration(
  fn: AnyFunction,
  options: ToolOptions,
  find: FindCompiled,
  registrar: Registrar,
): Registration {
  if (!options.input && find.refusal) throw find.refusal;
  return async () => {
    const compiled = await (options.input ? ifKnown(find, !options.output) : find());
    const signature = compiled?.signatures[0];
    checkComponentOptions("tool", options, signature, compiled?.source, registrar.toolWrappers.keys());
    if (!options.input) requireSound(compiled?.faults);
    if (compiled && !options.input) requireFunction(compiled);
    return [
      buildTool(
        options.name ?? signature?.name ?? (options.input && fn.name),
        { fn },
        { ...compiled, signature },
        options,
        registrar,
      ),
    ];
  };
}

export function toolsRegistration(
  object: object,
  optionsByKey: Record<string, ToolOptions | undefined>,
  find: FindCompiled,
  registrar: Registrar,
): Registration {
  const prototype: unknown = Object.getPrototypeOf(object);
  const plain = (prototype === null || prototype === Object.prototype) && typeof object === "object";
  const named = Object.keys(optionsByKey);
  const needsCompiler = [...named, ...(plain ? Object.keys(object) : [])].some((key) => !optionsByKey[key]?.input);
  const isRequired = needsCompiler || named.length === 0;

  if (isRequired && find.refusal) throw find.refusal;
  return async () => {
    const compiled = await (isRequired
      ? find()
      : ifKnown(
          find,
          named.some((key) => !optionsByKey[key]?.output),
        ));
    if (isRequired) requireSound(compiled?.faults);
    const fail = (message: string) => new StartupError(located(compiled?.source, message));
    if (compiled?.kind === "function") throw fail("server.tools takes an object. Pass one function to server.tool.");
    const signatures = new Map(compiled?.signatures.map((signature) => [signature.name!, signature]));
    // An instance has many methods that were never meant for a model.
    if (!plain && named.length === 0) throw fail("Name the methods to serve: server.tools(service, { quote: {} }).");
    const keys = new Set([...(plain && isRequired ? signatures.keys() : []), ...named]);
    if (keys.size === 0) throw fail("server.tools was given nothing whose type is a function.");

    return [...keys].map(async (key) => {
      const options = (Object.hasOwn(optionsByKey, key) && optionsByKey[key]) || {};
      const fn: unknown = Reflect.get(object, key);
      const signature = signatures.get(key);
      if (typeof fn !== "function" || !(signature || options.input))
        throw fail(`There is no public function "${key}" to serve.`);
      checkComponentOptions("tool", options, signature, compiled?.source, registrar.toolWrappers.keys());
      return buildTool(
        options.name ?? key,
        { fn: fn as AnyFunction, self: object },
        { ...compiled, signature },
        options,
        registrar,
      );
    });
  };
}

export function resourceRegistration(
  uri: string,
  fn: AnyFunction,
  options: ResourceOptions,
  find: FindCompiled,
  registrar: Registrar,
): Registration {
  if (find.refusal) throw find.refusal;
  return async () => {
    const found = await onlySignature("resource", options, find, registrar);
    requireSound(found.signature.faults, found.signature.returnFaults, stateFaults(found.signature, registrar));
    const signature = await registrar.extras.linked(found.signature, found, ["arguments", "result"]);
    return [
      build("resource", uri, signature.source, { fn }, options, () =>
        createResource(uri, { fn }, signature, options, registrar),
      ),
    ];
  };
}

export function promptRegistration(
  fn: AnyFunction,
  options: PromptOptions,
  find: FindCompiled,
  registrar: Registrar,
): Registration {
  if (find.refusal) throw find.refusal;
  return async () => {
    const found = await onlySignature("prompt", options, find, registrar);
    requireSound(found.signature.faults, stateFaults(found.signature, registrar));
    const signature = await registrar.extras.linked(found.signature, found, ["arguments"]);
    const create = (name: string) => createPrompt(name, { fn }, signature, options, registrar);
    return [build("prompt", options.name ?? signature.name, signature.source, { fn }, options, create)];
  };
}

/** These functions do have types, and without them a result would not be cut to its return type. */
const TYPES_OUT_OF_REACH: unknown[] = ["ERR_UNREADABLE_FILE", "ERR_CALL_NOT_ON_STACK", "ERR_TYPES_ERASED"];

/** A tool with its own `input` is served even where there are no types to read, as in plain JavaScript. */
const ifKnown = (find: FindCompiled, cutsResult: boolean) =>
  find().catch((error: { code?: string }) => {
    if (cutsResult && TYPES_OUT_OF_REACH.includes(error.code)) throw error;
    return undefined;
  });

async function onlySignature(
  kind: "resource" | "prompt",
  options: ComponentOptions,
  find: FindCompiled,
  { fillers }: Registrar,
): Promise<Found> {
  const compiled = await find();
  const signature = compiled.signatures[0] && (await fillers.applyTo(compiled.signatures[0]));
  checkComponentOptions(kind, options, signature, compiled.source);
  requireSound(compiled.faults);
  requireFunction(compiled);
  return { ...compiled, signature: signature! };
}

/** A helper's parameter may be so wide that the compiler read the value as an object. */
function requireFunction({ kind, source }: CompiledValue): void {
  if (kind !== "function")
    throw new StartupError(located(source, "This is served as a function, but its type is not a function's."));
}

function stateFaults(signature: Signature | undefined, { config }: Registrar): Diagnostic[] {
  if (!signature?.state) return [];
  const missing =
    "takes a `Context<State>`, but its server has no `lifespan` to yield that state. Add one, or take a plain `Context`.";
  const reason = config.lifespan ? signature.state.mismatch : missing;
  const subject = signature.name ? `\`${signature.name}\`` : "The function";
  return reason ? [{ ...signature.source!, message: `${subject} ${reason}` }] : [];
}

function spreadAsAsked(signature: Signature, { spread, input }: ToolOptions, { extras }: Registrar): Signature {
  try {
    if (input) throw new Error("`spread` has no effect beside `input`. Remove one of the two.");
    return extras.withSpread(signature, spread as string | true);
  } catch (error) {
    // A parameter that has a fault is no plain object, and its fault says why.
    if (!input)
      requireSound(
        signature.faults?.filter(({ argument }) => argument === undefined || spread === true || argument === spread),
      );
    throw new StartupError(located(signature.source, messageOf(error)));
  }
}

async function buildTool(
  name: string | undefined,
  target: Target,
  { signature: declared, references }: Partial<Found>,
  options: ToolOptions,
  registrar: Registrar,
) {
  const spread = declared && options.spread ? spreadAsAsked(declared, options, registrar) : declared;
  const signature = spread && (await registrar.fillers.applyTo(spread, Boolean(options.input)));
  if (!options.input) requireSound(signature?.faults, options.output ? undefined : signature?.returnFaults);
  requireSound(stateFaults(signature, registrar));
  const sides = [...(options.input ? [] : ["arguments" as const]), ...(options.output ? [] : ["result" as const])];
  const served = signature?.references ? await registrar.extras.linked(signature, { references }, sides) : signature;
  return build("tool", name, signature?.source, target, options, (sound) =>
    createTool(sound, target, served, options, registrar, registrar.toolWrappers),
  );
}

async function build(
  kind: string,
  name: string | undefined,
  source: Source | undefined,
  { fn }: Target,
  { scopes = [], tags = [], timeoutMs = 1 }: ComponentOptions,
  create: (name: string) => Component | Promise<Component>,
): Promise<Component> {
  if (!name)
    throw new StartupError(located(source, `A ${kind} has no name. Name its function, or pass { name: "…" }.`));
  try {
    if (typeof fn !== "function") throw new Error("It is not a function.");
    if (!(timeoutMs > 0)) throw new Error("`timeoutMs` must be above 0.");
    checkScopes(`this ${kind}`, scopes);
    if (!scopes.every((scope) => SCOPE.test(scope)))
      throw new Error("Each of its `scopes` must be one word of visible ASCII.");
    if (!Array.isArray(tags)) throw new Error("`tags` must be a list.");
    return await create(name);
  } catch (error) {
    throw new StartupError(located(source, `The ${kind} "${name}" cannot be served. ${messageOf(error)}`));
  }
}
