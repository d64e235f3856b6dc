import {
  AuthorizationError,
  ErrorCode,
  messageOf,
  NotFoundError,
  ProtocolError,
  ToolError,
  ValidationError,
} from "../../protocol/errors.js";
import { isPromise } from "../../protocol/maybe-async.js";
import type { JsonObject } from "../../protocol/messages.js";
import { errorResult } from "../../protocol/results.js";
import { ResultError } from "../../schema/problems.js";
import type { Call } from "../components/call.js";
import { inPlaceOf, notARefusal } from "../components/refusal.js";
import type { ServerConfig } from "../config.js";
import { newReference } from "./references.js";

export type FailureConfig = Pick<ServerConfig, "log" | "maskErrorDetails" | "mapError">;

/** The errors that are written for the client, and the one that says no more than that a result could not be sent. */
const OWN_ERRORS = [ProtocolError, ToolError, ValidationError, AuthorizationError, ResultError];

/** The `ToolError` that `mapError` shows in place of an error that would be masked, or else the error itself. */
export function mapped(error: unknown, { mapError, log }: Omit<FailureConfig, "maskErrorDetails">): unknown {
  if (!mapError || OWN_ERRORS.some((type) => error instanceof type)) return error;
  try {
    const shown: unknown = mapError(error);
    if (!shown) return error;
    if (typeof shown === "string") return notARefusal(new ToolError(shown, { cause: error, logLevel: "warning" }));
    if (shown instanceof ToolError)
      return inPlaceOf(error, new ToolError(shown.message, { cause: shown.cause ?? error, logLevel: shown.logLevel }));
    if (isPromise(shown)) shown.then(undefined, () => {});
    throw new TypeError("It must give a string, a ToolError or undefined, and must not be async.");
  } catch (fault) {
    log({ level: "error", message: "`mapError` failed, so the error stays masked", error: fault });
    return error;
  }
}

/** As `describeFailure`, for an error that is reported as text inside a result. */
export function failureMessage(error: unknown, method: string, name: string, config: FailureConfig): string {
  const failure = describeFailure(error, { method, params: { name } }, config);
  return failure instanceof ProtocolError ? failure.message : (failure.content as [{ text: string }])[0].text;
}

/** Logs what was thrown, and gives what the client may see of it. Nothing else decides what is masked. */
export function describeFailure(
  thrown: unknown,
  { method, params, channel }: Pick<Call, "method" | "params"> & Partial<Pick<Call, "channel">>,
  config: FailureConfig,
): JsonObject | ProtocolError {
  const { log, maskErrorDetails } = config;
  const error = mapped(thrown, config);
  const where = { method, name: typeof params.name === "string" ? params.name.slice(0, 128) : undefined };
  const report = (code: number, text: string) =>
    method === "tools/call" ? errorResult(text) : new ProtocolError(code, text);

  if (error instanceof ProtocolError) {
    log({
      level: "debug",
      message: error instanceof NotFoundError ? "Not found" : "Request refused",
      code: error.code,
      ...where,
    });
    return error;
  }
  if (error instanceof ToolError) {
    log({ level: error.logLevel, message: messageOf(error), error: error.cause, ...where });
    return report(ErrorCode.internal, messageOf(error));
  }
  if (error instanceof ValidationError) {
    // Its message may quote the arguments.
    log({ level: "warning", message: "Arguments refused", ...where });
    return report(ErrorCode.invalidParams, messageOf(error));
  }
  if (error instanceof AuthorizationError) {
    log({ level: "warning", message: `Not authorized: ${messageOf(error)}`, ...where });
    return report(ErrorCode.forbidden, messageOf(error));
  }
  const reference = newReference(channel);
  log({ level: "error", message: "Unexpected error", reference, error, ...where });
  const summary = error instanceof ResultError ? error.summary : "Internal error";
  return report(
    ErrorCode.internal,
    `${summary} (reference ${reference})${maskErrorDetails ? "." : `: ${messageOf(error)}`}`,
  );
}
