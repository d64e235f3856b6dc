import type { JsonObject, ToolDefinition } from "../../toolkit.js";
import { type Arguments, argumentsOf } from "./arguments.js";
import { readRequestBody } from "./body.js";
import type { OperationBody } from "./content.js";
import { type Node, Unsupported } from "./node.js";
import type { OperationInfo } from "./options.js";
import { readParameters } from "./parameters.js";
import { responseOutline } from "./response-outline.js";
import { SchemaConverter } from "./schemas.js";
import { missingCredentials } from "./security.js";
import { type UrlBuilder, urlBuilder, VARIABLE } from "./url.js";

const METHODS = ["get", "head", "options", "trace", "post", "put", "patch", "delete", "query"];
const READS = ["GET", "HEAD", "OPTIONS", "QUERY"];

export interface Operation extends OperationInfo, Arguments {
  readonly definition: ToolDefinition;
  readonly base: URL;
  readonly url: UrlBuilder;
  readonly body: OperationBody | undefined;
  /** Sending it twice does no more than sending it once. */
  readonly idempotent: boolean;
  /** How to give the credentials that it asks for, if the options do not. */
  readonly missingCredentials: string | undefined;
  readonly resultSchema: () => JsonObject | undefined;
}

export interface ReadSettings {
  baseUrl: URL | undefined;
  /** Undefined if a function gives them. */
  headers: Headers | undefined;
}

export interface ListedOperation {
  info: OperationInfo;
  /** Throws `Invalid` or `Unsupported`. */
  read(name: string, settings: ReadSettings): Operation;
}

export function requireVersion(root: Node): void {
  if (root.get("swagger").exists)
    throw root.get("swagger").invalid("marks Swagger 2. Convert the description to OpenAPI 3.");
  const version = root.get("openapi");
  if (!/^3\.[012](\.|$)/.test(String(version.value)))
    throw version.invalid('must be a version such as "3.0.3", "3.1.0" or "3.2.0".');
}

/** The operations of one member of `paths`. Only what `include` needs is read before it is asked for. */
export function listOperations(root: Node, pathNode: Node): ListedOperation[] {
  const path = pathNode.key;
  if (!path.startsWith("/")) throw pathNode.invalid('must begin with "/".');
  const item = pathNode.resolved();
  const nodes = [
    ...item.members().filter(({ key }) => METHODS.includes(key)),
    ...item.get("additionalOperations").members(),
  ];
  return nodes.map((node) => {
    const info = {
      id: node.get("operationId").text() || `${node.key} ${path}`,
      method: METHODS.includes(node.key) ? node.key.toUpperCase() : node.key,
      path,
      tags: node
        .get("tags")
        .items()
        .map((tag) => String(tag.value)),
      deprecated: node.get("deprecated").flag() ?? false,
    };
    return { info, read: (name, settings) => readOperation(info, name, [root, item, node], settings) };
  });
}

function readOperation(
  info: OperationInfo,
  name: string,
  [root, item, node]: [Node, Node, Node],
  { baseUrl, headers }: ReadSettings,
): Operation {
  const { id, method, path, deprecated } = info;
  if (method === "TRACE") throw new Unsupported("TRACE would send the request's headers back.");
  if (/^(connect|trace|track)$/i.test(method)) throw new Unsupported(`A ${method} request cannot be sent.`);
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method)) throw node.invalid("is no method's name.");
  const schemas = new SchemaConverter();
  const variables = [...path.matchAll(VARIABLE)].map(([, variable]) => variable!);
  const base = baseUrl ?? serverUrl([node, item, root]);
  const parameters = readParameters([item, node], schemas, headers ?? new Headers()).filter((one) =>
    one.place === "path" ? variables.includes(one.name) : one.place !== "query" || !base.searchParams.has(one.name),
  );
  const missing = variables.find(
    (variable) => !parameters.some((one) => one.place === "path" && one.name === variable),
  );
  if (missing) throw node.invalid(`has no parameter for {${missing}} in its path.`);
  const body = readRequestBody(node.get("requestBody"), schemas);
  const bodiless = method === "GET" || method === "HEAD";
  if (bodiless && body?.required) throw new Unsupported(`A ${method} request cannot have a body.`);
  const args = argumentsOf(parameters, bodiless ? undefined : body, schemas);

  const summary = node.get("summary").text();
  const prose = [deprecated ? "Deprecated." : undefined, summary, node.get("description").text()];
  const readOnly = READS.includes(method);
  const idempotent = readOnly || method === "PUT" || method === "DELETE";
  const definition = {
    name,
    // An id in another script cannot be the name, and may be all that says what the operation does.
    title: summary ?? (/[^\0-~]/.test(id) ? id : undefined),
    description:
      [...new Set(prose.map((text) => text?.trim()).filter(Boolean))].join("\n\n") ||
      `${/[^\0-~]/.test(id) ? `${id}: ` : ""}${method} ${path}`,
    inputSchema: args.inputSchema,
    // A POST, or a method of the API's own, may do anything, so it keeps the protocol's default, which is destructive.
    annotations: {
      readOnlyHint: readOnly,
      destructiveHint: idempotent || method === "PATCH" ? !readOnly : undefined,
      idempotentHint: idempotent,
    },
  };
  const lacking = headers && missingCredentials(root, node, { headers, base });
  return {
    ...info,
    ...args,
    definition,
    body,
    idempotent,
    base,
    url: urlBuilder(base, path),
    missingCredentials: lacking,
    resultSchema: () => responseOutline(node),
  };
}

function serverUrl(owners: Node[]): URL {
  const [server] = owners.flatMap((owner) => owner.get("servers").items());
  const text = server
    ?.get("url")
    .requiredText()
    .replaceAll(VARIABLE, (_, name: string) => {
      const fallback = server.get("variables").get(name).get("default");
      if (!fallback.exists) throw fallback.invalid("is missing. Add it, or set `baseUrl`.");
      return String(fallback.value);
    });
  const base = owners.at(-1)!.file.url;
  const url = URL.canParse(text ?? "/", base?.href) ? new URL(text ?? "/", base) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.password) return url;
  throw owners.at(-1)!.get("servers").invalid("gives no http or https address. Set `baseUrl`.");
}
