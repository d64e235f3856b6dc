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
  // Before 2026-07-28, an output schema follows the rules of an input schema. One of an object may be passed on as it
  // is to a client of such a revision.
  if (outputSchema && (isLegacy || outputSchema.type === "object"))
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
  if (!isJsonObject(entry)) return {};
  const kept = dropNulls(entry);
  for (const key of ["inputSchema", "outputSchema"])
    if (isJsonObject(kept[key])) kept[key] = dropNulls(kept[key], ["properties", "required"]);
  return kept;
}

/** @param keys Default all. */
function dropNulls(object: JsonObject, keys?: string[]): JsonObject {
  return Object.fromEntries(
    Object.entries(object).filter(([key, value]) => value !== null || keys?.includes(key) === false),
  );
}
