import { useEffect, useRef, useState } from "preact/hooks";
import { groupOf, type Overview, type Range, type RecordedCall, type Report, type ToolFigures } from "../report.js";
import { urlOf } from "./navigation.js";

const POLL_MS = 1000;
/** What the page shows is no longer called live once an answer is this late. */
const LATE_MS = 2500;
const TIMEOUT_MS = 15_000;

/** All that the polls have told so far. Open calls are first, and then those that ended last. */
export interface Activity extends Pick<Report, "cursor" | "since" | "now" | "total" | "calls" | "dropped" | "points"> {
  /** Names the process whose history this is. */
  epoch: string;
  overview: Overview;
  tools: Map<string, ToolFigures>;
  /** The tool and range that `points` are of. */
  plotted: string;
}

export type Link =
  | { state: "connecting" | "live" | "late" }
  | { state: "lost"; reason: string }
  /** The page needs a token. `reason` says why the last one did not get it in. */
  | { state: "locked"; reason?: string | undefined; isChecking?: boolean };

/** Polls the server for as long as the page is in view. `refresh` asks again at once. */
export function useActivity(token: { value: string } | undefined, tool: string | undefined, range: Range) {
  const latest = useRef<Activity | undefined>(undefined);
  const [link, setLink] = useState<Link>({ state: "connecting" });
  const [refreshes, setRefreshes] = useState(0);
  const plotted = String(new URLSearchParams({ range, ...(tool && { tool }) }));

  useEffect(() => {
    let isCurrent = true;
    const markLate = () => isCurrent && setLink((shown) => (shown.state === "live" ? { state: "late" } : shown));

    async function poll(): Promise<void> {
      if (!isCurrent) return;
      const isSigningIn = token !== undefined && !latest.current;
      if (isSigningIn) setLink({ state: "locked", isChecking: true });
      const timer = setTimeout(markLate, LATE_MS);
      const answer = await ask(`${plotted}&cursor=${latest.current?.cursor ?? ""}`, token?.value);
      clearTimeout(timer);
      if (!isCurrent) return;
      if ("report" in answer) {
        latest.current = merge(answer.report.fresh ? undefined : latest.current, answer.report, plotted);
        setLink({ state: "live" });
      } else if (answer.isRefused || isSigningIn) {
        latest.current = undefined;
        return setLink({ state: "locked", reason: token && answer.reason });
      } else setLink({ state: "lost", reason: answer.reason });
      setTimeout(() => {
        if (document.hidden) markLate();
        // A hidden tab gets no frames, and so asks nothing.
        requestAnimationFrame(() => void poll());
      }, POLL_MS);
    }
    void poll();
    return () => void (isCurrent = false);
  }, [token, plotted, refreshes]);

  const known = latest.current;
  const activity = !known || known.plotted === plotted ? known : { ...known, points: [] };
  return { activity, link, refresh: () => setRefreshes((done) => done + 1) };
}

async function ask(
  query: string,
  token: string | undefined,
): Promise<{ report: Report } | { reason: string; isRefused?: boolean }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token}` };
  const response = await fetch(`${urlOf("data")}?${query}`, { headers, signal }).catch(() => undefined);
  // A proxy in front of the server may answer with a page of its own.
  const body = (await response?.json().catch(() => undefined)) as
    | (Report & { error?: { message?: unknown } })
    | undefined;
  if (response?.ok && body?.cursor) return { report: body };
  if (signal.aborted) return { reason: `The server did not answer within ${TIMEOUT_MS / 1000} seconds.` };
  if (!response) return { reason: "The server cannot be reached." };
  const { status } = response;
  const message = typeof body?.error?.message === "string" ? body.error.message : undefined;
  const isRefused = status === 401 || status === 403;
  const told = `The server answered with status ${status}${response.ok ? ", but not with its activity" : ""}.`;
  return { reason: isRefused && message ? message : `${told} ${message ?? ""}`.trim(), isRefused };
}

function merge(known: Activity | undefined, report: Report, plotted: string): Activity {
  const changed = new Set(report.calls.map(({ id }) => id));
  const open = new Set(report.kept.open);
  function isKept(call: RecordedCall): boolean {
    const group = groupOf(call);
    return !changed.has(call.id) && (group === "open" ? open.has(call.id) : call.change >= report.kept[group]);
  }
  const calls = [...report.calls, ...(known?.calls.filter(isKept) ?? [])];
  return {
    ...report,
    epoch: report.cursor.split(".")[0]!,
    plotted,
    overview: report.overview ?? known!.overview,
    tools: new Map([...(known?.tools ?? []), ...report.tools.map((tool) => [tool.name, tool] as const)]),
    calls: calls.sort((a, b) => Number(open.has(b.id)) - Number(open.has(a.id)) || b.change - a.change),
  };
}
