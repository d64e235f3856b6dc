import { setImmediate } from "node:timers";
import type * as Lmdb from "lmdb";

/** The average time of a commit above which the event loop must not wait for one. */
const QUICK_COMMIT_MS = 2;
/** More writes at once than this mean a busy server, which has other work to do while the disk is written. */
const FEW_WRITES = 2;
const SMALL_WRITE_CHARACTERS = 65_536;
/** How long after another process's write the file counts as shared. */
const SHARED_FOR_MS = 60_000;

interface Write {
  change(): unknown;
  characters: number;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/**
 * Joins the writes of one turn of the event loop into one transaction, and resolves them when that is on the disk.
 *
 * Handing a transaction to LMDB's thread and back costs as much CPU time as the commit itself. So a small one is
 * committed on this thread, but only while the disk has been quick and no other process competes for the write lock.
 */
export class Committer {
  readonly #root: Lmdb.RootDatabase;
  readonly #afterCommit: () => void;
  #waiting: Write[] = [];
  #committing: Promise<void> | undefined;
  /** A moving average. It starts high, so that a disk has to prove quick. */
  #commitMs = 2 * QUICK_COMMIT_MS;
  #lastTransactionId: number | undefined;
  #sharedUntil = 0;

  constructor(root: Lmdb.RootDatabase, afterCommit: () => void) {
    this.#root = root;
    this.#afterCommit = afterCommit;
  }

  /** @param characters About how much `change` writes. */
  write<Value>(change: () => Value, characters: number): Promise<Value> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ change, characters, resolve, reject });
      this.#committing ??= this.#commitAll();
    });
  }

  /** Resolves when every write so far has been committed, or has failed. */
  async idle(): Promise<void> {
    await this.#committing;
  }

  async #commitAll(): Promise<void> {
    do {
      await new Promise((resolve) => setImmediate(resolve));
      const writes = this.#waiting;
      this.#waiting = [];
      try {
        const values = await this.#commit(writes);
        this.#afterCommit();
        writes.forEach(({ resolve }, index) => resolve(values[index]));
      } catch (error) {
        // The cause, such as a full disk, may be in a rejected promise of its own.
        const cause = await (error as { commitError?: Promise<never> }).commitError?.catch((inner: unknown) => inner);
        for (const { reject } of writes) reject(cause ?? error);
      }
    } while (this.#waiting.length > 0);
    this.#committing = undefined;
  }

  async #commit(writes: Write[]): Promise<unknown[]> {
    const startedAt = performance.now();
    const applyAll = () => {
      const id = this.#root.getWriteTxnId();
      if (id > (this.#lastTransactionId ?? id) + 1) this.#sharedUntil = startedAt + SHARED_FOR_MS;
      this.#lastTransactionId = id;
      return writes.map(({ change }) => change());
    };
    const isSmall = writes.length <= FEW_WRITES && writes.every((write) => write.characters <= SMALL_WRITE_CHARACTERS);
    const mayBlock = isSmall && this.#commitMs <= QUICK_COMMIT_MS && startedAt >= this.#sharedUntil;
    const values = mayBlock ? this.#root.transactionSync(applyAll) : await this.#root.transaction(applyAll);
    if (isSmall) this.#commitMs += (performance.now() - startedAt - this.#commitMs) / 8;
    return values;
  }
}
