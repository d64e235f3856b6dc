/** The keys that the options of tools, resources and prompts may have. */
import { messageOf, StartupError } from "../../protocol/errors.js";
import { isJsonObject } from "../../protocol/messages.js";
import { namedArguments } from "../../schema/parameters.js";
import type { Signature, Source } from "../../schema/signature.js";
import { checkOptions } from "../check-options.js";
import { checkAllow } from "./allow.js";
import { located } from "./faults.js";
import type { ComponentOptions } from "./options.js";
import type { PromptOptions } from "./prompt.js";
import type { ResourceOptions } from "./resource.js";
import type { ToolOptions } from "./tool-options.js";

/** Taking an object makes the type checker insist that no key is forgotten. */
const keysOf = <Options>(keys: Record<keyof Options, true>) => Object.keys(keys);

const SHARED: Record<keyof ComponentOptions, true> = {
  name: true,
  title: true,
  description: true,
  tags: true,
  icons: true,
  meta: true,
  scopes: true,
  allow: true,
  timeoutMs: true,
  replay: true,
};

const KNOWN_OPTIONS = {
  tool: keysOf<ToolOptions>({
    ...SHARED,
    readOnly: true,
    destructive: true,
    idempotent: true,
    openWorld: true,
    input: true,
    output: true,
    text: true,
    spread: true,
    once: true,
    task: true,
    view: true,
    visibility: true,
  }),
  resource: keysOf<ResourceOptions>({ ...SHARED, complete: true, mimeType: true, annotations: true, cache: true }),
  prompt: keysOf<PromptOptions>({ ...SHARED, complete: true }),
};

/**
 * Throws a `StartupError` for an unknown key in a component's options, or in an object among them.
 * @param source Where the component is registered.
 * @param added The options that extensions have added.
 */
export function checkComponentOptions(
  kind: keyof typeof KNOWN_OPTIONS,
  options: ComponentOptions,
  signature: Signature | undefined,
  source: Source | undefined,
  added: Iterable<string> = [],
): void {
  // Most functions have none, and a server with many starts sooner for skipping them.
  if (isJsonObject(options) && Object.getPrototypeOf(options) === Object.prototype && Object.keys(options).length === 0)
    return;
  const name = options?.name ?? signature?.name;
  const owner = name ? `the ${kind} "${name}"` : `this ${kind}`;
  try {
    checkOptions(`T${owner.slice(1)}`, options as Record<string, unknown>, [
      ...new Set([...KNOWN_OPTIONS[kind], ...added]),
    ]);
    checkAllow(owner, options.allow);
    const { icons = [], annotations, cache, complete } = options as ResourceOptions;
    for (const icon of icons) checkOptions(`An icon of ${owner}`, icon, ["src", "mimeType", "sizes", "theme"]);
    checkOptions(`\`annotations\` of ${owner}`, annotations, ["audience", "priority", "lastModified"]);
    checkOptions(`\`cache\` of ${owner}`, cache, ["ttlMs", "scope"]);
    const { text } = options as ToolOptions;
    if (text !== undefined && typeof text !== "function") throw new Error(`\`text\` of ${owner} must be a function.`);
    if (!complete || !signature || signature.faults) return;
    const argumentNames = namedArguments(signature).map((argument) => argument.name);
    checkOptions(`\`complete\` of ${owner}`, complete, argumentNames);
  } catch (error) {
    throw new StartupError(located(source, messageOf(error)));
  }
}
