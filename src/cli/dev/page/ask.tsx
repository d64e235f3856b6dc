import { useEffect, useRef } from "preact/hooks";
import { WebLink } from "./blocks.js";
import { fieldsOf } from "./fields.js";
import type { Question, Run } from "./run.js";
import { SchemaForm } from "./schema-form.js";

/** A question of a running call, with the three answers that MCP has. */
export function Ask({ run, question }: { run: Run; question: Question }) {
  const { message, requestedSchema = {}, url, draft, problem } = question;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    (box.current!.querySelector<HTMLElement>("[aria-invalid=true]") ?? box.current!).focus({ preventScroll: true });
    box.current!.scrollIntoView({ block: "nearest" });
  }, [question, problem]);
  return (
    <div ref={box} class="question" role="group" aria-label="The server asks" tabIndex={-1}>
      <h3>The server asks</h3>
      <p>{message}</p>
      {url && <WebLink url={url} />}
      <SchemaForm
        schema={fieldsOf(requestedSchema).length > 0 ? requestedSchema : undefined}
        draft={draft}
        refusal={problem ? { message: problem, sent: question.sent } : undefined}
        notes={
          problem && (
            <p class="bad" role="alert">
              The answer does not fit. {problem}
            </p>
          )
        }
        onSubmit={(content) => {
          question.sent = content;
          run.answer({ action: "accept", ...(!url && { content }) });
        }}
      >
        <button class="primary">Accept</button>
        <button type="button" onClick={() => run.answer({ action: "decline" })}>
          Decline
        </button>
        <button type="button" onClick={() => run.answer({ action: "cancel" })}>
          Dismiss
        </button>
      </SchemaForm>
    </div>
  );
}
