/** What the bundler plugin puts in place of the default entry: the same API, with no path to the compiler. */
import { createSignaturesOf } from "../core/signatures-of.js";
import { nodeHost } from "../platforms/node/host.js";
import { followLoadedTransformers } from "../platforms/node/loaded-transformers.js";
import { IS_UNDER_NEXT_JS, missingInNextJs } from "../platforms/node/next-js.js";
import { serverClassFor } from "./server-class.js";

const findInSource = IS_UNDER_NEXT_JS ? missingInNextJs : undefined;

followLoadedTransformers();

export * from "../index.js";
export const Server = serverClassFor({ ...nodeHost, findInSource });
export const signaturesOf = createSignaturesOf(findInSource);
