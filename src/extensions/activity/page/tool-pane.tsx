import type { ToolDetails } from "../report.js";
import type { Plotted } from "./figures.js";
import { count, json } from "./format.js";
import { ToolActivity } from "./overview-pane.js";
import { Card, Code, Empty } from "./parts.js";
import { TryIt } from "./try-it.js";
import type { Activity } from "./use-activity.js";

const HINTS = {
  readOnlyHint: "read-only",
  destructiveHint: "destructive",
  idempotentHint: "idempotent",
  openWorldHint: "open world",
};

interface ToolPaneProps {
  name: string;
  activity: Activity;
  plotted: Plotted;
  refresh(): void;
}

export function ToolPane({ name, activity, plotted, refresh }: ToolPaneProps) {
  const entry = activity.overview.tools.find((tool) => tool.name === name);
  const details = entry?.details;
  return (
    <>
      <header class="title">
        <h1 class="name">{name}</h1>
        {details && <span class="badge">about {count(details.tokens)} tokens</span>}
        {Object.entries(HINTS).map(
          ([hint, label]) => details?.definition.annotations?.[hint] === true && <span class="badge">{label}</span>,
        )}
        {details?.provided && <span class="badge">provided: {details.provided.join(", ")}</span>}
        {details?.listed === false && <span class="badge">not listed</span>}
        <code class="muted end">{details?.source}</code>
      </header>
      {!entry && <Empty>The server has no tool of this name now.</Empty>}
      {details && <Findings findings={details.findings} />}
      {details && (
        <div class="pair">
          <Definition definition={details.definition} />
          <TryIt name={name} schema={details.definition.inputSchema} onCalled={refresh} />
        </div>
      )}
      <ToolActivity name={name} activity={activity} plotted={plotted} />
    </>
  );
}

function Findings({ findings }: Pick<ToolDetails, "findings">) {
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

function Definition({ definition }: Pick<ToolDetails, "definition">) {
  return (
    <Card title="As the model sees it">
      {definition.description ? <p class="description">{definition.description}</p> : <Empty>No description.</Empty>}
      <h3>Input schema</h3>
      <Code>{json(definition.inputSchema)}</Code>
      <details>
        <summary>The whole entry in tools/list</summary>
        <Code>{json(definition)}</Code>
      </details>
    </Card>
  );
}
