import { isReservedHeader, type JsonObject } from "../../toolkit.js";
import { trySetHeader } from "../target.js";
import { formPairs } from "./body.js";
import { FORM_TYPE, JSON_TYPE } from "./content.js";
import type { Node } from "./node.js";
import type { SchemaConverter } from "./schemas.js";
import { type QueryPair, readStyle, type Style } from "./styles.js";

const PLACES = ["path", "query", "header", "cookie", "querystring"] as const;

export interface OperationParameter extends Style {
  name: string;
  place: (typeof PLACES)[number];
  required: boolean;
  schema: JsonObject;
  /** For a whole query that is a form. */
  pairs?: ((value: unknown) => QueryPair[]) | undefined;
}

/** The parameters of an operation and of its path, less the headers that are the server's to set. */
export function readParameters(owners: Node[], schemas: SchemaConverter, configured: Headers): OperationParameter[] {
  const byIdentity = new Map<string, OperationParameter>();
  for (const node of owners.flatMap((owner) => owner.get("parameters").items()).map((item) => item.resolved())) {
    const name = node.get("name").requiredText();
    const place = node.get("in").oneOf(PLACES);
    if (place === "header" && !trySetHeader({}, name, "")) throw node.get("name").invalid("is no header's name.");
    if (place === "header" && (isReservedHeader(name) || configured.has(name))) continue;
    const [media] = node.get("content").members();
    const description = node.get("description").text();
    byIdentity.set(`${place} ${place === "header" ? name.toLowerCase() : name}`, {
      name,
      place,
      required: place === "path" || (node.get("required").flag() ?? false),
      schema: { ...schemas.convert((media?.resolved() ?? node).get("schema")), ...(description && { description }) },
      ...readStyle(node, place === "querystring" ? "query" : place),
      pairs: place === "querystring" && media && FORM_TYPE.test(media.key) ? formPairs(media.resolved()) : undefined,
      json: JSON_TYPE.test(media?.key ?? ""),
    });
  }
  return [...byIdentity.values()];
}
