/** A task is as restricted as its tool is now, on each server that a request about it passes through. */
import { type Call, type Component, type ExtensionContext, hasScopes, ScopeError, type Tool } from "../../toolkit.js";
import { unknownTask } from "./wire.js";

// Transforms, mounts and middleware spread what they change, and so keep these.
const TASK_TOOL = Symbol("what stands for the tool among its server's tasks");
const PASSED = Symbol("the servers that the request has passed through");

type MarkedComponent = Component & { [TASK_TOOL]?: object };
type RoutedCall = Call & { [PASSED]?: ExtensionContext[] };

const indexes = new WeakMap<readonly Component[], Map<object, Component[]>>();

/** The tool, marked so that it can be found by `mark` under whatever name it comes to be served. */
export function marked(tool: Tool, mark: object): Tool {
  return Object.assign({ ...tool }, { [TASK_TOOL]: mark });
}

export function passedThrough(call: RoutedCall, context: ExtensionContext): RoutedCall {
  return { ...call, [PASSED]: [...(call[PASSED] ?? []), context] };
}

/** Throws unless the caller could call the tool with this mark. A server that no longer has the tool has no say. */
export function requireToolAccess({ caller, [PASSED]: passed = [] }: RoutedCall, mark: object): void {
  for (const { components } of passed) {
    // A server that is mounted twice has each of its tools served twice.
    const served = indexOf(components).get(mark);
    const visible = served?.filter(({ allow }) => allow?.(caller) ?? true);
    if (!visible || visible.some(({ scopes }) => hasScopes(caller, scopes))) continue;
    throw visible[0] ? new ScopeError(visible[0].scopes) : unknownTask();
  }
}

function indexOf(components: readonly MarkedComponent[]): Map<object, Component[]> {
  let index = indexes.get(components);
  if (index) return index;
  indexes.set(components, (index = new Map()));
  for (const component of components) {
    const mark = component[TASK_TOOL];
    if (mark) index.set(mark, [...(index.get(mark) ?? []), component]);
  }
  return index;
}
