import { ErrorCode, ProtocolError } from "../errors.js";
import type { RequestMessage } from "../jsonrpc.js";
import {
  type ClientCapabilities,
  describeClient,
  type JsonObject,
  type Implementation,
  isJsonObject,
  isLogLevel,
  LOG_LEVELS,
  type LogLevel,
} from "../messages.js";
import { ConstantResult, isSerialized } from "../results.js";
import { needsTasks, requireCapability, TASKS_EXTENSION } from "./capabilities.js";
import type { Revision } from "./revision.js";

const PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion";
export const CLIENT_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities";
const CLIENT_INFO = "io.modelcontextprotocol/clientInfo";
export const LOG_LEVEL = "io.modelcontextprotocol/logLevel";
export const SERVER_INFO = "io.modelcontextprotocol/serverInfo";
export const SUBSCRIPTION_ID = "io.modelcontextprotocol/subscriptionId";

const REMOVED = new Set(["initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"]);

/** Codes that may no longer be sent. A function can still throw them, and an older server behind a proxy does. */
const RETIRED_CODES = new Map<number, number>([
  [ErrorCode.resourceNotFound, ErrorCode.invalidParams],
  [ErrorCode.urlElicitationRequired, ErrorCode.internal],
]);

const CACHEABLE = new Set([
  "server/discover",
  "tools/list",
  "prompts/list",
  "resources/list",
  "resources/templates/list",
  "resources/read",
]);

/** For each method whose request is about one thing, the member of `params` that names it. */
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
  ["tasks/get", "taskId"],
  ["tasks/update", "taskId"],
  ["tasks/cancel", "taskId"],
]);

export const modern: Revision = {
  version: "2026-07-28",
  stateless: true,
  envelope: {
    check: checkEnvelope,
    client(params) {
      const meta = params._meta as JsonObject;
      return describeClient(meta[CLIENT_INFO], meta[PROTOCOL_VERSION] as string, meta[CLIENT_CAPABILITIES]);
    },
    logLevel: (params) => (params._meta as JsonObject)[LOG_LEVEL] as LogLevel | undefined,
    routingName: ({ method, params }) => (NAMED_BY.has(method) ? params[NAMED_BY.get(method)!] : undefined),
  },
  batches: false,
  has: (method) => !REMOVED.has(method),

  encodeResult(method, result, server) {
    if (isSerialized(result)) return `{${result.members(true)},${closingMembers(server)}`;
    const fields = result instanceof ConstantResult ? result.fields : result;
    const { resultType = "complete", _meta } = fields;
    const hints = resultType === "complete" && CACHEABLE.has(method) ? { ttlMs: 0, cacheScope: "private" } : undefined;
    const info = method === "server/discover" ? server : brief(server);
    return JSON.stringify({
      resultType,
      ...hints,
      ...fields,
      _meta: { ...(_meta as JsonObject), [SERVER_INFO]: info },
    });
  },

  encodeError(_method, error) {
    const { code, message, data } = error;
    if (code === ErrorCode.methodNotFound) return new ProtocolError(code, message, { status: 404 });
    const successor = RETIRED_CODES.get(code);
    return successor ? new ProtocolError(successor, message, { data }) : error;
  },

  encodeProgress: (params) => params,

  encodeInputRequest(request, capabilities) {
    requireCapability(request, capabilities);
    return request;
  },
};

/** Every result names its server, so icons and prose are left to the result of discovery. */
function brief({ name, version }: Implementation): Implementation {
  return { name, version };
}

const closings = new WeakMap<Implementation, string>();

function closingMembers(server: Implementation): string {
  let text = closings.get(server);
  if (!text) {
    text = JSON.stringify({ resultType: "complete", _meta: { [SERVER_INFO]: brief(server) } }).slice(1);
    closings.set(server, text);
  }
  return text;
}

/** The version that a request's envelope names, if it has one. `_meta` alone means nothing: legacy requests have it. */
export function envelopeVersion(params: JsonObject): unknown {
  return (params._meta as JsonObject | undefined)?.[PROTOCOL_VERSION];
}

function malformedEnvelope(problem: string): ProtocolError {
  return new ProtocolError(ErrorCode.invalidParams, `params._meta ${problem}.`, { status: 400 });
}

export function missingEnvelope(): ProtocolError {
  return malformedEnvelope(`needs "${PROTOCOL_VERSION}" as a string`);
}

function checkEnvelope({ method, params }: RequestMessage): void {
  const meta = params._meta as JsonObject;
  const capabilities = meta[CLIENT_CAPABILITIES];
  if (!isJsonObject(capabilities)) throw malformedEnvelope(`needs "${CLIENT_CAPABILITIES}" as an object`);
  if (meta[LOG_LEVEL] !== undefined && !isLogLevel(meta[LOG_LEVEL])) {
    throw malformedEnvelope(`needs "${LOG_LEVEL}" to be one of ${LOG_LEVELS.join(", ")}`);
  }
  const wantsTasks = method === "subscriptions/listen" && Object(params.notifications).taskIds !== undefined;
  if (wantsTasks && !(capabilities as ClientCapabilities).extensions?.[TASKS_EXTENSION]) throw needsTasks();
}
