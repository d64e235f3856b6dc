/** Results whose type has a `toJSON`. They go out as what it returns. */
import type { Signature, Type as CheckerType } from "typescript/async";
import type { Type } from "../../schema/signature.js";
import { isRequired, slotsOf } from "../callable.js";
import { hintOfReturn } from "../hints/inferred.js";
import type { Lookup } from "../lookup.js";
import { isInstalled } from "../packages.js";
import { ANY, type Child, composite, type Shape, type TypeReader } from "./shape.js";

/** The overload of a type's `toJSON` that is called with no arguments. */
export async function toJsonOf(lookup: Lookup, type: CheckerType): Promise<Signature | undefined> {
  const method = (await lookup.properties(type)).find(({ name }) => name === "toJSON");
  const signatures = method ? await lookup.signatures(await lookup.typeOf(method)) : [];
  const slots = await Promise.all(signatures.map((each) => slotsOf(lookup, each)));
  return signatures.find((_, index) => !slots[index]!.some(isRequired)) ?? signatures[0];
}

export async function toJsonShape(reader: TypeReader, type: CheckerType): Promise<Shape | undefined> {
  const { lookup, hints } = reader;
  const signature = await toJsonOf(lookup, type);
  if (!signature) return undefined;
  const [json, declaration] = await Promise.all([signature.getReturnType(), signature.declaration?.resolve()]);
  // The checker cannot list the keys of a type such as `Dto<T>` until a call has fixed `T`.
  if (signature.typeParameters?.length && !json.isTypeParameter()) return { type: { kind: "toJSON", json: ANY } };
  const child = await reader.child(".toJSON()", json, await hintOfReturn(hints, declaration));
  const isModel = declaration && isInstalled(declaration.getSourceFile().fileName) && (await hasOwnData(lookup, json));
  const children = [isModel ? withOptionalProperties(child) : child];
  return composite({ kind: "toJSON", json: ANY }, children, ([sent = ANY]) => ({ json: sent }));
}

/** Whether the project declares some of a type's properties, as it does those of an ORM's model. */
async function hasOwnData(lookup: Lookup, type: CheckerType): Promise<boolean> {
  const properties = await Promise.all((await lookup.members(type)).map(lookup.properties));
  return properties.flat().some(({ declarations }) => declarations.some(({ path }) => !isInstalled(path)));
}

/** An ORM's `toJSON` is typed with every field, and leaves out those that were not selected or that the model hides. */
function withOptionalProperties(child: Child): Child {
  const loosen = (type: Type): Type =>
    type.kind === "object"
      ? { ...type, properties: type.properties.map((each) => ({ ...each, optional: true })) }
      : type;
  let loosened: Shape | undefined;
  const read = async (): Promise<Shape> => {
    const shape = await child.read();
    const { complete } = shape;
    return complete ? (loosened ??= { ...shape, complete: (...parts) => loosen(complete(...parts)) }) : shape;
  };
  return { ...child, read };
}
