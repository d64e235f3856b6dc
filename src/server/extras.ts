import { CallContext } from "../core/components/call-context.js";
import type { Extras } from "../core/components/environment.js";
import { Filling } from "../core/components/filling.js";
import { recheck } from "../core/components/stored-result.js";
import { adoptSchema } from "../schema/custom.js";
import { linked } from "../schema/linked.js";
import type { Signature } from "../schema/signature.js";
import { withSpread } from "../schema/spreading.js";

export const extras: Extras = {
  adoptSchema,
  linked,
  recheck,
  withSpread,
  createContext: (call, owner) => new CallContext(call, owner),
  createFilling: (signature, owner) => new Filling(signature, owner),
};

/** Whether a function that is served with no options uses any of them. */
export function needsExtras(signature: Signature): boolean {
  const parameters = (signature.overloads ?? [signature]).flatMap((each) => each.parameters);
  return signature.references !== undefined || parameters.some(({ kind }) => kind === "context");
}
