/** The controls of a form's fields. */
import { useId, useState } from "preact/hooks";
import type { JsonObject } from "../../../protocol/messages.js";
import { jsonTypeOf, listOf } from "../../../protocol/schema-reader.js";
import { pathOf } from "../../../schema/wording.js";
import { controlFor, isSame, memberOf, textOfValue, valueOfText, withMember } from "./draft.js";
import { type Choice, type Field, plainly, unknownField } from "./fields.js";
import { type Suggest, useSuggestions } from "./suggestions.js";

export interface FieldOptions {
  /** The server's error, and the value that it is about. A field that it names is marked until that is changed. */
  refusal?: { message: string; sent: unknown } | undefined;
  suggest?: Suggest | undefined;
}

interface MembersProps extends FieldOptions {
  fields: Field[];
  path: string[];
  value: JsonObject;
  onChange(value: JsonObject): void;
}

/** A control for each field, and for each other key of `value`, since all of it is sent. */
export function Members({ fields, path, value, onChange, ...options }: MembersProps) {
  const others = Object.keys(value).filter((key) => !fields.some(({ name }) => name === key));
  return [...fields, ...others.map(unknownField)].map((field) => (
    <Member
      key={field.name}
      field={field}
      path={[...path, field.name]}
      value={memberOf(value, field.name)}
      onChange={(member) => onChange(withMember(value, field.name, member))}
      {...options}
    />
  ));
}

interface Props extends FieldOptions {
  field: Field;
  path: string[];
  value: unknown;
  onChange(value: unknown): void;
}

/** The attributes that tie a control to its label, description and problems. */
type Labelled = Props & { aria: { id: string; "aria-describedby": string; "aria-invalid": boolean } };

function Member(props: Props) {
  const { field, path, value, onChange, refusal } = props;
  const id = useId();
  const control = controlFor(field, value);
  const problems = problemsOf(props, control === "group");
  const aria = { id, "aria-describedby": `${id}-about`, "aria-invalid": problems.length > 0 };
  const hasNullBox = field.types.has("null") && control !== "choice" && control !== "json";
  const isNull = hasNullBox && value === null;
  const looksBlank =
    value === "" ? control !== "choice" : control !== "json" && [[], {}].some((each) => isSame(each, value));
  const isOtherType = control === "json" && value !== undefined && !field.types.has(jsonTypeOf(value));
  const caption = (
    <>
      {field.title && field.title !== field.name && `${field.title} `}
      <code>{field.name}</code>{" "}
      <span class="muted">
        {field.typeName}
        {!field.required && field.typeName !== "not in the schema" && ", optional"}
      </span>
    </>
  );
  const about = (
    <div id={`${id}-about`}>
      {problems.map((problem) => (
        <small class="bad">{problem}</small>
      ))}
      {isOtherType && <small>This is sent as JSON of the type {jsonTypeOf(value)}.</small>}
      {field.description && <small>{field.description}</small>}
    </div>
  );
  const extras = (
    <>
      {hasNullBox && (
        <label class="tick">
          <input type="checkbox" checked={isNull} onChange={() => onChange(isNull ? undefined : null)} />
          Send null
        </label>
      )}
      {looksBlank && (value === "" || !field.required) && (
        <button type="button" class="link" onClick={() => onChange(undefined)}>
          Sends {JSON.stringify(value)}. Leave it out
        </button>
      )}
    </>
  );
  if (control === "group" || control === "choices") {
    const setMembers = (object: JsonObject) => onChange(Object.keys(object).length > 0 ? object : undefined);
    const object = (value ?? {}) as JsonObject;
    return (
      <fieldset {...aria} tabIndex={-1}>
        <legend>{caption}</legend>
        {about}
        {!isNull && control === "choices" && <Ticks {...props} />}
        {!isNull && control === "group" && (
          <Members fields={field.members} path={path} value={object} onChange={setMembers} refusal={refusal} />
        )}
        {extras}
      </fieldset>
    );
  }
  return (
    <div class="field">
      <label for={id}>{caption}</label>
      {control === "choice" ? <Select {...props} aria={aria} /> : <Text {...props} aria={aria} />}
      {about}
      {extras}
    </div>
  );
}

