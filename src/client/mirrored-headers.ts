/** The values that a 2026-07-28 request repeats in HTTP headers, for proxies to route by. */
import { PROTOCOL_VERSION_META_KEY } from "@modelcontextprotocol/client";
import { type HeaderParameter, isJsonObject, type JsonObject, toBase64, toUtf8 } from "../toolkit.js";

export interface OutgoingRequest {
  jsonrpc: "2.0";
  id: number | string;
  method: string;
  params?: JsonObject | undefined;
}

/** The parameter that names what each method is about. */
const NAMED_BY: Record<string, string> = { "tools/call": "name", "prompts/get": "name", "resources/read": "uri" };
/** Printable ASCII with no space at either end, which cannot be taken for the encoded form. */
const PLAIN = /^(?!=\?base64\?.*\?=$)[!-~](?:[\t -~]*[!-~])?$/;

/** The revision that a request names, as only those of a stateless revision do. */
export function statelessVersion({ params }: OutgoingRequest): string | undefined {
  return (params?._meta as Record<string, string> | undefined)?.[PROTOCOL_VERSION_META_KEY];
}

export function mirroredHeaders(request: OutgoingRequest): Record<string, string> {
  const version = statelessVersion(request);
  if (!version) return {};
  const { method, params } = request;
  const headers: Record<string, string> = { "mcp-protocol-version": version, "mcp-method": method };
  const name = params![NAMED_BY[method] ?? "taskId"];
  if (typeof name === "string") headers["mcp-name"] = encoded(name);
  return headers;
}

/** The headers for the arguments that a tool's schema marks with `x-mcp-header`. */
export function mirroredArguments(parameters: readonly HeaderParameter[], args: unknown): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { name, path } of parameters) {
    const value = path.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), args);
    if (typeof value === "string" || typeof value === "number" || typeof value === "boolean")
      headers[`mcp-param-${name.toLowerCase()}`] = encoded(String(value));
  }
  return headers;
}

function encoded(text: string): string {
  return PLAIN.test(text) ? text : `=?base64?${toBase64(toUtf8(text))}?=`;
}
