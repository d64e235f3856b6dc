import { mergeBranches } from "./advertising/merge.js";
import type { ObjectType, Property, Signature } from "./signature.js";
import { optionsOf } from "./types.js";

/** The top-level arguments, with destructured parameters flattened. One that only some overloads have is optional. */
export function namedArguments(signature: Signature): Property[] {
  const { parameters, overloads } = signature;
  if (overloads) return argumentsType(signature).properties;
  const named: Property[] = [];
  for (const parameter of parameters) {
    if (parameter.kind === "named") {
      const { kind: _, ...property } = parameter;
      named.push(property);
    } else if (parameter.kind === "spread") {
      for (const property of parameter.type.properties)
        named.push(parameter.optional ? { ...property, optional: true } : property);
    }
  }
  return named;
}

/** All the arguments as one object. A destructured parameter's index signature takes the keys that nothing names. */
export function argumentsType(signature: Signature): ObjectType {
  if (signature.overloads) return mergeOverloads(signature).merged;
  const type: ObjectType = { kind: "object", properties: namedArguments(signature) };
  for (const parameter of signature.parameters)
    if (parameter.kind === "spread" && parameter.type.rest) type.rest ??= parameter.type.rest;
  return type;
}

/** One object that admits the arguments of every overload and, if their keys differ, which go together in words. */
export function mergeOverloads({ overloads = [], definitions }: Signature): { merged: ObjectType; note?: string } {
  const forms = overloads.map(argumentsType);
  const { merged, note } = mergeBranches(forms, definitions);
  const properties = merged.properties.map((property) => {
    const own = forms.flatMap((form) => form.properties.filter(({ name }) => name === property.name));
    const [fallback, ...others] = own.map((each) => each.default);
    const isShared =
      fallback !== undefined && others.every((each) => JSON.stringify(each) === JSON.stringify(fallback));
    return isShared ? { ...property, default: fallback } : property;
  });
  const rest = forms.find((form) => form.rest)?.rest;
  return { merged: { ...merged, properties, ...(rest && { rest }) }, ...(note.includes("} or {") && { note }) };
}

/** The signature as it would be with only this overload. */
export function overloadOf(signature: Signature, index = 0): Signature {
  return signature.overloads ? { ...signature, ...signature.overloads[index], overloads: undefined } : signature;
}

/** The values that an argument's type lists, as text to complete from. */
export function choicesOf(signature: Signature, name: string): string[] {
  const argument = namedArguments(signature).find((property) => property.name === name);
  if (!argument) return [];
  const choices = optionsOf(argument.type, signature.definitions).flatMap((option) => {
    if (option.kind === "boolean") return ["true", "false"];
    return option.kind === "enum" ? option.values.map(String) : [];
  });
  return [...new Set(choices)];
}
