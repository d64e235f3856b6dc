/** Compiles one function, or the `T` of `elicit<T>`, into a `Signature`. */
import * as ast from "typescript/ast";
import {
  type Checker,
  ObjectFlags,
  type Signature as CheckerSignature,
  type Type as CheckerType,
} from "typescript/async";
import { withoutRequestOptions } from "../schema/request-options.js";
import type { Diagnostic, Parameter, Signature, Source } from "../schema/signature.js";
import { clashingNames, combinations } from "../schema/spreading.js";
import { asksFirst } from "./asks-first.js";
import { reaches } from "../schema/types.js";
import { implementationOf, type CallableOrigin, slotsOf } from "./callable.js";
import { Graph, type RootChild } from "./shapes/graph.js";
import { TypeArguments } from "./hints/type-arguments.js";
import { type TypeSyntax, isKnown, UNKNOWN } from "./hints/hint.js";
import { HintReader } from "./hints/reader.js";
import { hintOfReturn } from "./hints/inferred.js";
import { type ImplementingFunction, Implementations } from "./implementations.js";
import { isUndefined, Lookup } from "./lookup.js";
import { lostArgumentRule, lostResultRule } from "./lost-rules.js";
import { misplacedConstraints } from "./comments/misplaced.js";
import { noteOf } from "./comments/notes.js";
import { isAboutConstraint, joinOverloads } from "./overloads.js";
import { draftResult, type ResultDraft } from "./results.js";
import { isInstalled } from "./packages.js";
import { DECORATED, draftParameter, type ParameterOwner, spread } from "./parameters.js";
import { Provisions, type ProvisionSources } from "./provisions.js";
import { ShapeReader } from "./shapes/reader.js";
import { faultAt, fieldsOf, parametersOf, quote, sourceOf } from "./syntax.js";
import { References } from "./validators/references.js";

/** A handler that a framework calls with one input, which it has checked itself. */
export interface Procedure {
  name: string;
  input: CheckerType;
  /** Only its return type is read. */
  resolver: CheckerSignature;
  /** Where its comments and its written return type may be. */
  declarations: ast.Node[];
  source: Source;
}

export class SignatureReader {
  readonly lookup: Lookup;
  readonly implementations: Implementations;
  readonly references: References;
  readonly provisions: Provisions;
  readonly #hints: HintReader;
  readonly #inputs: ShapeReader;
  /** For inputs whose schemas a framework runs. */
  readonly #plainInputs: ShapeReader;
  readonly #outputs: ShapeReader;

  /** @param sources The author's files that are loaded. */
  constructor(checker: Checker, sources: () => Promise<ast.SourceFile[]>, provided: ProvisionSources) {
    this.lookup = new Lookup(checker);
    this.implementations = new Implementations(this.lookup, sources);
    this.references = new References(this.lookup);
    this.provisions = new Provisions(this.lookup, provided);
    this.#hints = new HintReader(this.lookup);
    this.#inputs = new ShapeReader(this.#hints, "input", this.references);
    this.#plainInputs = new ShapeReader(this.#hints, "input");
    this.#outputs = new ShapeReader(this.#hints, "output", this.references);
  }

  /** @param at Where the function is handed over, for faults that have no better place. */
  async ofFunction(type: CheckerType, origin: CallableOrigin, at: ast.Node): Promise<Signature> {
    try {
      const served = await this.#function(type, origin, at);
      return isBeyondFilling(served.faults) ? served : await this.#checkedAgainstImplementations(served, type, origin);
    } catch (error) {
      // If TypeScript's process has died, this call throws too. That failure must not be cached as a fault in the source.
      await this.lookup.checker.typeToString(type);
      const message = `The types of ${quote(at)} could not be read (${error instanceof Error ? error.message : String(error)}). Give it simpler types, or an \`input\` schema.`;
      return { ...(origin.name && { name: origin.name }), parameters: [], faults: [faultAt(at, message)] };
    }
  }

