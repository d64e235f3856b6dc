import { NeverCalled, type Plotted, Refusals, ToolTable, Traffic } from "./figures.js";
import { plural } from "./format.js";
import type { Activity } from "./use-activity.js";

export function OverviewPane({ activity, plotted }: { activity: Activity; plotted: Plotted }) {
  const { tools, development } = activity.overview;
  const called = [...activity.tools.values()];
  // A call is in the figures only once it has ended.
  const inUse = new Set(activity.calls.map(({ tool }) => tool));
  const details = tools.flatMap((tool) => tool.details ?? []);
  const tokens = details.reduce((sum, tool) => sum + (tool.listed ? tool.tokens : 0), 0);
  return (
    <>
      <header class="title">
        <h1>Overview</h1>
        <span class="badge">{plural(tools.length, "tool")}</span>
        {development && <span class="badge">about {plural(tokens, "token")}</span>}
        {development && <span class="badge">{plural(details.flatMap((tool) => tool.findings).length, "finding")}</span>}
      </header>
      <Traffic figures={activity.total} {...plotted} />
      <ToolTable tools={called} />
      <div class="pair">
        <Refusals tools={called} />
        <NeverCalled
          names={tools.map(({ name }) => name).filter((name) => !activity.tools.has(name) && !inUse.has(name))}
        />
      </div>
    </>
  );
}

/** The figures of one tool. */
export function ToolActivity({ name, activity, plotted }: { name: string; activity: Activity; plotted: Plotted }) {
  const figures = activity.tools.get(name);
  return (
    <>
      <Traffic figures={figures} {...plotted} />
      <Refusals tools={figures ? [figures] : []} />
    </>
  );
}
