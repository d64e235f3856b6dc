/**
 * Gives each tool that has a view its `ui://` resource. Every server that serves the tool makes the resource anew, so
 * that it follows the tool's name and access there, and goes when the tool does.
 */
import {
  type Call,
  type Caller,
  canUse,
  type Component,
  type JsonObject,
  type MaybePromise,
  messageOf,
  redefined,
  type Resource,
  type Result,
  type Tool,
} from "../../toolkit.js";
import { isVisibleTo, VIEW_MIME_TYPE, withUiMeta } from "../visibility.js";

/** The key, in the `_meta` of a tool with a view of ours, of the names of the tools that the view calls. */
export const CALLS_KEY = "plainmcp/viewCalls";

/** For each name that a view's code has for a tool, the tools that are served for it. A server may be mounted twice. */
export type Callees = Map<string, Tool[]>;

/** A view, wherever its page comes from. */
export interface ToolView {
  /** The name of the server that it belongs to, as the host part of a URI. */
  readonly authority: string;
  /** The resource's `_meta`. */
  readonly meta: JsonObject | undefined;
  callees(tool: Tool, served: readonly Tool[]): Callees;
  /** Gives the function that reads the page of `tool`, as it is served. Throws if the view no longer suits the tool. */
  reader(tool: Tool, callees: Callees): (call: Call) => MaybePromise<Result>;
}

/** These members stay with a component through every copy that a mount or a transform makes. */
type Marked = Component & { view?: ToolView; isViewResource?: true };

interface Made {
  callees: Tool[];
  components: [Tool, Resource];
}

const made = new WeakMap<Component, Made>();

export function withView(tool: Tool, view: ToolView): Tool {
  return { ...tool, view, arrange } as Tool;
}

/** For each name, the first of its tools that the caller may use. A page is told of no others. */
export function usableCallees(callees: Callees, caller: Caller): Map<string, Tool> {
  const usable = [...callees].map(([name, tools]) => [name, tools.find((tool) => canUse(tool, caller))] as const);
  return new Map(usable.flatMap(([name, tool]) => (tool ? [[name, tool]] : [])));
}

function arrange(components: readonly Marked[], problems: string[]): Component[] {
  const callable = components.filter((each): each is Tool => each.kind === "tool" && isVisibleTo(each, "app"));
  return components.flatMap((component): Component[] => {
    const { view, isViewResource } = component;
    if (isViewResource) return [];
    if (!view || component.kind !== "tool") return [component];
    try {
      return served(component, view, view.callees(component, callable));
    } catch (error) {
      problems.push(`The tool "${component.name}" cannot be served. ${messageOf(error)}`);
      return [];
    }
  });
}

/** The same components for as long as nothing about them changes, so that clients hear of no change. */
function served(tool: Tool, view: ToolView, callees: Callees): Made["components"] {
  const all = [...callees.values()].flat();
  const known = made.get(tool);
  if (known?.callees.length === all.length && known.callees.every((each, at) => each === all[at]))
    return known.components;
  const resource = resourceOf(tool, view, view.reader(tool, callees));
  const viewCalls = [...new Set(all.map(({ name }) => name))];
  const linked = redefined(tool, (definition) => {
    const { _meta, ...rest } = withUiMeta(definition, { resourceUri: resource.key });
    // Hosts from before the extension was stable read only the flat key.
    return { ...rest, _meta: { ..._meta, "ui/resourceUri": resource.key, [CALLS_KEY]: viewCalls } };
  });
  const components: Made["components"] = [{ ...linked, viewCalls }, resource];
  made.set(tool, { callees: all, components });
  return components;
}

/** Like its tool, it is listed and read inside the middleware of each mounted server that the tool comes from. */
function resourceOf(tool: Tool, view: ToolView, read: Resource["run"]): Resource {
  const { name, tags, scopes, allow, origin } = tool;
  const uri = `ui://${view.authority}/${name}`;
  const inner = origin && resourceOf(origin.component as Tool, view, read);
  const definition = {
    uri,
    name,
    description: `The view of the tool ${name}.`,
    mimeType: VIEW_MIME_TYPE,
    _meta: view.meta,
  };
  const resource: Marked = {
    kind: "resource",
    key: uri,
    name,
    tags,
    scopes,
    allow,
    origin: inner && { server: origin.server, component: inner, redefine: (entry) => ({ ...entry, uri }) },
    define: () => definition,
    run: inner ? origin.server.wrap(inner.run) : read,
    arrange,
    isViewResource: true,
  };
  return resource;
}
