/** The page of `activity()`. */
import { type PaneProps, showPage } from "./app.js";
import { ToolActivity } from "./overview-pane.js";
import { Empty } from "./parts.js";

function ToolPane({ selection: { kind, name }, activity, plotted }: PaneProps) {
  const exists = kind === "tool" && activity.overview.tools.some((tool) => tool.name === name);
  return (
    <>
      <header class="title">
        <h1 class="name">{name}</h1>
      </header>
      {!exists && <Empty>The server has no tool of this name now.</Empty>}
      <ToolActivity name={name} activity={activity} plotted={plotted} />
    </>
  );
}

showPage({ Pane: ToolPane, itemsOf: ({ tools }) => tools.map(({ name }) => ({ kind: "tool", name })) });
