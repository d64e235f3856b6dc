/** Cuts a tool's results, and their schema, down to some paths. */
import {
  isJsonObject,
  type JsonObject,
  plainResult,
  propertiesOf,
  type Result,
  SerializedToolResult,
  ToolError,
} from "../../toolkit.js";
import {
  keysOf,
  mapParts,
  namesIn,
  partsOf,
  requiredIn,
  withoutUnusedDefinitions,
  withStableReferences,
} from "./schemas.js";

/** The keys to keep, each with what to keep of its value. `true` keeps all. */
type Selection = true | Map<string, Selection>;

export interface Picker {
  schema(original: JsonObject): JsonObject;
  result(result: Result): Result;
}

/** Throws for a path that `schema`, if there is one, does not have. */
export function createPicker(paths: readonly string[], schema: JsonObject | undefined): Picker {
  if (!Array.isArray(paths) || paths.length === 0 || !paths.every((path) => typeof path === "string" && path))
    throw new Error('`pick` must list at least one path, such as ["id", "user.login"].');
  const isWrapped = schema !== undefined && wrapsValue(schema, paths);
  const described = isWrapped ? propertiesOf(schema).result : (schema ?? true);
  const selection = selectionOf(paths.map((path) => keysOf(path, described, schema ?? {}, true)));
  const whole: Selection = isWrapped ? new Map([["result", selection]]) : selection;

  return {
    schema(original) {
      const root = withStableReferences(original);
      return withoutUnusedDefinitions(pickedSchema(root, whole, root) as JsonObject);
    },
    result(result) {
      const fields = result instanceof SerializedToolResult ? undefined : plainResult(result);
      // A task is picked from when it runs.
      if (fields?.isError || fields?.resultType === "task") return result;
      const { text, structured } = jsonOf(fields ?? (result as SerializedToolResult));
      const wrapped = structured !== undefined && isWrapped;
      const picked = pickedJson(structured ?? text, wrapped ? whole : selection);
      const shown = wrapped && picked !== "{}" ? picked.slice('{"result":'.length, -1) : picked;
      if (!fields?._meta) return new SerializedToolResult(JSON.stringify(shown), structured && picked);
      const content = [{ type: "text", text: shown }];
      return { content, ...(structured && { structuredContent: JSON.parse(picked) as unknown }), _meta: fields._meta };
    },
  };
}

/** Whether the schema is that of a list or the like under `result`, and the paths are meant for what is inside. */
function wrapsValue(schema: JsonObject, paths: readonly string[]): boolean {
  const { result, ...others } = propertiesOf(schema);
  if (result === undefined || Object.keys(others).length > 0) return false;
  return namesIn(partsOf([result], schema)).includes("result") || !paths.every((path) => /^result(?:$|\.)/.test(path));
}

function selectionOf(paths: string[][]): Selection {
  if (paths.some((keys) => keys.length === 0)) return true;
  const below = (key: string) => paths.filter(([first]) => first === key).map((keys) => keys.slice(1));
  return new Map(paths.map(([key]) => [key!, selectionOf(below(key!))]));
}

function pickedSchema(schema: unknown, selection: Selection, root: JsonObject): unknown {
  if (selection === true) return schema;
  return mapParts(schema, root, (part) => {
    // These would speak of what is no longer there. Branches may now look alike, and items be equal.
    const { required: _, examples: _e, minProperties: _m, uniqueItems: _u, default: _d, oneOf, ...others } = part;
    const properties = Object.entries(propertiesOf(part)).flatMap(([key, member]) =>
      selection.has(key) ? [[key, pickedSchema(member, selection.get(key)!, root)]] : [],
    );
    const required = requiredIn([part]).filter((key) => selection.has(key));
    const isWhole = [...selection.values()].every((each) => each === true);
    return {
      ...others,
      ...(oneOf !== undefined && { anyOf: oneOf }),
      ...("properties" in part && { properties: Object.fromEntries(properties) }),
      ...(isJsonObject(part.additionalProperties) && !isWhole && { additionalProperties: true }),
      ...(required.length > 0 && { required }),
    };
  });
}

/** The text matters only if there is no structured content. */
function jsonOf(result: JsonObject | SerializedToolResult): { text: string; structured: string | undefined } {
  if (result instanceof SerializedToolResult)
    return {
      text: result.structured ? "" : (JSON.parse(result.text ?? '""') as string),
      structured: result.structured,
    };
  const { content, structuredContent } = result;
  const blocks = (Array.isArray(content) ? content : []) as { text?: string }[];
  return { text: (blocks.length === 1 && blocks[0]!.text) || "", structured: JSON.stringify(structuredContent) };
}

/** In a number, so many digits or so large an exponent that parsing could change it. */
const INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
/** A string, or a number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)/g;

const LONG_NUMBER = /\d[\d.]{15,}(?:[eE][+-]?\d+)?/g;

/** Most long numbers are fractions that JavaScript wrote, and it writes those the same way again. */
function mayChangeNumbers(json: string): boolean {
  const changes = (digits: string) => String(Number(digits)) !== digits;
  return /\d[eE][+-]?\d{3}/.test(json) || (json.match(LONG_NUMBER)?.some(changes) ?? false);
}

function pickedJson(json: string, selection: Selection): string {
  const mark = mayChangeNumbers(json) ? crypto.randomUUID() : undefined;
  let value: unknown;
  try {
    value = JSON.parse(
      mark
        ? json.replaceAll(TOKEN, (token, digits) => (digits && INEXACT.test(digits) ? `"${mark}${token}"` : token))
        : json,
    );
  } catch {
    // Text that cannot be cut may hold what `pick` is there to keep back.
    throw new ToolError("The call ran, but its result is not JSON, and so is withheld.", { logLevel: "warning" });
  }
  const text = JSON.stringify(pickedValue(value, selection));
  return mark ? text.replaceAll(new RegExp(`"${mark}([^"]*)"`, "g"), "$1") : text;
}

function pickedValue(value: unknown, selection: Selection): unknown {
  if (selection === true) return value;
  if (Array.isArray(value)) return value.map((item) => pickedValue(item, selection));
  if (!isJsonObject(value)) return value;
  // With no prototype, `__proto__` is a key like any other.
  const kept = (selection.has("__proto__") ? Object.create(null) : {}) as JsonObject;
  for (const [key, inner] of selection) if (Object.hasOwn(value, key)) kept[key] = pickedValue(value[key], inner);
  return kept;
}
