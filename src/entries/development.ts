/** The default entry. It finds signatures in the source for the calls that no loader or build has put them into. */
import { createRequire } from "node:module";
import { createSignaturesOf } from "../core/signatures-of.js";
import { followLoadedTransformers } from "../platforms/node/loaded-transformers.js";
import { VIEW_LOADER } from "../schema/signature.js";
import { launcher } from "../toolchain/development-host.js";
import { serverClassFor } from "./server-class.js";

export * from "../index.js";
export const Server = serverClassFor(launcher.host);
export const signaturesOf = createSignaturesOf(launcher.host.findInSource);

// Under Jest, only this `createRequire` leads to the test's own modules.
followLoadedTransformers(() => createRequire(import.meta.url).cache);
Object.assign(globalThis, { [Symbol.for(VIEW_LOADER)]: () => import("../extensions/views/server.js") });
