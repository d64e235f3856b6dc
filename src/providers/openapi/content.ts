/** What the formats of a request body share. */
import type { JsonObject } from "../../toolkit.js";
import type { Node } from "./node.js";
import type { SchemaConverter } from "./schemas.js";

export const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
export const FORM_TYPE = /^application\/x-www-form-urlencoded/i;
export const TEXT_TYPE = /^text\/|xml|yaml|json/i;

export interface Payload {
  content: string | Uint8Array | Blob;
  type: string;
}

export interface OperationBody {
  required: boolean;
  schema: JsonObject;
  encode(value: unknown): Payload;
}

/** A Media Type Object, and the type that it is for. */
export interface Media {
  key: string;
  node: Node;
}

export type Format = (
  media: Media,
  schema: JsonObject,
  schemas: SchemaConverter,
) => Omit<OperationBody, "required"> | undefined;

export function isBinary({ format, contentMediaType, contentEncoding }: JsonObject): boolean {
  return format === "binary" || (contentMediaType !== undefined && contentEncoding === undefined);
}
