import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type * as Lmdb from "lmdb";
import { LocalTopics, type Store } from "../../index.js";
import { type Entry, incrementIn, swapIn, type Table, unexpired } from "../table.js";
import { Committer } from "./committer.js";
import { checkAgainstHeader, checkDataFile, DATA_FILE, sizeNoter } from "./damage.js";

/** The version of the tables' layout. The records in them have versions of their own. */
const LAYOUT = 1;
/** LMDB refuses keys past 1,978 bytes. A key longer than KEY_BYTES is cut, and ends in its hash. */
const KEY_BYTES = 1024;
const SWEEP_EVERY_MS = 60_000;
const SWEEP_BATCH = 1000;

const OPTIONS = {
  permissionsMode: 0o600,
  // Otherwise a write resolves, and can be read, before it is on the disk.
  overlappingSync: false,
  // Otherwise a failed commit also rejects a promise that is out of our reach, which ends the process.
  eventTurnBatching: false,
};

type Row = Entry & { key: string };

/** One for each folder. Opening the file again would block this thread on a lock that its own write may hold. */
const databases = new Map<string, Database>();

/** An LMDB file. A write resolves when it is on the disk, and LMDB orders the writes of all processes. */
export class Database {
  readonly topics = new LocalTopics();
  readonly #folder: string;
  readonly #root: Lmdb.RootDatabase;
  readonly #rows: Lmdb.Database<[key: string, value: string, expiresAt: number], Buffer>;
  /** The time at which a row expires, followed by its key, so that sweeping reads only what is due. */
  readonly #deadlines: Lmdb.Database<true, Buffer>;
  readonly #sweeper: NodeJS.Timeout;
  readonly #committer: Committer;
  #users = 0;
  #closing: Promise<void> | undefined;

  static async open(given: string): Promise<Database> {
    const { open } = await import("lmdb");
    fs.mkdirSync(given, { recursive: true, mode: 0o700 });
    const folder = fs.realpathSync(given);
    let database;
    while ((database = databases.get(folder)) && database.#closing) await database.#closing;
    if (!database) databases.set(folder, (database = new Database(open, folder)));
    database.#users++;
    return database;
  }

  private constructor(open: typeof Lmdb.open, folder: string) {
    this.#folder = folder;
    checkDataFile(folder);
    this.#root = open({ ...OPTIONS, path: path.join(folder, DATA_FILE) });
    try {
      const { pageSize, lastPageNumber } = this.#root.getStats() as { pageSize: number; lastPageNumber: number };
      checkAgainstHeader(folder, pageSize * (lastPageNumber + 1));
    } catch (error) {
      void this.#root.close();
      throw error;
    }
    const layout: unknown = this.#root.get("layout");
    if (layout === undefined) this.#root.putSync("layout", LAYOUT);
    else if (layout !== LAYOUT) {
      void this.#root.close();
      throw new Error("It was written by a newer release of plainmcp.");
    }
    this.#rows = this.#root.openDB({ name: "rows", keyEncoding: "binary" });
    this.#deadlines = this.#root.openDB({ name: "deadlines", keyEncoding: "binary" });
    const noteSize = sizeNoter(folder);
    noteSize();
    this.#committer = new Committer(this.#root, noteSize);
    // A failed sweep can be ignored, since the next one removes the same rows.
    const sweep = () => void this.#sweep().catch(() => {});
    this.#sweeper = setInterval(sweep, SWEEP_EVERY_MS).unref();
    sweep();
  }

  get(key: string): string | undefined {
    // Another process may have written since this one's last look.
    this.#root.resetReadTxn();
    return this.#table.get(key)?.value;
  }

  async swap(key: string, expected: string | undefined, value: string | undefined, ttlMs?: number): Promise<boolean> {
    // Adding a key that is there, as each duplicate of a `once` call tries to, needs no write lock to fail.
    if (expected === undefined && this.get(key) !== undefined) return false;
    return this.#committer.write(() => swapIn(this.#table, key, expected, value, ttlMs), value?.length ?? 0);
  }

  increment(key: string, windowMs: number): ReturnType<Store["increment"]> {
    return this.#committer.write(() => incrementIn(this.#table, key, windowMs), key.length);
  }

  *entries(prefix: string): Iterable<[string, string]> {
    this.#root.resetReadTxn();
    const start = Buffer.from(prefix).subarray(0, KEY_BYTES);
    // 0xff ends the range, since no byte of UTF-8 or of a hash in hex is as high.
    const range = { start: prefix ? start : undefined, end: Buffer.concat([start, Buffer.of(0xff)]) };
    for (const { value: stored } of this.#rows.getRange(range)) {
      const row = unexpired(toRow(stored));
      if (row?.key.startsWith(prefix)) yield [row.key, row.value];
    }
  }

  async release(): Promise<void> {
    if (--this.#users > 0) return;
    clearInterval(this.#sweeper);
    const closing = this.#committer.idle().then(() => this.#root.close());
    await (this.#closing = closing.finally(() => databases.delete(this.#folder)));
  }

  readonly #table: Table = {
    get: (key) => unexpired(toRow(this.#rows.get(keyBytes(key)))),
    set: (key, entry) => {
      const bytes = keyBytes(key);
      const old = toRow(this.#rows.get(bytes));
      if (old && old.expiresAt < Infinity) this.#deadlines.removeSync(deadline(old.expiresAt, bytes));
      if (!entry) return void this.#rows.removeSync(bytes);
      this.#rows.putSync(bytes, [key, entry.value, entry.expiresAt]);
      if (entry.expiresAt < Infinity) this.#deadlines.putSync(deadline(entry.expiresAt, bytes), true);
    },
  };

  async #sweep(): Promise<void> {
    // Frees the read locks of killed processes, which would keep old pages from being used again.
    this.#root.readerCheck();
    const due = () => [...this.#deadlines.getKeys({ end: deadline(Date.now(), Buffer.of()), limit: SWEEP_BATCH })];
    const removeDue = () => {
      for (const key of due()) {
        this.#rows.removeSync(key.subarray(Float64Array.BYTES_PER_ELEMENT));
        this.#deadlines.removeSync(key);
      }
    };
    while (!this.#closing && due().length > 0) await this.#committer.write(removeDue, Infinity);
  }
}

function toRow(stored: [string, string, number] | undefined): Row | undefined {
  return stored && { key: stored[0], value: stored[1], expiresAt: stored[2] };
}

function keyBytes(key: string): Buffer {
  const bytes = Buffer.from(key);
  if (bytes.length <= KEY_BYTES) return bytes;
  return Buffer.concat([bytes.subarray(0, KEY_BYTES), Buffer.from(createHash("sha256").update(bytes).digest("hex"))]);
}

/** Positive doubles sort as their big-endian bytes do. */
function deadline(time: number, key: Buffer): Buffer {
  const bytes = Buffer.alloc(Float64Array.BYTES_PER_ELEMENT);
  bytes.writeDoubleBE(time);
  return Buffer.concat([bytes, key]);
}
