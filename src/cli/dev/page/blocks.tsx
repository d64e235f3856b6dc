/** The parts of a reply. Whatever they hold is shown as text, an image or a sound, and never as markup. */
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useState } from "preact/hooks";
import { json, plural } from "../../../extensions/activity/page/format.js";
import { linkTo } from "../../../extensions/activity/page/navigation.js";
import { Code, Empty } from "../../../extensions/activity/page/parts.js";
import type { ContentBlock, ResourceContents } from "../../../protocol/messages.js";
import { fromBase64 } from "../../../schema/bytes.js";
import { memberOf } from "./draft.js";
import { Data, LongText } from "./data.js";
import type { Reply } from "./wire.js";

interface AnyResult {
  content?: ContentBlock[];
  structuredContent?: unknown;
  isError?: boolean;
  contents?: ResourceContents[];
  messages?: { role: string; content: ContentBlock }[];
}

/** Middleware, or a server behind a proxy, can give a result of any shape. One that breaks the protocol is shown as JSON. */
export function ReplyContent({ reply }: { reply: Reply }) {
  const [malformed] = useErrorBoundary();
  return malformed ? <Data title="A malformed result" value={reply.result} /> : <Blocks {...reply} />;
}

function Blocks({ result, error }: Reply) {
  const { content = [], structuredContent, isError, contents = [], messages = [] } = (result ?? {}) as AnyResult;
  // The text of a result most often says the same as its structured content, which is then not shown twice.
  const copies = [structuredContent, memberOf(structuredContent, "result")].flatMap((each) => [
    each,
    JSON.stringify(each),
  ]);
  const copy = content.find((block) => block.type === "text" && copies.includes(block.text));
  const isEmpty = content.length + contents.length + messages.length === 0 && structuredContent === undefined;
  return (
    <>
      {error && <Code failed>{error.message}</Code>}
      {!error && isEmpty && <Empty>No content.</Empty>}
      {content.map((block) => (
        <Block block={block} failed={isError} note={block === copy ? ", also as structured content" : ""} />
      ))}
      {structuredContent !== undefined && !copy && <Data title="Structured content" value={structuredContent} />}
      {contents.map((resource) => (
        <Resource resource={resource} />
      ))}
      {messages.map(({ role, content: block }) => (
        <div class="message">
          <span class="badge">{role}</span>
          <Block block={block} />
        </div>
      ))}
      {(result || error?.code !== undefined) && (
        <Folded summary="The whole response">{() => <LongText text={json(result ?? error)} />}</Folded>
      )}
    </>
  );
}

function Block({ block, failed, note = "" }: { block: ContentBlock; failed?: boolean | undefined; note?: string }) {
  switch (block.type) {
    case "text":
      return failed ? <LongText text={block.text} failed /> : <Text title={`Text${note}`} text={block.text} />;
    case "image":
    case "audio":
      return (
        <div class="block">
          <h3>
            {block.type === "image" ? "Image" : "Audio"}, {block.mimeType}, {sizeOf(block.data)}
          </h3>
          <Media kind={block.type} mimeType={block.mimeType} base64={block.data} />
        </div>
      );
    case "resource":
      return <Resource resource={block.resource} />;
    case "resource_link":
      return (
        <div class="block">
          <h3>
            {["Link", block.title ?? block.name, block.mimeType]
              .filter((part) => part && part !== block.uri)
              .join(", ")}
          </h3>
          {isWeb(block.uri) ? <WebLink url={block.uri} /> : <a href={linkTo(block.uri, "resource")}>{block.uri}</a>}
          {block.description && <p>{block.description}</p>}
        </div>
      );
    default:
      return <Data title="A block of an unknown type" value={block} />;
  }
}

function Text({ title, text, aside }: { title: string; text: string; aside?: ComponentChildren }) {
  const value = structureOf(text);
  if (value) return <Data title={title} value={value} aside={aside} />;
  return (
    <div class="block">
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {text === "" ? <Empty>An empty string.</Empty> : <LongText text={text} />}
    </div>
  );
}

/** The object or list that a text holds as JSON, unless reading it would round one of its numbers. */
function structureOf(text: string): object | undefined {
  let isExact = true;
  try {
    const value: unknown = JSON.parse(text, (_, each: unknown, context?: { source?: string }) => {
      // A double holds any number of up to 15 digits.
      const source = context?.source ?? "";
      if (typeof each === "number")
        isExact &&= Number.isFinite(each) && (source.length <= 15 || source === String(each));
      return each;
    });
    return isExact && value instanceof Object ? value : undefined;
  } catch {
    return undefined;
  }
}

function Resource({ resource }: { resource: ResourceContents }) {
  const { uri, mimeType = "" } = resource;
  const size = "text" in resource ? plural(new Blob([resource.text]).size, "byte") : sizeOf(resource.blob);
  const title = [uri, mimeType, size].filter(Boolean).join(", ");
  const button = (
    <button type="button" class="link" onClick={() => download(resource)}>
      Download
    </button>
  );
  if ("text" in resource) return <Text title={title} text={resource.text} aside={button} />;
  return (
    <div class="block">
      <header>
        <h3>{title}</h3>
        {button}
      </header>
      <Media kind={mimeType.split("/")[0]!} mimeType={mimeType} base64={resource.blob} />
    </div>
  );
}

function Media({ kind, mimeType, base64 }: { kind: string; mimeType: string; base64: string }) {
  const [isBroken, setBroken] = useState(false);
  const source = { src: `data:${mimeType};base64,${base64}`, onError: () => setBroken(true) };
  if (isBroken) return <p class="bad">The browser cannot read this as {mimeType}.</p>;
  if (kind === "image") return <img alt="An image in the result" {...source} />;
  return kind === "audio" ? <audio controls aria-label="A sound in the result" {...source} /> : null;
}

function download(resource: ResourceContents): void {
  const data = "text" in resource ? resource.text : new Uint8Array(fromBase64(resource.blob) ?? []);
  // With its own type, an HTML file at this URL would be a page of this origin.
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  const name =
    resource.uri
      .replace(/[?#].*/, "")
      .split("/")
      .findLast(Boolean) ?? "";
  // `URLSearchParams` decodes what it can, where `decodeURIComponent` throws.
  const decoded = new URLSearchParams(`name=${name.replaceAll(/[+&]/g, encodeURIComponent)}`).get("name");
  Object.assign(document.createElement("a"), { href, download: decoded }).click();
  URL.revokeObjectURL(href);
}

function sizeOf(base64: string): string {
  return plural(
    Math.floor(((base64.length - (base64.endsWith("==") ? 2 : Number(base64.endsWith("=")))) * 3) / 4),
    "byte",
  );
}

export function isWeb(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

/** A URL of any other scheme is only shown. */
export function WebLink({ url }: { url: string }) {
  if (!isWeb(url)) return <code>{url}</code>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {url}
    </a>
  );
}

/** Its content is made only once it is opened. */
function Folded({ summary, children }: { summary: string; children(): ComponentChildren }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {isOpen && children()}
    </details>
  );
}
