import { isToolVisibilityAppOnly } from "@modelcontextprotocol/ext-apps/app-bridge";
import { useEffect } from "preact/hooks";
import type { PaneProps } from "../../../extensions/activity/page/app.js";
import { count, json } from "../../../extensions/activity/page/format.js";
import { ToolActivity } from "../../../extensions/activity/page/overview-pane.js";
import { Card, Code, Empty } from "../../../extensions/activity/page/parts.js";
import type { Overview } from "../../../extensions/activity/report.js";
import type { JsonObject } from "../../../protocol/messages.js";
import type { DevOverview, Entry } from "../page-messages.js";
import { RunCard } from "./run-card.js";
import { trialOf } from "./trials.js";
import { TryIt } from "./try-it.js";
import { useUpdates } from "./updates.js";
import { ViewFrame, viewUriOf } from "./view-frame.js";

const HINTS = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "open world",
};

const LISTS = {
  tool: "tools/list",
  resource: "resources/list",
  template: "resources/templates/list",
  prompt: "prompts/list",
};

export function entriesOf(overview: Overview): Entry[] {
  const { tools, others } = overview as DevOverview;
  return [...tools, ...others];
}

/** One tool, resource, template or prompt: what it is, its form, and its latest call. */
export function EntryPane({ selection, activity, plotted, refresh }: PaneProps) {
  useUpdates();
  const { kind, name } = selection;
  const overview = activity.overview as DevOverview;
  const found = entriesOf(overview).find((each) => each.kind === kind && each.name === name);
  // A link in a result may name any URI, such as one that a template serves.
  const entry = found ?? (kind === "resource" ? unlisted(name) : undefined);
  const { run } = trialOf(selection);
  useEffect(() => {
    if (run?.isOver) refresh();
  }, [run, run?.isOver]);
  // Its key changes with each save, which loads it again.
  const view = run && entry && viewUriOf(entry) && (
    <ViewFrame key={overview.development!.loadedAt} tool={entry} run={run} overview={overview} />
  );
  return (
    <>
      <header class="title">
        <h1 class="name">{name}</h1>
        {entry && badgesOf(entry).map((badge) => <span class="badge">{badge}</span>)}
        <code class="muted end">{entry?.details.source}</code>
      </header>
      {!entry && <Empty>The server has no {kind} of this name now.</Empty>}
      {!entry && run?.isOver === false && (
        <button type="button" onClick={() => run.cancel()}>
          Cancel
        </button>
      )}
      {entry && <Findings findings={entry.details.findings} />}
      <div class="trial">
        {entry && <TryIt entry={entry} overview={overview} />}
        {run && <RunCard key={run} run={run} view={view} />}
        {found && <Definition entry={found} />}
      </div>
      {kind === "tool" && <ToolActivity name={name} activity={activity} plotted={plotted} />}
    </>
  );
}

function unlisted(uri: string): Entry {
  const details = { definition: {}, listed: false, scopes: [], findings: [], source: undefined };
  return { kind: "resource", name: uri, details };
}

function badgesOf(entry: Entry): string[] {
  const { definition, tokens, scopes, listed } = entry.details;
  const annotations = definition.annotations as JsonObject | undefined;
  return [
    tokens === undefined ? entry.kind : `about ${count(tokens)} tokens`,
    ...Object.entries(HINTS).map(([hint, label]) => annotations?.[hint] === true && label),
    ...scopes.map((scope) => `scope ${scope}`),
    definition.mimeType,
    viewUriOf(entry) && "has a view",
    isForViews(entry) && "only for views",
    !listed && "not listed",
  ].filter((badge) => typeof badge === "string");
}

function isForViews({ details }: Entry): boolean {
  return isToolVisibilityAppOnly(details.definition);
}

function Findings({ findings }: Pick<Entry["details"], "findings">) {
  if (findings.length === 0) return null;
  return (
    <ul class="findings" aria-label="Findings">
      {findings.map(({ severity, message }) => (
        <li>
          <span class={`badge ${severity}`}>{severity}</span>
          {message}
        </li>
      ))}
    </ul>
  );
}

function Definition({ entry }: { entry: Entry }) {
  const { kind, details } = entry;
  const { definition } = details;
  const description = definition.description as string | undefined;
  return (
    <Card title={kind === "tool" && !isForViews(entry) ? "As the model sees it" : "As clients see it"}>
      {description ? <p class="description">{description}</p> : <Empty>No description.</Empty>}
      {kind === "tool" && <h3>Input schema</h3>}
      {kind === "tool" && <Code>{json(definition.inputSchema)}</Code>}
      <details open={kind !== "tool"}>
        <summary>The whole entry in {LISTS[kind]}</summary>
        <Code>{json(definition)}</Code>
      </details>
    </Card>
  );
}
