/** From a JSON Schema to the fields of a form. */
import { isJsonObject, type JsonObject } from "../../../protocol/messages.js";
import {
  allowedValues,
  type Alternative,
  alternativesOf,
  itemSchemas,
  type JsonType,
  listOf,
  literalsOf,
  memberSchemas,
  namedKeys,
  referredSchema,
  requiredKeys,
  stated,
  tupleLength,
} from "../../../protocol/schema-reader.js";

/** Deeper objects are typed as JSON, since schemas that refer to each other can unfold without end. */
const MAX_DEPTH = 3;
const MAX_ALTERNATIVES = 1000;

export interface Choice {
  value: unknown;
  label: string;
}

export interface Field {
  name: string;
  title: string | undefined;
  description: string | undefined;
  default: unknown;
  required: boolean;
  /** Such as "integer" or "string[]". */
  typeName: string;
  types: Set<JsonType>;
  /** `choice` is one of `choices`, and `choices` is a list of them. A `group` is an object of `members`. */
  control: "text" | "json" | "choice" | "choices" | "group";
  choices: Choice[];
  members: Field[];
}

export function fieldsOf(schema: JsonObject): Field[] {
  const objects = alternatives(schema, schema).filter(({ type }) => type === "object");
  return membersOf(objects, schema, []);
}

/** A field for a key that the schema does not name. */
export function unknownField(name: string): Field {
  return { ...fieldOf(name, true, false, {}, []), typeName: "not in the schema" };
}

/** A union of objects has the members of all its branches. */
function membersOf(objects: Alternative[], root: JsonObject, ancestors: JsonObject[][]): Field[] {
  const inside = [...ancestors, objects.flatMap(({ parts }) => parts)];
  return [...new Set(objects.flatMap(namedKeys))].map((name) => {
    const naming = objects.filter((object) => namedKeys(object).includes(name));
    const schema = { anyOf: naming.map((object) => ({ allOf: memberSchemas(object, name) })) };
    const isRequired = objects.every((object) => requiredKeys(object).has(name));
    return fieldOf(name, schema, isRequired, root, inside, memberSchemas(naming[0]!, name)[0]);
  });
}

/** @param annotated The schema that has its title, description and default. */
function fieldOf(
  name: string,
  schema: unknown,
  required: boolean,
  root: JsonObject,
  ancestors: JsonObject[][],
  annotated?: unknown,
): Field {
  const all = alternatives(schema, root);
  const given = all.filter(({ type }) => type !== "null");
  const areAll = (type: JsonType) => given.length > 0 && given.every((each) => each.type === type);
  const isRecursive = given.some(({ parts }) => parts.some((part) => ancestors.flat().includes(part)));
  const members =
    areAll("object") && !isRecursive && ancestors.length <= MAX_DEPTH ? membersOf(given, root, ancestors) : [];
  const choices = choicesOf(all);
  const items = areAll("array") && given.length === 1 ? choicesOf(itemsOf(given[0]!, root)) : [];
  // A list of booleans is a sequence, and no set to tick.
  const isSet = items.some(({ value }) => typeof value === "string" || typeof value === "number");
  const own = isJsonObject(annotated) ? annotated : {};
  const notes = { ...(referredSchema(own, root) as JsonObject | undefined), ...own };
  const controls = { group: members.length > 0, choice: choices.length > 0, choices: isSet, text: areAll("string") };
  return {
    name,
    title: textOrNothing(notes.title),
    description: textOrNothing(notes.description ?? given.flatMap((each) => stated(each, "description"))[0]),
    default: notes.default,
    required,
    typeName: typeNameOf(all, root),
    types: new Set(all.map(({ type }) => type)),
    control: (Object.keys(controls) as (keyof typeof controls)[]).find((control) => controls[control]) ?? "json",
    choices: isSet ? items : choices,
    members,
  };
}

/** Nothing, for a schema whose unions combine in too many ways. Its value is then typed as JSON. */
function alternatives(schema: unknown, root: JsonObject): Alternative[] {
  try {
    return alternativesOf([schema], root, MAX_ALTERNATIVES);
  } catch {
    return [];
  }
}

function itemsOf(array: Alternative, root: JsonObject): Alternative[] {
  return tupleLength(array) > 0 ? [] : alternatives({ allOf: itemSchemas(array, 0) }, root);
}

/** The values of a schema that allows only those that it lists. */
function choicesOf(all: Alternative[]): Choice[] {
  if (all.some((each) => !allowedValues(each))) return [];
  const choices = all.flatMap((each) => allowedValues(each)!.map((value) => ({ value, label: labelOf(value, each) })));
  return [...new Map(choices.map((choice) => [JSON.stringify(choice.value), choice])).values()];
}

/** A title is on the `const` of a branch, or in the older `enumNames`. */
function labelOf(value: unknown, { parts }: Alternative): string {
  const titles = parts.map((part) =>
    "const" in part ? part.title : listOf(part.enumNames)[literalsOf(part)?.indexOf(value) ?? -1],
  );
  const title = titles.find((each) => typeof each === "string" && each !== value) as string | undefined;
  return title ? `${title} (${plainly(value)})` : plainly(value);
}

export function plainly(value: unknown): string {
  return typeof value === "string" && value !== "" ? value : JSON.stringify(value);
}

function typeNameOf(all: Alternative[], root: JsonObject, isItem = false): string {
  const names = all.map((each) => {
    if (each.type !== "array") {
      const isInteger = each.type === "number" && stated(each, "type").flat().includes("integer");
      return textOrNothing(stated(each, "format")[0]) ?? (isInteger ? "integer" : each.type);
    }
    const item = isItem ? "JSON" : typeNameOf(itemsOf(each, root), root, true);
    return item === "JSON" ? "array" : item.includes("|") ? `(${item})[]` : `${item}[]`;
  });
  const distinct = [...new Set(names)].sort((a, b) => Number(a === "null") - Number(b === "null"));
  return distinct.length === 0 || distinct.length > 5 ? "JSON" : distinct.join(" | ");
}

function textOrNothing(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
