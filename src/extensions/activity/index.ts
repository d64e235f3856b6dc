import { checkOptions, type ExtensionContext, StartupError, type Tool } from "../../toolkit.js";
import type { Extension, Server } from "../../index.js";
import type { HistoryLimits } from "./history.js";
import { observe } from "./observe.js";
import { Recorder } from "./recorder.js";
import type { Overview } from "./report.js";
import { addPageRoutes } from "./routes.js";

export type { HistoryLimits } from "./history.js";

export interface ActivityOptions extends HistoryLimits {
  /** Where the page is served. Default `/activity`. */
  path?: string;
  /** The scope that a token needs to see it. Default `activity:read`. */
  scope?: string;
  /** Also record arguments, results, error messages and each caller's subject. Default false. */
  values?: boolean;
}

/**
 * Records this process's tool calls in memory, and serves a page that shows them. The server needs `auth`.
 * It also sees the calls that other middleware refuses.
 * @example
 * server.use(activity({ scope: "ops" }));
 */
export function activity(options: ActivityOptions = {}): Extension {
  checkOptions("activity()", options, ["path", "scope", "values", "maxCalls", "maxBytes"]);
  const { path = "/activity", scope = "activity:read", values = false, maxCalls, maxBytes } = options;
  const demand = (holds: boolean, message: string) => {
    if (!holds) throw new StartupError(`activity(): ${message}`);
  };
  demand(/^(\/[\w.~-]+)+\/?$|^\/$/.test(path), '`path` must be a plain URL path, such as "/activity".');
  demand(/^[!#-[\]-~]+$/.test(scope), "`scope` must be one word of visible ASCII.");
  // The string "false", from an environment variable, would turn it on.
  demand(typeof values === "boolean", "`values` must be true or false.");
  for (const [name, limit = 0] of Object.entries({ maxCalls, maxBytes })) {
    demand(Number.isSafeInteger(limit) && limit >= 0, `\`${name}\` must be a whole number, 0 or more.`);
  }

  return {
    install(server, context) {
      demand(
        typeof server.config.auth === "object",
        `the page needs a token with the scope ${scope}, so the server needs \`auth\`. On your own machine, use \`plainmcp dev\`.`,
      );
      const recorder = new Recorder({ maxCalls, maxBytes });
      observe(server, context, { values, report: (event) => recorder.add(event) });
      addPageRoutes(server, { path, scopes: [scope], recorder, overview: overviewOf(server, context, values) });
    },
  };
}

function overviewOf(server: Server, context: ExtensionContext, recordsValues: boolean): () => Overview {
  const { name, version } = server.config.info;
  let latest: { tools: readonly Tool[]; overview: Overview } | undefined;
  return () => {
    const tools = server.list("tool");
    if (latest?.tools !== tools) {
      const names = new Set([...context.declaredTools.keys(), ...tools.map((tool) => tool.name)]);
      latest = { tools, overview: { name, version, recordsValues, tools: [...names].map((each) => ({ name: each })) } };
    }
    return latest.overview;
  };
}
