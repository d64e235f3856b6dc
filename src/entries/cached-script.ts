/** The top level of a built file. Node can reuse compiled code for a script, but not for the module that it starts. */
import fs from "node:fs";
import vm from "node:vm";
import zlib from "node:zlib";
import { entryPath, replaceEntry } from "../toolchain/cache-directory.js";

/** V8 compiles a function when it first runs, so the cache is written once a client has had time to connect. */
const SAVE_AFTER_MS = 2000;
/** An entry is a checksum, the build's hash and V8's code, which V8 would have to copy if it were not aligned. */
const [HASH_AT, CODE_AT] = [4, 32];

/**
 * The value of the script that `pieces` make. V8 accepts code that is damaged, or is for any source of the same length.
 * So `hash`, a SHA-1 in base64, tells one build from another, and the checksum shows damage, and any edit to the file after its build.
 */
export function evaluate(pieces: string[], hash: string, filename: string): unknown {
  const file = entryFor(filename);
  const checksumOf = (entry: Buffer) =>
    [...pieces, entry.subarray(HASH_AT)].reduce((sum, part) => zlib.crc32(part, sum), 0);
  const cachedData = unlessItFails(() => {
    if (!file) return undefined;
    const entry = fs.readFileSync(file);
    const isCurrent = entry.toString("latin1", HASH_AT, CODE_AT) === hash && entry.readUInt32LE() === checksumOf(entry);
    return isCurrent ? entry.subarray(CODE_AT) : undefined;
  });
  const script = new vm.Script(pieces.join(""), { filename, cachedData });
  if (file && (!cachedData || script.cachedDataRejected)) {
    afterStartUp(() => {
      const entry = Buffer.concat([Buffer.alloc(CODE_AT), script.createCachedData()]);
      entry.write(hash, HASH_AT, "latin1");
      entry.writeUInt32LE(checksumOf(entry));
      replaceEntry(file, entry);
    });
  }
  return script.runInThisContext();
}

function entryFor(filename: string): string | undefined {
  const { versions, env } = process;
  if (versions.bun || versions.deno || env.NODE_DISABLE_COMPILE_CACHE) return undefined;
  return unlessItFails(() => entryPath(zlib.crc32(versions.node + filename).toString(16)));
}

function afterStartUp(save: () => void): void {
  const timer = setTimeout(once, SAVE_AFTER_MS, 0).unref();
  process.on("exit", once);
  function once(exitCode: number): void {
    clearTimeout(timer);
    process.off("exit", once);
    // A start that failed has run too little of the code.
    if (exitCode === 0) unlessItFails(save);
  }
}

/** The cache only saves time, so a missing, full or read-only disk is no error. */
function unlessItFails<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
