/** The loaded copies of class-transformer. A class is known only to the copy that decorated it. */
import { StartupError } from "../../protocol/errors.js";
import { TRANSFORMER_LIBRARIES, TRANSFORMER_SOURCES, TRANSFORMER_USERS } from "../signature.js";
import { type Library, type Storage, storageBehind } from "./transformer-storage.js";

/** A copy of class-transformer, as the exports of its `storage.js` and of its `index.js`. */
export type TransformerCopy = [storage: { defaultMetadataStorage: Storage }, library: Library];

const globalList = <Item>(key: string) => ((globalThis as Record<symbol, Item[]>)[Symbol.for(key)] ??= []);

/** Each gives the copies that it knows of. */
export const transformerSources = globalList<() => TransformerCopy[]>(TRANSFORMER_SOURCES);
const libraries = globalList<() => Library>(TRANSFORMER_LIBRARIES);
const users = globalList<string>(TRANSFORMER_USERS);
/** By each one's `Exclude`, since a bundler gives every importer an object of its own for the same exports. */
const recovered = new Map<unknown, TransformerCopy>();

/** Throws if there may be a copy whose classes cannot be known. */
export function transformerCopies(): TransformerCopy[] {
  const given = transformerSources.flatMap((source) => source());
  if (users.length > 0 && given.length === 0)
    throw new StartupError(
      `${users[0]} uses class-transformer, whose @Exclude and @Transform cannot be followed in this bundle. Add ` +
        `class-transformer to your own dependencies, at the version that ${users[0]} uses, and build again. ` +
        `Or add plainmcp/plugin to the bundler, or leave ${users[0]} out of the bundle.`,
    );
  for (const library of libraries.map((load) => load())) {
    const { Exclude } = library;
    if (!recovered.has(Exclude) && !given.some((copy) => copy[1].Exclude === Exclude))
      recovered.set(Exclude, [{ defaultMetadataStorage: storageBehind(library) }, library]);
  }
  return [...given, ...recovered.values()];
}

/** Throws now what the first result with an instance of a class would throw. */
export function checkTransformerCopies(): void {
  if (users.length + libraries.length > 0) transformerCopies();
}
