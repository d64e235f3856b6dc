/** What `plainmcp dev` and its page say to each other. The browser's code imports this file. */
import type { Overview, ToolDetails } from "../../extensions/activity/report.js";
import type { JsonObject } from "../../protocol/messages.js";

export const PAGE_INFO = { name: "this page", version: "1" };

/** A tool, resource, template or prompt. */
export interface Entry {
  kind: "tool" | "resource" | "template" | "prompt";
  /** What a client asks for it by: a name, a URI or a URI template. */
  name: string;
  details: Omit<ToolDetails, "definition" | "tokens"> & {
    /** Its entry in the list of its kind. */
    definition: JsonObject;
    /** For a tool, roughly what it adds to each request to a model. */
    tokens?: number;
    scopes: readonly string[];
    /** A JSON Schema of the arguments of a prompt, or of the variables of a template. */
    argumentsSchema?: JsonObject;
  };
}

/** What one version of the server offers. */
export interface ServerDescription {
  tools: (Entry & { details: ToolDetails })[];
  others: Entry[];
  hasTasks: boolean;
  questionTimeoutMs: number;
}

export type DevOverview = Omit<Overview, "tools"> & ServerDescription;

/** The body of a POST to `/_dev/request`. The reply has one JSON-RPC message on each line, and the response is last. */
export interface PageRequest {
  method: string;
  params: JsonObject;
  /** Who to call as. Without it, the caller has every scope, as on stdio. */
  auth?: { subject: string; scopes: string[]; claims?: JsonObject } | undefined;
  acceptsTasks?: boolean;
}
