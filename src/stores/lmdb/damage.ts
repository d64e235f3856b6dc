/**
 * LMDB maps its file into memory, and trusts it. A file that has been cut short kills the process when it is read, and
 * an empty one is taken for a new store. The file only ever grows, so its size is noted beside it and compared.
 */
import fs from "node:fs";
import path from "node:path";

export const DATA_FILE = "store.mdb";
const SIZE_FILE = "store.size";
/** Where the number that marks a file as LMDB's stands in its first page. */
const MAGIC = { offset: 24, value: 0xbeefc0de };

function damaged(how: string): Error {
  return new Error(
    `${DATA_FILE} is damaged: ${how}. Keys that it held could run again, so nothing is run. Restore the whole folder ` +
      "from a backup, or delete it to start with no keys.",
  );
}

/** Throws if the folder's data file is known to have lost anything. Call it before LMDB opens the file. */
export function checkDataFile(folder: string): void {
  const file = path.join(folder, DATA_FILE);
  const noted = notedSize(folder);
  const found = fs.statSync(file, { throwIfNoEntry: false });
  if (!found && noted > 0) throw damaged("it is missing");
  // Another process may be making it at this moment.
  if (!found || (found.size === 0 && noted === 0 && Date.now() - found.birthtimeMs < 1000)) return;
  if (found.size < noted) throw damaged(`it has ${found.size} bytes, and had ${noted}`);
  const head = Buffer.alloc(MAGIC.offset + 4);
  const descriptor = fs.openSync(file, "r");
  fs.readSync(descriptor, head);
  fs.closeSync(descriptor);
  if (found.size < 8192 || head.readUInt32LE(MAGIC.offset) !== MAGIC.value)
    throw damaged("it is not a whole LMDB file");
}

/**
 * For a store whose size was never noted, as 0.1.0 left it: throws if the file is far smaller than its header says.
 * A sound file can be a little smaller, since LMDB does not write pages that it frees at once.
 */
export function checkAgainstHeader(folder: string, headerBytes: number): void {
  const { size } = fs.statSync(path.join(folder, DATA_FILE));
  if (notedSize(folder) === 0 && size * 2 <= headerBytes)
    throw damaged(`it has ${size} bytes, and should have ${headerBytes}`);
}

/** Gives the function that notes the file's size if it has grown. Call that only when all writes are on the disk. */
export function sizeNoter(folder: string): () => void {
  const [dataFile, sizeFile] = [path.join(folder, DATA_FILE), path.join(folder, SIZE_FILE)];
  // Written over the last note, at a fixed width: emptying a file first makes some file systems flush it.
  const inPlace = { mode: 0o600, flag: fs.constants.O_WRONLY | fs.constants.O_CREAT } as unknown as fs.WriteFileOptions;
  let noted = notedSize(folder);
  return () => {
    try {
      const { size } = fs.statSync(dataFile);
      if (size > noted) fs.writeFileSync(sizeFile, String((noted = size)).padStart(16), inPlace);
    } catch {
      // A note that is missing or too small only makes the check more lenient, and must not fail a write that worked.
    }
  };
}

function notedSize(folder: string): number {
  const file = path.join(folder, SIZE_FILE);
  return fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) || 0 : 0;
}
