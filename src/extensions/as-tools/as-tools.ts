import { ErrorCode, type Extension } from "../../index.js";
import {
  type Call,
  checkOptions,
  type ExtensionContext,
  type Handler,
  NotFoundError,
  plainResult,
  ProtocolError,
  StartupError,
  ToolError,
} from "../../toolkit.js";
import { argumentParser } from "../tool-search/argument-parser.js";
import { PROMPT_TOOLS, RESOURCE_TOOLS, type Send, type StandIn } from "./tools.js";

export interface AsToolsOptions {
  /** Whether to add `list_resources`, `list_resource_templates` and `read_resource`. Default true. */
  resources?: boolean;
  /** Whether to add `list_prompts` and `get_prompt`. Default true. */
  prompts?: boolean;
}

/**
 * For `server.use`: adds tools that list and read the resources and prompts, for clients that show only tools.
 * @example
 * server.use(asTools({ prompts: false }));
 */
export function asTools(options: AsToolsOptions = {}): Extension {
  checkOptions("asTools()", options, ["resources", "prompts"]);
  const { resources = true, prompts = true } = options;
  const tools = [...(resources ? RESOURCE_TOOLS : []), ...(prompts ? PROMPT_TOOLS : [])];
  return {
    install(server, context) {
      const handlers = new Map<unknown, Handler>(tools.map((tool) => [tool.definition.name, handlerOf(tool, context)]));
      for (const { definition } of tools) context.declareTool(definition);
      context.on("start", () => {
        const taken = server.list("tool").find(({ name }) => handlers.has(name));
        if (taken) throw new StartupError(`asTools() adds a tool named "${taken.name}". Rename the server's own.`);
      });
      // Outermost, so that these are also added to the short list of tool search.
      context.intercept(
        "tools/list",
        async (call, next) => {
          const page = plainResult(await next(call));
          if (call.params.cursor) return page;
          return { ...page, tools: [...(page.tools as object[]), ...tools.map(({ definition }) => definition)] };
        },
        { outermost: true },
      );
      context.intercept("tools/call", (call, next) => (handlers.get(call.params.name) ?? next)(call));
    },
  };
}

/** The call becomes the real request before any middleware sees it, so that a rule about that request still holds. */
function handlerOf(tool: StandIn, context: ExtensionContext): Handler {
  const parse = argumentParser(tool.definition, context.config);
  return async (call: Call) => {
    const { name: _name, arguments: _arguments, ...others } = call.params;
    const send: Send = async (method, params) =>
      plainResult(await context.handle({ ...call, method, params: { ...others, ...params } }));
    try {
      return { content: await tool.run(await parse(call), send) };
    } catch (error) {
      // Clients show a model a tool's error result, but not a JSON-RPC error.
      const isModelsMistake =
        error instanceof NotFoundError || (error instanceof ProtocolError && error.code === ErrorCode.invalidParams);
      throw isModelsMistake ? new ToolError(error.message, { logLevel: "debug" }) : error;
    }
  };
}
