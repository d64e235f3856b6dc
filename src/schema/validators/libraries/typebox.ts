/** TypeBox, whose schemas are JSON Schemas. One that needs TypeBox's own code to be checked cannot be used. */
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { isJsonObject, type JsonObject } from "../../../protocol/messages.js";
import { plainValidator } from "../../adopting/plain-schema.js";
import { typeBoxCodeIn } from "../../adopting/typebox-code.js";
import type { Validator } from "../../adopting/validator.js";
import { unicodePattern } from "../../constraints.js";
import { FORMATS, SCHEMA_FORMATS } from "../../formats.js";
import type { Library } from "./library.js";
import { standard } from "./standard.js";

const KIND = Symbol.for("TypeBox.Kind");

/** The kinds of schema whose JSON says all that they check. */
const JSON_KINDS =
  /^(?:Any|Array|Boolean|Enum|Integer|Intersect|Literal|Never|Not|Null|Number|Object|Record|String|TemplateLiteral|Tuple|Union|Unknown|Unsafe)$/;

const kindOf = (value: object): unknown => Reflect.get(value, KIND) ?? Reflect.get(value, "~kind");

export const isTypeBox = (value: unknown): value is JsonObject => isJsonObject(value) && kindOf(value) !== undefined;

/** What in a schema its JSON does not check, if anything. */
export const beyondJson = (schema: JsonObject): string | undefined => typeBoxCodeIn(schema) ?? unknownPartOf(schema);

function unknownPartOf(schema: unknown): string | undefined {
  if (typeof schema !== "object" || schema === null) return undefined;
  if (isTypeBox(schema)) {
    const { format, pattern, patternProperties } = schema;
    const kind = String(kindOf(schema));
    if (!JSON_KINDS.test(kind) || "$ref" in schema) return `a schema of the kind ${kind}`;
    if (typeof format === "string" && !FORMATS.get(format)?.advertised && !SCHEMA_FORMATS.has(format))
      return `the format ${format}`;
    const patterns = [pattern, ...Object.keys(patternProperties ?? {})].filter((each) => typeof each === "string");
    const invalid = patterns.find((each) => !unicodePattern(each));
    if (invalid) return `the pattern ${invalid}`;
  }
  return Object.values(schema).map(unknownPartOf).find(Boolean);
}

export class TypeBoxSchema implements StandardSchemaV1 {
  readonly "~standard": StandardSchemaV1.Props & StandardJSONSchemaV1.Props;
  readonly source: JsonObject;

  constructor(source: JsonObject) {
    this.source = source;
    let validator: Validator | undefined;
    // TypeBox writes tuples as draft 7 does.
    const inDialect = { $schema: "http://json-schema.org/draft-07/schema", ...source };
    const validate = async (value: unknown): Promise<StandardSchemaV1.Result<unknown>> => {
      if (value === undefined) return { value };
      const { issues } = await (validator ??= plainValidator(inDialect)).validate(value);
      return issues ? { issues: issues.map(({ keys, message }) => ({ path: keys, message })) } : { value };
    };
    const jsonSchema = { input: () => source, output: () => source };
    this["~standard"] = { version: 1, vendor: "typebox", validate, jsonSchema };
  }
}

/** The keywords that say nothing about a container as a whole, besides its length. */
const PER_PROPERTY =
  /^(?:type|items|(?:min|max|additional)Items|properties|required|additionalProperties|title|description|default|examples|\$\w+)$/;

export const typeBox: Library<TypeBoxSchema> = {
  describe: (schema, inner) => standard.describe(schema, inner as never),
  isRefined: ({ source }) => Object.keys(source).some((key) => !PER_PROPERTY.test(key)),
  member({ source: { properties, items } }, key) {
    const found = key === null ? items : (properties as JsonObject | undefined)?.[key];
    return isTypeBox(found) ? new TypeBoxSchema(found) : undefined;
  },
};
