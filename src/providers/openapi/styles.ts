/** How a value is written in a path, a query, a header or a form: https://spec.openapis.org/oas/v3.2.0#style-examples */
import { ValidationError } from "../../index.js";
import { isJsonObject } from "../../toolkit.js";
import type { Node } from "./node.js";

const STYLES = {
  path: ["simple", "label", "matrix"],
  query: ["form", "spaceDelimited", "pipeDelimited", "deepObject"],
  header: ["simple"],
  cookie: ["form", "cookie"],
} as const;

export interface Style {
  style: (typeof STYLES)[keyof typeof STYLES][number];
  explode: boolean;
  /** Characters such as `/` and `:` are not percent-encoded. */
  allowReserved?: boolean | undefined;
  /** The whole value is written as JSON. */
  json?: boolean;
}

export type QueryPair = [name: string, value: string];

export function readStyle(node: Node, place: keyof typeof STYLES): Style {
  const style = node.get("style").exists ? node.get("style").oneOf(STYLES[place]) : STYLES[place][0];
  const explode = node.get("explode").flag() ?? (style === "form" || style === "cookie");
  return { style, explode, allowReserved: place === "cookie" ? false : node.get("allowReserved").flag() };
}

/** Whether an Encoding Object says how to write its property. If not, the property's content type does. */
export function hasStyle(encoding: Node): boolean {
  return ["style", "explode", "allowReserved"].some((key) => encoding.get(key).exists);
}

/**
 * What `allowReserved` leaves as it is: escapes that the value already has, and the reserved characters other than
 * those that would end the value (`&` and `#`, and in a path `/` and `?`) or change it (`+` in a query).
 */
const KEPT_IN_QUERY = /%25(?=[\dA-Fa-f]{2})|%(24|2C|2F|3A|3B|3D|3F|40|5B|5D)/g;
const KEPT_IN_PATH = /%25(?=[\dA-Fa-f]{2})|%(24|26|2B|2C|3A|3B|3D|40)/g;

function escaperFor({ style, allowReserved }: Style, kept: RegExp): (text: string) => string {
  if (style === "cookie") return cookieText;
  return allowReserved ? (text) => escape(text).replaceAll(kept, decodeURIComponent) : escape;
}

/** The `cookie` style escapes nothing, so what would end the cookie is refused. */
function cookieText(text: string): string {
  if (/^[ -:<-~]*$/.test(text)) return text;
  throw new ValidationError('A cookie must be ASCII text with no ";". Percent-encode it.');
}

/** Percent-encodes all that could end a value or begin another. */
export function escape(text: string): string {
  try {
    return encodeURIComponent(text);
  } catch {
    throw new ValidationError("An argument is not well-formed text.");
  }
}

export function plainText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The pairs that a value makes in a query, a cookie or a form. The values are escaped, and the names not yet. */
export function toPairs(
  name: string,
  value: unknown,
  how: Style,
  encode = escaperFor(how, KEPT_IN_QUERY),
): QueryPair[] {
  const { style, explode, json } = how;
  if (json) return [[name, encode(JSON.stringify(value))]];
  if (value === null) return [];
  if (typeof value !== "object") return [[name, encode(plainText(value))]];
  if (style === "deepObject") return deepPairs(name, value).map(([key, text]) => [key, encode(text)]);
  if (explode && Array.isArray(value)) return value.map((item) => [name, encode(plainText(item))]);
  if (explode && isJsonObject(value))
    return Object.entries(value).map(([key, member]) => [key, encode(plainText(member))]);
  const separator = style === "spaceDelimited" ? encode(" ") : style === "pipeDelimited" ? encode("|") : ",";
  const texts = flatten(value).map((text) => encode(text));
  return texts.length > 0 ? [[name, texts.join(separator)]] : [];
}

/** A value in a path or, with no escaping, in a header. */
export function toText(name: string, value: unknown, how: Style, encode = escaperFor(how, KEPT_IN_PATH)): string {
  const { style, explode, json } = how;
  if (json) return encode(JSON.stringify(value));
  const keyed = explode && isJsonObject(value);
  const texts = keyed
    ? Object.entries(value).map(([key, member]) => `${encode(key)}=${encode(plainText(member))}`)
    : flatten(value).map(encode);
  if (style === "label") return `.${texts.join(explode ? "." : ",")}`;
  if (style !== "matrix") return texts.join(",");
  return (explode ? texts : [texts.join(",")])
    .map((text) => (keyed ? `;${text}` : `;${encode(name)}=${text}`))
    .join("");
}

function flatten(value: unknown): string[] {
  return (isJsonObject(value) ? Object.entries(value).flat() : [value].flat()).map(plainText);
}

/** OpenAPI defines one level. Deeper ones are written as Rails, PHP and Stripe read them. */
function deepPairs(name: string, value: unknown): QueryPair[] {
  if (typeof value !== "object") return [[name, plainText(value)]];
  return Object.entries(value ?? {}).flatMap(([key, member]) => deepPairs(`${name}[${key}]`, member));
}

export function joinPairs(pairs: QueryPair[], separator = "&"): string {
  return pairs.map(([name, value]) => `${escape(name).replaceAll("%24", "$")}=${value}`).join(separator);
}
