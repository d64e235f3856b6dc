/** The tool options that need no import. They are added as any extension would add its own. */
import { timeoutHooks } from "../extensions/timeout.js";
import { visibilityHooks } from "../extensions/visibility.js";
import type { ToolHooks, ToolInfo } from "../core/components/tool-hooks.js";
import type { ExtensionContext } from "../core/extension.js";
import { VIEW_LOADER } from "../schema/signature.js";

type ViewLoader = () => Promise<{ viewHooks(context: ExtensionContext, tool: ToolInfo): ToolHooks }>;

/** Loaded on first use, so that a server without `once` starts no more slowly for it. */
export const loadOnce = () => import("../extensions/once/index.js");

/** Views are large, so no import leads from here to them. The toolchain adds one to each file that has a view. */
function loadViews(): ReturnType<ViewLoader> {
  const load = (globalThis as Record<symbol, ViewLoader | undefined>)[Symbol.for(VIEW_LOADER)];
  if (load) return load();
  throw new Error(
    "Its `view` was not found when the server was built. Write it in the call that registers the tool, or in an " +
      "object that `satisfies ToolOptions`, and build with `plainmcp build`, `plainmcp tsc` or plainmcp/plugin.",
  );
}

export function addBuiltInOptions(context: ExtensionContext): void {
  // A task's run has the time limit to itself, and a call that times out still stores its `once` result.
  context.wrapTools("task", async (tool) => (await import("../extensions/tasks/index.js")).taskHooks(context, tool));
  context.wrapTools("timeoutMs", timeoutHooks);
  context.wrapTools("once", async (tool) => (await loadOnce()).onceHooks(context, tool));
  context.wrapTools("visibility", visibilityHooks);
  context.wrapTools("view", async (tool) => (await loadViews()).viewHooks(context, tool));
}
