/** The host's side of MCP Apps, on the official bridge. */
import { type CallToolResult, ProtocolError, type ReadResourceResult, type Tool } from "@modelcontextprotocol/client";
import {
  AppBridge,
  isToolVisibilityModelOnly,
  type McpUiHostContext,
  type McpUiResourceMeta,
  type McpUiStyles,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { ErrorCode } from "../../../protocol/errors.js";
import type { JsonObject } from "../../../protocol/messages.js";
import { type DevOverview, type Entry, PAGE_INFO } from "../page-messages.js";
import { isWeb } from "./blocks.js";
import { plainly } from "./fields.js";
import { Run } from "./run.js";

const MAX_HEIGHT = 640;

/** The specification's variables, and the page's own that give their values. */
const STYLES = {
  "--color-background-primary": "--card",
  "--color-background-secondary": "--well",
  "--color-background-tertiary": "--page",
  "--color-text-primary": "--text",
  "--color-text-secondary": "--muted",
  "--color-text-info": "--accent",
  "--color-text-danger": "--bad",
  "--color-text-success": "--good",
  "--color-text-warning": "--warn",
  "--color-border-primary": "--edge",
  "--color-border-secondary": "--line",
  "--color-ring-primary": "--accent",
  "--font-mono": "--mono",
};

const darkTheme = matchMedia("(prefers-color-scheme: dark)");

interface Hosted {
  html: string;
  meta: McpUiResourceMeta;
  tool: Entry;
  /** The call that it shows. */
  run: Run;
  /** Holds each call that the view makes, while that runs. */
  calls: Set<Run>;
  overview(): DevOverview;
}

/** Talks to the view in `frame`, until the function that it gives is called. */
export function hostView(frame: HTMLIFrameElement, hosted: Hosted): () => void {
  const { html, meta, tool, run, calls } = hosted;
  const capabilities = {
    serverTools: {},
    serverResources: {},
    logging: {},
    openLinks: {},
    message: { text: {} },
    updateModelContext: { text: {}, structuredContent: {} },
    sandbox: { csp: meta.csp, permissions: meta.permissions },
  };
  const bridge = new AppBridge(null, PAGE_INFO, capabilities, { hostContext: contextOf(frame, tool) });
  const updateContext = () => bridge.setHostContext(contextOf(frame, tool));
  const resizes = new ResizeObserver(updateContext);

  bridge.addEventListener("sandboxready", () => void bridge.sendSandboxResourceReady({ html }));
  bridge.addEventListener("initialized", () => {
    resizes.observe(frame);
    darkTheme.addEventListener("change", updateContext);
    void showCall(bridge, run);
  });
  bridge.addEventListener("sizechange", ({ height }) => {
    if (height !== undefined) frame.style.height = `${Math.min(height, MAX_HEIGHT)}px`;
  });
  bridge.addEventListener("loggingmessage", ({ level, data }) => run.log(level, `View: ${plainly(data)}`));
  answerRequests(bridge, hosted);
  void bridge.connect(new PostMessageTransport(frame.contentWindow!, frame.contentWindow!));

  return () => {
    resizes.disconnect();
    darkTheme.removeEventListener("change", updateContext);
    for (const call of calls) call.cancel();
    void bridge.close();
  };
}

function contextOf(frame: HTMLIFrameElement, tool: Entry): McpUiHostContext {
  const own = getComputedStyle(document.body);
  const variables = Object.entries(STYLES).map(([name, source]) => [name, own.getPropertyValue(source)]);
  const { locale, timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return {
    toolInfo: { tool: tool.details.definition as Tool },
    theme: darkTheme.matches ? "dark" : "light",
    styles: { variables: { ...Object.fromEntries(variables), "--font-sans": own.fontFamily } as McpUiStyles },
    displayMode: "inline",
    availableDisplayModes: ["inline"],
    containerDimensions: { width: frame.clientWidth, maxHeight: MAX_HEIGHT },
    locale,
    timeZone,
    platform: "web",
  };
}

async function showCall(bridge: AppBridge, run: Run): Promise<void> {
  await bridge.sendToolInput({ arguments: run.params.arguments as JsonObject });
  await run.ended;
  // The view may have been closed meanwhile.
  if (!bridge.transport) return;
  if (!run.reply) return bridge.sendToolCancelled({ reason: "The user cancelled the call." });
  const { result, error } = run.reply;
  await bridge.sendToolResult(
    (result ?? { isError: true, content: [{ type: "text", text: error!.message }] }) as CallToolResult,
  );
}

function answerRequests(bridge: AppBridge, { run, calls, overview }: Hosted): void {
  /** As the caller of the call that the view shows. */
  async function forward(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const call = new Run(method, params, run.caller, overview().questionTimeoutMs);
    calls.add(call);
    signal.addEventListener("abort", () => call.cancel());
    await call.ended;
    calls.delete(call);
    const { result, error = { message: "The call was cancelled." } } = call.reply ?? {};
    if (result) return result;
    throw new ProtocolError(error.code ?? ErrorCode.internal, error.message, error.data);
  }
  /** The page has no model and no chat, so it shows what they would have been told. */
  async function note(what: string, data: unknown) {
    run.log("info", `View ${what}: ${plainly(data)}`);
    return {};
  }

  bridge.oncalltool = async ({ name, arguments: args }, { mcpReq }) => {
    const definition = overview().tools.find((tool) => tool.name === name)?.details.definition;
    if (definition && isToolVisibilityModelOnly(definition as Tool))
      throw new ProtocolError(ErrorCode.invalidParams, `A view cannot call ${name}, whose visibility lacks "app".`);
    return (await forward("tools/call", { name, arguments: args }, mcpReq.signal)) as CallToolResult;
  };
  bridge.onreadresource = async ({ uri }, { mcpReq }) =>
    (await forward("resources/read", { uri }, mcpReq.signal)) as ReadResourceResult;
  bridge.onlistresources = async (params, { mcpReq }) =>
    (await forward("resources/list", { ...params }, mcpReq.signal)) as never;
  bridge.onmessage = ({ content }) => note("sent a message to the chat", content);
  bridge.onupdatemodelcontext = (context) => note("updated the model's context", context);
  bridge.onopenlink = async ({ url }) => {
    if (!isWeb(url)) return { isError: true };
    open(url, "_blank", "noreferrer");
    return note("opened a link", url);
  };
}
