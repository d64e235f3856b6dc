import { messageOf } from "../../toolkit.js";
import { clip, excerpt } from "./excerpt.js";

/** How many errors are shown, counting the one that was thrown, its causes and the members of an `AggregateError`. */
const MAX_ERRORS = 12;
const MAX_MEMBERS = 5;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_STACK_LENGTH = 1500;

/**
 * What was thrown, with its `code`, its causes and the errors that it gathers. Each part is cut by itself, so that a long
 * message does not push out the cause, and the stacks come last.
 * @param isUnexpected Whether the thrown error's own name and stack matter. Those of the errors inside it always do.
 */
export function errorText(thrown: unknown, isUnexpected: boolean): string {
  const seen = new Set<unknown>();
  const stacks: { name: string; frames: string }[] = [];

  function describe(error: unknown, withStack: boolean): string {
    if (seen.size >= MAX_ERRORS || (error instanceof Error && seen.has(error))) return "…";
    seen.add(error);
    if (typeof error === "string") return clip(error, MAX_MESSAGE_LENGTH);
    if (!(error instanceof Error)) return `Thrown: ${clip(String(JSON.stringify(excerpt(error))), MAX_MESSAGE_LENGTH)}`;
    const lines = [headline(error, withStack)];
    const frames = withStack && framesOf(error);
    if (frames) stacks.push({ name: clip(lines[0]!.split("\n", 1)[0]!, 60), frames });
    const members: unknown[] = error instanceof AggregateError && Array.isArray(error.errors) ? error.errors : [];
    for (const [index, member] of members.slice(0, MAX_MEMBERS).entries())
      lines.push(`${index + 1} of ${members.length}: ${describe(member, true)}`.replaceAll(/^/gm, "  "));
    if (error.cause !== undefined) lines.push(`Caused by ${describe(error.cause, true)}`);
    return lines.join("\n");
  }

  try {
    const messages = describe(thrown, isUnexpected);
    return [messages, ...stacks.map(({ name, frames }) => (seen.size > 1 ? `\n${name}\n${frames}` : frames))].join(
      "\n",
    );
  } catch {
    return "What was thrown cannot be read: one of its getters throws.";
  }
}

function headline(error: Error & { code?: unknown }, withName: boolean): string {
  const { name, code } = error;
  const parts = [withName && clip(String(name), 100), clip(messageOf(error), MAX_MESSAGE_LENGTH)];
  const hasCode = typeof code === "string" || typeof code === "number";
  return parts.filter(Boolean).join(": ") + (hasCode ? ` (code ${clip(String(code), 100)})` : "");
}

/** The stack without the name and message that it begins with on some runtimes. */
function framesOf(error: Error): string {
  const stack = typeof error.stack === "string" ? error.stack : "";
  const message = messageOf(error);
  const at = message ? stack.indexOf(message) : -1;
  const frames = stack.slice(at < 0 ? 0 : at + message.length);
  const first = frames.search(/^ +at /m);
  return first < 0 ? "" : clip(frames.slice(first), MAX_STACK_LENGTH);
}
