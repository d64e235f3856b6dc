/** What a version's process tells the page about its tools and their calls. */
import { MemoryClient } from "../../client/memory-client.js";
import type { ExtensionContext } from "../../core/extension.js";
import { observe } from "../../extensions/activity/observe.js";
import type { ObservedCall, ToolEntry } from "../../extensions/activity/report.js";
import { newestLegacy } from "../../protocol/revisions/legacy.js";
import { modern } from "../../protocol/revisions/modern.js";
import type { Server } from "../../server/server.js";
import { describeTools } from "./describe-tools.js";

/** Reports can take a while, so they wait this long: clients are about to ask for the new list, and come first. */
export const REPORT_DELAY_MS = 50;

/** The options of middleware that sees every call and changes none. */
export const OBSERVING = { outermost: true, sameForAll: true };

const PAGE_INFO = { name: "this page", version: "1" };

/** Resolves with the client for the page's own calls. `report` hears of the tools whenever they have changed. */
export async function connectPage(server: Server, report: (tools: ToolEntry[]) => void): Promise<MemoryClient> {
  const capabilities = { elicitation: { form: {}, url: {} } };
  const page = await MemoryClient.connect(server, { info: PAGE_INFO, revision: modern, capabilities });
  let timer: NodeJS.Timeout | undefined;
  // A legacy client hears of changes without `subscriptions/listen`, which has a time limit.
  await MemoryClient.connect(server, {
    info: PAGE_INFO,
    revision: newestLegacy,
    onNotification(method) {
      if (method !== "notifications/tools/list_changed") return;
      timer = timer?.refresh() ?? setTimeout(() => void describeTools(server, page).then(report), REPORT_DELAY_MS);
    },
  });
  return page;
}

/** Reports each call of a tool. The keys begin with the process's id, since several versions can run at once. */
export function reportCalls(server: Server, context: ExtensionContext, report: (call: ObservedCall) => void): void {
  observe(server, context, {
    values: true,
    repeatable: true,
    report: (call) => report({ ...call, key: `${process.pid}.${call.key}` }),
  });
}
