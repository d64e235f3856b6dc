/** Arguments that an input schema marks with `x-mcp-header`, for clients to repeat in an HTTP header. */
import type { JsonObject } from "./messages.js";
import { subschemasOf } from "./schema-reader.js";

const KEYWORD = "x-mcp-header";
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: unknown[] = ["string", "integer", "boolean"];

export interface HeaderParameter {
  name: string;
  path: string[];
  type: unknown;
}

/**
 * The arguments that a request over HTTP repeats in `Mcp-Param-NAME` headers.
 * @example
 * headerParameters(tool.inputSchema); // [{ name: "Region", path: ["region"], type: "string" }]
 */
export function headerParameters(root: JsonObject): HeaderParameter[] {
  return [...subschemasOf(root)]
    .filter(({ schema, isProperty }) => isProperty && schema !== root && KEYWORD in schema)
    .map(({ schema, path }) => ({ name: schema[KEYWORD] as string, path, type: schema.type }));
}

/** Throws for a mark that MCP forbids, since clients would leave the tool out of their list. */
export function checkHeaderParameters(schema: JsonObject): void {
  const names = new Set<string>();
  for (const { name, path, type } of headerParameters(schema)) {
    const fault = (problem: string) => new Error(`The ${KEYWORD} of "${path.join(".")}" ${problem}.`);
    if (typeof name !== "string" || !TOKEN.test(name)) throw fault('must be a header name, such as "Region"');
    if (!TYPES.includes(type)) throw fault('needs a property whose type is "string", "integer" or "boolean"');
    if (names.has(name.toLowerCase())) throw fault("is already taken, whatever its case");
    names.add(name.toLowerCase());
  }
  if (JSON.stringify(schema).split(`"${KEYWORD}":"`).length - 1 > names.size) {
    throw new Error(`${KEYWORD} must be on a property that is reached through "properties" alone.`);
  }
}
