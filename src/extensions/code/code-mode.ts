import type { Extension } from "../../index.js";
import { callPlace, invalidParams, type ToolDefinition, within } from "../../toolkit.js";
import { type OwnTool, searchTool, shortenList } from "../tool-search/short-list.js";
import { declareMatches } from "./declarations.js";
import { type CodeModeOptions, type CodeSettings, codeSettings } from "./options.js";
import { runScript } from "./run-script.js";
import { ThreadPool } from "./sandbox/thread-pool.js";
import type { ScriptHost } from "./script-calls.js";

/**
 * For `server.use`: tool search, and a tool that runs a script against the others in a sandbox. Only what the script
 * returns or logs reaches the model.
 * @example
 * server.use(codeMode({ pinned: ["ping"], writes: "ask" }));
 */
export function codeMode(options: CodeModeOptions = {}): Extension {
  const place = callPlace(codeMode);
  const settings = codeSettings(options);
  const { searchName, callName, runName } = settings;
  const description =
    `Find tools for a task, as TypeScript declarations for ${runName} or ${callName}. This server has many more than ` +
    "are listed. Long ones are cut at …; search for a tool's exact name to get all of it.";
  return {
    install(server, context) {
      const { maxMessageBytes, shutdownGraceMs } = context.config.limits;
      const pool = new ThreadPool({ ...settings.limits, maxMessageBytes });
      context.on("start", () => pool.start());
      const runningWrites: ScriptHost["runningWrites"] = new Set();
      context.on("drain", () => within(shutdownGraceMs, untilEmpty(runningWrites)));
      context.on("close", () => pool.close());
      shortenList(server, context, settings, place, (finder) => [
        searchTool({ name: searchName, description }, finder, (entries, query, call) => {
          const matches = entries.map((entry) => ({ entry, tool: finder.named(entry.name, call) }));
          return { content: [{ type: "text", text: declareMatches(matches, query, settings) }] };
        }),
        runTool({ server, context, finder, settings, runningWrites }, pool),
      ]);
    },
  };
}

async function untilEmpty(running: Set<PromiseLike<unknown>>): Promise<void> {
  while (running.size > 0) await Promise.allSettled(running);
}

function runTool(host: ScriptHost, pool: ThreadPool): OwnTool {
  return {
    definition: runDefinition(host.settings),
    async run({ code }, call) {
      const { inputResponses, requestState } = call.params;
      // This is a retry that lost its state, and running it would repeat the calls that came before its question.
      if (requestState === undefined && Object.keys(inputResponses ?? {}).length > 0)
        throw invalidParams("inputResponses must come with the requestState of their questions. Nothing was run.");
      return runScript(code as string, call, host, pool);
    },
  };
}

function runDefinition({ runName, searchName, callName, writes, limits }: CodeSettings): ToolDefinition {
  const rule = {
    deny: ` It cannot call a tool that writes; use ${callName} for that.`,
    ask: " The user is asked before each call that writes.",
    allow: "",
  };
  const description =
    `Run a script that calls tools found with ${searchName}, to page, filter, join or count without reading every ` +
    "result. `await tools.NAME(args)` gives a tool's value or throws its error. You get only what it returns or logs. " +
    `There are no imports, timers, network or files, and at most ${limits.maxCalls} calls.${rule[writes]}`;
  const code = {
    type: "string",
    maxLength: limits.maxCodeCharacters,
    description: "The body of an async TypeScript function.",
  };
  return {
    name: runName,
    description,
    inputSchema: { type: "object", properties: { code }, required: ["code"] },
    annotations: { readOnlyHint: writes === "deny" },
  };
}
