import { SdkHttpError } from "@modelcontextprotocol/client";
import { isAnswer } from "../../client/remote-client.js";
import { ErrorCode, NotFoundError, ProtocolError, ToolError, ValidationError } from "../../index.js";
import { messageOf } from "../../toolkit.js";
import type { UpstreamRequest } from "./messages.js";

export function resourceNotFound(uri: string): NotFoundError {
  return new NotFoundError(`No resource at ${uri}`, { uri });
}

export function unreachable(): ToolError {
  return new ToolError("The server behind this one cannot be reached, so nothing ran. Try again later.");
}

/** A `headers` function has thrown, so its request was never sent. */
export class HeadersFailure extends Error {
  constructor(cause: unknown) {
    super(`Its \`headers\` failed. ${messageOf(cause)}`, { cause });
  }
}

/** What our caller is told of a request that failed. The upstream's address and replies go only to the log. */
export function toFailure(error: unknown, { method, params }: UpstreamRequest): unknown {
  if (error instanceof HeadersFailure) return error.cause;
  // `fetch` gives the socket's error as the cause of its own.
  const { code: socketCode } = (error instanceof TypeError ? (error.cause ?? {}) : error) as { code?: unknown };
  if (socketCode === "ECONNREFUSED") return unreachable();
  if (!isAnswer(error)) {
    const refused = error instanceof SdkHttpError && error.status >= 400 && error.status < 500;
    const outcome = refused
      ? `refused the request (HTTP ${error.status}), so nothing ran`
      : "gave no usable answer, so the outcome is unknown. The call was not sent again";
    return new ToolError(`The server behind this one ${outcome}.`, { cause: error });
  }
  const { message, data } = error;
  const code: number = error.code;
  const missing = code === ErrorCode.resourceNotFound || code === ErrorCode.invalidParams;
  if (method === "resources/read" && missing) return resourceNotFound(params.uri as string);
  if (code === ErrorCode.invalidParams) return new ValidationError(message);
  if (code === ErrorCode.missingCapability) return new ProtocolError(code, message, { data, status: 400 });
  if (code === ErrorCode.urlElicitationRequired) {
    const pages = (data as { elicitations?: { url?: string }[] } | undefined)?.elicitations ?? [];
    return new ToolError(`${message} The user must first visit: ${pages.map(({ url }) => url).join(" ")}`);
  }
  // An internal error is as unexpected as one of our own, and is masked like one.
  return code === ErrorCode.internal ? new Error(message, { cause: error }) : new ToolError(message);
}
