/** The default entry. It finds signatures in the source for the calls that no loader or build has put them into. */
import { createSignaturesOf } from "../core/signatures-of.js";
import { classFinders } from "../schema/encoding/serialized-classes.js";
import { VIEW_LOADER } from "../schema/signature.js";
import { launcher } from "../toolchain/development-host.js";
import { inLoadedTransformers } from "../toolchain/loaded-transformers.js";
import { serverClassFor } from "./server-class.js";

export * from "../index.js";
export const Server = serverClassFor(launcher.host);
export const signaturesOf = createSignaturesOf(launcher.host.findInSource);

classFinders.push(inLoadedTransformers);
Object.assign(globalThis, { [Symbol.for(VIEW_LOADER)]: () => import("../extensions/views/server.js") });
