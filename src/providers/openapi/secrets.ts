/** What an API that echoes its request must not pass on: the configured headers, and the base URL's query. */
import { fromBase64, toUtf8 } from "../../toolkit.js";
import type { HeaderValues } from "../target.js";

/** Headers whose values are no secret, and may well occur in real data. */
const PUBLIC = /^(accept|content-|user-agent$|cache-control$|prefer$)|version$/;
/** A shorter value would too often match ordinary data. It counts only under a credential's name, as a whole word. */
export const MIN_LENGTH = 6;
const CREDENTIAL = /(^key|(api|access)[-_]?key|token|secret|password|authorization)$/i;
const MIN_CREDENTIAL_LENGTH = 3;
const NAMED_ESCAPES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "'": "&apos;",
  " ": "\\+",
  "\t": "\\\\t",
};

export class Secret {
  readonly value: string;
  /** Its longest run of letters and digits, which every way of escaping leaves as it is. */
  readonly #plainPart: string;
  #pattern: RegExp | undefined;

  constructor(value: string) {
    this.value = value;
    this.#plainPart = value.split(/[^A-Za-z\d]/).reduce((one, other) => (other.length > one.length ? other : one));
  }

  removeFrom(text: string): string {
    if (!text.includes(this.#plainPart)) return text;
    return text.replaceAll((this.#pattern ??= patternOf(this.value)), "[redacted]");
  }
}

/** The longest comes first, since it may hold another. */
export function secretsOf(headers: HeaderValues, base: URL): Secret[] {
  const values = new Set<string>();
  for (const [name, whole] of [...Object.entries(headers), ...base.searchParams]) {
    if (PUBLIC.test(name)) continue;
    const least = CREDENTIAL.test(name) ? MIN_CREDENTIAL_LENGTH : MIN_LENGTH;
    for (const value of partsOf(name, whole)) if (value.length >= least) values.add(value);
    for (const value of basicCredentials(whole)) if (value.length >= MIN_LENGTH) values.add(value);
  }
  return [...values].sort((a, b) => b.length - a.length).map((value) => new Secret(value));
}

export function redact(text: string, secrets: readonly Secret[]): string {
  return secrets.reduce((rest, secret) => secret.removeFrom(rest), text);
}

/** Each cookie's value, or else the whole value with and without a scheme such as `Bearer`. */
function partsOf(name: string, value: string): string[] {
  if (name === "cookie") return value.split(";").map((cookie) => cookie.slice(cookie.indexOf("=") + 1));
  return [value, value.replace(/^\w+ +/, "")];
}

/** The secret in `Basic …` is the password or, with the many APIs that take none, the user's name. */
function basicCredentials(value: string): string[] {
  const bytes = /^basic /i.test(value) && fromBase64(value.slice("basic ".length).trim());
  if (!bytes) return [];
  const pair = new TextDecoder().decode(bytes);
  const colon = pair.indexOf(":");
  return [pair, pair.slice(colon + 1) || pair.slice(0, colon)];
}

/** Matches a value however JSON, a URL or HTML escapes it. Serialisers differ: .NET escapes `+`, and Gson `=`. */
function patternOf(value: string): RegExp {
  const source = value.replaceAll(/[^A-Za-z\d]/gu, (character) => {
    const hex = (code: number, digits: number) => code.toString(16).padStart(digits, "0");
    const units = character.split("").map((unit) => hex(unit.charCodeAt(0), 4));
    const code = character.codePointAt(0)!;
    const spellings = [
      units.map((unit) => `\\\\u${unit}`).join(""),
      Array.from(toUtf8(character), (byte) => `%${hex(byte, 2)}`).join(""),
      `&#(?:0*${code}|x0*${hex(code, 1)});`,
      NAMED_ESCAPES[character],
      `\\\\?${units.map((unit) => `\\u${unit}`).join("")}`,
    ];
    return `(?:${spellings.filter(Boolean).join("|")})`;
  });
  return new RegExp(value.length < MIN_LENGTH ? `(?<![a-z\\d])${source}(?![a-z\\d])` : source, "gi");
}
