/** Where requests go, and with which headers. Neither may be quoted in an error, since both can hold secrets. */
import { type Caller, type Context, StartupError } from "../index.js";
import { contextAuth } from "../toolkit.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~\x80-\xff]*$/;

export type HeaderValues = Record<string, string>;

/** Who is calling, as a `headers` function sees it. `auth` is what a tool finds in `ctx.auth`. */
export interface HeadersCaller extends Caller {
  readonly auth: Context["auth"];
}

export function headersCaller({ client, auth, headers, address, local, connectionId }: Caller): HeadersCaller {
  return { client, auth: contextAuth(auth), headers, address, local, connectionId };
}

export function targetUrl(given: string | URL, option: string): URL {
  const url = URL.canParse(String(given)) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new StartupError(`\`${option}\` needs a URL that begins with http:// or https://.`);
  if (url.username || url.password)
    throw new StartupError(`\`${option}\` cannot hold a user or a password. Send them in \`headers\`.`);
  return url;
}

export function checkFetch(fetch: unknown): void {
  if (fetch !== undefined && typeof fetch !== "function") throw new StartupError("`fetch` must be a function.");
}

/** The same headers, checked, with their names in lower case. */
export function toHeaders(values: HeaderValues = {}): HeaderValues {
  const headers: HeaderValues = {};
  for (const [name, value] of Object.entries(values)) {
    if (typeof value !== "string")
      throw new StartupError(`The header "${name}" needs a string. Is an environment variable not set?`);
    if (!trySetHeader(headers, name, value))
      throw new StartupError(`The header "${name}" has a character that HTTP does not allow.`);
  }
  return headers;
}

export function trySetHeader(headers: HeaderValues, name: string, value: string): boolean {
  // A secret that is read from a file often ends in a line break.
  const text = value.trim();
  const isValid = HEADER_NAME.test(name) && HEADER_VALUE.test(text);
  if (isValid) headers[name.toLowerCase()] = text;
  return isValid;
}
