/** A task is as restricted as its tool is now, on each server that a request about it passes through. */
import {
  type Call,
  type Component,
  type ExtensionContext,
  hasScopes,
  renamed,
  ScopeError,
  type Tool,
} from "../../toolkit.js";
import { type Task, unknownTask } from "./wire.js";

// Transforms, mounts and middleware spread what they change, and so keep these.
const TASK_TOOL = Symbol("what stands for the tool among its server's tasks");
const PASSED = Symbol("the servers that the request has passed through");

type MarkedComponent = Component & { [TASK_TOOL]?: object };
type RoutedCall = Call & { [PASSED]?: ExtensionContext[] };

const indexes = new WeakMap<readonly Component[], Map<object, Component[]>>();

/** Stands for one registration of a tool, and keeps the tool for when it is no longer served. */
export interface Mark {
  tool?: Tool;
}

/** The tool, marked so that it can be found by `mark` under whatever name it comes to be served. */
export function marked(tool: Tool, mark: Mark): Tool {
  return (mark.tool = Object.assign({ ...tool }, { [TASK_TOOL]: mark }));
}

export function passedThrough(call: RoutedCall, context: ExtensionContext): RoutedCall {
  return { ...call, [PASSED]: [...(call[PASSED] ?? []), context] };
}

/**
 * Throws unless the caller could call the task's tool. A server that no longer has the tool judges it as if it had.
 * @param mark Absent if this process has never had the tool.
 */
export function requireToolAccess({ caller, [PASSED]: passed = [] }: RoutedCall, task: Task, mark?: Mark): void {
  let served: Component[] = [mark?.tool ?? standIn(task)];
  let child: ExtensionContext | undefined;
  for (const context of passed.toReversed()) {
    // A server that is mounted twice has each of its tools served twice.
    served = (mark && indexOf(context.components).get(mark)) ?? asIfServed(served, context, child);
    child = context;
    const visible = served.filter(({ allow }) => allow?.(caller) ?? true);
    if (visible.some(({ scopes }) => hasScopes(caller, scopes))) continue;
    throw visible[0] ? new ScopeError(visible[0].scopes) : unknownTask();
  }
}

/** What a server would make of its own `tools`, or of those of `child`. */
function asIfServed(tools: Component[], context: ExtensionContext, child: ExtensionContext | undefined): Component[] {
  const mounts = child ? context.children.filter((each) => each.context === child) : [{ prefix: undefined }];
  return mounts.flatMap(({ prefix }) =>
    tools.map((tool) => context.transformed(prefix ? renamed(tool, `${prefix}_${tool.name}`) : tool)),
  );
}

/** A tool that is gone from the code, as far as its task's record describes it. */
function standIn({ tool: name, tags = [], scopes }: Task): Tool {
  const define = () => ({ name, inputSchema: { type: "object" } });
  return { kind: "tool", key: name, name, tags, scopes, define, run: () => Promise.reject(unknownTask()) };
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
