import { checkOptions, type Component, type Provider, StartupError } from "../../index.js";
import { checkLimits } from "../limits.js";
import { checkFetch, targetUrl, toHeaders } from "../target.js";
import type { HttpOptionsWithClient, HttpProxyOptions, ProxyOptions, UpstreamOptions } from "./options.js";
import type { UserUpstreams } from "./user-upstreams.js";
import type { Upstream } from "./upstream.js";

const SHARED = ["questions", "timeoutMs", "startTimeoutMs", "maxNameLength"] as const;
const HTTP = ["url", "transport", "headers", "fetch", "perUser", "maxUsers", "idleMs"] as const;
const COMMAND = ["command", "args", "env", "cwd"] as const;

/**
 * Another MCP server, for `server.mount`. It is connected to, or its program run, when the server starts.
 * @example
 * server.mount(proxy({ url: "https://crm.example.com/mcp" }), { prefix: "crm" });
 * server.mount(proxy({ command: "node", args: ["wiki.mjs"] }), { prefix: "wiki" });
 */
export function proxy(options: ProxyOptions): Provider {
  checkOptions("proxy()", options, [...HTTP, ...COMMAND, ...SHARED]);
  checkLimits(options);
  const label = labelOf(options);
  let upstream: Upstream | undefined;
  const perUser = options.command === undefined && isPerUser(options);
  let users: UserUpstreams | undefined;
  let mounted = false;
  return {
    async start(events) {
      if (mounted) throw new StartupError(`The proxy for ${label} is mounted twice. Call proxy() for each mount.`);
      mounted = true;
      const ready = options.command === undefined ? await withClient(options) : options;
      if (perUser) {
        users = new (await import("./user-upstreams.js")).UserUpstreams(ready as HttpOptionsWithClient, label, events);
        return;
      }
      const { Upstream } = await import("./upstream.js");
      upstream = new Upstream(ready as UpstreamOptions, label, events);
      await upstream.start();
    },
    components: (): readonly Component[] => upstream?.components ?? [],
    mayGain: () => !upstream?.hasListed,
    get perCaller() {
      return users;
    },
    subscriptionsChanged: () => (upstream ?? users)?.subscriptionsChanged(),
    close: () => (upstream ?? users)?.close(),
  };
}

async function withClient(options: HttpProxyOptions): Promise<HttpOptionsWithClient> {
  const { createHttpClient } = await import("../../client/http/http-client.js");
  return { ...options, http: await createHttpClient(options.fetch) };
}

/** A function that is not given the caller cannot act as one, so a wrong guess here fails and never shares a user's session. */
function isPerUser({ headers, perUser, maxUsers, idleMs }: HttpProxyOptions): boolean {
  const takesCaller = typeof headers === "function" && headers.length > 0;
  if (takesCaller && perUser === false)
    throw new StartupError("`headers` takes the caller, so users cannot share a connection. Remove `perUser: false`.");
  if (!takesCaller && !perUser && (maxUsers ?? idleMs) !== undefined)
    throw new StartupError(
      "`maxUsers` and `idleMs` have no effect unless `headers` takes the caller, or `perUser` is set.",
    );
  return perUser ?? takesCaller;
}

/** Checks the options, and names the upstream for the log. Queries and arguments are left out, as they hold secrets. */
function labelOf(options: ProxyOptions): string {
  if (!options.url === !options.command) throw new StartupError("proxy() needs either a `url` or a `command`.");
  const [kind, others] = options.command ? ["command", HTTP] : ["url", COMMAND];
  const [stray] = Object.entries(options).find(([key, value]) => value && others.some((other) => other === key)) ?? [];
  if (stray) throw new StartupError(`\`${stray}\` has no effect on a proxy() with a \`${kind}\`. Remove it.`);
  if (options.command !== undefined) return options.command;
  if (![undefined, "http", "sse"].includes(options.transport))
    throw new StartupError('The `transport` of proxy() must be "http" or "sse".');
  checkFetch(options.fetch);
  const { origin, pathname } = targetUrl(options.url, "url");
  if (typeof options.headers !== "function") toHeaders(options.headers);
  return origin + pathname;
}
