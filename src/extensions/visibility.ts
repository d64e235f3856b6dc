/** A tool's `visibility` option, and what else every server knows of MCP Apps. */
import {
  type Caller,
  findRevision,
  isJsonObject,
  type JsonObject,
  type Tool,
  type ToolHooks,
  type ToolInfo,
} from "../toolkit.js";

/** The name of MCP Apps among a client's or a server's capabilities. */
export const UI_EXTENSION = "io.modelcontextprotocol/ui";
export const VIEW_MIME_TYPE = "text/html;profile=mcp-app";
/** The `extensions` of a client that has MCP Apps. */
export const APPS = { [UI_EXTENSION]: { mimeTypes: [VIEW_MIME_TYPE] } };

/** Whether the caller's client has MCP Apps, and so keeps a tool from the model if its `_meta` says to. */
export function hasApps({ client }: Caller): boolean {
  return (
    client.capabilities.extensions?.[UI_EXTENSION] !== undefined && !findRevision(client.protocolVersion)?.lacksMeta
  );
}

/** Whether the model, or a view, may use a tool. */
export function isVisibleTo({ visibility }: Tool, user: "model" | "app"): boolean {
  return visibility?.includes(user) ?? true;
}

/** A list entry with more in its `_meta.ui`. */
export function withUiMeta<Entry extends { _meta?: JsonObject | undefined }>(entry: Entry, added: JsonObject): Entry {
  const ui = entry._meta?.ui;
  return { ...entry, _meta: { ...entry._meta, ui: { ...(isJsonObject(ui) && ui), ...added } } };
}

/** A client without MCP Apps would offer any tool to its model, so it is not shown one that is only for views. */
export function withVisibility(tool: Tool, visibility: readonly string[]): Tool {
  const { allow } = tool;
  if (visibility.includes("model")) return { ...tool, visibility };
  return { ...tool, visibility, allow: (caller) => hasApps(caller) && (allow?.(caller) ?? true) };
}

export function visibilityHooks({ options: { visibility = [] } }: ToolInfo): ToolHooks {
  const isKnown = (user: unknown) => user === "model" || user === "app";
  if (!Array.isArray(visibility) || visibility.length === 0 || !visibility.every(isKnown))
    throw new Error('`visibility` must be ["model"], ["app"] or both.');
  return {
    define: (definition) => withUiMeta(definition, { visibility }),
    component: (tool) => withVisibility(tool, visibility),
  };
}
