import { after, isPromise, type MaybePromise, pause } from "../../protocol/maybe-async.js";
import type { JsonObject, ToolDefinition } from "../../protocol/messages.js";
import type { Result, SerializedToolResult } from "../../protocol/results.js";
import { propertiesOf } from "../../protocol/schema-reader.js";
import type { CustomSchema } from "../../schema/custom.js";
import { refuseInexact } from "../../schema/inexact-numbers.js";
import { inputSchema } from "../../schema/json-schema.js";
import { namedArguments } from "../../schema/parameters.js";
import type { Signature } from "../../schema/signature.js";
import { COUNTED_FROM_BYTES, uncounted } from "../memory.js";
import { checkArgumentNames } from "./argument-names.js";
import { bind, bindCustom, type Binding, type Target } from "./bind.js";
import type { Owner } from "./call-context.js";
import type { Call, Handler } from "./call.js";
import type { Tool } from "./component.js";
import type { Environment, ToolFilling } from "./environment.js";
import { describe, identify } from "./options.js";
import { notARefusal } from "./refusal.js";
import { errorMask } from "./returned-errors.js";
import { type ResultType, resultTypeOf } from "./stored-result.js";
import type { Execute, Prepare, ToolHooks, ToolInfo, ToolWrapper } from "./tool-hooks.js";
import type { ToolOptions } from "./tool-options.js";
import { customOutput, type ToolOutput, typedOutput, unadvertisedOutput } from "./tool-output.js";

const NOTHING_TO_FILL: ToolFilling = {
  names: undefined,
  around: (execute) => execute,
  withFilled: async (_, work) => work(async (values) => values),
  failedToFill: () => false,
};

interface Input {
  binding: Binding;
  schema(): JsonObject;
}

/**
 * @param found May be absent when the tool has its own `input`.
 * @param wrappers By the option that each belongs to.
 */
export async function createTool(
  name: string,
  target: Target,
  found: Signature | undefined,
  options: ToolOptions,
  environment: Environment,
  wrappers: ReadonlyMap<string, ToolWrapper>,
): Promise<Tool> {
  const owner = { name, replay: options.replay, environment };
  const signature = options.input ? undefined : found;
  const input = signature
    ? typedInput(target, signature, owner)
    : await customInput(target, options.input!, found, owner);
  if (options.input) checkNotSent(found, input.schema());
  const mask = errorMask(environment, "tools/call", name);
  const output = options.output
    ? customOutput(await environment.extras.adoptSchema(options.output, "output"), mask, options.text)
    : (signature ? typedOutput : unadvertisedOutput)(found, environment.config.schemaProfile, mask, options);

  const filling = found?.filled ? environment.extras.createFilling(found, owner) : NOTHING_TO_FILL;
  const resultType = (): ResultType =>
    options.output
      ? { schema: output.schema()!, wrapped: output.wrapped! }
      : resultTypeOf(signature ?? (found?.written && found));
  const info: ToolInfo = {
    name,
    options,
    signature: found,
    inputSchema: input.schema,
    resultType: () => JSON.stringify(resultType()),
    recheck: (result) => environment.extras.recheck(result, resultType(), !options.output && found?.content === true),
    prepare: (args, call) => steps.prepare(args, call),
    withFilled: filling.withFilled,
    failedToFill: filling.failedToFill,
  };
  const hooks: ToolHooks[] = [];
  for (const option of wrappers.keys()) {
    const value: unknown = options[option as keyof ToolOptions];
    if (value !== undefined && value !== false) hooks.push(await wrappers.get(option)!(info));
  }
  const steps = compose(input.binding, filling, output, hooks);

  let definition: ToolDefinition | undefined;
  const ownDefinition = () =>
    // Adding to a spread copy makes a new hidden class each time, which a first list of many tools would feel.
    Object.assign(describe(name, options, found?.description), {
      inputSchema: input.schema(),
      outputSchema: output.schema(),
      annotations: annotationsOf(options),
    });
  const tool: Tool = {
    kind: "tool",
    key: name,
    ...identify(name, options),
    signature,
    implementation: { name, fn: target.fn, signature: found },
    filled: filling.names,
    define: () =>
      (definition ??= hooks.reduceRight<ToolDefinition>((own, hook) => hook.define?.(own) ?? own, ownDefinition())),
    run: steps.run,
  };
  return hooks.reduceRight((own, hook) => hook.component?.(own) ?? own, tool);
}

