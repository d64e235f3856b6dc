import { type ComponentType, render } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Overview, Range, RecordedCall } from "../report.js";
import { Feed } from "./feed.js";
import { CallActions } from "./feed-row.js";
import type { Plotted } from "./figures.js";
import { type Selection, useSelection } from "./navigation.js";
import { OverviewPane } from "./overview-pane.js";
import { Code } from "./parts.js";
import { Sidebar, type SidebarItem } from "./sidebar.js";
import { SignIn } from "./sign-in.js";
import { TopBar } from "./top-bar.js";
import { type Activity, useActivity } from "./use-activity.js";

export interface PaneProps {
  selection: Selection;
  activity: Activity;
  plotted: Plotted;
  /** Asks for the activity again at once. */
  refresh(): void;
}

export interface ActionProps {
  call: RecordedCall;
  overview: Overview;
}

/** What differs between the page of `activity()` and that of `plainmcp dev`. */
interface Parts {
  itemsOf(overview: Overview): SidebarItem[];
  /** Shows one of the items. */
  Pane: ComponentType<PaneProps>;
  /** Shown in an open row of the feed. */
  Action?: ComponentType<ActionProps>;
}

export function showPage(parts: Parts): void {
  addEventListener("keydown", focusFilterOnSlash);
  render(<App {...parts} />, document.body);
}

function App({ itemsOf, Pane, Action }: Parts) {
  // Kept in memory alone. It is an object, so that trying the same token again asks again.
  const [token, setToken] = useState<{ value: string } | undefined>(undefined);
  const [range, setRange] = useState<Range>("5m");
  const selection = useSelection();
  const tool = selection?.kind === "tool" ? selection.name : undefined;
  const { activity, link, refresh } = useActivity(token, tool, range);
  const main = useRef<HTMLElement>(null);
  const title = [selection?.name, activity?.overview.name ?? "Activity"].filter(Boolean).join(" · ");
  const items = useMemo(() => (activity ? itemsOf(activity.overview) : []), [activity?.overview]);

  useEffect(() => void (document.title = title), [title]);
  useEffect(() => main.current?.focus(), [selection]);

  if (link.state === "locked") return <SignIn link={link} onToken={(value) => setToken({ value })} />;
  if (!activity) return <p class="centre muted">{link.state === "lost" ? link.reason : "Loading…"}</p>;

  const { overview } = activity;
  const fault = overview.development?.fault;
  const plotted = { since: activity.since, points: activity.points, range, setRange };
  return (
    <>
      <div class="app">
        <TopBar activity={activity} link={link} />
        <Sidebar items={items} figures={activity.tools} selected={selection} />
        <main ref={main} key={selection} tabIndex={-1}>
          {selection ? (
            <Pane selection={selection} activity={activity} plotted={plotted} refresh={refresh} />
          ) : (
            <OverviewPane activity={activity} plotted={plotted} />
          )}
        </main>
        <CallActions.Provider value={(call) => Action && <Action call={call} overview={overview} />}>
          <Feed activity={activity} tool={tool} isLive={link.state === "live"} />
        </CallActions.Provider>
      </div>
      {fault && (
        <section class="fault" role="alert">
          <Code>{fault}</Code>
        </section>
      )}
    </>
  );
}

function focusFilterOnSlash(event: KeyboardEvent): void {
  if (event.key !== "/" || (event.target as Element).matches("input, textarea, select")) return;
  event.preventDefault();
  document.querySelector<HTMLElement>("nav input")?.focus();
}
