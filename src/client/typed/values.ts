/** A client's side of a signature: from a function's values to JSON, and back. The server does the checking. */
import type { ObjectType, Signature, Type } from "../../index.js";
import { childrenOf, fromBase64, isJsonObject, optionsOf, tupleSlot } from "../../toolkit.js";

type Definitions = Signature["definitions"];

const ANY: Type = { kind: "any" };
const ISO_DATE = /^[+-]?\d{4,6}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** An argument as `encodeJson` should get it. That knows no files, and writes all bytes as only a `Base64` is read. */
export async function sendable(value: unknown, type: Type, definitions: Definitions): Promise<unknown> {
  if (typeof value !== "object" || value === null) return value;
  const options = optionsOf(type, definitions);
  if (value instanceof Blob) {
    const isFile = value instanceof File && options.some((option) => "file" in option && option.file === "File");
    const base64 = new Uint8Array(await value.arrayBuffer());
    return { filename: isFile ? value.name : undefined, mimeType: value.type || undefined, base64 };
  }
  if (value instanceof Uint8Array)
    return options.some((option) => option.kind === "bytes" && !option.base64) ? UTF8.decode(value) : value;
  const isList = Array.isArray(value) || value instanceof Set;
  const containers = options.filter(({ kind }) => (isList ? kind === "array" || kind === "tuple" : kind === "object"));
  if (containers.length === 0 || "toJSON" in value) return value;
  const entries = value instanceof Map ? [...value] : Object.entries(isList ? [...value] : value);
  const converted: [string, unknown][] = [];
  for (const [key, inner] of entries as [string, unknown][]) {
    const choices = containers.flatMap((container) => typeAt(container, key, entries.length) ?? []);
    converted.push([key, await sendable(inner, { kind: "union", options: choices }, definitions)]);
  }
  return isList ? converted.map(([, item]) => item) : new Map(converted.filter(([, inner]) => inner !== undefined));
}

/** The value that a result's JSON stands for. What does not fit its type, as after a redaction, stays JSON. */
export function revived(json: unknown, type: Type, definitions: Definitions): unknown {
  const options = optionsOf(type, definitions);
  const option = options.length === 1 ? options[0] : bestOption(json, options, definitions);
  if (!option || !hasForm(json, option)) return json;
  const inner = (value: unknown, key: string, length = 0) =>
    revived(value, typeAt(option, key, length) ?? ANY, definitions);
  switch (option.kind) {
    case "date":
      return new Date(json as string);
    case "url":
      return new URL(json as string);
    case "bigint":
      return BigInt(json as string);
    case "bytes":
      return option.buffer ? Buffer.from(json as string, "base64") : fromBase64(json as string);
    case "undefined":
      return undefined;
    case "array":
    case "tuple": {
      const items = (json as unknown[]).map((item, index, { length }) => inner(item, String(index), length));
      return "set" in option ? new Set(items) : items;
    }
    case "object": {
      const entries = Object.entries(json as object).map(([key, value]) => [key, inner(value, key)] as const);
      return option.map ? new Map(entries) : Object.fromEntries(entries);
    }
    default:
      return json;
  }
}

/** Of the options that fit, the first. A `Date` goes before a string, since few strings are written as one is. */
function bestOption(json: unknown, options: Type[], definitions: Definitions): Type | undefined {
  const fitting = options.filter((option) => fits(json, option, definitions));
  return fitting.find(({ kind }) => kind === "date" || kind === "null") ?? fitting[0];
}

export function fits(json: unknown, type: Type, definitions: Definitions): boolean {
  return optionsOf(type, definitions).some((option) => {
    if (option.kind === "toJSON") return fits(json, option.json, definitions);
    if (!hasForm(json, option)) return false;
    if (option.kind === "any" || typeof json !== "object" || json === null) return true;
    if (option.kind === "object" && lacksProperty(json, option)) return false;
    return Object.entries(json).every(([key, value], _, { length }) => {
      const inner = typeAt(option, key, length);
      return inner !== undefined && fits(value, inner, definitions);
    });
  });
}

function lacksProperty(json: object, { properties }: ObjectType): boolean {
  return properties.some(({ name, optional }) => !optional && !Object.hasOwn(json, name));
}

/** Whether JSON has the form of a type's values, at its own level. */
function hasForm(json: unknown, type: Type): boolean {
  switch (type.kind) {
    case "string":
    case "number":
    case "boolean":
      return typeof json === type.kind;
    case "enum":
      return type.values.includes(json as string);
    case "null":
    case "undefined":
      return json === null;
    case "date":
      return typeof json === "string" && ISO_DATE.test(json);
    case "url":
      return typeof json === "string" && URL.canParse(json);
    case "bigint":
      return typeof json === "string" && /^-?\d+$/.test(json);
    case "bytes":
      return typeof json === "string" && fromBase64(json) !== undefined;
    case "array":
    case "tuple":
      return Array.isArray(json);
    case "object":
      return isJsonObject(json);
    default:
      return true;
  }
}

/** The type of a container's member or item. */
function typeAt(type: Type, key: string, length: number): Type | undefined {
  if (type.kind === "array") return type.items;
  if (type.kind === "tuple") return childrenOf(type)[tupleSlot(type, Number(key), length)];
  if (type.kind !== "object") return undefined;
  return type.properties.find(({ name }) => name === key)?.type ?? type.rest?.values;
}
