/**
 * The checker forgets how a type was written: the order of a union, and every alias of a primitive with its
 * constraints. A `TypeSyntax`, or hint, is that lost part, read from the syntax. It never decides what a type is.
 */
import * as ast from "typescript/ast";
import type { Symbol, Type } from "typescript/async";
import type { SchemaValidator } from "../../schema/signature.js";
import type { Constraint } from "../comments/constraints.js";
import type { Lookup } from "../lookup.js";
import { idOf, memo, weakMemo } from "../memo.js";
import { type DocAnnotation, noteOf } from "../comments/notes.js";

/** What the readers of operators and members need from `HintReader`, which calls them in turn. */
export interface SyntaxReader {
  readonly lookup: Lookup;
  read(node: ast.Node | undefined, scope?: Scope, budget?: Budget): Promise<TypeSyntax>;
  declared(declaration: ast.Node, scope?: Scope, budget?: Budget): Promise<TypeSyntax>;
  bind(declaration: ast.Node, typeArguments: TypeArgument[], budget: Budget): Scope;
  giveUp(start: SyntaxPart, within?: TypeSyntax): Promise<TypeSyntax>;
}

/** The alternatives of a union, in the author's order. */
export type TypeSyntax = Branch[];

export interface Branch {
  /** The members of an intersection. There are none if the syntax could not be followed. */
  parts: SyntaxPart[];
  /** From the declarations on the way here, outermost first. */
  notes: DocAnnotation[];
  /** A use of a generic alias that is this whole branch, and that the checker can give the exact type of. */
  instance?: ast.Node;
  /** It is one outcome of a conditional or computed type, and the checker may have chosen another. */
  unsure?: boolean;
  /** A conditional type has picked it out of a union, and may have dropped the branch that a constraint was for. */
  isPicked?: true;
  /** The constraints, if any, inside syntax that could not be followed. */
  lost?: Lost[];
}

/** Type syntax that is no alias, union or intersection. */
export interface SyntaxPart {
  node: ast.Node;
  scope: Scope;
  /** The interface, class or enum that `node` names. */
  symbol?: Symbol;
  typeArguments?: TypeArgument[];
  /** The one key that stands in for `node`, which is a `keyof T` or the `K` of a mapped type. */
  key?: MemberKey;
  /** `node` is `z.infer<typeof schema>` or the like, and the part is that type or something inside it. */
  schema?: SchemaOrigin;
}

/** Where a type that is inferred from a schema value comes from. */
export interface SchemaOrigin extends Pick<SchemaValidator, "gives" | "presence" | "siblings" | "pickedDepth"> {
  node: ast.Node;
  /** The variable, and the properties that lead from it to the schema. Absent if only the schema's type is known. */
  value?: { symbol: Symbol; declaration: ast.Node; path: string[] };
  /** The way from the schema's whole type to this one. */
  path: MemberKey[];
  /** The property at the end of `path`. */
  symbol?: Symbol | undefined;
  type: Type;
  /** What the schema takes at `path`. */
  input: Type;
  /** The schema is no Standard Schema, so it cannot be run. */
  isOtherLibrary?: true;
}

/** A rule in syntax that could not be followed: a constraint, or a type that comes from a schema. */
export type Lost = Constraint | { schemaType: ast.Node; within?: undefined };

export const typeOfPart = async (lookup: Lookup, { node, schema }: SyntaxPart): Promise<Type> =>
  schema?.type ?? lookup.typeAt(node);

export const hasSchema = (hint: TypeSyntax): boolean => hint.some(({ parts }) => parts.some(({ schema }) => schema));

/** A property's name, or `null` for an index signature. */
export type MemberKey = string | null;

/** What each type parameter stands for, by its declaration. */
export type Scope = ReadonlyMap<ast.Node, TypeArgument>;

export interface TypeArgument {
  /** Read on demand, because a recursive type can be its own type argument. */
  hint: () => Promise<TypeSyntax>;
  /** The argument as it is written, which is searched for constraints if the syntax cannot be followed. */
  written?: SyntaxPart;
  constraints?: Constraint[];
}

/** How many more nodes may be read. Conditional and generic types can recurse without end. */
export interface Budget {
  left: number;
  /** Other reads await this one's cached result, so it must not await a cached result itself: that could deadlock. */
  isShared?: true;
}

export const newBudget = (): Budget => ({ left: 5000 });

export const NO_SCOPE: Scope = new Map();
export const UNKNOWN: TypeSyntax = [{ parts: [], notes: [] }];

export const leaf = (part: SyntaxPart): TypeSyntax => [{ parts: [part], notes: [] }];

export const keyLeaf = (node: ast.Node, key: MemberKey): TypeSyntax => leaf({ node, scope: NO_SCOPE, key });

export const bound = (hint: TypeSyntax): TypeArgument => ({
  hint: async () => hint,
  written: hint[0]?.parts[0],
  constraints: hint.flatMap(constraintsOf),
});

export const extend = (scope: Scope, parameter: ast.Node, binding: TypeArgument): Scope =>
  new Map([...scope, [parameter, binding]]);

