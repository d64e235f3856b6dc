import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isFailure, type RecordedCall } from "../report.js";
import { FeedRow } from "./feed-row.js";
import { count, plural } from "./format.js";
import { Empty, useFirst } from "./parts.js";
import type { Activity } from "./use-activity.js";

interface Props {
  activity: Activity;
  tool: string | undefined;
  isLive: boolean;
}

/** The rows that stay where they are while the feed is paused, and the process that they are from. */
type Held = Pick<Activity, "epoch" | "calls">;

export function Feed({ activity, tool, isLive }: Props) {
  const { calls, epoch, overview } = activity;
  const rows = useRef<HTMLDivElement>(null);
  const [onlyErrors, setOnlyErrors] = useState(false);
  const [search, setSearch] = useState("");
  const [paused, setPaused] = useState<Held | undefined>(undefined);
  const [reading, setReading] = useState<Held | undefined>(undefined);
  const held = [paused, reading].find((each) => each?.epoch === epoch);

  const words = search
    .toLowerCase()
    .split(/[\s()]+/)
    .filter(Boolean);
  const isOfTool = (call: RecordedCall) => tool === undefined || call.tool === tool;
  const matches = (call: RecordedCall) =>
    isOfTool(call) && (!onlyErrors || isFailure(call.outcome)) && words.every((word) => textOf(call).includes(word));
  const found = (held ? updated(held.calls, calls) : calls).filter(matches);
  const [shown, more] = useFirst(found, 50);
  const heldIds = new Set(held?.calls.map(({ id }) => id));
  const missed = held ? calls.filter((call) => !heldIds.has(call.id) && matches(call)).length : 0;
  const failures = calls.filter((call) => isOfTool(call) && isFailure(call.outcome)).length;

  // New calls would push away the row that is open, or that the keyboard is on.
  const isRead = () => !!rows.current?.querySelector("[open], :focus-visible");
  const holdWhileRead = () => setReading(isRead() ? (held ?? { epoch, calls }) : undefined);
  const release = () => setReading((kept) => (isRead() ? kept : undefined));
  // A row that leaves the list sends no event.
  useEffect(release, [tool, onlyErrors, search, epoch]);

  // The button that shows more rows may then be gone, so the first of them takes the focus.
  const rowToFocus = useRef(-1);
  useLayoutEffect(() => {
    rows.current!.querySelectorAll("summary")[rowToFocus.current]?.focus();
    rowToFocus.current = -1;
  }, [shown.length]);

  function togglePause(): void {
    setPaused(held ? undefined : { epoch, calls });
    setReading(undefined);
  }

  return (
    <aside class="feed" aria-label="Calls">
      <header>
        <h2>Calls</h2>
        <div class="segments">
          <button type="button" aria-pressed={onlyErrors} onClick={() => setOnlyErrors(!onlyErrors)}>
            Errors only{failures > 0 && ` (${count(failures)})`}
          </button>
          <button type="button" aria-pressed={!!held} onClick={togglePause}>
            {missed > 0 ? `Paused, ${count(missed)} new` : held ? "Paused" : "Pause"}
          </button>
        </div>
        <input
          type="search"
          aria-label="Search calls"
          placeholder={`Find a tool, ${overview.recordsValues ? "value" : "client"} or reference`}
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      </header>
      {!overview.recordsValues && <p class="note">Arguments, results and messages are not recorded.</p>}
      <Dropped {...activity.dropped} />
      {shown.length === 0 && (
        <Empty>
          {words.length > 0
            ? "No call in the feed matches."
            : onlyErrors
              ? "No errors in the feed."
              : "Calls from any client appear here."}
        </Empty>
      )}
      <div ref={rows} onFocusIn={holdWhileRead} onFocusOut={() => setTimeout(release)}>
        <ol>
          {shown.map((call) => (
            <FeedRow
              key={`${epoch} ${call.id}`}
              call={call}
              now={activity.now}
              isLive={isLive}
              onToggle={holdWhileRead}
            />
          ))}
        </ol>
        {more && <div onClickCapture={() => (rowToFocus.current = shown.length)}>{more}</div>}
      </div>
    </aside>
  );
}

function Dropped({ failed, other }: Activity["dropped"]) {
  if (failed + other === 0) return null;
  return (
    <p class="note">
      To make room, the feed has dropped {plural(failed + other, "older call")}, of which{" "}
      {failed > 0 ? count(failed) : "none"} had failed. The figures count them all.
    </p>
  );
}

/** Held rows keep their places, but a call that was open is shown as it is now, if it is still known. */
function updated(held: RecordedCall[], calls: RecordedCall[]): RecordedCall[] {
  const byId = new Map(calls.map((call) => [call.id, call]));
  return held.flatMap((call) => byId.get(call.id) ?? (call.durationMs === undefined ? [] : call));
}

const texts = new WeakMap<RecordedCall, string>();

/** All that a search looks through. Values are searched as their JSON, and also with its escapes undone. */
function textOf(call: RecordedCall): string {
  if (!texts.has(call)) {
    const { tool, outcome, client, errorName, reference, values = "{}" } = call;
    const parts = [tool, outcome, client, errorName, reference && `reference ${reference}`];
    const collect = (_: string, value: unknown) => (typeof value === "string" && parts.push(value), value);
    for (const value of Object.values(JSON.parse(values, collect) as object)) parts.push(JSON.stringify(value));
    texts.set(call, parts.join("\n").toLowerCase());
  }
  return texts.get(call)!;
}
