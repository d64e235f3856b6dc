import type { Server } from "../../index.js";
import {
  type Call,
  canUse,
  type ExtensionContext,
  type MaybePromise,
  type Tool,
  type ToolDefinition,
} from "../../toolkit.js";
import { isVisibleTo } from "../visibility.js";
import type { ToolIndex } from "./tool-index.js";

/**
 * Gives the names of the tools that match a query, the best first.
 * @param tools All tools, also those that the caller will not be shown.
 * @param builtIn The names that the built-in search finds, the best first.
 */
export type Ranker = (
  query: string,
  tools: readonly ToolDefinition[],
  builtIn: string[],
) => MaybePromise<readonly string[]>;

/** Finds a server's tools for one caller at a time, and shows that caller only what a full list would. */
export class ToolFinder {
  readonly #server: Server;
  readonly #context: ExtensionContext;
  readonly #rank: Ranker | undefined;
  /** Each tool keeps one definition, so that a ranker can cache by it. */
  readonly #definitions = new WeakMap<Tool, ToolDefinition>();
  #index: Promise<ToolIndex> | undefined;

  constructor(server: Server, context: ExtensionContext, rank: Ranker | undefined) {
    this.#rank = rank;
    this.#server = server;
    this.#context = context;
  }

  /** The list entries of the best matches, the best first. */
  async search(query: string, limit: number, call: Call): Promise<ToolDefinition[]> {
    const index = await (this.#index ??= import("./tool-index.js").then(({ ToolIndex }) => new ToolIndex()));
    const tools = this.#searched(call);
    index.update(tools);
    const found = index.search(query);
    return this.entriesOf(this.#rank ? await this.#ranked(this.#rank, query, tools, found) : found, limit, call);
  }

  async #ranked(rank: Ranker, query: string, tools: readonly Tool[], found: Tool[]): Promise<Tool[]> {
    const byName = new Map(tools.map((tool) => [tool.name, tool]));
    for (const tool of tools) if (!this.#definitions.has(tool)) this.#definitions.set(tool, tool.define());
    const definitions = tools.map((tool) => this.#definitions.get(tool)!);
    const names = await rank(
      query,
      definitions,
      found.map(({ name }) => name),
    );
    // A model asks for a tool's whole schema by its name, so that must find it whatever the ranker says.
    return [...new Set([query, ...names])].flatMap((name) => byName.get(name) ?? []);
  }

  /** The list entries of the first `limit` of `tools` that the caller may see. */
  async entriesOf(tools: readonly Tool[], limit: number, call: Call): Promise<ToolDefinition[]> {
    const usable = tools.filter((tool) => isVisibleTo(tool, "model") && canUse(tool, call.caller));
    // They pass through middleware as a list would, in growing batches for as long as it leaves some out.
    const entries: object[] = [];
    for (let size = limit; entries.length < limit && usable.length > 0; size *= 8)
      entries.push(...(await this.#context.listEntries("tool", usable.splice(0, size), call)));
    return entries.slice(0, limit) as ToolDefinition[];
  }

  /** The tool of this name, unless it is hidden from the caller or the model. The caller may still lack its scopes. */
  named(name: string, call: Call): Tool | undefined {
    const tool = this.#server.componentOf({ ...call, method: "tools/call", params: { name } }) as Tool | undefined;
    return tool && isVisibleTo(tool, "model") && (tool.allow?.(call.caller) ?? true) ? tool : undefined;
  }

  /** The tools that all callers share, which keeps the index the same for all, and any of this caller's own. */
  #searched({ caller }: Call): readonly Tool[] {
    const [shared, listed] = [this.#server.list("tool"), this.#server.list("tool", caller)];
    if (listed === shared) return shared;
    const all = new Set([...shared, ...listed]);
    return all.size > shared.length ? [...all] : shared;
  }
}
