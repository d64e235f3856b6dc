import { type ContentBlock, type JsonObject, isJsonObject, linkAsText } from "../messages.js";

/** What an older revision has not got. Strict clients refuse what their revision does not define. */
export interface Gaps {
  /** Members of a tool, resource, prompt or implementation. */
  members: readonly string[];
  audio?: true;
  resourceLinks?: true;
  structuredContent?: true;
  completions?: true;
  progressMessages?: true;
  elicitation?: true;
  /** URL mode, multiple choice, and sampling with tools. */
  richInput?: true;
}

export function without(fields: JsonObject, keys: readonly string[]): JsonObject {
  if (!keys.some((key) => key in fields)) return fields;
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)));
}

const LISTS: Record<string, string> = {
  "tools/list": "tools",
  "prompts/list": "prompts",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
};

const CACHE_HINTS = ["ttlMs", "cacheScope"];

export function downgradeResult(method: string, result: JsonObject, gaps: Gaps): JsonObject {
  const fields = without(result, CACHE_HINTS);
  if (method === "resources/read") return fields;
  if (method === "initialize") return downgradeInitialize(fields, gaps);
  if (method === "tools/call") {
    const content = (fields.content as ContentBlock[]).map((block) => downgradeBlock(block, gaps));
    return { ...without(fields, gaps.structuredContent ? ["structuredContent"] : []), content };
  }
  if (method === "prompts/get" && gaps.resourceLinks) return { ...fields, messages: downgradeMessages(fields, gaps) };
  const list = LISTS[method];
  if (list === undefined) return fields;
  const members = list === "tools" ? gaps.members : gaps.members.filter((member) => member !== "annotations");
  const items = (fields[list] as JsonObject[]).map((item) => without(item, members));
  return { ...fields, [list]: list === "tools" ? items.map(downgradeTool) : items };
}

export function downgradeQuestion(params: JsonObject, gaps: Gaps): JsonObject {
  const { mode, tools, requestedSchema } = params;
  if (mode === "url") return { ...params, elicitationId: crypto.randomUUID() };
  if (tools) return { ...params, tools: (tools as JsonObject[]).map(downgradeTool) };
  if (!gaps.richInput || !requestedSchema) return params;
  return { ...without(params, ["mode"]), requestedSchema: mapProperties(requestedSchema, downgradeChoices) };
}

/** Before 2025-11-25, the titles of choices were a list of their own. */
function downgradeChoices(field: unknown): unknown {
  if (!isJsonObject(field) || !Array.isArray(field.oneOf)) return field;
  const choices = field.oneOf as JsonObject[];
  const enumNames = choices.map((choice) => choice.title ?? choice.const);
  return { ...without(field, ["oneOf"]), enum: choices.map((choice) => choice.const), enumNames };
}

/** No legacy revision takes `true` or `false` for the schema of a top-level property. These objects mean the same. */
function downgradeTool(tool: JsonObject): JsonObject {
  const spellOut = (schema: unknown) => (schema === true ? {} : schema === false ? { not: {} } : schema);
  const { inputSchema, outputSchema } = tool;
  if (!hasBooleanProperty(inputSchema) && !hasBooleanProperty(outputSchema)) return tool;
  return {
    ...tool,
    inputSchema: mapProperties(inputSchema, spellOut),
    outputSchema: mapProperties(outputSchema, spellOut),
  };
}

function hasBooleanProperty(schema: unknown): boolean {
  if (!isJsonObject(schema) || !isJsonObject(schema.properties)) return false;
  return Object.values(schema.properties).some((property) => typeof property === "boolean");
}

function mapProperties(schema: unknown, change: (property: unknown) => unknown): unknown {
  if (!isJsonObject(schema) || !isJsonObject(schema.properties)) return schema;
  const entries = Object.entries(schema.properties).map(([name, property]) => [name, change(property)] as const);
  return { ...schema, properties: Object.fromEntries(entries) };
}

function downgradeInitialize(fields: JsonObject, gaps: Gaps): JsonObject {
  return {
    ...fields,
    serverInfo: without(
      fields.serverInfo as JsonObject,
      gaps.members.includes("icons") ? [...gaps.members, "description"] : [],
    ),
    capabilities: without(
      fields.capabilities as JsonObject,
      gaps.completions ? ["extensions", "completions"] : ["extensions"],
    ),
  };
}

function downgradeMessages({ messages }: JsonObject, gaps: Gaps): JsonObject[] {
  return (messages as { content: ContentBlock }[]).map((message) => ({
    ...message,
    content: downgradeBlock(message.content, gaps),
  }));
}

function downgradeBlock(block: ContentBlock, gaps: Gaps): ContentBlock {
  if (block.type === "audio" && gaps.audio) {
    return { type: "resource", resource: { uri: "attachment:audio", mimeType: block.mimeType, blob: block.data } };
  }
  if (block.type === "resource_link" && gaps.resourceLinks) return linkAsText(block);
  return block;
}
