/** Desktop bundles: https://github.com/modelcontextprotocol/mcpb */
import fs from "node:fs";
import path from "node:path";
import { type Zippable, type ZippableFile, zipSync } from "fflate";
import { StartupError } from "../../protocol/errors.js";
import { findUp } from "../files.js";
import { bundle, type BundleOptions } from "./bundle.js";
import { assetsOf } from "./mcpb-assets.js";
import { manifestFor, MCPB_ENTRY_POINT, type McpbManifest } from "./mcpb-manifest.js";
import { packageFiles } from "./packages.js";

export interface DesktopBundle {
  zip: Uint8Array;
  /** The author's files that were packed because the manifest names them. */
  assets: string[];
  warning?: string;
}

/** The embedded store's native add-on. */
const STORE_PACKAGE = "lmdb";
/** The zip format's code for Unix, whose file modes go in the upper half of an entry's attributes. */
const UNIX = 3;
/** An app that starts from the Dock does not have Homebrew's folders on its PATH. */
const START_INSTALLED_NODE = 'PATH="$PATH:/opt/homebrew/bin:/usr/local/bin"; exec node "$@"';

/** A zip of the built server, its manifest, the files that the manifest names, and any packages that it needs. */
export async function buildMcpb(entry: string, options: Omit<BundleOptions, "outfile">): Promise<DesktopBundle> {
  // A desktop client speaks stdio, whatever the file passes to `run()`.
  const flags = { transport: "stdio" } as const;
  const { files, needs, ownNeeds } = await bundle(entry, { ...options, outfile: MCPB_ENTRY_POINT, flags });
  // Any `Server` may be given `once` or `task` at run time, so it has the store. One that is not runs on any platform.
  const isForCertain = (name: string) => name !== STORE_PACKAGE || [...ownNeeds, ...options.external].includes(name);
  const root = path.dirname(findUp("package.json", path.dirname(entry)) ?? entry);
  const manifest = manifestFor(entry, root, [...needs.keys()].some(isForCertain));
  const archive: Zippable = { "manifest.json": zipEntry(Buffer.from(JSON.stringify(manifest, undefined, 2))) };
  for (const file of files) archive[`server/${path.basename(file.path)}`] = zipEntry(file.contents);
  const withAddOns = new Set<string>();
  for (const [name, directory] of needs) {
    if (!directory) throw new StartupError(`${name} must go into the desktop bundle, but it is not installed.`);
    for (const [inside, real] of packageFiles(name, directory)) {
      archive[`node_modules/${inside}`] = zipEntryOf(real);
      if (inside.endsWith(".node")) withAddOns.add(name);
    }
  }
  const assets = assetsOf(manifest, root).filter((name) => !(name in archive));
  for (const name of assets) archive[name] = zipEntryOf(path.join(root, name));
  return { zip: zipSync(archive), assets, warning: addOnWarning([...withAddOns], manifest) };
}

function zipEntry(contents: Uint8Array, isExecutable = false): ZippableFile {
  return [contents, { os: UNIX, attrs: (fs.constants.S_IFREG | (isExecutable ? 0o755 : 0o644)) * 2 ** 16 }];
}

function zipEntryOf(file: string): ZippableFile {
  return zipEntry(fs.readFileSync(file), (fs.statSync(file).mode & 0o111) !== 0);
}

/**
 * Claude Desktop runs the command `node` inside its own signed process, where macOS refuses other makers' add-ons:
 * https://github.com/modelcontextprotocol/mcpb/issues/229. The remedy is a shell command and not a script, because it
 * also unpacks every file without its executable bit: https://github.com/modelcontextprotocol/mcpb/issues/294.
 */
function addOnWarning(packages: string[], { server }: McpbManifest): string | undefined {
  const { platform_overrides, ...general } = server!.mcp_config!;
  const darwin = platform_overrides?.darwin;
  if (packages.length === 0 || (darwin?.command ?? general.command) !== "node") return undefined;
  const args = ["-c", START_INSTALLED_NODE, "sh", ...(darwin?.args ?? general.args!)];
  const remedy = { server: { mcp_config: { platform_overrides: { darwin: { command: "/bin/sh", args } } } } };
  return [
    `The bundle holds a native add-on, in ${packages.join(", ")}. Claude Desktop on macOS is reported to refuse these.`,
    packages.includes(STORE_PACKAGE) &&
      "lmdb is the embedded store. It loads only for `once` or `task` with no other store, and then only on this " +
        "platform. If your server uses neither, there is nothing to do.",
    "To run on the user's own Node there, which must then be installed, build on a Mac with this in manifest.json:",
    JSON.stringify(remedy),
  ]
    .filter(Boolean)
    .join("\n");
}
