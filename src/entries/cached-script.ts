/** The top level of a built file. Node can reuse compiled code for a script, but not for the module that it starts. */
import fs from "node:fs";
import vm from "node:vm";
import zlib from "node:zlib";
import { entryPath, replaceEntry } from "../toolchain/cache-directory.js";

/** V8 compiles a function when it first runs, so the cache is written once a client has had time to connect. */
const SAVE_AFTER_MS = 2000;
const CHECKSUM_BYTES = 4;

/** The value of `source`. An entry holds a checksum, the source and V8's code, since V8 checks neither of the others. */
export function evaluate(source: string, filename: string): unknown {
  const file = entryFor(filename);
  const text = Buffer.from(file ? source : "");
  const cachedData = file ? codeIn(file, text) : undefined;
  const script = new vm.Script(source, { filename, cachedData });
  if (file && (!cachedData || script.cachedDataRejected)) saveSoon(file, text, script);
  return script.runInThisContext();
}

function entryFor(filename: string): string | undefined {
  const { versions, env } = process;
  if (versions.bun || versions.deno || env.NODE_DISABLE_COMPILE_CACHE) return undefined;
  return unlessItFails(() => entryPath(zlib.crc32(versions.node + filename).toString(16)));
}

function codeIn(file: string, text: Buffer): Buffer | undefined {
  return unlessItFails(() => {
    const entry = fs.readFileSync(file);
    const body = entry.subarray(CHECKSUM_BYTES);
    const isCurrent = entry.readUInt32LE() === zlib.crc32(body) && text.equals(body.subarray(0, text.length));
    return isCurrent ? body.subarray(text.length) : undefined;
  });
}

function saveSoon(file: string, text: Buffer, script: vm.Script): void {
  const timer = setTimeout(save, SAVE_AFTER_MS, 0).unref();
  process.on("exit", save);
  function save(exitCode: number): void {
    clearTimeout(timer);
    process.off("exit", save);
    // A start that failed has run too little of the code.
    if (exitCode !== 0) return;
    unlessItFails(() => {
      const entry = Buffer.concat([Buffer.alloc(CHECKSUM_BYTES), text, script.createCachedData()]);
      entry.writeUInt32LE(zlib.crc32(entry.subarray(CHECKSUM_BYTES)));
      replaceEntry(file, entry);
    });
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
