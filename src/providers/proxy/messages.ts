import type {
  HeaderParameter,
  JsonObject,
  PromptDefinition,
  ResourceDefinition,
  TemplateDefinition,
  ToolDefinition,
} from "../../toolkit.js";

export interface UpstreamLists {
  tools: ToolDefinition[];
  prompts: PromptDefinition[];
  resources: ResourceDefinition[];
  templates: TemplateDefinition[];
}

/** What is sent upstream. It is built member by member, so only `_meta` is added from the caller's request. */
export interface UpstreamRequest {
  method: "tools/call" | "prompts/get" | "resources/read" | "completion/complete";
  params: JsonObject;
  /** The arguments of a tool that also travel as headers. */
  headerParameters?: readonly HeaderParameter[];
  /** The tool can be called only as a task. */
  asTask?: boolean;
}
