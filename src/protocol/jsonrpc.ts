import { ErrorCode, ProtocolError } from "./errors.js";
import type { Limits } from "./limits.js";
import { MANY_DIGITS, markLongIntegers } from "./long-integers.js";
import { type JsonObject, isJsonObject, type RequestId } from "./messages.js";
import { CONTAINER_BYTES, VALUE_BYTES, weighJson } from "./weight.js";

export type RequestMessage = {
  kind: "request";
  id: RequestId;
  method: string;
  params: JsonObject;
  /** About how many bytes of memory it takes. */
  weight?: number;
};
export type ResponseMessage = { kind: "response"; id: unknown; result: unknown; error: unknown };
export type InvalidMessage = { kind: "invalid"; id: RequestId | undefined; error: ProtocolError };

export type Message =
  | RequestMessage
  | ResponseMessage
  | InvalidMessage
  | { kind: "notification"; method: string; params: JsonObject }
  | { kind: "batch"; messages: Message[] };

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A message up to this weight is parsed without asking whether there is room for it. */
const LIGHT = 256 * 1024;

/** Says why a message of this weight must not be parsed now, if it must not. */
export type NoRoom = (weight: number) => ProtocolError | undefined;

/** Reads one JSON-RPC message. Whatever is wrong with it comes back as an `invalid` message. */
export function parseMessage(bytes: Uint8Array, limits: Limits, noRoom?: NoRoom): Message {
  if (bytes.length > limits.maxMessageBytes) return tooLarge(guessId(bytes, bytes), limits);
  let text;
  try {
    text = utf8.decode(bytes);
  } catch {
    return invalid(guessId(bytes, bytes), "The message is not valid UTF-8.", ErrorCode.parse);
  }
  return parseMessageText(text, limits, noRoom);
}

/** The same, for a message that is already decoded and is known not to be too long. */
export function parseMessageText(text: string, limits: Limits, noRoom?: NoRoom): Message {
  const weight = weighMessage(text, limits.maxDepth);
  if (weight === Infinity) {
    return invalid(guessId(text, text), `The message nests deeper than the limit of ${limits.maxDepth}.`);
  }
  const error = weight > LIGHT ? noRoom?.(weight) : undefined;
  if (error) return { kind: "invalid", id: guessId(text, text), error };
  let value: unknown;
  try {
    value = JSON.parse(MANY_DIGITS.test(text) ? markLongIntegers(text) : text);
  } catch {
    return invalid(undefined, "The message is not valid JSON.", ErrorCode.parse);
  }
  if (!Array.isArray(value)) return readEnvelope(value, weight);
  if (value.length === 0 || value.length > limits.maxBatchSize) {
    return invalid(undefined, `A batch holds from 1 to ${limits.maxBatchSize} messages.`);
  }
  const weigh = (member: unknown) => (weight > LIGHT ? weighJson(JSON.stringify(member)) : weight);
  return { kind: "batch", messages: value.map((member) => readEnvelope(member, weigh(member))) };
}

/** Up to this length, a message's strings and numbers are not worth counting. They are taken to be as heavy as can be. */
const SHORT_LENGTH = 2048;

function weighMessage(text: string, maxDepth: number): number {
  if (text.length > SHORT_LENGTH) return weighJson(text, maxDepth);
  const containers = count(text, "{") + count(text, "[");
  if (containers > maxDepth) return weighJson(text, maxDepth);
  return containers * CONTAINER_BYTES + (text.length * VALUE_BYTES) / 2;
}

function count(text: string, character: string): number {
  let found = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) found++;
  return found;
}

function readEnvelope(value: unknown, weight: number): Message {
  if (!isJsonObject(value)) return invalid(undefined, "A message must be a JSON object.");
  const { jsonrpc, method, params = {} } = value;
  const id = isRequestId(value.id) ? value.id : undefined;
  if (jsonrpc !== "2.0") return invalid(id, 'A message needs "jsonrpc": "2.0".');
  if (method === undefined && ("result" in value || "error" in value)) {
    return { kind: "response", id, result: value.result, error: value.error };
  }
  if (typeof method !== "string") return invalid(id, 'A request needs a "method" that is a string.');
  if (value.id === undefined) return { kind: "notification", method, params: isJsonObject(params) ? params : {} };
  if (id === undefined) return invalid(id, 'A request\'s "id" must be a string or a safe integer.');
  if (params === null) return { kind: "request", id, method, params: {}, weight };
  if (isJsonObject(params)) return { kind: "request", id, method, params, weight };
  return invalid(id, '"params" must be an object.', Array.isArray(params) ? ErrorCode.invalidParams : undefined);
}

export function isRequestId(value: unknown): value is RequestId {
  return typeof value === "string" || Number.isSafeInteger(value);
}

export function invalid(
  id: RequestId | undefined,
  message: string,
  code: number = ErrorCode.invalidRequest,
): InvalidMessage {
  return { kind: "invalid", id, error: new ProtocolError(code, message, { status: 400 }) };
}

export function tooLarge(id: RequestId | undefined, { maxMessageBytes }: Limits): InvalidMessage {
  const message = `The message is larger than the limit of ${maxMessageBytes} bytes.`;
  return { kind: "invalid", id, error: new ProtocolError(ErrorCode.invalidRequest, message, { status: 413 }) };
}

/** How much of each end of a message `guessId` reads. */
export const ID_SEARCH_LENGTH = 256;

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[^"\\]*")\s*`;
const NEIGHBOUR = String.raw`\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*`;
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:${NEIGHBOUR},)*\s*${ID},`);
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:,${NEIGHBOUR})*\}\s*$`);

/** The id of a request that is refused unparsed, so that its client stops waiting. It is found at either end. */
export function guessId(head: Uint8Array | string, tail: Uint8Array | string): RequestId | undefined {
  const part = (whole: Uint8Array | string, start: number, end?: number) =>
    typeof whole === "string" ? whole.slice(start, end) : new TextDecoder().decode(whole.subarray(start, end));
  const id = (LEADING_ID.exec(part(head, 0, ID_SEARCH_LENGTH)) ?? TRAILING_ID.exec(part(tail, -ID_SEARCH_LENGTH)))?.[1];
  return id?.startsWith('"') ? id.slice(1, -1) : id === undefined ? id : Number(id);
}

export function resultText(id: RequestId, resultJson: string): string {
  return `{"jsonrpc":"2.0","id":${typeof id === "number" ? id : JSON.stringify(id)},"result":${resultJson}}`;
}

/** An unreadable id is left out, since `id: null` fails the schema of every revision. */
export function errorText(id: RequestId | undefined, { code, message, data }: ProtocolError): string {
  return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message, data } });
}

/** A notification or, with an `id`, a request. */
export function messageText(method: string, params: JsonObject | undefined, id?: RequestId): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}
