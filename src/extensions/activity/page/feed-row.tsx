import { type ComponentChildren, createContext } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import type { RecordedCall, ReportedOutcome, Values } from "../report.js";
import { dateAndTime, duration, json, moment } from "./format.js";
import { Code } from "./parts.js";

const MEANINGS: Record<ReportedOutcome, string> = {
  running: "It has not ended yet.",
  ok: "It returned a result.",
  error: "It failed with a message for the model.",
  exception: "It threw an unexpected error.",
  refused: "Its arguments were refused.",
  denied: "The caller was not allowed.",
  unknown: "There is no such tool.",
  cancelled: "It was cancelled.",
  interrupted: "The server's process ended while it ran.",
};

const PREVIEW_VALUE_LENGTH = 24;

/** What the page offers to do with a call whose row is open. */
export const CallActions = createContext<(call: RecordedCall) => ComponentChildren>(() => null);

interface Props {
  call: RecordedCall;
  /** The server's time at its latest answer. */
  now: number;
  isLive: boolean;
  onToggle(): void;
}

export function FeedRow({ call, now, isLive, onToggle }: Props) {
  const [isOpen, setOpen] = useState(false);
  const values = useMemo(() => (call.values === undefined ? undefined : (JSON.parse(call.values) as Values)), [call]);
  const isStale = call.outcome === "running" && !isLive;
  return (
    <li>
      <details
        onToggle={(event) => {
          setOpen(event.currentTarget.open);
          onToggle();
        }}
      >
        <summary>
          <span class="name">{call.tool ?? (typeof values?.name === "string" ? values.name : "(unknown tool)")}</span>
          <span class={isStale ? "badge" : `badge ${call.outcome}`}>{isStale ? "was running" : call.outcome}</span>
          <span class="muted">{duration(call.durationMs ?? Math.max(now - call.startedAt, 0))}</span>
          <span class="line">
            <span class="preview">{values ? preview(values.arguments) : call.client}</span>
            <time class="muted" dateTime={new Date(call.startedAt).toISOString()} title={dateAndTime(call.startedAt)}>
              {moment(call.startedAt)}
            </time>
          </span>
        </summary>
        {isOpen && (
          <Details call={call} values={values} meaning={isStale ? "Its ending is not known." : meaningOf(call)} />
        )}
      </details>
    </li>
  );
}

function Details({ call, values, meaning }: { call: RecordedCall; values: Values | undefined; meaning: string }) {
  const actionsOf = useContext(CallActions);
  const caller = [call.client, values?.subject].filter(Boolean).join(", for ");
  const parts = {
    Arguments: values && json(values.arguments),
    Result: values && json(values.result),
    Error: values?.error ?? call.errorName,
  };
  return (
    <div class="details">
      <p class="muted">
        {meaning} {caller && `From ${caller}.`}
      </p>
      {actionsOf(call)}
      {call.reference && (
        <p class="muted">
          Its caller and the log have the reference <code>{call.reference}</code>.
        </p>
      )}
      {Object.entries(parts).map(
        ([title, text]) =>
          text !== undefined && (
            <div key={title}>
              <h3>{title}</h3>
              <Code failed={title === "Error"}>{text}</Code>
            </div>
          ),
      )}
    </div>
  );
}

function meaningOf({ outcome, durationMs }: RecordedCall): string {
  const runsOn = outcome === "cancelled" && durationMs === undefined;
  return runsOn ? "It was cancelled, but its function has not stopped." : MEANINGS[outcome];
}

/** The arguments on one line, with each long string cut so that those after it can be seen. */
function preview(args: unknown): string {
  const shorten = (_: string, value: unknown) =>
    typeof value === "string" && value.length > PREVIEW_VALUE_LENGTH
      ? `${value.slice(0, PREVIEW_VALUE_LENGTH)}…`
      : value;
  return JSON.stringify(args, shorten).slice(0, 120);
}
