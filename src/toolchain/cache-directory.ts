/** The files of the disk cache. Every built file has this module in it, and so it does not load node:crypto. */
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;
const WRITABLE_BY_OTHERS = 0o022;

let isPruned = false;

/** Makes it if need be. Entries hold code that is then run, so it throws for one that another user can write to. */
function cacheDirectory(): string {
  const { PLAINMCP_CACHE_DIR, XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const directory =
    PLAINMCP_CACHE_DIR || path.join(XDG_CACHE_HOME || LOCALAPPDATA || path.join(os.homedir(), ".cache"), "plainmcp");
  const { uid, mode } =
    fs.statSync(directory, { throwIfNoEntry: false }) ??
    (fs.mkdirSync(directory, { recursive: true, mode: 0o700 }), fs.statSync(directory));
  const isShared = process.platform !== "win32" && (uid !== process.getuid?.() || mode & WRITABLE_BY_OTHERS);
  if (isShared) throw new Error(`${directory} is not private`);
  return directory;
}

/** @param id Hexadecimal digits. */
export function entryPath(id: string): string {
  return path.join(cacheDirectory(), `plainmcp-${id.padStart(40, "0")}`);
}

/** Renames the entry into place, so that another process reads either all of the old one or all of the new. */
export function replaceEntry(file: string, content: string | Uint8Array): void {
  const draft = `${file}.${Math.random().toString(36).slice(2)}`;
  fs.writeFileSync(draft, content, { mode: 0o600, flag: "wx" });
  fs.renameSync(draft, file);
  if (!isPruned) prune(path.dirname(file));
}

/** Drops the entries of projects that have moved or gone. Files that are not ours are left alone. */
function prune(directory: string): void {
  isPruned = true;
  for (const name of fs.readdirSync(directory)) {
    const file = path.join(directory, name);
    if (/^plainmcp-[\da-f]{40}/.test(name) && Date.now() - fs.statSync(file).mtimeMs > MAX_AGE_MS)
      fs.rmSync(file, { recursive: true });
  }
}
