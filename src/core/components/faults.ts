import { StartupError } from "../../protocol/errors.js";
import type { Diagnostic, Source } from "../../schema/signature.js";

/** A message for the author, led by its place in the source where that is known. */
export function located(source: Source | undefined, message: string): string {
  return source ? `${source.file}:${source.line}: ${message}` : message;
}

/** Throws a `StartupError` that lists every fault, if there is one. */
export function requireSound(...lists: (readonly Diagnostic[] | undefined)[]): void {
  if (!lists.some(Boolean)) return;
  const faults = lists.flatMap((list) => list ?? []);
  if (faults.length > 0)
    throw new StartupError([...new Set(faults.map((fault) => located(fault, fault.message)))].join("\n"));
}
