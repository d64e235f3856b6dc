import {
  buildAllowAttribute,
  getToolUiResourceUri,
  type McpUiResourceMeta,
  RESOURCE_MIME_TYPE,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { urlOf } from "../../../extensions/activity/page/navigation.js";
import { Code } from "../../../extensions/activity/page/parts.js";
import type { JsonObject, ResourceContents } from "../../../protocol/messages.js";
import { listOf } from "../../../protocol/schema-reader.js";
import { fromBase64 } from "../../../schema/bytes.js";
import type { DevOverview, Entry } from "../page-messages.js";
import { Ask } from "./ask.js";
import type { Run } from "./run.js";
import { hostView } from "./view-host.js";
import { send } from "./wire.js";

interface Props {
  tool: Entry;
  run: Run;
  overview: DevOverview;
}

interface View {
  html: string;
  meta: McpUiResourceMeta;
}

export function viewUriOf({ kind, details }: Entry): string | undefined {
  try {
    return kind === "tool" ? getToolUiResourceUri(details.definition) : undefined;
  } catch {
    // It is no `ui://` URI, so a host would show the ordinary result.
    return undefined;
  }
}

/** A tool's view of one call, as a host of MCP Apps shows it. */
export function ViewFrame(props: Props) {
  const uri = viewUriOf(props.tool)!;
  const [view, setView] = useState<View | Error | undefined>(undefined);
  useEffect(() => void readView(uri, props).then(setView, setView), [uri]);
  return (
    <div class="block">
      <h3>View, {uri}</h3>
      {view instanceof Error ? <Code failed>{view.message}</Code> : view && <Frame key={view} view={view} {...props} />}
    </div>
  );
}

async function readView(uri: string, { run, overview }: Props): Promise<View> {
  const { result, error } = await send("resources/read", { uri }, run.caller);
  if (error) throw new Error(`The view cannot be read: ${error.message}`);
  const contents = (listOf(result!.contents) as ResourceContents[]).find(
    ({ mimeType }) => mimeType === RESOURCE_MIME_TYPE,
  );
  if (!contents) throw new Error(`The view's resource must have the type ${RESOURCE_MIME_TYPE}.`);
  const listed = overview.others.find(({ name }) => name === uri)?.details.definition._meta as JsonObject | undefined;
  return {
    html: "text" in contents ? contents.text : new TextDecoder().decode(fromBase64(contents.blob)),
    meta: contents._meta?.ui ?? listed?.ui ?? {},
  };
}

function Frame({ view: { html, meta }, tool, run, overview }: Props & { view: View }) {
  const frame = useRef<HTMLIFrameElement>(null);
  // The view's own calls, whose questions are put to the user below it.
  const [calls] = useState(() => new Set<Run>());
  const latest = useRef(overview);
  latest.current = overview;

  useLayoutEffect(() => {
    const stop = hostView(frame.current!, { html, meta, tool, run, calls, overview: () => latest.current });
    // Set last, so that the bridge hears the frame's first message.
    const domains = Object.entries(meta.csp ?? {}).flatMap(([list, all]) =>
      [all].flat().map((each) => [list, String(each)]),
    );
    frame.current!.src = `${urlOf("sandbox")}?${new URLSearchParams(domains)}`;
    return stop;
  }, []);

  return (
    <>
      <iframe
        ref={frame}
        title={`The view of ${tool.name}`}
        class={meta.prefersBorder === false ? undefined : "bordered"}
        sandbox="allow-scripts allow-forms"
        allow={buildAllowAttribute(meta.permissions)}
      />
      {[...calls].map((call) => call.question && <Ask key={call.question} run={call} question={call.question} />)}
    </>
  );
}
