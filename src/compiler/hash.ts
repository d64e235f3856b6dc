import fs from "node:fs";

/** The hash of a path at which no file can be read. */
export const MISSING = "missing";

export function hashContent(content: Uint8Array | string, encoding: "base64url" | "hex" = "base64url"): string {
  // Not imported, since the loader's thread has this module too, and on most starts hashes nothing.
  return process.getBuiltinModule("node:crypto").hash("sha1", content, encoding);
}

export function hashFile(path: string): string {
  try {
    return hashContent(fs.readFileSync(path));
  } catch {
    return MISSING;
  }
}