export const isKnown = (hint: TypeSyntax): boolean => hint.some(({ parts }) => parts.length > 0);

export const withNotes = (hint: TypeSyntax, ...notes: DocAnnotation[]): TypeSyntax =>
  notes.length === 0 ? hint : hint.map((branch) => ({ ...branch, notes: [...notes, ...branch.notes] }));

/** Adds what the comment on a parameter or property demands, but not its description, which is not the type's. */
export function withOwnConstraints(hint: TypeSyntax, declaration: ast.Node): TypeSyntax {
  const { constraints, faults } = noteOf(declaration);
  return constraints.length + faults.length > 0 ? withNotes(hint, { constraints, faults }) : hint;
}

export const withLost = (hint: TypeSyntax, lost: Lost[] = []): TypeSyntax =>
  lost.length === 0
    ? hint
    : hint.map((branch) => ({ ...branch, lost: [...new Set([...(branch.lost ?? []), ...lost])] }));

export const unsure = (hint: TypeSyntax): TypeSyntax => hint.map((branch) => ({ ...branch, unsure: true }));

export const constraintsOf = ({ notes }: Branch): Constraint[] => [
  ...new Set(notes.flatMap((note) => note.constraints)),
];

/** The constraints that hold whichever branch is taken, `null` and `undefined` aside. */
export function sharedConstraints(hint: TypeSyntax): Constraint[] {
  const isAbsent = ({ parts: [part] }: Branch) =>
    part?.node.kind === ast.SyntaxKind.UndefinedKeyword ||
    (part && ast.isLiteralTypeNode(part.node) && part.node.literal.kind === ast.SyntaxKind.NullKeyword);
  const [first = [], ...others] = hint.filter((branch) => !isAbsent(branch)).map(constraintsOf);
  return first.filter((constraint) => others.every((each) => each.includes(constraint)));
}

/** The text of a branch that is surely one string or number. */
export function literalText({ parts: [part], unsure }: Branch): string | undefined {
  if (unsure) return undefined;
  if (typeof part?.key === "string") return part.key;
  const literal = part && ast.isLiteralTypeNode(part.node) ? part.node.literal : undefined;
  return literal && (ast.isStringLiteral(literal) || ast.isNumericLiteral(literal)) ? literal.text : undefined;
}

/** Recursive types that are intersected can multiply their branches at every level. */
const MAX_BRANCHES = 2500;

/** Distributes an intersection over the unions in it. */
export function intersect(hints: TypeSyntax[]): TypeSyntax {
  const [first = UNKNOWN, ...rest] = hints;
  return rest.reduce((all, hint) => {
    if (all.length > 1 && hint.length > 1 && all.length * hint.length > MAX_BRANCHES)
      throw new RangeError(`an intersection of unions has more than ${MAX_BRANCHES} branches`);
    return all.flatMap((left) =>
      hint.map((right) => ({
        parts: [...left.parts, ...right.parts.filter((part) => !left.parts.some((each) => isSame(each, part)))],
        notes: [...new Set([...left.notes, ...right.notes])],
        unsure: left.unsure || right.unsure,
        lost: left.lost ?? right.lost,
      })),
    );
  }, first);
}

const isSame = (first: SyntaxPart, second: SyntaxPart) =>
  first.node === second.node && first.scope === second.scope && first.key === second.key;

/** How far a key looks into type arguments. The limit makes the keys of a recursive type repeat. */
const KEY_DEPTH = 4;

/** Tells apart uses of one type that are written differently, such as `Page<Sku>` and `Page<string>`. */
export async function keyOf(hint: TypeSyntax, depth = KEY_DEPTH): Promise<string> {
  const keys = hint.map(async (branch) => {
    const parts = await Promise.all(branch.parts.map((part) => partKey(part, depth)));
    return `${constraintsOf(branch).map(idOf).join()}:${parts.join("&")}${branch.lost ? "!" : ""}`;
  });
  return (await Promise.all(keys)).join("|");
}

const partKeys = weakMemo((part: SyntaxPart) => memo((depth: number) => computePartKey(part, depth)));
const partKey = (part: SyntaxPart, depth: number) => partKeys(part)(depth);

/** A number for each key of a type. Written out, the keys of type arguments would grow exponentially with their depth. */
const shortKeys = weakMemo<object, (key: string) => number>(() => memo(() => idOf({})));

async function computePartKey(
  { node, scope, symbol, typeArguments, key, schema }: SyntaxPart,
  depth: number,
): Promise<string> {
  if (key !== undefined) return JSON.stringify(key);
  if (schema)
    return `${idOf(node)}:${schema.value && idOf(schema.value.declaration)}${JSON.stringify([schema.value?.path, schema.path])}`;
  if (ast.isKeywordTypeNode(node) || ast.isLiteralTypeNode(node)) return node.getText();
  const keys = (typeArguments ?? [...scope.values()]).map(async ({ hint, written }) =>
    depth > 0 ? keyOf(await hint(), depth - 1) : written && idOf(written.node),
  );
  return `#${shortKeys(symbol ?? node)((await Promise.all(keys)).join())}`;
}
