export type { Fetch } from "../client/http/messages.js";
export { openapi, type OpenApiProvider } from "./openapi/openapi.js";
export type { OpenApiOptions, OperationInfo, SkippedOperation } from "./openapi/options.js";
export { proxy } from "./proxy/proxy.js";
export type { CommandProxyOptions, HttpProxyOptions, ProxyOptions } from "./proxy/options.js";
export type { HeadersCaller, HeaderValues } from "./target.js";
export { asTools, type AsToolsOptions } from "../extensions/as-tools/as-tools.js";
export { type Ranker, toolSearch, type ToolSearchOptions } from "../extensions/tool-search/tool-search.js";
export type { CommonProxyOptions } from "./proxy/options.js";
