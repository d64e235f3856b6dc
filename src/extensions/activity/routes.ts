import type { Server } from "../../index.js";
import type { Recorder } from "./recorder.js";
import type { Overview } from "./report.js";

/** The page as one file, and the policy that lets only its own script and style run. The build defines it. */
declare const ACTIVITY_PAGE_HTML: string;
declare const ACTIVITY_PAGE_POLICY: string;

const PRIVATE = { "cache-control": "no-store", "x-content-type-options": "nosniff", "referrer-policy": "no-referrer" };

interface PageOptions {
  path: string;
  /** What a token needs to read the data. The page itself holds none, and asks for the token. */
  scopes?: readonly string[];
  /** Another page to serve, which builds on this one. */
  page?: { html: string; policy: string };
  recorder: Recorder;
  overview(): Overview;
}

/** Serves the page at `path`, and its data below that. */
export function addPageRoutes(server: Server, options: PageOptions): void {
  const { path, scopes, recorder, overview } = options;
  const { html, policy } = options.page ?? { html: ACTIVITY_PAGE_HTML, policy: ACTIVITY_PAGE_POLICY };
  const headers = {
    ...PRIVATE,
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy,
  };
  const page = () => new Response(html, { headers });
  const data = ({ url }: Request) =>
    Response.json(recorder.report(new URL(url).searchParams, overview()), { headers: PRIVATE });
  const methods = ["GET", "HEAD"];
  server.route(path, page, { methods, public: true });
  server.route(`${path.replace(/\/$/, "")}/data`, data, { methods, scopes });
}
