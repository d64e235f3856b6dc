/** The first script of every view's page. It talks to the host, and renders the view once there is a result. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import { App } from "@modelcontextprotocol/ext-apps";
import { textOf } from "../../../client/testing/text-of.js";
import { argumentsFor, type TypedTool, valueOf } from "../../../client/typed/conversion.js";
import { type PageSettings, SETTINGS_ID } from "../settings.js";
import type { Props, Render } from "./globals.js";
import { followHost, hostOf } from "./host.js";
import { clearStatus, messageOf, showStatus, watchForBlocked, watchForErrors } from "./status.js";

const settings = JSON.parse(document.getElementById(SETTINGS_ID)!.textContent) as PageSettings;
const root = document.getElementById("root")!;
const app = new App({ name: settings.title, version: "1" });

let render: Render | undefined;
let args: Props["args"] = {};
let outcome: Pick<Props, "result" | "content"> | undefined;
/** The view's own fault is on show. */
let hasFault = false;
/** A host may also notify a view of the calls that the view makes, whose results are not of its type. */
let hasCalled = false;

function showFault(text: string): void {
  // The first fault is the cause of those that follow it.
  if (!hasFault) showStatus("failed", text);
  hasFault = true;
}

function update(): void {
  root.hidden = !outcome;
  try {
    if (outcome) render?.({ ...outcome, args, call, host: hostOf(app) });
  } catch (error) {
    root.hidden = true;
    reportError(error);
  }
}

function showInstead(...status: Parameters<typeof showStatus>): void {
  outcome = undefined;
  if (!hasFault) showStatus(...status);
  update();
}

/** The value in a result that may also hold other content. */
function dataOf(result: CallToolResult, tool: TypedTool): unknown {
  const { structuredContent, content } = result;
  // A `ToolResult` with no type argument.
  if (!tool.resultSignature.returns) return structuredContent;
  const blocks = structuredContent
    ? [{ type: "text" as const, text: "" }]
    : content.filter(({ type }) => type === "text");
  const resultSignature = { ...tool.resultSignature, content: undefined, structured: undefined };
  return valueOf({ structuredContent, content: blocks }, { ...tool, resultSignature });
}

async function call(name: string, ...values: unknown[]): Promise<unknown> {
  const tool = Object.hasOwn(settings.calls, name) ? settings.calls[name] : undefined;
  if (!tool) throw new Error(`This view has no tool "${name}" that you may use.`);
  hasCalled = true;
  const result = await app.callServerTool({ name: tool.name, arguments: await argumentsFor(tool, values) });
  if (result.isError) throw new Error(textOf(result) || `The call to "${name}" failed.`, { cause: result });
  return valueOf(result, tool);
}

app.addEventListener("toolinput", (input) => {
  if (!hasCalled) args = input.arguments ?? {};
});
app.addEventListener("toolresult", (result) => {
  if (hasCalled) return;
  if (result.isError) return showInstead("failed", textOf(result) || "The call failed.");
  outcome = { result: dataOf(result, settings.tool), content: result.content as Props["content"] };
  // A view that has loaded gets another try with each result.
  hasFault &&= !render;
  if (!hasFault) clearStatus();
  update();
});
app.addEventListener("toolcancelled", ({ reason }) => {
  if (!outcome) showInstead("cancelled", reason ? `The call was cancelled: ${reason}` : "The call was cancelled.");
});
app.addEventListener("hostcontextchanged", () => {
  followHost(app);
  update();
});
app.onteardown = () => ({});

globalThis.plainmcpView = (mount) => {
  render = mount(root, settings);
  update();
};

document.title = settings.title;
watchForErrors(showFault);
// A built-in view loads nothing, so whatever is blocked there is the host's own.
if (!settings.layout) watchForBlocked(showFault);
showInstead("waiting", "Waiting for the result…");
app.connect().then(
  () => followHost(app),
  (error: unknown) => showFault(`The view cannot reach its host: ${messageOf(error)}`),
);
