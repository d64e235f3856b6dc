import { redirectOf } from "../../client/http/exchange.js";
import type { ResponseHead } from "../../client/http/messages.js";
import { type ContentBlock, ToolError } from "../../index.js";
import { type Result, SerializedToolResult, toBase64 } from "../../toolkit.js";
import { onOneLine } from "../rounding.js";
import { JSON_TYPE } from "./content.js";
import { MIN_LENGTH, redact, type Secret } from "./secrets.js";

const MAX_ERROR_LENGTH = 4000;
const UTF8 = new TextDecoder("utf-8", { fatal: true });
const LENIENT_UTF8 = new TextDecoder();

/** A tool's result for a response, with no secret in it. */
export function toResult(response: ResponseHead, bytes: Uint8Array, secrets: readonly Secret[]): Result {
  const type = response.header("content-type") ?? "";
  const decoded = textOf(bytes, type);
  const text = decoded && redact(decoded, secrets);
  const status = `HTTP ${response.status}`;
  const location = redirectOf(response);
  if (location)
    throw new ToolError(redact(`${status}: the API redirects to ${location.href}, which was not followed.`, secrets), {
      logLevel: "info",
    });
  if (response.status >= 400) throw failure(response, text?.slice(0, MAX_ERROR_LENGTH));
  if (text === undefined) return { content: [binaryBlock(bytes, type.split(";")[0]!.trim(), secrets)] };
  // JSON is passed on as text, since parsing would round its large numbers.
  const json = JSON_TYPE.test(type) && isJson(text) ? onOneLine(text) : undefined;
  return new SerializedToolResult(JSON.stringify(json ?? (text || status)), json?.startsWith("{") ? json : undefined);
}

/** A refusal is for the model to read. What a failing server says may be a stack trace, and goes only to the log. */
function failure(response: ResponseHead, text: string | undefined): ToolError {
  const { status } = response;
  const wait = /^\d+$/.exec(response.header("retry-after") ?? "");
  const summary = `The API answered HTTP ${status}.${wait ? ` Retry after ${wait[0]} seconds.` : ""}`;
  if (status >= 500) return new ToolError(summary, { cause: text });
  return new ToolError(text ? `${summary}\n${text}` : summary, { logLevel: "debug" });
}

function textOf(bytes: Uint8Array, type: string): string | undefined {
  if (bytes.length > 0 && /^(image|audio)\/(?!svg)/i.test(type)) return undefined;
  const charset = /charset="?([\w-]+)/i.exec(type)?.[1];
  try {
    if (charset) return (/^utf-?8$/i.test(charset) ? LENIENT_UTF8 : new TextDecoder(charset)).decode(bytes);
  } catch {
    // The charset is unknown, so the bytes are read as if none were named.
  }
  try {
    return UTF8.decode(bytes);
  } catch {
    return undefined;
  }
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function binaryBlock(bytes: Uint8Array, type: string, secrets: readonly Secret[]): ContentBlock {
  const lossy = LENIENT_UTF8.decode(bytes);
  if (secrets.some(({ value }) => value.length >= MIN_LENGTH && lossy.includes(value)))
    throw new ToolError("The request succeeded, but its response holds a credential, and is withheld.");
  const [data, mimeType] = [toBase64(bytes), redact(type, secrets) || "application/octet-stream"];
  if (mimeType.startsWith("image/")) return { type: "image", data, mimeType };
  if (mimeType.startsWith("audio/")) return { type: "audio", data, mimeType };
  return { type: "resource", resource: { uri: "attachment:response", mimeType, blob: data } };
}
