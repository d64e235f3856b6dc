import { readResponse } from "../../client/http/exchange.js";
import type { Send } from "../../client/http/messages.js";
import { type Call, type ProviderEvents, ToolError } from "../../index.js";
import {
  type AdoptedSchema,
  adoptSchema,
  type JsonObject,
  restrictSchema,
  retryAdvice,
  type Tool,
  withTimeout,
} from "../../toolkit.js";
import { refuseRounded } from "../rounding.js";
import { headersCaller, type HeaderValues, toHeaders } from "../target.js";
import type { Operation } from "./operations.js";
import type { OpenApiOptions } from "./options.js";
import { toRequest } from "./request.js";
import { toResult } from "./result.js";
import { type Secret, secretsOf } from "./secrets.js";

interface ToolSettings {
  send: Send;
  /** Fixed ones have been through `toHeaders`. */
  headers: NonNullable<OpenApiOptions["headers"]>;
  timeoutMs: number;
  maxResponseBytes: number;
}

/** @param server The server that it is mounted on, once that is known. */
export function operationTool(
  operation: Operation,
  settings: ToolSettings,
  server: ProviderEvents["config"] | undefined,
): Tool {
  const { definition, tags, idempotent, bodyRules } = operation;
  const { send, headers: given, timeoutMs, maxResponseBytes: maxBytes } = settings;
  let schema: Promise<AdoptedSchema> | undefined;
  let bodySchema: Promise<AdoptedSchema> | undefined;
  let fixedSecrets: Secret[] | undefined;
  let restricted: typeof definition | undefined;

  const secretsIn = (headers: HeaderValues) =>
    headers === given ? (fixedSecrets ??= secretsOf(headers, operation.base)) : secretsOf(headers, operation.base);

  async function run({ params, caller, channel }: Call) {
    schema ??= adoptSchema(definition.inputSchema, "input", {
      strict: server?.strictInputValidation,
      ignore: server?.ignoreArguments,
      closed: true,
    });
    const args = parseExactly(await schema, (params.arguments ?? {}) as JsonObject, operation);
    const body = bodyRules && operation.bodyOf(args);
    if (body) (await (bodySchema ??= adoptSchema(bodyRules, "input", { strict: true }))).parse(body);
    const headers = typeof given === "function" ? toHeaders(await given(headersCaller(caller))) : given;
    const request = toRequest(operation, args, headers);
    let response;
    try {
      response = await readResponse(send, request, { maxBytes, cancellation: channel });
    } catch (cause) {
      channel.signal.throwIfAborted();
      throw new ToolError(`The request got no complete answer from the API. ${retryAdvice(idempotent)}`, { cause });
    }
    const { head, bytes } = response;
    if (bytes) return toResult(head, bytes, secretsIn(headers));
    const advice = idempotent ? "Ask for less at a time." : "The request was carried out, if that status says so.";
    throw new ToolError(
      `The API answered HTTP ${head.status} with more than ${maxBytes} bytes, which is the limit. ${advice}`,
    );
  }

  const { name } = definition;
  return {
    kind: "tool",
    key: name,
    name,
    tags,
    scopes: [],
    resultSchema: operation.resultSchema,
    define: () =>
      server?.schemaProfile === "restricted"
        ? (restricted ??= { ...definition, inputSchema: restrictSchema(definition.inputSchema, "input") })
        : definition,
    run: withTimeout(run, timeoutMs, retryAdvice(idempotent)),
  };
}

/** A parameter travels as text, so a 64-bit id may come as a string of digits. Only its check sees it rounded. */
function parseExactly(schema: AdoptedSchema, given: JsonObject, { parameters }: Operation): JsonObject {
  refuseRounded(given);
  const ids = Object.entries(given).filter(([name, value]) => {
    const { schema: own, json } = parameters.get(name) ?? {};
    const isLong = typeof value === "string" && /^-?[1-9]\d{15,19}$/.test(value);
    return isLong && !json && (own?.type === "integer" || own?.type === "number");
  });
  if (ids.length === 0) return schema.parse(given) as JsonObject;
  const rounded = Object.fromEntries(ids.map(([name, digits]) => [name, Number(digits)]));
  return { ...(schema.parse({ ...given, ...rounded }) as JsonObject), ...Object.fromEntries(ids) };
}
