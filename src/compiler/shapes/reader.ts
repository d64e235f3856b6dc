/** Turns the checker's types into shapes, with what the hints add. */
import { type Type as CheckerType, TypeFlags } from "typescript/async";
import type { Type } from "../../schema/signature.js";
import { type Constraint, constrain, fits, isImplied, misfit } from "../comments/constraints.js";
import { containerShape } from "./containers.js";
import { constraintsOf, hasSchema, type TypeSyntax, isKnown, keyOf } from "../hints/hint.js";
import type { HintReader } from "../hints/reader.js";
import { isUndefined, type Lookup, unresolvedMessage } from "../lookup.js";
import { idOf, lazy, remember } from "../memo.js";
import type { DocAnnotation } from "../comments/notes.js";
import { objectShape } from "./objects.js";
import { isObject, openResult } from "./open-results.js";
import { type UnionMember, pairOptions } from "../hints/options.js";
import { isInstalled } from "../packages.js";
import { brandOf, primitiveShape } from "./primitives.js";
import { ANY, type Child, type ShapeProblem, problemsOf, type Shape, type TypeReader, unfit } from "./shape.js";
import { quote } from "../syntax.js";
import { unionOf } from "./union.js";
import type { References } from "../validators/references.js";
import { lostSchema, SchemaShapes, withoutSchemas } from "../validators/schemas.js";
import { deepkitProblems, withTypiaTags } from "../validators/library-rules.js";

export class ShapeReader implements TypeReader {
  readonly lookup: Lookup;
  readonly hints: HintReader;
  readonly isInput: boolean;
  readonly references: References | undefined;
  /** Only an argument's schema runs. A result has the type of what a schema gives, which the schema need not take. */
  readonly #schemas: SchemaShapes | undefined;
  readonly #unions = new Map<string, Promise<Child["read"]>>();
  readonly #shapes = new Map<string, Child["read"]>();

  constructor(hints: HintReader, direction: "input" | "output", references?: References) {
    this.lookup = hints.lookup;
    this.hints = hints;
    this.isInput = direction === "input";
    this.references = references;
    this.#schemas =
      this.isInput && references ? new SchemaShapes(new ShapeReader(hints, "input"), references) : undefined;
  }

  async child(step: string, type: CheckerType, hint: TypeSyntax): Promise<Child> {
    return { step, read: await this.union(await this.lookup.members(type), hint) };
  }

  /** Equal types that are written alike get the same shape, which is how recursion ends. */
  union(members: readonly CheckerType[], hint: TypeSyntax): Promise<Child["read"]> {
    if (hint.length === 1) return this.#union(members, hint);
    const key = `${members.map(({ id }) => id).join()} ${hint.map(idOf).join()}`;
    return remember(this.#unions, key, () => this.#union(members, hint));
  }

  async #union(members: readonly CheckerType[], written: TypeSyntax): Promise<Child["read"]> {
    const split = hasSchema(written) ? await this.#schemas?.split(members, written) : undefined;
    const hint = split?.hint ?? (await withoutSchemas(this.hints, written));
    const validated = split?.reads ?? [];
    // In `Email | "me"`, the checker's one `string` stands for both.
    const options = (await pairOptions(this.hints, members, hint)).filter(
      (option) =>
        !split?.claimed.has(option.type) || option.hint.some(({ parts, unsure }) => parts.length > 0 && !unsure),
    );
    const common = commonNote(options);
    const objectCount = members.filter(isObject).length;
    const opened = await Promise.all(
      options.map(async (option) =>
        this.isInput ? undefined : openResult(this.lookup, option.type, isKnown(option.hint), objectCount === 1),
      ),
    );
    const keys = await Promise.all(
      options.map(async (option, index) => `${await this.#key(option, common)}/${opened[index]?.kind}`),
    );
    const reads = options.map((option, index) =>
      this.#once(keys[index] ?? "", () => this.#option(option, common, opened[index])),
    );
    const notes = hint.flatMap((branch) => branch.notes);
    const faults = [...new Set(notes.flatMap((note) => note.faults))];
    const key = `${keys.join(" ")} ${validated.map(idOf).join()} ${common && idOf(common)} ${faults.map(idOf).join()}`;
    return this.#once(key, async () => {
      if (notes.some((note) => note.isUnresolved)) return { type: ANY, problems: problemsOf(faults) };
      const shapes = await Promise.all(reads.map((read) => read()));
      const problems = [...problemsOf(faults), ...(await this.#misfits(options, shapes))];
      const all = [...validated, ...reads];
      if (all.length === 1 && problems.length === 0) return all[0]!();
      return {
        type: { kind: "union", options: [] },
        name: (common ?? options[0]?.hint[0]?.notes.find((note) => note.name))?.name,
        children: [...new Set(all)].map((read) => ({ read, step: "", role: "choice" })),
        complete: (_, types) => describe(unionOf(types.filter((type) => type !== undefined)), common?.description),
        problems,
      };
    });
  }

  #once(key: string, read: Child["read"]): Child["read"] {
    return remember(this.#shapes, key, () => lazy(read));
  }

