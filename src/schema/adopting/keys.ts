/** Keys that an author's schema does not name, and keys that it names but its library drops. */
import { type JsonObject, isJsonObject } from "../../protocol/messages.js";
import { propertiesOf, requiredOf } from "../../protocol/schema-reader.js";
import { MAX_PROBLEMS, type Problem } from "../problems.js";
import { getOwn } from "../repairs.js";
import { type Key, pathOf, unknownKey } from "../wording.js";
import { admitting, branchesFor, interned, type Outline, outlineAt, outlineOf } from "./outline.js";

/** A key that the schema does not name, or that the branch taken of a union does not. */
interface Stray {
  key: string;
  /** Where its object is. */
  above: Key[];
  owner: JsonObject;
  /** The branches that its object may be. */
  branches: Outline;
}

/** What is worked out for an outline is kept by its identity, so each root has one for all calls. */
const rootOutlines = new WeakMap<JsonObject, Outline>();

/** The keys of `value` that the schema does not name or would drop, other than those that are still in `kept`. */
export function unknownKeys(value: unknown, kept: unknown, root: JsonObject): Problem[] {
  const problems: Problem[] = [];
  if (!rootOutlines.has(root)) rootOutlines.set(root, outlineOf(root, root));
  for (const { key, above, branches } of strays(value, kept, rootOutlines.get(root)!, root, [])) {
    const message = branches.some((schema) => names(schema, key))
      ? "cannot be used here: the first branch of the union that fits does not have it"
      : unknownKey(key, namesIn(branches));
    if (problems.push({ path: pathOf([...above, key]), message }) > MAX_PROBLEMS) break;
  }
  return problems;
}

/** The path of a field that a fitting branch of a union declares, and that parsing lost all the same. */
export function lostField(value: unknown, parsed: unknown, outline: Outline, root: JsonObject): Key[] | undefined {
  for (const { key, above, owner, branches } of strays(value, parsed, outline, root, [])) {
    const declares = (schema: JsonObject) => Object.hasOwn(propertiesOf(schema), key) && fits(schema, owner, root);
    if (owner[key] !== undefined && branches.some(declares)) return [...above, key];
  }
  return undefined;
}

function* strays(sent: unknown, parsed: unknown, outline: Outline, root: JsonObject, above: Key[]): Generator<Stray> {
  if (typeof sent !== "object" || sent === null || sent === parsed) return;
  const branches = isJsonObject(sent) ? branchesFor(outline, sent) : admitting(outline, sent);
  if (branches.length === 0) return;
  const taken = isJsonObject(sent) && isJsonObject(parsed) ? branchTaken(sent, parsed, branches, root) : undefined;
  const naming = taken ? [taken] : branches;
  const isOpen = naming.some(takesAnyKey);
  const survivorAt = (key: Key) =>
    typeof parsed === "object" && parsed ? getOwn(parsed as JsonObject, key as string) : undefined;
  for (const key of Array.isArray(sent) ? sent.keys() : Object.keys(sent)) {
    const member = (sent as JsonObject)[key];
    if (typeof key === "string" && !isOpen && !naming.some((schema) => names(schema, key))) {
      if (survivorAt(key) === undefined) yield { key, above, owner: sent as JsonObject, branches };
    } else if (typeof member === "object" && member !== null && !(Array.isArray(member) && member.length === 0)) {
      yield* strays(member, survivorAt(key), outlineAt(branches, key, root), root, [...above, key]);
    }
  }
}

/** Zod and Valibot take the first branch that fits, and strip what only the others name. */
function branchTaken(
  sent: JsonObject,
  parsed: JsonObject,
  branches: Outline,
  root: JsonObject,
): JsonObject | undefined {
  if (branches.length < 2) return undefined;
  const first = branches.find((schema) => fits(schema, sent, root));
  // A transform, or a rule that the outline does not see, leaves something that this branch does not account for.
  const isAccounted = first && fits(first, parsed, root) && Object.keys(parsed).every((key) => names(first, key));
  return isAccounted ? first : undefined;
}

/** Whether an object has the keys that a branch requires, and values of the JSON types that it declares. */
function fits(schema: JsonObject, value: JsonObject, root: JsonObject): boolean {
  const required = requiredOf(schema);
  const own = interned([schema]);
  return Object.entries(propertiesOf(schema)).every(([key, property]) =>
    value[key] === undefined
      ? !required.includes(key) || (isJsonObject(property) && "default" in property)
      : admitting(outlineAt(own, key, root), value[key]).length > 0,
  );
}

/** A copy of a valid `value` without the keys that the schema does not name. */
export function cut(value: unknown, outline: Outline, root: JsonObject): unknown {
  if (Array.isArray(value)) {
    const lists = admitting(outline, value);
    return value.map((item, index) => cut(item, outlineAt(lists, index, root), root));
  }
  if (!isJsonObject(value)) return value;
  const possible = branchesFor(outline, value);
  const fitting = possible.length > 1 ? possible.filter((schema) => fits(schema, value, root)) : [];
  const branches = fitting.length > 0 ? fitting : possible;
  if (!branches.some((schema) => schema.properties ?? schema.additionalProperties)) return value;
  const keys = [...new Set([...namesIn(branches), ...Object.keys(value)])].filter(
    (key) => key in value && branches.some((schema) => names(schema, key)),
  );
  return Object.fromEntries(keys.map((key) => [key, cut(value[key], outlineAt(branches, key, root), root)]));
}

function takesAnyKey(schema: JsonObject): boolean {
  return !schema.properties || Boolean(schema.additionalProperties ?? schema.patternProperties);
}

function names(schema: JsonObject, key: string): boolean {
  return takesAnyKey(schema) || Object.hasOwn(propertiesOf(schema), key);
}

function namesIn(branches: Outline): string[] {
  return [...new Set(branches.flatMap((schema) => Object.keys(propertiesOf(schema))))];
}

/** The keys of a path into a result, with `*` for each that the schema does not name, since that one is data. */
export function declaredKeys(keys: readonly Key[], root: JsonObject): Key[] {
  let outline = outlineOf(root, root);
  return keys.map((key) => {
    const named = typeof key === "number" || outline.some((schema) => Object.hasOwn(propertiesOf(schema), key));
    outline = outlineAt(outline, key, root);
    return named ? key : "*";
  });
}
