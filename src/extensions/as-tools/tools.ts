/** The tools that stand for the requests about resources and prompts. */
import type { JsonObject, ToolDefinition } from "../../toolkit.js";
import { VIEW_MIME_TYPE } from "../visibility.js";

/** Makes a request as the tool's caller, and gives its result. */
export type Send = (method: string, params: JsonObject) => Promise<JsonObject>;

export interface StandIn {
  definition: ToolDefinition;
  /** Gives the content of the tool's result. */
  run(args: JsonObject, send: Send): Promise<JsonObject[]>;
}

const CURSOR = { cursor: { type: "string", description: "The `nextCursor` of an earlier result, for the next page." } };

const define = (name: string, description: string, properties: JsonObject, required: string[] = []) => ({
  name,
  description,
  inputSchema: { type: "object", properties, ...(required.length > 0 && { required }) },
  annotations: { readOnlyHint: true },
});

const text = (value: string) => ({ type: "text", text: value });

/** Lists one page, without the icons, metadata and views that only a client can use. */
function lister(name: string, description: string, method: string, key: string): StandIn {
  return {
    definition: define(name, description, CURSOR),
    async run({ cursor }, send) {
      const page = await send(method, { cursor });
      const entries = (page[key] as JsonObject[])
        .filter(({ mimeType }) => mimeType !== VIEW_MIME_TYPE)
        .map((entry) => ({ ...entry, icons: undefined, _meta: undefined }));
      return [text(JSON.stringify({ [key]: entries, nextCursor: page.nextCursor }))];
    },
  };
}

/** A client that shows only tools may not show an embedded resource either, so text and images get blocks of their own. */
function blockOf(resource: JsonObject): JsonObject {
  const { blob: data, mimeType } = resource;
  if (typeof resource.text === "string") return text(resource.text);
  return String(mimeType).startsWith("image/") ? { type: "image", data, mimeType } : { type: "resource", resource };
}

export const RESOURCE_TOOLS: StandIn[] = [
  lister("list_resources", "List the resources that read_resource can read.", "resources/list", "resources"),
  lister(
    "list_resource_templates",
    "List the URI templates of further resources. Fill one in, and pass it to read_resource.",
    "resources/templates/list",
    "resourceTemplates",
  ),
  {
    definition: define("read_resource", "Read a resource by its URI.", { uri: { type: "string" } }, ["uri"]),
    run: async ({ uri }, send) => ((await send("resources/read", { uri })).contents as JsonObject[]).map(blockOf),
  },
];

export const PROMPT_TOOLS: StandIn[] = [
  lister("list_prompts", "List the prompts that get_prompt can fill in.", "prompts/list", "prompts"),
  {
    definition: define(
      "get_prompt",
      "Fill in a prompt, and get its messages.",
      { name: { type: "string" }, arguments: { type: "object", description: "As list_prompts describes them." } },
      ["name"],
    ),
    async run({ name, arguments: given = {} }, send) {
      // A prompt's arguments travel as strings, but a model writes a number as a number.
      const args = Object.entries(given as JsonObject)
        .filter(([, value]) => value !== null)
        .map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]);
      const result = await send("prompts/get", { name, arguments: Object.fromEntries(args) });
      const messages = result.messages as { role: string; content: JsonObject }[];
      const isDialogue = messages.some(({ role }) => role !== "user");
      return messages.flatMap(({ role, content }) => (isDialogue ? [text(`${role}:`), content] : [content]));
    },
  },
];
