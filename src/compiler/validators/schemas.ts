/** Makes the shapes of the arguments whose types come from schemas: what the schema takes, marked with the schema. */
import * as ast from "typescript/ast";
import { type Type as CheckerType, TypeFlags } from "typescript/async";
import type { SchemaValidator } from "../../schema/signature.js";
import {
  type Branch,
  constraintsOf,
  type SchemaOrigin,
  type TypeSyntax,
  UNKNOWN,
  unsure,
  withNotes,
} from "../hints/hint.js";
import { hintOfAccepted } from "../hints/inferred.js";
import type { HintReader } from "../hints/reader.js";
import { isUndefined } from "../lookup.js";
import { idOf, lazy, remember } from "../memo.js";
import { ANY, type Child, type ShapeProblem, problemsOf, type Shape, type TypeReader } from "../shapes/shape.js";
import { quote } from "../syntax.js";
import type { References } from "./references.js";

/** A union, split into what schemas speak for and the rest. */
export interface Split {
  reads: Child["read"][];
  /** The members that `reads` stand for. */
  claimed: ReadonlySet<CheckerType>;
  /** The other branches. */
  hint: TypeSyntax;
}

const isNull = ({ flags }: CheckerType) => (flags & TypeFlags.Null) !== 0;
const isPresent = (type: CheckerType) => !isNull(type) && !isUndefined(type);
const isPrimitive = ({ flags }: CheckerType) => (flags & TypeFlags.Primitive) !== 0;
const originsOf = ({ parts }: Branch) => parts.flatMap(({ schema }) => schema ?? []);

const isAbsence = ({ parts: [part] }: Branch) =>
  part?.node.kind === ast.SyntaxKind.UndefinedKeyword ||
  (part && ast.isLiteralTypeNode(part.node) && part.node.getText() === "null");

export class SchemaShapes {
  readonly #plain: TypeReader;
  readonly #references: References;
  readonly #known = new Map<string, Child["read"]>();

  /** @param plain Reads arguments without looking for schemas, since one that runs speaks for all that is inside it. */
  constructor(plain: TypeReader, references: References) {
    this.#plain = plain;
    this.#references = references;
  }

