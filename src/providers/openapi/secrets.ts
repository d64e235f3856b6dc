import type { HeaderValues } from "../target.js";

/** Headers whose values are no secret, and may well occur in real data. */
const PUBLIC = /^(accept|content-|user-agent$|cache-control$|prefer$)|version$/;
/** A shorter value is not redacted, since it would too often match ordinary data. */
const MIN_LENGTH = 6;

/** What an API that echoes its request must not pass on: the configured headers, and the base URL's query. */
export function secretsOf(headers: HeaderValues, base: URL): string[] {
  const values = Object.entries(headers).flatMap(([name, value]) => {
    if (PUBLIC.test(name)) return [];
    if (name === "cookie") return value.split(";").map((cookie) => cookie.slice(cookie.indexOf("=") + 1));
    return [value, value.replace(/^\w+ +/, "")];
  });
  const spellings = [...values, ...[...base.searchParams].flatMap(([name, value]) => (PUBLIC.test(name) ? [] : value))]
    .filter((value) => value.length >= MIN_LENGTH)
    .flatMap((value) => {
      const json = JSON.stringify(value).slice(1, -1);
      return [value, json, json.replaceAll("/", "\\/"), encodeURIComponent(value)];
    });
  return [...new Set(spellings)];
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
}
