import type { Extension } from "../../index.js";
import { callPlace, checkOptions } from "../../toolkit.js";
import { matchesAsJson } from "./matches.js";
import { SEARCH_OPTIONS, searchSettings, searchTool, shortenList, type ToolSearchOptions } from "./short-list.js";

export type { Ranker } from "./finder.js";
export type { ToolSearchOptions } from "./short-list.js";

/**
 * For `server.use`: clients are shown a tool to search with, a tool to call with, and the pinned tools.
 * @example
 * server.use(toolSearch({ pinned: ["repos_get"] }));
 */
export function toolSearch(options: ToolSearchOptions = {}): Extension {
  checkOptions("toolSearch()", options, SEARCH_OPTIONS);
  const place = callPlace(toolSearch);
  const settings = searchSettings("toolSearch()", options);
  const { searchName: name, callName } = settings;
  const description = `Find tools for a task. This server has many more than are listed. Run one that you find with ${callName}.`;
  return {
    install: (server, context) =>
      shortenList(server, context, settings, place, (finder) => [
        searchTool({ name, description }, finder, matchesAsJson),
      ]),
  };
}
