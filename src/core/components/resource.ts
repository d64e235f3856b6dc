import { checkCacheHints } from "../../protocol/cache-hints.js";
import { NotFoundError, StartupError } from "../../protocol/errors.js";
import { after, type MaybePromise } from "../../protocol/maybe-async.js";
import type { Annotations, CacheHints, JsonObject, ResourceContents } from "../../protocol/messages.js";
import { toBase64 } from "../../schema/bytes.js";
import { createJsonEncoder } from "../../schema/encoder.js";
import { namedArguments } from "../../schema/parameters.js";
import { isError, type MaskError } from "../../schema/returned-errors.js";
import type { Signature, Type } from "../../schema/signature.js";
import { bind, type Target } from "./bind.js";
import { fileContents } from "./blocks.js";
import type { Handler } from "./call.js";
import { complete, type CompletionOptions } from "./completion.js";
import type { Resource, Template } from "./component.js";
import { Audio, Image } from "./content.js";
import type { Environment } from "./environment.js";
import { Filling } from "./filling.js";
import { type ComponentOptions, describe, identify } from "./options.js";
import { errorMask } from "./returned-errors.js";
import { withTimeout } from "./timeout.js";
import { UriTemplate } from "./uri-template.js";

export interface ResourceOptions extends ComponentOptions, CompletionOptions {
  /** Default `text/plain` for a string, `application/octet-stream` for bytes, and `application/json` for the rest. */
  mimeType?: string;
  annotations?: Annotations;
  cache?: CacheHints;
}

const TEXT = "text/plain";
const BYTES = "application/octet-stream";
const JSON_TYPE = "application/json";

export function resourceNotFound(uri: string): NotFoundError {
  return new NotFoundError(`No resource at ${uri}`, { uri });
}

/** A resource or, if `uri` has variables, a resource template. */
export function createResource(
  uri: string,
  target: Target,
  signature: Signature,
  options: ResourceOptions,
  environment: Environment,
): Resource | Template {
  const name = options.name ?? signature.name ?? uri;
  const owner = { name, replay: options.replay, environment };
  const lists = namedArguments(signature).filter(({ type }) => type.kind === "array" || type.kind === "tuple");
  const template = new UriTemplate(
    uri,
    lists.map((list) => list.name),
  );
  checkVariables(template, signature);
  checkCache(options);

  const binding = bind(target, signature, owner, false);
  const contentsOf = reader(signature, options.mimeType, errorMask(environment, "resources/read", name));
  const { meta } = options;
  const hints = options.cache && { ttlMs: options.cache.ttlMs ?? 0, cacheScope: options.cache.scope ?? "private" };
  const filling = new Filling(signature, owner);
  const read = filling.around((values, call) =>
    after(binding.invoke(values, call), (found) => contentsOf(call.params.uri as string, found)),
  );
  const run: Handler = (call) => {
    const asked = call.params.uri as string;
    const variables = template.variables.length > 0 ? template.match(asked)! : {};
    return after(
      after(binding.prepare(variables, call), (values) => read(values, call)),
      (contents): JsonObject => ({ contents: [meta ? { ...contents, _meta: meta } : contents], ...hints }),
    );
  };

  const shared = {
    key: uri,
    ...identify(name, options),
    signature,
    filled: filling.names,
    run: withTimeout(run, options.timeoutMs),
  };
  const described = () => ({
    ...describe(name, options, signature.description),
    mimeType: options.mimeType ?? mimeTypeOf(signature.content ? undefined : signature.returns),
    annotations: options.annotations,
  });
  if (template.variables.length === 0) return { kind: "resource", ...shared, define: () => ({ uri, ...described() }) };
  return {
    kind: "template",
    ...shared,
    template,
    define: () => ({ uriTemplate: uri, ...described() }),
    complete: (call) => complete(call, signature, options, owner),
  };
}

function checkVariables({ text, variables }: UriTemplate, signature: Signature): void {
  const parameters = namedArguments(signature);
  const problems = [
    ...variables
      .filter((variable) => !parameters.some(({ name }) => name === variable))
      .map((variable) =>
        signature.filled?.some(({ name }) => name === variable)
          ? `${text} has the variable "${variable}", but that parameter is provided. Remove or rename the variable.`
          : `${text} has the variable "${variable}", but its function has no such parameter. Add or rename one.`,
      ),
    ...parameters
      .filter(({ name, optional }) => !optional && !variables.includes(name))
      .map(({ name }) => `${text} has no variable for the parameter "${name}". Add {${name}}, or give it a default.`),
  ];
  if (problems.length > 0) throw new StartupError(problems.join(" "));
}

function checkCache({ cache, scopes, allow }: ResourceOptions): void {
  checkCacheHints(cache);
  if (cache?.scope === "public" && (scopes?.length || allow)) {
    const rule = allow ? "allow" : "scopes";
    throw new StartupError(`A resource with \`${rule}\` cannot be cached in public. Remove one of the two.`);
  }
}

function reader(signature: Signature, mimeType: string | undefined, mask: MaskError) {
  let encode: ((value: unknown) => string) | undefined;
  const json = (uri: string, value: unknown) => ({
    uri,
    mimeType: mimeType ?? JSON_TYPE,
    text: (encode ??= createJsonEncoder(signature, mask))(value),
  });
  const alwaysJson = !signature.content && mimeTypeOf(signature.returns) === JSON_TYPE;
  return (uri: string, value: unknown): MaybePromise<ResourceContents> => {
    if (value === undefined) throw resourceNotFound(uri);
    if (isError(value)) throw value;
    // A string where an object was promised must fail the type check, and not be sent as text.
    if (alwaysJson) return json(uri, value);
    if (typeof value === "string") return { uri, mimeType: mimeType ?? TEXT, text: value };
    if (value instanceof Uint8Array) return { uri, mimeType: mimeType ?? BYTES, blob: toBase64(value) };
    if (value instanceof Image || value instanceof Audio) return { uri, mimeType: value.mimeType, blob: value.data };
    if (signature.content && value instanceof File) return fileContents(uri, value);
    return json(uri, value);
  };
}

/** The MIME type that every value of `type` has, if there is one. */
function mimeTypeOf(type: Type | undefined): string | undefined {
  if (type === undefined || type.kind === "any") return undefined;
  if (type.kind === "string") return TEXT;
  if (type.kind === "bytes") return BYTES;
  let types: (string | undefined)[] = [JSON_TYPE];
  if (type.kind === "enum") types = type.values.map((value) => (typeof value === "string" ? TEXT : JSON_TYPE));
  if (type.kind === "union") types = type.options.filter(({ kind }) => kind !== "undefined").map(mimeTypeOf);
  return new Set(types).size === 1 ? types[0] : undefined;
}
