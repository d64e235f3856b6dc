/** Finds one file of a description, on disk or on the web, and parses it. */
import { CORE_SCHEMA, defineScalarTag, load, mergeTag, omapTag, pairsTag, setTag } from "js-yaml";
import { readResponse } from "../../client/http/exchange.js";
import { createHttpClient } from "../../client/http/http-client.js";
import { Invalid } from "./node.js";

const MAX_DOCUMENT_BYTES = 256 * 1024 * 1024;
const FETCH_TIMEOUT_MS = 30_000;
/** Generators write these tags on examples and defaults. In JSON, both kinds of value are strings. */
const STRING_TAGS = ["binary", "timestamp"].map((name) =>
  defineScalarTag(`tag:yaml.org,2002:${name}`, { resolve: (text) => text, identify: () => false }),
);
const YAML_OPTIONS = {
  schema: CORE_SCHEMA.withTags(mergeTag, omapTag, pairsTag, setTag, ...STRING_TAGS),
  maxTotalMergeKeys: 1_000_000,
};

export function isOnWeb({ protocol }: URL): boolean {
  return protocol === "http:" || protocol === "https:";
}

/** A relative path is looked for beside the server's file first, since a client starts a server from any folder. */
export async function locate(source: string): Promise<URL> {
  if (source.includes("\n")) throw new Invalid("openapi() takes a path, a URL or an object, not a description's text.");
  if (/^(https?|file):/i.test(source)) return new URL(source);
  const [fs, path, { pathToFileURL }] = await Promise.all([import("node:fs"), import("node:path"), import("node:url")]);
  const main = await serverFile();
  const places = [...new Set([path.resolve(main ? path.dirname(main) : ".", source), path.resolve(source)])];
  const found = places.length === 1 ? places[0] : places.find((place) => fs.existsSync(place));
  if (!found) throw new Invalid(`The OpenAPI description is at neither ${places.join(" nor ")}.`);
  return pathToFileURL(found);
}

/** The program's file, found as Node finds it: through links, and for a folder or a name with no extension. */
async function serverFile(): Promise<string | undefined> {
  const { createRequire } = await import("node:module");
  const main = process.argv[1] ?? "";
  try {
    return createRequire(main).resolve(main);
  } catch {
    // The program is no file, as with `node -e`.
    return undefined;
  }
}

/** How messages name a file. */
export async function labelOf(url: URL): Promise<string> {
  return isOnWeb(url) ? url.origin + url.pathname : (await import("node:url")).fileURLToPath(url);
}

/** Throws with the cause if it is not JSON or YAML in UTF-8. */
export async function readDocument(url: URL): Promise<unknown> {
  const text = decode(isOnWeb(url) ? await download(url) : await (await import("node:fs/promises")).readFile(url));
  try {
    return JSON.parse(text);
  } catch {
    // JSON is YAML too, so this also locates a fault in JSON.
    return load(text, YAML_OPTIONS);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    // UTF-16 with no byte order mark can be valid UTF-8, in which every other character is NUL.
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // It is reported below.
  }
  throw new Error("It is not UTF-8 text, and may be UTF-16 or Windows-1252. Save it as UTF-8.");
}

async function download(url: URL): Promise<Uint8Array> {
  const { send } = await createHttpClient();
  // The request has no credentials in its headers, so it may be redirected to another host.
  const options = {
    maxBytes: MAX_DOCUMENT_BYTES,
    cancellation: { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) },
    mayFollow: isOnWeb,
  };
  const { head, bytes } = await readResponse(send, { url, method: "GET", headers: { accept: "*/*" } }, options);
  if (head.status >= 300) throw new Error(`HTTP ${head.status}`);
  if (!bytes) throw new Error(`It is larger than ${MAX_DOCUMENT_BYTES} bytes.`);
  return bytes;
}
