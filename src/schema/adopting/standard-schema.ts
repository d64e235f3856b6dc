import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "../../protocol/messages.js";
import { mayBeAsync, parse, run, type Validator } from "./validator.js";

const REMEDIES = new Map([
  ["valibot", 'Wrap it in toStandardJsonSchema() from "@valibot/to-json-schema".'],
  ["zod", 'Use Zod 4.2 or later, imported from "zod" rather than "zod/mini" or "zod/v3".'],
]);

export async function standardValidator(schema: StandardSchemaV1, side: "input" | "output"): Promise<Validator> {
  const standard = schema["~standard"];
  const mustAwait = standard.vendor === "zod" && mayBeAsync(schema);
  return {
    jsonSchema: jsonSchemaOf(standard.vendor, await converterOf(schema, side), side),
    validate: (value) => (mustAwait ? parse(schema, value) : run(schema, value, false)),
  };
}

/** The library's own. For an input, we read those that have none by their definitions. */
async function converterOf(
  schema: StandardSchemaV1,
  side: "input" | "output",
): Promise<(() => JsonObject) | undefined> {
  const { vendor, jsonSchema }: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = schema["~standard"];
  if (jsonSchema) return () => jsonSchema[side]({ target: "draft-2020-12" });
  if (side === "output" || !REMEDIES.has(vendor)) return undefined;
  const { inputSchemaOf } = await import("../validators/link.js");
  return () => inputSchemaOf(schema);
}

function jsonSchemaOf(vendor: string, converter: (() => JsonObject) | undefined, side: "input" | "output"): JsonObject {
  if (!converter) {
    const remedy = REMEDIES.get(vendor) ?? "Use a version that implements Standard JSON Schema, or give a JSON Schema.";
    throw new Error(`The ${side} schema (${vendor}) cannot describe itself as JSON Schema. ${remedy}`);
  }
  try {
    // This is the protocol's default dialect, and some clients refuse a schema that names any.
    const { $schema: _, ...schema } = converter();
    return side === "input" || schema.type === "object" ? { type: "object", properties: {}, ...schema } : schema;
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    const remedy = "Describe the value as it travels, such as a date as an ISO string.";
    throw new Error(`The ${side} schema (${vendor}) has no JSON Schema form (${reason}). ${remedy}`, { cause });
  }
}
