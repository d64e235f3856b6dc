/** Who the page calls as. It is the same in every pane. */
import type { Repeatable } from "../../../extensions/activity/report.js";
import { isJsonObject } from "../../../protocol/messages.js";
import { parseJson } from "./draft.js";
import { changed } from "./updates.js";
import type { Caller } from "./wire.js";

const typed = { subject: "", scopes: "", claims: "" };
let acceptsTasks = true;

/** Throws if what was typed does not describe a caller. */
export function chosenCaller(): Caller {
  const subject = typed.subject.trim();
  const scopes = typed.scopes.split(/\s+/).filter(Boolean);
  const claims = typed.claims.trim();
  if (subject) return { auth: { subject, scopes, claims: readClaims(claims || "{}") }, acceptsTasks };
  if (scopes.length > 0 || claims) throw new Error("The caller has scopes or claims, so it needs a subject.");
  return { auth: undefined, acceptsTasks };
}

export function chooseCaller({ subject = "", scopes = [], claims = {} }: Omit<Repeatable, "name" | "arguments">): void {
  Object.assign(typed, {
    subject,
    scopes: scopes.join(" "),
    claims: Object.keys(claims).length > 0 ? JSON.stringify(claims) : "",
  });
}

function readClaims(text: string) {
  try {
    const claims = parseJson(text);
    if (isJsonObject(claims)) return claims;
  } catch {
    // Refused below.
  }
  throw new Error("The caller's claims must be a JSON object.");
}

/** @param scopes Those that the server's components ask for. */
export function CallerFields({ scopes, hasTasks }: { scopes: string[]; hasTasks: boolean }) {
  const subject = typed.subject.trim();
  const field = (key: keyof typeof typed, label: string, placeholder: string) => (
    <label class="field">
      {label}
      <input
        value={typed[key]}
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => {
          typed[key] = event.currentTarget.value;
          changed();
        }}
      />
    </label>
  );
  return (
    <details class="caller">
      <summary>
        {subject ? `As ${subject}, with ${typed.scopes.trim() || "no scopes"}` : "As a local client, with every scope"}
      </summary>
      <div>
        {field("subject", "Subject", "None, as on stdio")}
        {field("scopes", "Scopes", "Separated by spaces")}
        {scopes.length > 0 && <small>This server asks for: {scopes.join(" ")}</small>}
        {field("claims", "Claims", "{ JSON }")}
        {hasTasks && (
          <label class="tick">
            <input type="checkbox" checked={acceptsTasks} onChange={() => (acceptsTasks = !acceptsTasks)} />
            Accept tasks
          </label>
        )}
      </div>
    </details>
  );
}
