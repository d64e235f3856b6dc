import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Range } from "../report.js";
import { Feed } from "./feed.js";
import { useSelectedTool } from "./navigation.js";
import { OverviewPane } from "./overview-pane.js";
import { Code } from "./parts.js";
import { Sidebar } from "./sidebar.js";
import { SignIn } from "./sign-in.js";
import { ToolPane } from "./tool-pane.js";
import { TopBar } from "./top-bar.js";
import { useActivity } from "./use-activity.js";

function App() {
  // Kept in memory alone. It is an object, so that trying the same token again asks again.
  const [token, setToken] = useState<{ value: string } | undefined>(undefined);
  const [range, setRange] = useState<Range>("5m");
  const tool = useSelectedTool();
  const { activity, link, refresh } = useActivity(token, tool, range);
  const main = useRef<HTMLElement>(null);
  const name = activity?.overview.name;

  useEffect(() => void (document.title = [tool, name ?? "Activity"].filter(Boolean).join(" · ")), [tool, name]);
  useEffect(() => main.current?.focus(), [tool]);

  if (link.state === "locked") return <SignIn link={link} onToken={(value) => setToken({ value })} />;
  if (!activity) return <p class="centre muted">{link.state === "lost" ? link.reason : "Loading…"}</p>;

  const { overview } = activity;
  const fault = overview.development?.fault;
  const plotted = { since: activity.since, points: activity.points, range, setRange };
  return (
    <div class="app">
      <TopBar activity={activity} link={link} />
      <Sidebar tools={overview.tools} figures={activity.tools} selected={tool} />
      <main ref={main} key={tool} tabIndex={-1}>
        {fault && (
          <section class="fault" role="alert">
            <Code>{fault}</Code>
          </section>
        )}
        {tool === undefined ? (
          <OverviewPane activity={activity} plotted={plotted} />
        ) : (
          <ToolPane name={tool} activity={activity} plotted={plotted} refresh={refresh} />
        )}
      </main>
      <Feed activity={activity} tool={tool} isLive={link.state === "live"} />
    </div>
  );
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || (event.target as Element).matches("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("nav input")?.focus();
});

render(<App />, document.body);
