/** What a version's process tells the page about what its server offers, and about its calls. */
import { MemoryClient } from "../../client/memory-client.js";
import type { ExtensionContext } from "../../core/extension.js";
import { observe } from "../../extensions/activity/observe.js";
import type { ObservedCall } from "../../extensions/activity/report.js";
import { newestLegacy } from "../../protocol/revisions/legacy.js";
import { modern } from "../../protocol/revisions/modern.js";
import type { Server } from "../../server/server.js";
import { describeServer } from "./describe-server.js";
import { PAGE_CAPABILITIES } from "./page-dispatch.js";
import { PAGE_INFO, type ServerDescription } from "./page-messages.js";

/** Reports can take a while, so they wait this long: clients are about to ask for the new list, and come first. */
export const REPORT_DELAY_MS = 50;

/** The options of middleware that sees every call and changes none. */
export const OBSERVING = { outermost: true, sameForAll: true };

/** Describes the server to `report` whenever one of its lists has changed. */
export async function reportLists(server: Server, report: (description: ServerDescription) => void): Promise<void> {
  const page = await MemoryClient.connect(server, {
    info: PAGE_INFO,
    revision: modern,
    capabilities: PAGE_CAPABILITIES,
  });
  let timer: NodeJS.Timeout | undefined;
  // A legacy client hears of changes without `subscriptions/listen`, which has a time limit.
  await MemoryClient.connect(server, {
    info: PAGE_INFO,
    revision: newestLegacy,
    onNotification(method) {
      if (!method.endsWith("/list_changed")) return;
      timer = timer?.refresh() ?? setTimeout(() => void describeServer(server, page).then(report), REPORT_DELAY_MS);
    },
  });
}

/** Reports each call of a tool. The keys begin with the process's id, since several versions can run at once. */
export function reportCalls(server: Server, context: ExtensionContext, report: (call: ObservedCall) => void): void {
  observe(server, context, {
    values: true,
    repeatable: true,
    report: (call) => report({ ...call, key: `${process.pid}.${call.key}` }),
  });
}