/** Puts the hooks, of which the first is the outermost, around the steps of a call. */
function compose(
  binding: Binding,
  filling: ToolFilling,
  output: ToolOutput,
  hooks: readonly ToolHooks[],
): { prepare: Prepare; run: Handler } {
  const encode = (value: unknown) => encodeInTurn(output, value);
  const prepare = hooks.reduceRight<Prepare>(
    (next, hook) => (hook.prepare ? (args, call) => hook.prepare!(args, call, next) : next),
    binding.prepare,
  );
  const execute = hooks.reduceRight<Execute>(
    (next, hook) => (hook.execute ? (values, call) => hook.execute!(values, call, next) : next),
    filling.around((values, call) => after(binding.invoke(values, call), encode)),
  );
  const executeWhenReady = (values: PromiseLike<unknown[]>, call: Call) => values.then((ready) => execute(ready, call));
  const run = hooks.reduceRight<Handler>(
    (next, hook) => (hook.run ? (call) => hook.run!(call, next) : next),
    (call) => {
      const values = prepare((call.params.arguments ?? {}) as JsonObject, call);
      return isPromise(values) ? executeWhenReady(values, call) : execute(values, call);
    },
  );
  return { prepare, run };
}

/** How much may be encoded before any of it has been counted against memory. */
const BURST_CHARACTERS = 8 * 1024 * 1024;

/**
 * Encodes a result now or, after a burst of large ones, a moment later. Functions that return in the same tick would
 * otherwise all have their results encoded before the first is counted.
 */
function encodeInTurn(output: ToolOutput, value: unknown): MaybePromise<Result> {
  // Each timer has a turn of its own, in which its result is encoded, sent and counted.
  if (uncounted.characters > BURST_CHARACTERS)
    return pause(0).then(() => ((uncounted.characters = 0), encodeInTurn(output, value)));
  try {
    const result = output.shape(value);
    if (isPromise(result)) return result.then(undefined, failAfterRun);
    const length = (result as Partial<SerializedToolResult>).text?.length ?? 0;
    if (length >= COUNTED_FROM_BYTES) uncounted.characters += length;
    return result;
  } catch (error) {
    return failAfterRun(error);
  }
}

function failAfterRun(error: unknown): never {
  throw notARefusal(error);
}

function typedInput(target: Target, signature: Signature, owner: Owner): Input {
  checkArgumentNames(namedArguments(signature).map(({ name }) => name));
  const { strictInputValidation: strict, schemaProfile } = owner.environment.config;
  return { binding: bind(target, signature, owner, strict), schema: () => inputSchema(signature, schemaProfile) };
}

async function customInput(
  target: Target,
  input: CustomSchema,
  signature: Signature | undefined,
  owner: Owner,
): Promise<Input> {
  const { strictInputValidation: strict, ignoreArguments } = owner.environment.config;
  const schema = await owner.environment.extras.adoptSchema(input, "input", { strict, ignore: ignoreArguments });
  checkArgumentNames(Object.keys(schema.jsonSchema.properties ?? {}));
  function parse(args: unknown): unknown {
    refuseInexact(args);
    return schema.parse(args);
  }
  return { binding: bindCustom(target, { ...schema, parse }, signature, owner), schema: () => schema.jsonSchema };
}

/** Throws if the author's own schema offers a key of the first parameter that the server fills. */
function checkNotSent(signature: Signature | undefined, schema: JsonObject): void {
  const both = signature?.filled?.find(({ name, index }) => index === 0 && Object.hasOwn(propertiesOf(schema), name));
  if (both) throw new Error(`Its \`input\` has \`${both.name}\`, which is provided. Remove it from the schema.`);
}

function annotationsOf({ readOnly, destructive, idempotent, openWorld }: ToolOptions): ToolDefinition["annotations"] {
  if ((readOnly ?? destructive ?? idempotent ?? openWorld) === undefined) return undefined;
  return { readOnlyHint: readOnly, destructiveHint: destructive, idempotentHint: idempotent, openWorldHint: openWorld };
}
