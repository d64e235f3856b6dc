/** Checks another server's list entry by entry. The official client refuses a whole list for one malformed entry. */
import { specTypeSchemas, type StandardSchemaV1 } from "@modelcontextprotocol/client";
import { isJsonObject, type JsonObject } from "../toolkit.js";
import type { ListName } from "./lists.js";

const SCHEMAS = {
  tools: specTypeSchemas.Tool,
  resources: specTypeSchemas.Resource,
  resourceTemplates: specTypeSchemas.ResourceTemplate,
  prompts: specTypeSchemas.Prompt,
};

/** What is wrong with an entry, if anything. */
export function problemOf(list: ListName, entry: JsonObject, isLegacy: boolean): string | undefined {
  const [issue] = (SCHEMAS[list]["~standard"].validate(entry) as StandardSchemaV1.Result<unknown>).issues ?? [];
  if (issue) return describeIssue(issue);
  if (entry.name === "" && (list === "tools" || list === "prompts")) return "name: It is empty.";
  if (list !== "tools") return undefined;
  const { inputSchema, outputSchema } = entry as Record<string, JsonObject | undefined>;
  if (inputSchema!.$schema !== undefined && typeof inputSchema!.$schema !== "string")
    return "inputSchema.$schema: It must be a string.";
  // Before 2026-07-28, an output schema follows the rules of an input schema.
  if (outputSchema && isLegacy)
    return problemOf(list, { name: entry.name, inputSchema: outputSchema }, isLegacy)?.replace(
      "inputSchema",
      "outputSchema",
    );
  return undefined;
}

export function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  return `${path.map(String).join(".")}: ${message}`;
}

/** Servers in many languages write null for a member that they leave out. */
export function withoutNulls(entry: unknown): JsonObject {
  return isJsonObject(entry) ? Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== null)) : {};
}
