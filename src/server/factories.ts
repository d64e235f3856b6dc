/** Components that are made from functions but not registered, for a provider to serve. */
import type { Registration } from "../core/catalog/registry.js";
import { type Compiled, locate } from "../core/compiled.js";
import type { Component, Prompt, Resource, Template, Tool } from "../core/components/component.js";
import type { AnyFunction } from "../core/components/options.js";
import type { PromptOptions } from "../core/components/prompt.js";
import type { ResourceOptions } from "../core/components/resource.js";
import type { ToolOptions } from "../core/components/tool-options.js";
import { PARTS } from "./parts.js";
import { promptRegistration, resourceRegistration, toolRegistration } from "./registrations.js";
import type { ParametersOf, ResultOf, Server } from "./server.js";

/**
 * The tool that `server.tool` would serve. It has that server's argument rules, lifespan state and tool options.
 * @example
 * const search = await createTool(server, (query: string) => index.search(query), { name: `search_${table}` });
 */
export function createTool<Fn extends AnyFunction>(
  server: Server,
  fn: Compiled<Fn>,
  options: ToolOptions<ParametersOf<Fn>, ResultOf<Fn>> = {},
): Promise<Tool> {
  const { host, registrar } = server[PARTS];
  const find = locate({ callee: createTool, value: fn }, host.findInSource);
  return only(toolRegistration(fn, options as ToolOptions, find, registrar));
}

/**
 * The resource or template that `server.resource` would serve.
 * @example
 * const row = await createResource(server, `db://${table}/{id}`, (id: string) => rows.get(id));
 */
export function createResource(
  server: Server,
  uri: string,
  fn: Compiled<AnyFunction>,
  options: ResourceOptions = {},
): Promise<Resource | Template> {
  const { host, registrar } = server[PARTS];
  const find = locate({ callee: createResource, value: fn }, host.findInSource);
  return only(resourceRegistration(uri, fn, options, find, registrar));
}

/**
 * The prompt that `server.prompt` would serve.
 * @example
 * const explain = await createPrompt(server, () => `Explain the table ${table}.`, { name: `explain_${table}` });
 */
export function createPrompt(server: Server, fn: Compiled<AnyFunction>, options: PromptOptions = {}): Promise<Prompt> {
  const { host, registrar } = server[PARTS];
  const find = locate({ callee: createPrompt, value: fn }, host.findInSource);
  return only(promptRegistration(fn, options, find, registrar));
}

async function only<Made extends Component>(registration: Registration): Promise<Made> {
  const [component] = await registration();
  return component as Promise<Made>;
}
