import { FILE_CONTENT, fileContent, isJsonObject, type JsonObject } from "../../toolkit.js";
import { type OperationBody, FORM_TYPE, type Format, isBinary, JSON_TYPE, type Media, TEXT_TYPE } from "./content.js";
import { multipart } from "./multipart.js";
import { type Node, Unsupported } from "./node.js";
import type { SchemaConverter } from "./schemas.js";
import { hasStyle, joinPairs, type QueryPair, readStyle, toPairs } from "./styles.js";

/** In the order of preference, for an operation that takes several. */
const FORMATS: [RegExp, Format][] = [
  [JSON_TYPE, json],
  [/^application\/(x-)?(jsonl|ndjson)|[/+]json-seq/i, jsonSequence],
  [FORM_TYPE, urlEncoded],
  [/^multipart\/form-data/i, multipart],
  [/^(?!multipart\/)/i, raw],
  [/^(\*|application)\/\*/, json],
];

export function readRequestBody(reference: Node, schemas: SchemaConverter): OperationBody | undefined {
  const node = reference.resolved();
  const offered = node.get("content").members();
  if (offered.length === 0) return undefined;
  for (const [pattern, format] of FORMATS) {
    for (const media of offered.filter(({ key }) => pattern.test(key))) {
      const resolved = media.resolved();
      const body = format({ key: media.key, node: resolved }, schemas.convert(resolved.get("schema")), schemas);
      if (!body) continue;
      const description = node.get("description").text();
      const required = node.get("required").flag() ?? false;
      return { ...body, required, schema: { ...(description && { description }), ...body.schema } };
    }
  }
  throw new Unsupported(`Its body can only be sent as ${offered.map(({ key }) => key).join(" or ")}.`);
}

function json({ key }: Media, schema: JsonObject): ReturnType<Format> {
  const type = key.includes("*") ? "application/json" : key;
  return { schema, encode: (value) => ({ content: JSON.stringify(value), type }) };
}

/** JSON Lines, or RFC 7464's sequence, where the description says what the items are. */
function jsonSequence({ key, node }: Media, whole: JsonObject, schemas: SchemaConverter): ReturnType<Format> {
  const item = node.get("itemSchema");
  if (!item.exists && schemas.unwrap(whole).type !== "array") return undefined;
  const opening = /json-seq/i.test(key) ? "\x1e" : "";
  return {
    schema: { ...whole, type: "array", ...(item.exists && { items: schemas.convert(item) }) },
    encode: (items) => ({
      content: (items as unknown[]).map((one) => `${opening}${JSON.stringify(one)}\n`).join(""),
      type: key,
    }),
  };
}

/** Makes the function that gives the pairs of a form, in a body or as a whole query. */
export function formPairs(media: Node): (value: unknown) => QueryPair[] {
  const encodings = new Map(
    media
      .get("encoding")
      .members()
      .map((encoding) => [encoding.key, encoding]),
  );
  const styles = new Map(
    [...encodings].flatMap(([name, one]) => (hasStyle(one) ? [[name, readStyle(one, "query")]] : [])),
  );
  const types = new Map([...encodings].map(([name, one]) => [name, one.get("contentType").text()]));
  return (value) =>
    Object.entries((value ?? {}) as JsonObject).flatMap(([name, member]) => {
      const json = JSON_TYPE.test(types.get(name) ?? "") ? typeof member !== "string" : isJsonObject(member);
      return toPairs(name, member, styles.get(name) ?? { style: "form", explode: true, json });
    });
}

function urlEncoded({ key, node }: Media, schema: JsonObject): ReturnType<Format> {
  const pairsOf = formPairs(node);
  return {
    schema: { type: "object", ...schema },
    encode: (value) => ({ content: joinPairs(pairsOf(value)), type: key }),
  };
}

/** Text, XML or bytes, where the description takes them as one string. */
function raw({ key }: Media, given: JsonObject, schemas: SchemaConverter): ReturnType<Format> {
  const schema = schemas.unwrap(given);
  if (schema.properties || (schema.type ?? "string") !== "string") return undefined;
  const type = key.includes("*") ? undefined : key;
  if (TEXT_TYPE.test(key) || (schema.type === "string" && !isBinary(schema)))
    return {
      schema: { ...schema, type: "string" },
      encode: (text) => ({ content: text as string, type: type ?? "text/plain;charset=UTF-8" }),
    };
  return {
    schema: {
      ...(schema.description !== undefined && { description: schema.description }),
      type: "object",
      properties: { ...FILE_CONTENT },
      minProperties: 1,
    },
    encode: (file) => ({ content: fileContent(file as JsonObject, "body"), type: type ?? "application/octet-stream" }),
  };
}
