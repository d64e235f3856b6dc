import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { count, duration } from "../../../extensions/activity/page/format.js";
import { Ask } from "./ask.js";
import { ReplyContent } from "./blocks.js";
import { plainly } from "./fields.js";
import { MAX_OPEN_CALLS, type Run } from "./run.js";

const BADGES = {
  queued: ["warning", "Queued"],
  running: ["", "Running"],
  done: ["ok", "Done"],
  failed: ["error", "Error, as the client gets it"],
  cancelled: ["", "Cancelled"],
};

/** The status in which each call was last brought into sight, so that coming back to a pane does not scroll it. */
const revealed = new WeakMap<Run, Run["status"]>();

/** A call as it runs, and its reply. `view` goes above the reply. */
export function RunCard({ run, view }: { run: Run; view: ComponentChildren }) {
  const { status, question, reply, caller } = run;
  const card = useRef<HTMLElement>(null);
  const content = useMemo(() => reply && <ReplyContent reply={reply} />, [reply]);
  const [tone, label] = question ? ["warning", "Waiting for an answer"] : BADGES[status];

  useEffect(() => {
    if (revealed.get(run) === status) return;
    revealed.set(run, status);
    // A refused field shows its own problem, and is what must be mended next.
    const refused = document.querySelector<HTMLElement>("main [aria-invalid=true]");
    refused?.focus({ preventScroll: true });
    // A view has yet to say how high it is, so it is given room.
    const needsRoom = view && !refused && card.current!.getBoundingClientRect().top > innerHeight / 2;
    (refused?.closest(".field, fieldset") ?? card.current!).scrollIntoView({ block: needsRoom ? "start" : "nearest" });
  }, [status]);

  return (
    <section ref={card} class="card result" aria-label="Result">
      <header>
        <h2>Result</h2>
        <span class={`badge ${tone}`} role="status">
          {label}
        </span>
        <span class="muted">{caller.auth && `as ${caller.auth.subject}`}</span>
        <Elapsed run={run} />
      </header>
      {status === "queued" && (
        <p class="muted">It starts when one of this page's {MAX_OPEN_CALLS} running calls ends.</p>
      )}
      <Progress run={run} />
      {question && <Ask key={question.key} run={run} question={question} />}
      {view}
      <Logs run={run} />
      {content}
    </section>
  );
}

function Elapsed({ run }: { run: Run }) {
  const [now, setNow] = useState(performance.now());
  useEffect(() => {
    const timer = run.isOver ? undefined : setInterval(() => setNow(performance.now()), 100);
    return () => clearInterval(timer);
  }, [run.isOver]);
  return (
    <span class="muted end" role="timer">
      {run.isOver ? duration(run.endedAt! - run.startedAt) : `${((now - run.startedAt) / 1000).toFixed(1)} s`}
    </span>
  );
}

function Progress({ run: { task, progress, isOver } }: { run: Run }) {
  if (task) {
    return (
      <p>
        Task <code class="muted">{task.taskId}</code>
        <small>{!isOver && task.statusMessage}</small>
      </p>
    );
  }
  if (!progress) return null;
  const { progress: done, total, message } = progress;
  const amount = total === undefined ? count(done) : `${count(done)} of ${count(total)}`;
  return (
    <div class="progress">
      {!isOver && <progress aria-label="Progress" {...(total !== undefined && { value: done, max: total })} />}
      <small>{[`${isOver ? "Last progress: " : ""}${amount}`, message].filter(Boolean).join(" · ")}</small>
    </div>
  );
}

function Logs({ run: { logs, droppedLogs } }: { run: Run }) {
  if (logs.length === 0) return null;
  return (
    <>
      <h3>Log{droppedLogs > 0 && `, without its first ${count(droppedLogs)} lines`}</h3>
      <div class="logs" role="log" tabIndex={0}>
        <ol>
          {logs.map((line) => (
            <li key={line}>
              <span class="muted">{duration(line.atMs)}</span>
              <span class={`badge ${line.level}`}>{line.level}</span>
              <code>{plainly(line.data)}</code>
            </li>
          ))}
        </ol>
      </div>
    </>
  );
}
