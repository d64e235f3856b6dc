import fs from "node:fs";
import { hashContent } from "../compiler/hash.js";
import { entryPath, replaceEntry } from "./cache-directory.js";

/** A hash of this package's own sources, defined by its build. An entry from another build counts as a miss. */
declare const BUILD_ID: string;

/**
 * The text last written under `key`, if it is whole and was written with the same `stamp`.
 * The cache only saves time, so whatever is wrong with it counts as a miss.
 */
export function readEntry(key: string, stamp = ""): string | undefined {
  try {
    const content = fs.readFileSync(pathOf(key), "utf8");
    const newline = content.indexOf("\n");
    const text = content.slice(newline + 1);
    return content.slice(0, newline) === checksum(stamp, text) ? text : undefined;
  } catch {
    return undefined;
  }
}

export function writeEntry(key: string, text: string, stamp = ""): void {
  try {
    replaceEntry(pathOf(key), `${checksum(stamp, text)}\n${text}`);
  } catch {
    // A full or read-only disk means that the next start does the work again.
  }
}

function checksum(stamp: string, text: string): string {
  return hashContent(`${BUILD_ID}\0${stamp}\0${text}`);
}

function pathOf(key: string): string {
  return entryPath(hashContent(key, "hex"));
}
