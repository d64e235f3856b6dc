/** Carries the views of a proxy's upstream, and its tools' visibility, over to the server that mounts it. */
import {
  type Handler,
  isJsonObject,
  plainResult,
  type ResourceContents,
  type Tool,
  type ToolDefinition,
} from "../../toolkit.js";
import { withVisibility } from "../visibility.js";
import { CALLS_KEY, usableCallees, withView } from "./resources.js";
import { withSettings } from "./settings.js";

/** This member stays with a tool through every copy that a mount or a transform makes. */
type Proxied = Tool & { upstream?: { identity: object; name: string } };

const uiOf = ({ _meta }: ToolDefinition) => (isJsonObject(_meta?.ui) ? _meta.ui : {});

/** The URI of a tool's view, under either of the keys that the extension has had. */
export function viewUriOf(entry: ToolDefinition): string | undefined {
  const uri = uiOf(entry).resourceUri ?? entry._meta?.["ui/resourceUri"];
  return typeof uri === "string" && uri.startsWith("ui://") ? uri : undefined;
}

/** Whether plainmcp made the tool's view. Such a page is served under a new URI, with the tools' new names in it. */
export function hasOwnView(entry: ToolDefinition): boolean {
  return Array.isArray(entry._meta?.[CALLS_KEY]) && viewUriOf(entry) !== undefined;
}

/**
 * @param identity Stands for the upstream, and is the same for all its tools.
 * @param read Reads a resource of the upstream.
 */
export function withUpstreamUi(plain: Tool, entry: ToolDefinition, identity: object, read: Handler): Tool {
  const { visibility } = uiOf(entry);
  const marked: Proxied = { ...plain, upstream: { identity, name: entry.name } };
  const tool = Array.isArray(visibility) ? withVisibility(marked, visibility as string[]) : marked;
  const uri = viewUriOf(entry);
  if (uri === undefined) return tool;
  if (!hasOwnView(entry)) return { ...tool, viewCalls: [] };
  const names = entry._meta![CALLS_KEY] as string[];
  const isCalled = (name: string) => (each: Proxied) =>
    each.upstream?.identity === identity && each.upstream.name === name;
  return withView(tool, {
    authority: uri.split("/")[2]!,
    meta: undefined,
    callees: (_, served) => new Map(names.map((name) => [name, served.filter(isCalled(name))])),
    reader: (_, callees) => async (call) => {
      const result = plainResult(await read({ ...call, params: { ...call.params, uri } }));
      const usable = usableCallees(callees, call.caller);
      const contents = (result.contents as ResourceContents[]).map((each) => ({
        ...each,
        uri: call.params.uri,
        ...("text" in each && { text: withCallees(each.text as string, usable) }),
      }));
      return { ...result, contents };
    },
  });
}

/** @param usable By their names at the upstream. */
function withCallees(html: string, usable: Map<string, Tool>): string {
  return withSettings(html, (settings) => {
    const calls = Object.entries(settings.calls).flatMap(([written, typed]) => {
      const { name, argumentChanges = [] } = usable.get(typed.name) ?? {};
      const changes = [...(typed.argumentChanges ?? []), ...argumentChanges];
      return name === undefined ? [] : [[written, { ...typed, name, argumentChanges: changes }] as const];
    });
    return { ...settings, calls: Object.fromEntries(calls) };
  });
}
