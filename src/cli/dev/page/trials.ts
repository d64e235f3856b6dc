import { parseTemplate, type Template } from "url-template";
import type { Selection } from "../../../extensions/activity/page/navigation.js";
import type { JsonObject } from "../../../protocol/messages.js";
import type { Draft } from "./draft.js";
import { Run } from "./run.js";
import { changed } from "./updates.js";
import type { Caller } from "./wire.js";

/** The form and the latest call of one tool, resource, template or prompt. */
export interface Trial {
  draft: Draft;
  run?: Run;
  /** The arguments of `run`. */
  sent?: unknown;
}

const trials = new Map<string, Trial>();

export function trialOf({ kind, name }: Selection): Trial {
  const key = `${kind} ${name}`;
  if (!trials.has(key)) trials.set(key, { draft: { value: {} } });
  return trials.get(key)!;
}

/** Calls, reads or gets it, unless its last call is still going on. */
export function start(selection: Selection, args: unknown, caller: Caller, questionTimeoutMs: number): void {
  const trial = trialOf(selection);
  if (trial.run?.isOver === false) return;
  trial.run = new Run(...requestFor(selection, args), caller, questionTimeoutMs);
  trial.sent = args;
  changed();
}

function requestFor({ kind, name }: Selection, args: unknown): [method: string, params: JsonObject] {
  if (kind === "resource") return ["resources/read", { uri: name }];
  if (kind === "template") return ["resources/read", { uri: expand(name, args) }];
  return [kind === "tool" ? "tools/call" : "prompts/get", { name, arguments: args }];
}

export function expand(template: string, variables: unknown): string {
  return parseTemplate(template).expand(variables as Parameters<Template["expand"]>[0]);
}
