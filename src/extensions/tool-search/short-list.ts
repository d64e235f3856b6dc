/** What tool search and code mode share: a list of a few tools of their own, behind which the others are found. */
import type { Server } from "../../index.js";
import {
  type Call,
  checkSelector,
  type ExtensionContext,
  type Handler,
  type JsonObject,
  nameProblem,
  type Result,
  type Selector,
  selects,
  StartupError,
  type Tool,
  type ToolDefinition,
  ToolError,
} from "../../toolkit.js";
import { hasApps, isVisibleTo, withUiMeta } from "../visibility.js";
import { argumentParser } from "./argument-parser.js";
import { type Ranker, ToolFinder } from "./finder.js";

export interface ToolSearchOptions {
  /** The tools that are still listed, by name or tag. */
  pinned?: readonly Selector[];
  /** The name of the tool that searches. Default `search_tools`. */
  searchName?: string;
  /** The name of the tool that calls what was found. Default `call_tool`. */
  callName?: string;
  /** Orders the tools for a query in place of the built-in search, for example by embeddings. */
  rank?: Ranker;
}

export const SEARCH_OPTIONS = ["pinned", "searchName", "callName", "rank"] as const;

export type SearchSettings = Required<Omit<ToolSearchOptions, "rank">> & { rank: Ranker | undefined };

/** A tool of the extension's own. It is listed and called, but is no component of the server, so no search finds it. */
export interface OwnTool {
  definition: ToolDefinition;
  /** @param args Checked against the definition. */
  run(args: JsonObject, call: Call): Promise<Result>;
}

const DEFAULT_RESULTS = 5;

/** @param otherNames Those of the extension's further tools. */
export function searchSettings(owner: string, options: ToolSearchOptions, otherNames: string[] = []): SearchSettings {
  const { pinned = [], searchName = "search_tools", callName = "call_tool", rank } = options;
  if (rank !== undefined && typeof rank !== "function")
    throw new StartupError(`${owner}'s \`rank\` must be a function.`);
  for (const selector of pinned) checkSelector(`${owner}'s \`pinned\``, selector);
  const names = [searchName, callName, ...otherNames];
  const problem = names.map(nameProblem).find(Boolean);
  if (problem) throw new StartupError(problem);
  if (new Set(names).size < names.length) throw new StartupError(`Each tool of ${owner} needs a name of its own.`);
  return { pinned, searchName, callName, rank };
}

/**
 * Lists the tool that searches, the tool that calls, `others` and the pinned tools, in place of all.
 * @param place Where the settings are written, as the start of a message.
 */
export function shortenList(
  server: Server,
  context: ExtensionContext,
  settings: SearchSettings,
  place: () => string,
  ownTools: (finder: ToolFinder) => [search: OwnTool, ...others: OwnTool[]],
): void {
  const { pinned, searchName, callName } = settings;
  for (const selector of pinned)
    context.requireMatch(selector, () => `${place()}\`pinned\` ${JSON.stringify(selector)}`, "tool");
  const finder = new ToolFinder(server, context, settings.rank);
  const tools = ownTools(finder);
  const forwarding = callDefinition(settings);
  const own = tools.map(({ definition }) => definition).toSpliced(1, 0, forwarding);
  const handlers = new Map<unknown, Handler>(
    tools.map((tool) => {
      const parse = argumentParser(tool.definition, context.config);
      return [tool.definition.name, context.withMiddleware(async (call) => tool.run(await parse(call), call))];
    }),
  );
  const parseForwarded = argumentParser(forwarding, context.config);

  /**
   * The pinned tools, and for a client with MCP Apps those that views need. It shows a view only for a listed tool, and
   * lets a view call only listed ones. Those that are listed for that alone are kept from the model.
   */
  async function listed(call: Call): Promise<JsonObject[]> {
    const usable = server.list("tool", call.caller).filter((tool) => !own.some(({ name }) => name === tool.name));
    const isPinned = (tool: Tool) => pinned.some((selector) => selects(selector, tool));
    if (!hasApps(call.caller)) return context.listEntries("tool", usable.filter(isPinned), call);
    const isListed = (tool: Tool) => isPinned(tool) || tool.viewCalls !== undefined || !isVisibleTo(tool, "model");
    const called = new Set(usable.flatMap(({ viewCalls = [] }) => viewCalls));
    const forViews = usable.filter((tool) => called.has(tool.name) && !isListed(tool));
    const entries = await context.listEntries("tool", [...usable.filter(isListed), ...forViews], call);
    const isForViews = (entry: JsonObject) => forViews.some(({ name }) => name === entry.name);
    return entries.map((entry) => (isForViews(entry) ? withUiMeta(entry, { visibility: ["app"] }) : entry));
  }

  async function unwrap(call: Call): Promise<Call> {
    const { name, arguments: args = {} } = (await parseForwarded(call)) as { name: string; arguments?: JsonObject };
    if (finder.named(name, call)) return { ...call, params: { ...call.params, name, arguments: args } };
    throw new ToolError(`There is no tool "${name}". Find one with ${searchName}.`, { logLevel: "debug" });
  }

  for (const definition of own) context.declareTool(definition);
  context.intercept("tools/list", async (call) => ({ tools: [...own, ...(await listed(call))] }));
  // Ahead of all middleware, so that a rule about a tool holds however that tool is called.
  context.intercept("tools/call", (call, next) =>
    call.params.name === callName ? unwrap(call).then(next) : (handlers.get(call.params.name) ?? next)(call),
  );
}

/** The tool that searches. `present` makes its result from the list entries of the matches. */
export function searchTool(
  { name, description }: { name: string; description: string },
  finder: ToolFinder,
  present: (entries: ToolDefinition[], query: string, call: Call) => Result,
): OwnTool {
  const properties = {
    query: {
      type: "string",
      maxLength: 500,
      description: "A few words for the action and its object, or a tool's name.",
    },
    limit: {
      type: "integer",
      minimum: 1,
      maximum: 25,
      default: DEFAULT_RESULTS,
      description: "The most tools to return.",
    },
  };
  return {
    definition: {
      name,
      description,
      inputSchema: { type: "object", properties, required: ["query"] },
      annotations: { readOnlyHint: true, openWorldHint: false },
    },
    async run(args, call) {
      const { query, limit = DEFAULT_RESULTS } = args as { query: string; limit?: number };
      return present(await finder.search(query, limit, call), query, call);
    },
  };
}

function callDefinition({ searchName, callName }: SearchSettings): ToolDefinition {
  return {
    name: callName,
    description: `Run a tool that ${searchName} found.`,
    inputSchema: {
      type: "object",
      properties: {
        name: { type: "string", maxLength: 128, description: "The tool's name." },
        arguments: { type: "object", description: "The tool's arguments, as the search described them." },
      },
      required: ["name"],
    },
  };
}
