import type { FindInSource } from "../core/compiled.js";
import { nodeHost } from "../platforms/node/host.js";
import { IS_UNDER_NEXT_JS, missingInNextJs } from "../platforms/node/next-js.js";
import type { Server } from "../server/server.js";
import { callersOf } from "./caller.js";
import { isFile, readText } from "./files.js";
import { Launcher } from "./find-server.js";
import { hasTypes } from "./sources.js";

let finder: Promise<typeof import("./find-call.js")> | undefined;

const findInSource: FindInSource = (query) => {
  const callers = callersOf(query.callee);
  if (IS_UNDER_NEXT_JS && !callers.some(({ file }) => isFile(file) && hasTypes(file, readText(file))))
    return missingInNextJs(query);
  // Begun at once, while the source on disk is still the one that is running. A server may be first used hours later.
  return (finder ??= import("./find-call.js")).then(({ findCall }) => findCall(query, callers));
};

/** Its host has Node's transports and can read the source. The CLI loads files through it. */
export const launcher = new Launcher<Server>({ ...nodeHost, findInSource });