  async split(members: readonly CheckerType[], hint: TypeSyntax): Promise<Split> {
    const isOnlyBranch = hint.filter((branch) => !isAbsence(branch)).length === 1;
    const claims = await Promise.all(hint.map((branch) => this.#claim(members, branch, isOnlyBranch)));
    const reads = hint.flatMap((branch, index) =>
      claims[index]!.length > 0 ? this.#read(branch, claims[index]!) : [],
    );
    return {
      reads: [...new Set(reads)],
      claimed: new Set(claims.flat()),
      hint: hint.filter((_, index) => claims[index]!.length === 0),
    };
  }

  /** The members that a branch's schema gives. Of `Invite & { id: string }` it gives none, but each of its properties. */
  async #claim(members: readonly CheckerType[], branch: Branch, isOnlyBranch: boolean): Promise<CheckerType[]> {
    const [origin] = originsOf(branch);
    if (!origin) return [];
    // A choice of literals is enforced by its type alone.
    if (origin.isOtherLibrary && members.filter(isPresent).every(({ flags }) => flags & TypeFlags.Literal)) return [];
    const own = await this.#plain.lookup.members(origin.type);
    const same = members.filter((member) => own.includes(member));
    if (same.some(isPresent) || !isOnlyBranch || branch.unsure) return same.some(isPresent) ? same : [];
    const present = members.filter(isPresent);
    return present.length > 0 && (branch.parts.length === 1 || present.every(isPrimitive)) ? [...present, ...same] : [];
  }

  #read(branch: Branch, members: CheckerType[]): Child["read"] {
    const origins = [...new Set(originsOf(branch))];
    const described = branch.notes.find((note) => note.description);
    const faults = branch.notes.flatMap((note) => note.faults);
    const key = [origins, constraintsOf(branch), faults, described ? [described] : [], members]
      .map((list: object[]) => list.map(idOf).join())
      .join("/");
    return remember(this.#known, key, () => lazy(() => this.#shape(branch, origins, members, described?.description)));
  }

  async #shape(branch: Branch, origins: SchemaOrigin[], members: CheckerType[], description?: string): Promise<Shape> {
    const origin = origins[0]!;
    const sent = await this.#sentMembers(origin, members);
    const lost = origins.find(({ value }) => !value) ?? (sent ? undefined : origin);
    if (lost || !sent)
      return {
        type: ANY,
        problems: [
          ...problemsOf(branch.notes.flatMap((note) => note.faults)),
          lost?.isOtherLibrary ? otherLibrary(lost.node) : lostSchema(lost?.node),
        ],
      };
    const validators = origins.map((each) => this.#validator(each));
    const hint = withNotes(await commentsOn(this.#plain.hints, origin), ...branch.notes);
    return {
      type: { kind: "union", options: [], validators, ...(description && { description }) },
      children: [{ step: "", read: await this.#plain.union(sent, hint) }],
      complete: (own, [inner = ANY]) => ({ ...own, options: [inner] }),
    };
  }

  /** What the client sends. Nothing if the type keeps only some of what a transform gives, which no input stands for. */
  async #sentMembers({ type, input }: SchemaOrigin, members: CheckerType[]): Promise<CheckerType[] | undefined> {
    const { lookup } = this.#plain;
    const [given, taken] = await Promise.all([lookup.members(type), lookup.members(input)]);
    const isComparable = members.some((member) => isPresent(member) && (given.includes(member) || isPrimitive(member)));
    if (isComparable && given.some((member) => isPresent(member) && !members.includes(member))) {
      const fitting = await Promise.all(members.map((member) => lookup.checker.isTypeAssignableTo(member, input)));
      return fitting.includes(false) ? undefined : members;
    }
    const takesNull = members.some(isNull) || !given.some(isNull);
    return taken.filter((each) => isPresent(each) || (isNull(each) ? takesNull : members.some(isUndefined)));
  }

  #validator({ value, gives, path, presence, siblings, pickedDepth }: SchemaOrigin): SchemaValidator {
    const reference = this.#references.toValue(value!);
    return { kind: "schema", reference, gives, ...(path.length > 0 && { path }), presence, siblings, pickedDepth };
  }
}

/** What doc comments say inside a schema's own source. */
async function commentsOn(hints: HintReader, { node, path, symbol }: SchemaOrigin): Promise<TypeSyntax> {
  if (path.length === 0) return hints.giveUp({ node, scope: new Map() });
  const [declaration] = await hints.lookup.declarations(symbol);
  return declaration ? unsure(await hintOfAccepted(hints, declaration)) : UNKNOWN;
}

/** The hint for a reader that runs no schemas. It then finds each property's comments from its declaration. */
export async function withoutSchemas(hints: HintReader, hint: TypeSyntax): Promise<TypeSyntax> {
  if (!hint.some((branch) => originsOf(branch).length > 0)) return hint;
  const branches = hint.map(async (branch): Promise<Branch> => {
    const [origin] = originsOf(branch);
    if (!origin || branch.parts.length > 1) return branch;
    const [stopped] = origin.path.length === 0 ? await commentsOn(hints, origin) : [];
    return { ...branch, parts: [], instance: undefined, lost: stopped?.lost ?? branch.lost };
  });
  return Promise.all(branches);
}

export function lostSchema(written: ast.Node | undefined): ShapeProblem {
  const from = written ? `the schema in ${quote(written)}` : "a schema";
  const remedy =
    "Write it as `z.infer<typeof schema>` or the like, for a schema in a variable, or pass that as `input`.";
  return (subject, source) => ({
    ...source,
    message: `The type of ${subject} comes from ${from} in a way that cannot be followed, so its rules would not run. ${remedy}`,
  });
}

function otherLibrary(written: ast.Node): ShapeProblem {
  const remedy =
    "Pass the schema as `input`, as a JSON Schema or a Standard Schema. If it states no rules, write the type out.";
  return (subject, source) => ({
    ...source,
    message: `The type of ${subject} comes from ${quote(written)}, a schema that cannot be run from its type, so its rules would be lost. ${remedy}`,
  });
}