  /** Only the declared types are served, so an implementation that states more than they do stops start-up. */
  async #checkedAgainstImplementations(
    served: Signature,
    type: CheckerType,
    origin: CallableOrigin,
  ): Promise<Signature> {
    const { lookup } = this;
    const signatureOf = async (each: CheckerType) =>
      (await lookup.signatures(await lookup.checker.getNonNullableType(each)))[0];
    const signature = await signatureOf(type);
    const implementations = await this.implementations.of(origin, await signature?.declaration?.resolve());
    if (implementations.length === 0) return served;
    const wrapped = origin.argument && (await signatureOf(await lookup.typeAt(origin.argument)));
    const passesResultOn = !wrapped || (await wrapped.getReturnType()) === (await signature?.getReturnType());
    const offset = origin.wrapped ? origin.wrapped.length - served.parameters.length : 0;

    const faults = [...(served.faults ?? [])];
    const returnFaults = [...(served.returnFaults ?? [])];
    for (const implementation of implementations) {
      const own = await this.#function(implementation.type, implementation.origin, implementation.declaration);
      const argument = lostArgumentRule(served, own, offset);
      if (argument) faults.push(lostRuleFault(served, implementation, argument));
      // Its other faults, such as a rest parameter, do not matter, since its own signature is not served.
      faults.push(...(own.faults ?? []).filter(isAboutConstraint));
      const result = passesResultOn && !isGeneric(implementation) && lostResultRule(served, own);
      if (result) returnFaults.push(lostRuleFault(served, implementation, result));
    }
    return compact({ ...served, asksFirst: undefined, faults, returnFaults });
  }

  async #function(type: CheckerType, origin: CallableOrigin, at: ast.Node): Promise<Signature> {
    const { name, unfixed } = origin;
    const refuse = (fault: Diagnostic): Signature => ({
      ...(name && { name }),
      parameters: [],
      source: sourceOf(at),
      faults: [fault],
    });
    if (unfixed) return refuse(faultAt(at, unfixedMessage(unfixed)));
    const [signature, ...overloads] = await this.lookup.signatures(await this.lookup.checker.getNonNullableType(type));
    if (!signature) {
      this.lookup.hasUnresolved ||= type.isErrorType();
      const remedy = "Check its import, or wrap it in a function with typed parameters.";
      return refuse(
        faultAt(
          at,
          `The parameters of ${quote(at)} are unknown, as its type is \`${await this.lookup.text(type)}\`. ${remedy}`,
        ),
      );
    }
    if (overloads.length === 0) return compact(joinOverloads([await this.#overload(signature, origin, at)]));

    const all = [signature, ...overloads];
    const declared: (ast.Node | undefined)[] = await Promise.all(all.map(async (each) => each.declaration?.resolve()));
    const implementation = await implementationOf(this.lookup, declared[0]);
    const outer = origin.declarations.filter((each) => !declared.includes(each) && each !== implementation);
    const compiled = all.map((each, index) => {
      const own = [implementation, declared[index]].filter((node) => node !== undefined);
      // The names of a wrapped function's parameters are known only for its first overload.
      return this.#overload(
        each,
        { ...origin, wrapped: undefined, declarations: [...outer, ...own] },
        at,
        implementation,
      );
    });
    return compact(joinOverloads(await Promise.all(compiled)));
  }

  /**
   * One call signature, compiled once for each branch of its destructured unions.
   * @param implementation The body behind overloads, whose comment counts only where the overload's says nothing.
   */
  async #overload(
    signature: CheckerSignature,
    origin: CallableOrigin,
    at: ast.Node,
    implementation?: ast.Node,
  ): Promise<Signature[]> {
    const { name } = origin;
    const label = name ? `\`${name}\`` : "the function";
    const declaration = await signature.declaration?.resolve();
    const declarations = [...new Set([...origin.declarations, ...(declaration ? [declaration] : [])])];
    const home = declarations.findLast((each) => origin.declarations.includes(each) && isEditable(each)) ?? at;
    const notes = declarations
      .toSorted((a, b) => Number(a === implementation) - Number(b === implementation))
      .map(noteOf);
    const description = notes.find((note) => note.description)?.description;
    const docs = new Map(notes.toReversed().flatMap((note) => [...(note.parameters ?? [])]));
    const typeArguments = new TypeArguments(this.#hints);
    const member = declaration && ast.isPropertyAssignment(declaration.parent) ? declaration.parent : undefined;
    for (const node of [origin.holder, at, origin.argument, ...origin.declarations, member])
      await typeArguments.follow(node);
    const owner: ParameterOwner = { label, docs, source: sourceOf(home), typeArguments };
    const bodies = await this.#bodies(signature, origin, declarations, owner);
    const misplaced = await misplacedConstraints(this.lookup, declarations.filter(isEditable));
    // A wrapper around the function may have effects of its own.
    const isBare = declaration && origin.declarations.includes(declaration) && !origin.argument && !origin.wrapped;
    return bodies.map((body) => {
      const faults = distinct([...misplaced, ...body.faults], owner.source);
      const returnFaults = distinct(body.returnFaults, owner.source);
      const context = body.parameters.findIndex(({ kind }) => kind === "context");
      const asks = (isBare && context >= 0 && asksFirst(declaration, context)) || undefined;
      return compact({ name, description, ...body, asksFirst: asks, source: owner.source, faults, returnFaults });
    });
  }

  async ofElicitation(node: ast.Node): Promise<Signature> {
    const source = sourceOf(node);
    const root = {
      ...(await this.#inputs.child("", await this.lookup.typeAt(node), await this.#hints.read(node))),
      source,
    };
    const graph = new Graph();
    await graph.load([root]);
    const faults = graph.faults(root, (path) => (path ? `\`${path.slice(1)}\` in ${quote(node)}` : quote(node)));
    const [first, ...others] = spread(graph, root) ?? [];
    const parameter = others.length === 0 ? first : undefined;
    if (!parameter && faults.length === 0) {
      faults.push(
        faultAt(node, `A form needs an object type, which ${quote(node)} is not. Write \`elicit<{ answer: … }>\`.`),
      );
    }
    return compact({
      parameters: parameter ? [parameter] : [],
      ...sharedParts(graph),
      source,
      faults: distinct(faults, source),
    });
  }

  /** Its one parameter is named `input`, and is left out where the procedure takes nothing. */
  async ofProcedure({ name, input, resolver, declarations, source }: Procedure): Promise<Signature> {
    const label = `\`${name}\``;
    const owner: ParameterOwner = { label, docs: new Map(), source, typeArguments: new TypeArguments(this.#hints) };
    const all = await this.lookup.members(input);
    const members = all.filter((each) => !isUndefined(each));
    const [read, result] = await Promise.all([
      members.length > 0 ? this.#plainInputs.union(members, UNKNOWN) : undefined,
      this.#result(resolver, declarations, owner),
    ]);
    const root = read && { read, step: "input", source };
    const graph = new Graph();
    await graph.load([root, ...result.roots].filter((each) => each !== undefined));
    const faultsIn = (each: RootChild | undefined) =>
      distinct(each ? graph.faults(each, (path) => `\`${path}\` of ${label}`) : [], source);
    const [faults, returnFaults] = [faultsIn(root), result.roots.flatMap(faultsIn)];
    const type = root && faults.length === 0 ? graph.type(root) : undefined;
    const optional = members.length < all.length || type?.kind === "any" || undefined;
    return compact({
      name,
      description: declarations.map(noteOf).find((note) => note.description)?.description,
      parameters: [type ? { kind: "named", name: "input", type, optional } : { kind: "omitted" }],
      returns: returnFaults.length === 0 ? result.finish(graph) : undefined,
      written: true,
      ...result.traits,
      ...sharedParts(graph),
      source,
      faults,
      returnFaults,
    });
  }

  async #bodies(signature: CheckerSignature, origin: CallableOrigin, declarations: ast.Node[], owner: ParameterOwner) {
    const { wrapped } = origin;
    const own = await slotsOf(this.lookup, signature);
    const implemented = parametersOf(declarations.find((each) => fieldsOf(each).body));
    const slots = own.map((slot, index) => {
      const inner = wrapped?.[wrapped.length - own.length + index];
      if (inner) return { ...slot, name: inner.name, declaration: inner.declaration };
      return implemented[index] === slot.declaration ? slot : { ...slot, implementation: implemented[index] };
    });
    const [drafts, result] = await Promise.all([
      Promise.all(
        slots.map(async (slot) =>
          origin.decorated?.includes(slot.declaration!) ? DECORATED : draftParameter(this.#inputs, slot, owner),
        ),
      ),
      this.#result(signature, declarations, owner),
    ]);
    const roots = drafts.flatMap((draft) => draft.root ?? []);
    const graph = new Graph();
    await graph.load([...roots, ...result.roots]);

    const faults = roots.flatMap((each) =>
      graph.argumentFaults(
        each,
        (path) => `${path ? `\`${path.replace(/^\./, "")}\`` : "the destructured parameter"} in ${owner.label}`,
      ),
    );
    const returnFaults = result.roots.flatMap((root) =>
      graph.faults(root, (path) => `${path === "result" ? "the result" : `\`${path}\``} of ${owner.label}`),
    );
    const alternatives: Parameter[][] = [];
    for (const finished of drafts.map((draft) => draft.finish(graph))) {
      alternatives.push(["fault" in finished ? finished.parameter : finished].flat());
      if ("fault" in finished) faults.push(finished.fault);
    }
    const lists = combinations(alternatives);
    faults.push(...lists.flatMap((parameters) => nameClashes(parameters, owner)));
    const returns = returnFaults.length === 0 ? result.finish(graph) : undefined;
    // A generic wrapper always writes a return type, so only the wrapped function's counts.
    const callables = declarations.filter((each) => fieldsOf(each).parameters).slice(0, wrapped ? 1 : undefined);
    const written =
      callables.some((each) => fieldsOf(each).type) ||
      (returns && reaches(returns, graph.definitions, (type) => "decorated" in type || "response" in type)) ||
      undefined;
    const shared = { returns, written, ...result.traits, ...sharedParts(graph), faults, returnFaults };
    const isOwn = origin.declarations.some((each) => fieldsOf(each).body && isEditable(each));
    const fromPackage = slots.map(({ declaration }) => declaration !== undefined && !isEditable(declaration));
    const bodies = lists.map(async (parameters) => {
      const body = { parameters, ...shared };
      if (isBeyondFilling(faults)) return body;
      const offered = isOwn
        ? body
        : { ...body, ...withoutRequestOptions(body, (position) => fromPackage[position]!, result.isAsync) };
      return this.provisions.annotate(offered, signature, slots, owner.label);
    });
    return Promise.all(bodies);
  }

  async #result(signature: CheckerSignature, declarations: ast.Node[], owner: ParameterOwner): Promise<ResultDraft> {
    const last = declarations.at(-1);
    const source = last && !isEditable(last) ? sourceOf(last) : owner.source;
    return draftResult(this.#outputs, signature, await this.#returnHint(declarations, owner), source);
  }

  /** Tries the signature's own declaration first. A generic wrapper declares only `R`, so the wrapped function is next. */
  async #returnHint(declarations: ast.Node[], { typeArguments }: ParameterOwner): Promise<TypeSyntax> {
    for (const callable of declarations.filter((each) => fieldsOf(each).parameters).reverse()) {
      const hint = await hintOfReturn(this.#hints, callable, typeArguments.at(callable));
      if (isKnown(hint) || hint.some(({ lost }) => lost)) return hint;
    }
    return UNKNOWN;
  }
}

export const unfixedMessage = (node: ast.Node): string =>
  `The source does not say which function ${quote(node)} is, so its parameters are unknown. ` +
  "Pass each function by its own name, or all of them at once as `server.tools({ first, second })`. " +
  "A helper declares the parameter that it passes on as `Compiled<F>`.";

const isBeyondFilling = (faults: Diagnostic[] = []) => faults.some(({ argument }) => argument === undefined);

const isEditable = (node: ast.Node) => !isInstalled(node.getSourceFile().fileName);

/** A type parameter is read as its constraint, which would seem to cut a result down. */
const isGeneric = ({ type, declaration, origin }: ImplementingFunction) =>
  origin.declarations.some((each) => fieldsOf(each).typeParameters) ||
  (fieldsOf(declaration.parent).typeParameters !== undefined &&
    !(type.isObjectType() && type.objectFlags & ObjectFlags.Instantiated));

function lostRuleFault({ name, source }: Signature, { declaration }: ImplementingFunction, path: string): Diagnostic {
  const declared = source ? ` (${source.file}:${source.line})` : "";
  return faultAt(
    declaration,
    `This implementation of ${name ? `\`${name}\`` : "the function"} is stricter about \`${path}\` than the type that it is registered through${declared}, so that would not be enforced. ` +
      "Register it through its own type, or write the same constraints and types in that one.",
  );
}

function nameClashes(parameters: Parameter[], { label, source }: ParameterOwner): Diagnostic[] {
  return clashingNames(parameters).map((name) => ({
    ...source,
    message: `Two arguments of ${label} would be called \`${name}\`. Rename one, or do not destructure.`,
  }));
}

const sharedParts = (graph: Graph) => ({
  definitions: Object.keys(graph.definitions).length > 0 ? { ...graph.definitions } : undefined,
  omitted: [...graph.omitted],
});

/** Drops repeats, and moves a fault in a package to the author's line, where it can be mended. */
function distinct(faults: Diagnostic[], home: Source): Diagnostic[] {
  const placed = faults.map((fault) =>
    isInstalled(fault.file) && !isInstalled(home.file)
      ? { ...home, message: `${fault.message} As it is declared in a package, wrap it in a function of your own.` }
      : fault,
  );
  return [...new Map(placed.map((fault) => [JSON.stringify(fault), fault])).values()];
}

/** Leaves out what is absent or empty, as this data is cached and bundled. */
function compact(signature: Signature): Signature {
  const isEmpty = (value: unknown) => value === undefined || (Array.isArray(value) && value.length === 0);
  const entries = Object.entries(signature).filter(([key, value]) => key === "parameters" || !isEmpty(value));
  return Object.fromEntries(entries) as unknown as Signature;
}
