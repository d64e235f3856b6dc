/** The fewest deletions between two renewals. */
const MIN_DELETIONS = 256;

/**
 * A map for entries that come and go with calls. When V8 rebuilds a `Map`'s table, the old table keeps its entries and
 * points to the new one. Once one table is in the old generation, every later call therefore survives until a full
 * collection, which makes each call dearer. This starts a new `Map` now and then, which ends that chain.
 *
 * An iteration may go on to give entries that were deleted after it began.
 *
 * @example
 * const pending = new TransientMap<number, (answer: string) => void>();
 */
export class TransientMap<Key, Value> {
  #map = new Map<Key, Value>();
  #deletions = 0;

  get size(): number {
    return this.#map.size;
  }

  get(key: Key): Value | undefined {
    return this.#map.get(key);
  }

  has(key: Key): boolean {
    return this.#map.has(key);
  }

  set(key: Key, value: Value): void {
    this.#map.set(key, value);
  }

  delete(key: Key): boolean {
    if (!this.#map.delete(key)) return false;
    if (++this.#deletions > MIN_DELETIONS + this.#map.size) {
      this.#deletions = 0;
      this.#map = new Map(this.#map);
    }
    return true;
  }

  /** In the order of insertion. */
  keys(): IterableIterator<Key> {
    return this.#map.keys();
  }

  values(): IterableIterator<Value> {
    return this.#map.values();
  }
}
