/** The copies of class-transformer that a bundler without our plugin has taken in. */
import { StartupError } from "../../protocol/errors.js";
import { TRANSFORMER_LIBRARIES, TRANSFORMER_USERS } from "../signature.js";
import { globalList, hiddenCopies, transformerCopies, type TransformerCopy } from "./transformer-copies.js";
import { type Library, storageBehind } from "./transformer-storage.js";

/** By each one's `Exclude`, since a bundler gives every importer an object of its own for the same exports. */
const recovered = new Map<unknown, TransformerCopy>();

/** Has results follow them. Throws if there may be a copy whose classes cannot be known. */
export function followHiddenTransformers(): void {
  hiddenCopies.find = recover;
  if (globalList(TRANSFORMER_USERS).length + globalList(TRANSFORMER_LIBRARIES).length > 0) transformerCopies();
}

function recover(known: TransformerCopy[]): TransformerCopy[] {
  const [user] = globalList<string>(TRANSFORMER_USERS);
  if (user !== undefined && known.length === 0)
    throw new StartupError(
      `${user} uses class-transformer, whose @Exclude and @Transform cannot be followed in this bundle. Add ` +
        `class-transformer to your own dependencies, at the version that ${user} uses, and build again. ` +
        `Or add plainmcp/plugin to the bundler, or leave ${user} out of the bundle.`,
    );
  for (const library of globalList<() => Library>(TRANSFORMER_LIBRARIES).map((load) => load())) {
    const { Exclude } = library;
    if (!recovered.has(Exclude) && !known.some((copy) => copy[1].Exclude === Exclude))
      recovered.set(Exclude, [{ defaultMetadataStorage: storageBehind(library) }, library]);
  }
  return [...recovered.values()];
}
