import {
  type ArgumentChange,
  ArgumentsError,
  type Call,
  type ExtensionContext,
  type JsonObject,
  nameProblem,
  redefined,
  renamed,
  type Result,
  type Tool,
} from "../../toolkit.js";
import { type Level, readRules, reshapedSchema } from "./argument-rules.js";
import type { ReshapeOptions } from "./options.js";
import { createPicker } from "./pick.js";
import { Translation } from "./translation.js";

/** The tool as `options` want it. Throws if they do not match it. */
export function reshapedTool(tool: Tool, options: ReshapeOptions, context: ExtensionContext): Tool {
  const { name = tool.name, title, description } = options;
  const problem = nameProblem(name);
  if (problem) throw new Error(problem);
  const { inputSchema, outputSchema } = tool.define();
  const rules = options.arguments && readRules(options.arguments, inputSchema);
  const picker =
    options.pick === undefined ? undefined : createPicker(options.pick, outputSchema ?? tool.resultSchema?.());

  async function runTranslated(call: Call, level: Level): Promise<Result> {
    const translation = new Translation(() => context.contextFor(call, name), context.config.strictInputValidation);
    const args = await translation.forTool((call.params.arguments ?? {}) as JsonObject, level);
    try {
      return await tool.run({ ...call, params: { ...call.params, arguments: args } });
    } catch (error) {
      throw error instanceof ArgumentsError ? translation.forModel(error) : error;
    }
  }

  async function run(call: Call): Promise<Result> {
    const result = await (rules ? runTranslated(call, rules) : tool.run(call));
    return picker ? picker.result(result) : result;
  }

  const changed = redefined(tool, (definition) => ({
    ...definition,
    ...(title !== undefined && { title }),
    ...(description !== undefined && { description }),
    ...(rules && { inputSchema: reshapedSchema(definition.inputSchema, rules) }),
    ...(picker && definition.outputSchema && { outputSchema: picker.schema(definition.outputSchema) }),
  }));
  const resultSchema = () => {
    const schema = tool.resultSchema?.();
    return schema && picker ? picker.schema(schema) : schema;
  };
  const argumentChanges = rules ? [...(tool.argumentChanges ?? []), changesOf(rules)] : tool.argumentChanges;
  const reshaped = rules || picker ? { ...changed, run, resultSchema, argumentChanges } : changed;
  return name === tool.name ? reshaped : renamed(reshaped, name);
}

function changesOf({ rules }: Level): ArgumentChange[] {
  return Array.from(rules, ([from, { name, isHidden, inner }]) => ({
    from,
    to: isHidden ? undefined : name,
    inner: inner && changesOf(inner),
  }));
}
