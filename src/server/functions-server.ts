import { locate } from "../core/compiled.js";
import type { Extras } from "../core/components/environment.js";
import { createParts, PARTS, type Servable } from "./parts.js";
import { toolsRegistration } from "./registrations.js";

/**
 * What `new Server({ name }).tools(functions)` serves, for a built file. No code can reach this server to give it
 * options, so it imports none of their features.
 * @param extras May be left out if no signature `needsExtras`.
 */
export function functionsServer(name: string, functions: object, extras?: Extras): Servable {
  const parts = createParts({ name }, {}, extras!);
  const find = locate({ callee: functionsServer, value: functions }, undefined);
  parts.core.registry.add(toolsRegistration(functions, {}, find, parts.registrar));
  return { name, [PARTS]: parts, close: () => parts.core.lifecycle.close() };
}