  async #key({ type, hint, lost }: UnionMember, common: DocAnnotation | undefined): Promise<string> {
    const described = describingNote(hint, common);
    return `${type.id}/${hint[0]?.isPicked}/${described && idOf(described)}/${lost?.map(idOf).join()}/${await keyOf(hint)}`;
  }

  async #option(
    { type, hint, lost }: UnionMember,
    common: DocAnnotation | undefined,
    opened: Type | undefined,
  ): Promise<Shape> {
    const shape: Shape = opened ? { type: opened } : await this.#plain(type, hint);
    const [branch] = hint;
    const tagged = this.isInput ? await withTypiaTags(this.lookup, type, shape.type) : undefined;
    const constrained = constrain(tagged?.type ?? shape.type, branch ? constraintsOf(branch) : []);
    const applicable = lost?.filter((each) => "name" in each).find((each) => !each.within && fits(each, shape.type));
    const mayHaveRules = this.#schemas && !shape.children && !/^(?:enum|boolean|null|undefined)$/.test(shape.type.kind);
    const unfollowed = mayHaveRules ? lost?.find((each) => "schemaType" in each) : undefined;
    return {
      ...shape,
      name: shape.name ?? branch?.notes.findLast((note) => note.name && !note.library)?.name,
      type: describe(constrained.type, describingNote(hint, common)?.description),
      problems: [
        ...(shape.problems ?? []),
        ...(tagged?.problems ?? []),
        ...deepkitProblems(
          hint.flatMap(({ notes }) => notes),
          this.isInput,
        ),
        ...problemsOf(constrained.faults),
        ...(applicable ? [lostProblem(applicable)] : []),
        ...(unfollowed ? [lostSchema(unfollowed.schemaType)] : []),
      ],
    };
  }

  async #plain(type: CheckerType, hint: TypeSyntax): Promise<Shape> {
    if (type.isErrorType()) return this.#unresolved(hint);
    const brand = await brandOf(this.lookup, type);
    // Any number assigns to `Int`, so an `Int` that was only inferred may hold 0.5.
    if (brand)
      return { type: this.isInput || isKnown(hint) || brand.kind === "bytes" ? brand : ({ kind: brand.kind } as Type) };
    return (
      (await primitiveShape(this.lookup, type)) ??
      (await containerShape(this, type, hint)) ??
      objectShape(this, type, hint)
    );
  }

  #unresolved(hint: TypeSyntax): Shape {
    const node = hint[0]?.parts[0]?.node;
    // `Buffer` is recognised by its name, so that it works without @types/node.
    if (node?.getText() === "Buffer") return { type: { kind: "bytes", buffer: true } };
    this.lookup.hasUnresolved = true;
    if (node && isInstalled(node.getSourceFile().fileName)) {
      return unfit(`its type ${quote(node)} cannot be resolved. Install the package that declares it`);
    }
    const inferred =
      "comes from something that cannot be resolved. Write its type, or install the missing types (such as @types/node).";
    const problem: ShapeProblem = (subject, source) => ({
      ...source,
      message: node ? unresolvedMessage(`${quote(node)} of ${subject}`) : `The type of ${subject} ${inferred}`,
    });
    return { type: ANY, problems: [problem] };
  }

  /** A constraint on a union must fit one of the options that it reaches. */
  async #misfits(options: UnionMember[], shapes: Shape[]): Promise<ShapeProblem[]> {
    const unused = new Map<Constraint, CheckerType>();
    const used = new Set<Constraint>();
    for (const [index, { type, hint }] of options.entries()) {
      const shape = shapes[index];
      for (const constraint of hint.flatMap((branch) =>
        branch.unsure || branch.isPicked ? [] : constraintsOf(branch),
      )) {
        if (!shape || fits(constraint, shape.type) || isImplied(constraint, shape.type) || type.isErrorType())
          used.add(constraint);
        else if (!unused.has(constraint)) unused.set(constraint, type);
      }
    }
    const misfits = [...unused].filter(
      ([constraint]) => !used.has(constraint) && !constraint.isInherited && !isInstalled(constraint.source.file),
    );
    return Promise.all(
      misfits.map(async ([constraint, type]): Promise<ShapeProblem> => {
        const text = type.isBooleanLiteralType() ? "boolean" : await this.lookup.text(type);
        return (subject) => misfit(constraint, subject, text);
      }),
    );
  }
}

const describe = (type: Type, description: string | undefined): Type => (description ? { ...type, description } : type);

/** The declaration that a union as a whole comes from. */
function commonNote(options: UnionMember[]): DocAnnotation | undefined {
  const present = options.filter(({ type }) => !isUndefined(type) && !(type.flags & TypeFlags.Null));
  const [first = [], ...others] = present.map(({ hint }) => hint[0]?.notes ?? []);
  if (others.length === 0) return undefined;
  const shared = first.filter((note) => note.name && others.every((notes) => notes.includes(note)));
  return shared.find((note) => note.description) ?? shared[0];
}

function describingNote([branch]: TypeSyntax, common: DocAnnotation | undefined): DocAnnotation | undefined {
  const notes = branch?.notes.slice(common ? branch.notes.indexOf(common) + 1 : 0);
  return notes?.find((note) => note.description);
}

function lostProblem({ name, source: { file, line } }: Constraint): ShapeProblem {
  const remedy = "Write that type out, without the conditional or computed type.";
  return (subject, source) => ({
    ...source,
    message: `The @${name} at ${file}:${line} cannot be followed into the type of ${subject}. ${remedy}`,
  });
}
