import { Card } from "../../../extensions/activity/page/parts.js";
import type { ContentBlock, JsonObject } from "../../../protocol/messages.js";
import type { DevOverview, Entry } from "../page-messages.js";
import { CallerFields, chosenCaller } from "./caller.js";
import type { Run } from "./run.js";
import { SchemaForm } from "./schema-form.js";
import type { Suggest } from "./suggestions.js";
import { expand, start, trialOf } from "./trials.js";
import { send } from "./wire.js";

const VERBS = { tool: "Call", resource: "Read", template: "Read", prompt: "Get" };

export function TryIt({ entry, overview }: { entry: Entry; overview: DevOverview }) {
  const { kind, name, details } = entry;
  const { draft, run } = trialOf(entry);
  const isRunning = run?.isOver === false;
  const scopes = new Set([...overview.tools, ...overview.others].flatMap((each) => each.details.scopes));
  const notes = (
    <>
      {details.provided?.map((parameter) => (
        <p class="provided">
          <code>{parameter}</code> <span class="muted">is provided by the server</span>
        </p>
      ))}
      {kind === "template" && draft.json === undefined && <code class="muted">{uriOf(name, draft.value)}</code>}
      <CallerFields scopes={[...scopes]} hasTasks={overview.hasTasks && kind === "tool"} />
    </>
  );
  return (
    <Card title="Try it">
      <SchemaForm
        schema={details.argumentsSchema ?? (details.definition.inputSchema as JsonObject | undefined)}
        draft={draft}
        refusal={run && refusalOf(run, trialOf(entry).sent)}
        suggest={details.argumentsSchema && suggester(entry, draft.value)}
        notes={notes}
        onSubmit={(args) => start(entry, args, chosenCaller(), overview.questionTimeoutMs)}
      >
        <button class="primary" aria-disabled={isRunning}>
          {isRunning ? "Running…" : VERBS[kind]}
        </button>
        {isRunning && (
          <button type="button" onClick={() => run.cancel()}>
            Cancel
          </button>
        )}
      </SchemaForm>
    </Card>
  );
}

/** Nothing for values that no URI can hold, which Read then reports. */
function uriOf(template: string, variables: JsonObject): string {
  try {
    return expand(template, variables);
  } catch {
    return "";
  }
}

function refusalOf({ status, reply }: Run, sent: unknown) {
  if (status !== "failed") return undefined;
  const [block] = (reply!.result?.content ?? []) as ContentBlock[];
  const message = reply!.error?.message ?? (block?.type === "text" ? block.text : "");
  return message.startsWith("Invalid arguments:") ? { message, sent } : undefined;
}

function suggester({ kind, name: key }: Entry, filledIn: JsonObject): Suggest {
  const ref = kind === "prompt" ? { type: "ref/prompt", name: key } : { type: "ref/resource", uri: key };
  return async (name, value, signal) => {
    const others = Object.entries(filledIn).filter(([each, text]) => each !== name && typeof text === "string");
    const params = { ref, argument: { name, value }, context: { arguments: Object.fromEntries(others) } };
    try {
      const { result, error } = await send("completion/complete", params, chosenCaller(), { signal });
      return { values: (result?.completion as { values?: string[] } | undefined)?.values ?? [], error: error?.message };
    } catch (error) {
      return { values: [], error: (error as Error).message };
    }
  };
}
