import { checkOptions, type Provider, type ProviderEvents, StartupError } from "../../index.js";
import { checkLimits } from "../limits.js";
import { checkFetch, targetUrl, toHeaders } from "../target.js";
import type { OpenApiOptions, SkippedOperation } from "./options.js";

export interface OpenApiProvider extends Provider {
  /** The included operations that cannot be served. Each is also logged when the server starts. */
  readonly skipped: readonly SkippedOperation[];
}

/**
 * An HTTP API as tools, for `server.mount`. Rejects with a `StartupError` that locates the faults of an invalid one.
 * @param spec An OpenAPI 3.0, 3.1 or 3.2 description: an object, or the path or URL of a JSON or YAML file. A relative
 * path is looked for beside the server's file, and then in the working directory.
 * @example
 * const headers = { authorization: `Bearer ${process.env.GITHUB_TOKEN}` };
 * server.mount(await openapi("api.github.com.json", { headers, include: ["repos/get"] }));
 */
export async function openapi(spec: object | string | URL, options: OpenApiOptions = {}): Promise<OpenApiProvider> {
  checkOptions("openapi()", options, [
    "baseUrl",
    "headers",
    "fetch",
    "include",
    "remoteRefs",
    "timeoutMs",
    "maxResponseBytes",
    "maxNameLength",
  ]);
  checkLimits(options);
  checkFetch(options.fetch);
  const { include } = options;
  if (include !== undefined && typeof include !== "function" && !Array.isArray(include))
    throw new StartupError("`include` must be a list of operation ids, or a function.");
  const { headers: given, timeoutMs = 30_000, maxResponseBytes = 4 * 1024 * 1024 } = options;
  const baseUrl = options.baseUrl === undefined ? undefined : targetUrl(options.baseUrl, "baseUrl");
  const headers = toHeaders(typeof given === "function" ? {} : given);
  const [{ selectOperations }, { operationTool }, { createHttpClient }] = await Promise.all([
    import("./select.js"),
    import("./tool.js"),
    import("../../client/http/http-client.js"),
  ]);
  const { operations, skipped } = await selectOperations(spec, options, {
    baseUrl,
    headers: typeof given === "function" ? undefined : new Headers(headers),
  });

  const { send } = await createHttpClient(options.fetch);
  const settings = { send, headers: typeof given === "function" ? given : headers, timeoutMs, maxResponseBytes };
  const toolsFor = (server?: ProviderEvents["config"]) =>
    operations.map((operation) => operationTool(operation, settings, server));
  let tools = toolsFor();
  return {
    skipped,
    start(events) {
      tools = toolsFor(events.config);
      const warn = (message: string) => events.config.log({ level: "warning", message });
      for (const { id, reason } of skipped) warn(`The operation "${id}" is not served. ${reason}`);
      for (const remedy of new Set(operations.flatMap(({ missingCredentials }) => missingCredentials ?? []))) {
        const [first, ...others] = operations.filter(({ missingCredentials }) => missingCredentials === remedy);
        const subject = others.length > 0 ? `"${first!.id}" and ${others.length} more` : `"${first!.id}"`;
        warn(`The API asks for credentials for ${subject}, and none are sent. Set ${remedy}.`);
      }
    },
    components: () => tools,
  };
}
