/** The loaded copies of class-transformer. A class is known only to the copy that decorated it. */
import { TRANSFORMER_SOURCES } from "../signature.js";
import type { Library, Storage } from "./transformer-storage.js";

/** A copy of class-transformer, as the exports of its `storage.js` and of its `index.js`. */
export type TransformerCopy = [storage: { defaultMetadataStorage: Storage }, library: Library];

export const globalList = <Item>(key: string): Item[] =>
  ((globalThis as Record<symbol, Item[]>)[Symbol.for(key)] ??= []);

/** Each gives the copies that it knows of. */
export const transformerSources = globalList<() => TransformerCopy[]>(TRANSFORMER_SOURCES);

/** Gives the copies that no source knows of. A file that `plainmcp build` makes of functions has none, nor the code. */
export const hiddenCopies: { find?: (known: TransformerCopy[]) => TransformerCopy[] } = {};

export function transformerCopies(): TransformerCopy[] {
  const known = transformerSources.flatMap((source) => source());
  return [...known, ...(hiddenCopies.find?.(known) ?? [])];
}
