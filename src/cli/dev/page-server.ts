import path from "node:path";
import { Recorder } from "../../extensions/activity/recorder.js";
import { addPageRoutes } from "../../extensions/activity/routes.js";
import { Server } from "../../server/server.js";
import type { DevOverview, ServerDescription } from "./page-messages.js";
import { relayRequest } from "./page-relay.js";
import type { Reloader } from "./reloader.js";
import { viewSandbox } from "./view-sandbox.js";

/** The page as one file, and its policy. The build defines them. */
declare const DEV_PAGE_HTML: string;
declare const DEV_PAGE_POLICY: string;

export const PAGE_PATH = "/_dev";

/**
 * The page and its history, which outlive the versions. They are routes of a server with no `auth`, and so answer
 * only to a Host and an Origin on loopback.
 */
export function pageServer(reloader: Reloader, file: string, endpoint: () => string): Server {
  const server = new Server({ name: "plainmcp dev" });
  const recorder = new Recorder();
  let overview: DevOverview | undefined;
  let offered: ServerDescription = { tools: [], others: [], hasTasks: false, questionTimeoutMs: 0 };
  reloader.on("called", (call) => recorder.add(call));
  reloader.on("changed", () => {
    overview = undefined;
    // A version describes its server a moment after it takes over.
    offered = reloader.current?.description ?? offered;
  });

  function describe(): DevOverview {
    const { current, loadedAt, fault } = reloader;
    const { name, version } = loadedAt ? current!.ready.info : { name: path.basename(file), version: "" };
    return { name, version, ...offered, recordsValues: true, development: { endpoint: endpoint(), loadedAt, fault } };
  }

  const page = { html: DEV_PAGE_HTML, policy: DEV_PAGE_POLICY };
  addPageRoutes(server, { path: PAGE_PATH, page, recorder, overview: () => (overview ??= describe()) });
  server.route(`${PAGE_PATH}/sandbox`, viewSandbox, { methods: ["GET"] });
  return server.route(`${PAGE_PATH}/request`, (request) => relayRequest(request, reloader));
}
