/** Which tools a component calls, and what they are called where it is served. */
import type { Component, Tool } from "../../toolkit.js";
import type { Callees } from "./resources.js";

/** The tools of the view's own server that `names` has, by the name that they were registered with or have there. */
export function calleesOf(tool: Tool, served: readonly Tool[], names: ReadonlySet<string>): Callees {
  const callees: Callees = new Map();
  for (const candidate of served) {
    const own = onServerOf(tool, candidate) as Tool | undefined;
    const registered = own?.origin ? undefined : own?.implementation?.name;
    for (const name of new Set([own?.name, registered])) {
      if (name === undefined || !names.has(name)) continue;
      // A reshape may give a tool the name that another was registered with. The view's types are the latter's.
      const others = callees.get(name) ?? [];
      callees.set(name, name === registered ? [candidate, ...others] : [...others, candidate]);
    }
  }
  return callees;
}

/** `other` as the server that `tool` was registered on has it, if that server has it. */
function onServerOf({ origin }: Component, other: Component): Component | undefined {
  if (!origin) return other;
  return other.origin?.server === origin.server ? onServerOf(origin.component, other.origin.component) : undefined;
}
