import { CallContext } from "../core/components/call-context.js";
import type { Extras } from "../core/components/environment.js";
import { recheck } from "../core/components/stored-result.js";
import { adoptSchema } from "../schema/custom.js";
import { linked } from "../schema/linked.js";
import type { Signature } from "../schema/signature.js";

export const extras: Extras = {
  adoptSchema,
  linked,
  recheck,
  createContext: (call, owner) => new CallContext(call, owner),
};

/** Whether a function that is served with no options uses any of them. */
export function needsExtras(signature: Signature): boolean {
  const parameters = (signature.overloads ?? [signature]).flatMap((each) => each.parameters);
  return signature.references !== undefined || parameters.some(({ kind }) => kind === "context");
}