/** A refusal has a line for each problem, which begins with its path. */
function problemsOf({ refusal, path, value }: Props, hasOwnMembers: boolean): string[] {
  const sent = refusal && path.reduce(memberOf, refusal.sent);
  const isUntouchedGroup = value === undefined && [[], {}].some((empty) => isSame(empty, sent));
  if (!refusal || !(isSame(value, sent) || isUntouchedGroup)) return [];
  const starts = (hasOwnMembers ? [" "] : [" ", ".", "["]).map((next) => pathOf(path) + next);
  const lines = refusal.message.split("\n").map((line) => line.replace(/^- /, ""));
  return lines.filter((line) => starts.some((start) => line.startsWith(start)));
}

function defaultHint(field: Field): string {
  return field.default === undefined ? "" : `Default: ${JSON.stringify(field.default)}`;
}

function Text({ field, value, onChange, suggest, aria }: Labelled) {
  const isJson = controlFor(field, value) === "json";
  const isNull = !isJson && value === null;
  // Several texts can stand for one value, and the one that is being typed must stay.
  const [typed, setTyped] = useState<{ text: string; value: unknown; typeName: string } | undefined>(undefined);
  const isTyped = typed?.typeName === field.typeName && isSame(typed.value, value);
  const isBlank = value === undefined || isNull;
  const text = isBlank ? "" : !isJson ? (value as string) : isTyped ? typed.text : textOfValue(value, field);
  function type(next: string): void {
    const given = next === "" ? undefined : field.control === "text" ? next : valueOfText(next, field);
    setTyped({ text: next, value: given, typeName: field.typeName });
    onChange(given);
  }
  const { attributes, list } = useSuggestions(suggest, field.name, text, type);
  const shape = field.types.has("string")
    ? ""
    : field.types.has("array")
      ? "[ JSON ]"
      : field.types.has("object")
        ? "{ JSON }"
        : "";
  return (
    <div class="suggesting">
      <textarea
        {...aria}
        {...attributes}
        rows={1}
        spellcheck={false}
        value={text}
        placeholder={isNull ? "null" : value === "" ? "" : defaultHint(field) || shape}
        onInput={(event) => type(event.currentTarget.value)}
      />
      {list}
    </div>
  );
}

/** The field's choices, and any of `values` that is not among them. */
function choicesWith({ choices }: Field, values: unknown[]): Choice[] {
  const others = values.filter((value) => value !== undefined && !choices.some((each) => isSame(each.value, value)));
  return [...choices, ...others.map((value) => ({ value, label: `${plainly(value)} (not a choice)` }))];
}

function Select({ field, value, onChange, aria }: Labelled) {
  return (
    <select
      {...aria}
      value={JSON.stringify(value) ?? ""}
      onInput={({ currentTarget }) => onChange(currentTarget.value ? JSON.parse(currentTarget.value) : undefined)}
    >
      <option value="">{defaultHint(field)}</option>
      {choicesWith(field, [value]).map((choice) => (
        <option key={JSON.stringify(choice.value)} value={JSON.stringify(choice.value)}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}

function Ticks({ field, value, onChange }: Props) {
  const ticked = listOf(value);
  function toggle(item: unknown): void {
    const others = ticked.filter((each) => !isSame(each, item));
    const next = others.length < ticked.length ? others : [...ticked, item];
    onChange(next.length > 0 ? next : undefined);
  }
  return (
    <div class="ticks">
      {choicesWith(field, ticked).map(({ value: item, label }) => (
        <label key={JSON.stringify(item)} class="tick">
          <input type="checkbox" checked={ticked.some((each) => isSame(each, item))} onChange={() => toggle(item)} />
          {label}
        </label>
      ))}
      {value === undefined && field.default !== undefined && <small>{defaultHint(field)}</small>}
    </div>
  );
}
