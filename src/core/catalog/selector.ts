import { StartupError } from "../../protocol/errors.js";
import { checkOptions } from "../check-options.js";
import type { Component, Selector } from "../components/component.js";

export type { Selector };

/** Whether `selector` picks `component`. */
export function selects(selector: Selector, { key, name, tags }: Component): boolean {
  if (typeof selector === "string") return selector === key || selector === name;
  return "tag" in selector ? tags.includes(selector.tag) : selector.name === key || selector.name === name;
}

/**
 * Throws a `StartupError` for a value that is no selector, and so would pick nothing.
 * @param owner What takes the selector, as the message should name it.
 */
export function checkSelector(owner: string, selector: Selector): void {
  if (typeof selector === "string") return;
  const isObject = typeof selector === "object" && selector !== null && !Array.isArray(selector);
  if (isObject) checkOptions(owner, selector, ["name", "tag"]);
  const [value, another]: unknown[] = isObject ? Object.values(selector) : [];
  if (typeof value !== "string" || another !== undefined)
    throw new StartupError(`${owner} takes one name, { name: "…" } or { tag: "…" }. For several, give each its own.`);
}
