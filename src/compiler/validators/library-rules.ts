/** The rules of libraries that have no schema to run: typia's and Deepkit's type tags, and Ts.ED's decorators. */
import type * as ast from "typescript/ast";
import type { Type as CheckerType } from "typescript/async";
import type { Source, Type } from "../../schema/signature.js";
import { type Constraint, constrain, fits, readConstraint } from "../comments/constraints.js";
import type { DocAnnotation } from "../comments/notes.js";
import { isUndefined, type Lookup } from "../lookup.js";
import type { ShapeProblem } from "../shapes/shape.js";
import { sourceOf } from "../syntax.js";
import { packageDecorators } from "./decorators.js";

export const TYPIA_TAG = "typia.tag";
const DEEPKIT_RULE = /^(?:ValidatorMeta|integer|u?int\d+|UUID|MongoId)$/;
const TSED_RULE =
  /^(?:Min|Max|Exclusive|Multiple|Unique|Pattern|Email|Ur[il]|Integer|Enum|Const|ReadOnly|Ignore|Groups)|Format$/;
const TSED_REDACTION = /^(?:Ignore|Groups|WriteOnly)$/;

/** A constraint's name and its value, as a doc comment would have them. */
type Written = [name: string, text: string];

const range = (minimum: number, maximum: number): Written[] => [
  ["minimum", String(minimum)],
  ["maximum", String(maximum)],
];
const INTEGER: Written = ["integer", ""];

/** The tags that `constrain` cannot combine are reported where the type is used, which only a problem knows. */
const NOWHERE: Source = { file: "", line: 0 };

/** An argument's type with the constraints that typia's tags put on it, and a problem for each tag that is none. */
export async function withTypiaTags(
  lookup: Lookup,
  tagged: CheckerType,
  type: Type,
): Promise<{ type: Type; problems: ShapeProblem[] }> {
  const parts = tagged.isIntersectionType() ? await lookup.constituents(tagged) : [];
  const tags = (await Promise.all(parts.map((part) => ruleOf(lookup, part)))).filter((tag) => tag !== undefined);
  const constraints: Constraint[] = [];
  const problems: ShapeProblem[] = [];
  for (const { kind, value } of tags) {
    const read = writtenAs(kind, value).map(([name, text]) => readConstraint(name, text, NOWHERE));
    const enforced = read.filter((each): each is Constraint => "value" in each && fits(each, type));
    if (enforced.length === read.length) constraints.push(...enforced);
    else problems.push(unenforced(`typia's tag \`${`${kind} ${value}`.trim()}\``));
  }
  if (constraints.length === 0) return { type, problems };
  const constrained = constrain(type, constraints);
  for (const { message } of constrained.faults) problems.push((_, source) => ({ ...source, message }));
  return { type: constrained.type, problems };
}

/** Nothing for a type that is no tag, or is one that only documents, such as `Example`. */
async function ruleOf(lookup: Lookup, part: CheckerType): Promise<{ kind: string; value: string } | undefined> {
  const member = async (owner: CheckerType | undefined, name: string) => {
    const symbol = owner?.isObjectType()
      ? (await lookup.properties(owner)).find((each) => each.name === name)
      : undefined;
    return symbol && (await lookup.members(await lookup.typeOf(symbol))).find((each) => !isUndefined(each));
  };
  const tag = await member(part, TYPIA_TAG);
  const [kind, value, validate] = await Promise.all(["kind", "value", "validate"].map((name) => member(tag, name)));
  if (!kind?.isStringLiteralType() || (!validate && kind.value !== "exclude")) return undefined;
  return { kind: kind.value, value: value?.isLiteralType() ? String(value.value) : "" };
}

function writtenAs(kind: string, value: string): Written[] {
  if (kind === "format" && value === "password") return [];
  if (kind !== "type") return [[kind, value]];
  if (value === "double") return [];
  if (value === "float") return range(-3.4028235e38, 3.4028235e38);
  const isUnsigned = value.startsWith("u");
  const bits = Number(/^u?int(\d+)$/.exec(value)?.[1]);
  // An integer is refused anyway long before it needs 64 bits.
  if (bits === 64) return isUnsigned ? [INTEGER, ["minimum", "0"]] : [INTEGER];
  return [INTEGER, ...(isUnsigned ? range(0, 2 ** bits - 1) : range(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1))];
}

/** Deepkit's annotations are `unknown` to the checker, so they are known only by the aliases that a type goes through. */
export function deepkitProblems(notes: DocAnnotation[], isInput: boolean): ShapeProblem[] {
  const names = notes.filter(({ library }) => library === "deepkit").map(({ name }) => name ?? "");
  if (!isInput) return names.includes("Excluded") ? [unredacted("Deepkit's `Excluded`")] : [];
  const at = names.findIndex((name) => DEEPKIT_RULE.test(name));
  return at < 0 ? [] : [unenforced(`Deepkit's \`${names[names[at] === "ValidatorMeta" ? at - 1 : at]}\``)];
}

/** Ts.ED runs its decorators only on the requests and responses of its own controllers. */
export async function tsedProblems(
  lookup: Lookup,
  declarations: ast.Node[],
  isInput: boolean,
): Promise<ShapeProblem[]> {
  const decorators = await packageDecorators(lookup, declarations);
  return decorators
    .filter(({ library, name }) => library === "@tsed/schema" && (isInput ? TSED_RULE : TSED_REDACTION).test(name))
    .map(({ name, call }) => {
      const problem = (isInput ? unenforced : unredacted)(`Ts.ED's \`@${name}\``);
      return (subject) => problem(`a field of ${subject}`, sourceOf(call));
    });
}

function unredacted(rule: string): ShapeProblem {
  const remedy = "Return a type that does not have it.";
  return (subject, source) => ({ ...source, message: `${rule} would not keep ${subject} from being sent. ${remedy}` });
}

function unenforced(rule: string): ShapeProblem {
  const remedy = "Take a type without it and check it in the function, or pass a schema as `input`.";
  return (subject, source) => ({ ...source, message: `Nothing would enforce ${rule} on ${subject}. ${remedy}` });
}
