import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { json } from "../../../extensions/activity/page/format.js";
import { isJsonObject, type JsonObject } from "../../../protocol/messages.js";
import { type FieldOptions, Members } from "./controls.js";
import { type Draft, parseJson, withRequired } from "./draft.js";
import { fieldsOf } from "./fields.js";
import { changed } from "./updates.js";

interface Props extends FieldOptions {
  schema: JsonObject | undefined;
  /** The form edits this in place. */
  draft: Draft;
  /** What it throws is shown in the form. */
  onSubmit(value: unknown): void;
  /** Shown between the fields and the buttons. */
  notes?: ComponentChildren;
  /** Its buttons. */
  children: ComponentChildren;
}

/** A form for an object's schema, which can also be edited as JSON. With no schema, it is just its buttons. */
export function SchemaForm({ schema, draft, onSubmit, notes, children, ...options }: Props) {
  const fields = useMemo(() => (schema ? fieldsOf(schema) : []), [schema]);
  const [problem, setProblem] = useState("");
  const edit = (change: Partial<Draft>) => {
    Object.assign(draft, change);
    changed();
  };
  const attempt = (action: () => void) => {
    try {
      action();
      setProblem("");
    } catch (error) {
      setProblem(`${error instanceof SyntaxError ? "That is not JSON. " : ""}${(error as Error).message}`);
    }
  };

  function submit(event: Event): void {
    event.preventDefault();
    attempt(() => onSubmit(draft.json === undefined ? withRequired(fields, draft.value) : parseJson(draft.json)));
  }

  function switchEditor(): void {
    if (draft.json === undefined) return edit({ json: json(withRequired(fields, draft.value)) });
    const value = draft.json.trim() ? parseJson(draft.json) : {};
    if (!isJsonObject(value)) throw new Error("The fields can show only a JSON object.");
    edit({ value, json: undefined });
  }

  return (
    <form onSubmit={submit} onKeyDown={submitOnEnter}>
      {draft.json === undefined ? (
        <Members fields={fields} path={[]} value={draft.value} onChange={(value) => edit({ value })} {...options} />
      ) : (
        <textarea
          class="raw"
          aria-label="Arguments as JSON"
          spellcheck={false}
          value={draft.json}
          onInput={(event) => edit({ json: event.currentTarget.value })}
        />
      )}
      {notes}
      {problem && (
        <p class="bad" role="alert">
          {problem}
        </p>
      )}
      <div class="actions">
        <div class="actions" onClickCapture={ignoreDoubleClick}>
          {children}
        </div>
        {schema && (
          <button type="button" class="quiet" onClick={() => attempt(switchEditor)}>
            {draft.json === undefined ? "Edit as JSON" : "Back to fields"}
          </button>
        )}
      </div>
    </form>
  );
}

/** A quick call is over before the second click, which would make another, or answer the question that has just come. */
export function ignoreDoubleClick(event: MouseEvent): void {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}

/** As in a one-line input, though Shift+Enter breaks the line. In the JSON box it takes Ctrl+Enter. */
function submitOnEnter(event: KeyboardEvent): void {
  const { target, key, shiftKey, ctrlKey, metaKey, isComposing, repeat, defaultPrevented } = event;
  if (key !== "Enter" || shiftKey || isComposing || defaultPrevented) return;
  if ((target as Element).matches(".raw") && !ctrlKey && !metaKey) return;
  // A key that is held down makes one call.
  if (repeat) return event.preventDefault();
  if (!(target instanceof HTMLTextAreaElement)) return;
  event.preventDefault();
  target.form!.requestSubmit();
}
