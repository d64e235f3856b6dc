/** What `plainmcp dev` and the process that runs one version of the server say to each other. */
import type { ObservedCall } from "../../extensions/activity/report.js";
import { DEFAULT_LIMITS, type Limits } from "../../protocol/limits.js";
import type { Implementation } from "../../protocol/messages.js";
import type { RunOptions } from "../../server/host.js";
import type { PageRequest, ServerDescription } from "./page-messages.js";

export interface LoadOptions {
  file: string;
  /** The author's files that it imports. Without them, the process serves a placeholder. */
  sources: string[] | undefined;
  flags: RunOptions;
  envFiles: string[];
  /** The same for every version, so that a `replay` function's answers outlive a save. */
  secret: string;
}

export interface Ready {
  info: Implementation;
  limits: Limits;
  /** The prefix of each `requestState` that this version gives out. */
  replica: string;
  /** The file's own options for `server.run()`, overridden by the command's flags. */
  options: RunOptions;
  /** Its own endpoint, on HTTP. */
  url: string | undefined;
}

export type WorkerCommand =
  | { kind: "load"; options: LoadOptions }
  /** Tell the clients that the lists have changed. */
  | { kind: "announce" }
  | { kind: "request"; id: number; request: PageRequest }
  | { kind: "cancel"; id: number }
  /** Close when the running calls are over, however long they take. */
  | { kind: "retire" }
  | { kind: "stop" };

export type WorkerEvent =
  | { kind: "ready"; ready: Ready }
  | { kind: "fault"; fault: string }
  | { kind: "loaded"; files: string[] }
  | { kind: "described"; description: ServerDescription }
  | { kind: "called"; call: ObservedCall }
  /** A JSON-RPC message that belongs to a request of the page. */
  | { kind: "message"; id: number; message: string | undefined; isLast: boolean }
  /** It has retired, and is waiting for a call rather than stuck. */
  | { kind: "busy" };

const CLEAN_UP_MS = 5000;

/** How long a version may take to close, or stay silent once retired, before it is killed. */
export function closeTimeoutMs({ shutdownGraceMs }: Limits = DEFAULT_LIMITS): number {
  return shutdownGraceMs + CLEAN_UP_MS;
}
