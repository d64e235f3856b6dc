import { after, type MaybePromise } from "../../protocol/maybe-async.js";
import type { JsonObject, GetPromptResult } from "../../protocol/messages.js";
import { namedArguments } from "../../schema/parameters.js";
import { isError, withErrorsMasked } from "../../schema/returned-errors.js";
import type { Signature } from "../../schema/signature.js";
import { bind, type Target } from "./bind.js";
import { toMessages } from "./blocks.js";
import type { Handler } from "./call.js";
import { complete, type CompletionOptions } from "./completion.js";
import type { Prompt } from "./component.js";
import type { Environment } from "./environment.js";
import { Filling } from "./filling.js";
import { type ComponentOptions, describe, identify } from "./options.js";
import { errorMask } from "./returned-errors.js";
import { withTimeout } from "./timeout.js";

export interface PromptOptions extends ComponentOptions, CompletionOptions {}

export function createPrompt(
  name: string,
  target: Target,
  signature: Signature,
  options: PromptOptions,
  environment: Environment,
): Prompt {
  const owner = { name, replay: options.replay, environment };
  // A prompt's arguments are always strings, so they are never read strictly.
  const binding = bind(target, signature, owner, false);
  const description = options.description ?? signature.description;

  const mask = errorMask(environment, "prompts/get", name);

  const shape = (value: unknown): MaybePromise<GetPromptResult> => {
    if (isError(value)) throw value;
    return typeof value === "string"
      ? { description, messages: [{ role: "user", content: { type: "text", text: value } }] }
      : toMessages(withErrorsMasked(value, mask)).then((messages) => ({ description, messages }));
  };
  const filling = new Filling(signature, owner);
  const execute = filling.around((values, call) => after(binding.invoke(values, call), shape));
  const run: Handler = (call) =>
    after(binding.prepare((call.params.arguments ?? {}) as JsonObject, call), (values) => execute(values, call));

  return {
    kind: "prompt",
    key: name,
    ...identify(name, options),
    signature,
    filled: filling.names,
    define: () => ({
      ...describe(name, options, description),
      arguments: namedArguments(signature).map((argument) => ({
        name: argument.name,
        description: argument.description ?? argument.type.description,
        required: !argument.optional,
      })),
    }),
    run: withTimeout(run, options.timeoutMs),
    complete: (call) => complete(call, signature, options, owner),
  };
}
