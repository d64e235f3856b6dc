import { ArgumentsError, isJsonObject, messageOf, type ToolDefinition } from "../../toolkit.js";
import { clip } from "./excerpt.js";
import type { ReportedRefusal, Values } from "./report.js";

/** One step of a problem's path: an index, a quoted key or a plain one. */
const STEP = /\[\d+\]|\[?("(?:[^"\\]|\\.)*")\]?|\.?([^.[]+)/g;
const MAX_LENGTH = 200;

const namesByTool = new WeakMap<ToolDefinition, Set<string>>();

/**
 * What to count of a refused call, each reason of each path once.
 * @param sent Absent if values are not recorded. Then only the words of the tool's own schema are kept, since a key or
 *   a validator's message may be data.
 */
export function refusalsOf(
  error: Error,
  tool: ToolDefinition | undefined,
  sent: Values | undefined,
): ReportedRefusal[] {
  if (!(error instanceof ArgumentsError)) {
    const reason = sent
      ? withoutValues(clip(messageOf(error), MAX_LENGTH), sent.arguments)
      : "a ValidationError was thrown";
    return [{ path: "", reason: clip(reason, MAX_LENGTH) }];
  }
  const mayShow = (key: string) => sent !== undefined || (tool !== undefined && declaredNames(tool).has(key));
  const refusals = error.problems.map(({ path, message }) => ({
    path: clip(generalPath(path, mayShow), MAX_LENGTH),
    reason: sent ? clip(message, MAX_LENGTH) : kindOf(message),
  }));
  return [...new Map(refusals.map((refusal) => [`${refusal.path} ${refusal.reason}`, refusal])).values()];
}

/** "No zone mars" becomes "No zone <zone>", so that one reason is counted as one whichever value it quotes. */
function withoutValues(message: string, args: unknown): string {
  const names = new Map<string, string>();
  for (const [name, value] of Object.entries(isJsonObject(args) ? args : {})) {
    // A value of one letter would be found in the message's own words.
    const isQuotable = typeof value === "number" || (typeof value === "string" && value.length > 1);
    if (isQuotable && message.includes(String(value))) names.set(String(value), name);
  }
  if (names.size === 0) return message;
  const values = [...names.keys()]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
  const quoted = new RegExp(`(?<![\\p{L}\\d])(?:${values.join("|")})(?![\\p{L}\\d])`, "gu");
  return message.replaceAll(quoted, (value) => `<${names.get(value)}>`);
}

function generalPath(path: string, mayShow: (key: string) => boolean): string {
  return path.replaceAll(STEP, (step, quoted: string | undefined, plain: string | undefined, offset: number) => {
    const key = quoted === undefined ? plain : (JSON.parse(quoted) as string);
    if (key === undefined) return "[]";
    if (mayShow(key)) return step;
    return offset === 0 ? "*" : ".*";
  });
}

function kindOf(message: string): string {
  return ["is required", "is not a known name"].find((kind) => message.startsWith(kind)) ?? "is not valid";
}

function declaredNames(tool: ToolDefinition): Set<string> {
  let names = namesByTool.get(tool);
  if (!names) namesByTool.set(tool, (names = new Set(namesIn(tool.inputSchema))));
  return names;
}

function namesIn(schema: unknown): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  const own = "properties" in schema && isJsonObject(schema.properties) ? Object.keys(schema.properties) : [];
  return [...own, ...Object.values(schema).flatMap(namesIn)];
}
