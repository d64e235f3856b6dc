import { nearestName } from "../../schema/wording.js";
import type { Component, ComponentKind } from "../components/component.js";
import { type Selector, selects } from "./selector.js";

/** A selector that the author has written, and that is therefore expected to match something. */
export interface SelectorUse {
  readonly selector: Selector;
  /** Where it is written and what it is given to, as the start of a message. */
  subject(): string;
  /** It can pick only components of this kind. */
  readonly kind?: ComponentKind | undefined;
  /** Only a removal has this, since what it has matched is gone. */
  hasRemoved?: boolean | undefined;
}

/** Whether `removal` takes `component` away. It notes that it has. */
export function removes(removal: SelectorUse, component: Component): boolean {
  return selects(removal.selector, component) && (removal.hasRemoved = true);
}

/**
 * What to tell the author if `use` matches none of `all`.
 * @param mayMatchLater Whether more components may yet come that it could match.
 */
export function mismatch(use: SelectorUse, all: readonly Component[], mayMatchLater: boolean): string | undefined {
  const { selector, kind, hasRemoved } = use;
  const components = kind ? all.filter((component) => component.kind === kind) : all;
  const isMatched = components.some((component) => selects(selector, component));
  if (hasRemoved ?? isMatched) return undefined;
  const lead = `${use.subject()} matches ${kind ? `no ${kind}` : "nothing"}${mayMatchLater ? " so far" : ""}.`;
  if (isMatched) return `${lead} It removes only what was added before it.`;
  const [member, wanted] = Object.entries(typeof selector === "string" ? { name: selector } : selector)[0]!;
  const nearest = nearestName(
    wanted,
    components.flatMap(({ tags, key }) => (member === "tag" ? tags : key)),
  );
  if (nearest) return `${lead} Did you mean "${nearest}"?`;
  return `${lead} ${member === "tag" ? "Use a tag that one has" : "Use a name as it is listed, with any prefix"}, or take this out.`;
}
