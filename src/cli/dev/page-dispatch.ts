import { LOCAL } from "../../core/connection.js";
import { dispatch } from "../../core/dispatch/dispatcher.js";
import { noSession } from "../../core/dispatch/session.js";
import type { ServerCore } from "../../core/server-core.js";
import { messageText, parseMessage } from "../../protocol/jsonrpc.js";
import type { JsonObject } from "../../protocol/messages.js";
import { TASKS_EXTENSION } from "../../protocol/revisions/capabilities.js";
import { modern } from "../../protocol/revisions/modern.js";
import { toUtf8 } from "../../schema/bytes.js";
import { APPS } from "../../extensions/visibility.js";
import { PAGE_INFO, type PageRequest } from "./page-messages.js";

/** What the page can do as a client, apart from tasks, which its user turns on and off. */
export const PAGE_CAPABILITIES = {
  elicitation: { form: {}, url: {} },
  extensions: APPS,
};

/**
 * Hands a version's server one request of the page. It comes over the channel from `plainmcp dev`, which no client can
 * write to, so its `auth` is taken as it is. Each request has its own writer, since a log message does not name its call.
 *
 * @param cancelled Cancels the request.
 * @param write Gets each message for the page.
 */
export function dispatchForPage(
  core: ServerCore,
  id: number,
  { method, params, auth, acceptsTasks = false }: PageRequest,
  cancelled: AbortSignal,
  write: (message: string | undefined, isLast: boolean) => void,
): void {
  const text = messageText(method, { ...params, _meta: envelopeOf(id, acceptsTasks) }, id);
  const message = parseMessage(toUtf8(text), core.config.limits);
  const facts = auth ? { ...LOCAL, auth, local: false } : LOCAL;
  const connectionId = auth ? `page as ${auth.subject}` : "page";
  cancelled.addEventListener("abort", () => core.calls.cancel(connectionId, id, false));
  dispatch(
    core,
    message,
    facts,
    { ...noSession(), connectionId },
    {
      responseOnly: false,
      cannotListen: true,
      congested: false,
      send: (notification) => write(notification, false),
      end: (response) => write(response, true),
      onHangUp() {},
    },
  );
}

/** The page speaks the stateless revision, and asks for progress and for every log message. */
function envelopeOf(id: number, acceptsTasks: boolean): JsonObject {
  const extensions = { ...PAGE_CAPABILITIES.extensions, ...(acceptsTasks && { [TASKS_EXTENSION]: {} }) };
  return {
    progressToken: id,
    "io.modelcontextprotocol/protocolVersion": modern.version,
    "io.modelcontextprotocol/clientInfo": PAGE_INFO,
    "io.modelcontextprotocol/clientCapabilities": { ...PAGE_CAPABILITIES, extensions },
    "io.modelcontextprotocol/logLevel": "debug",
  };
}
