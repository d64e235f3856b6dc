/** Reads what a function's return type says of its result. */
import type * as ast from "typescript/ast";
import { type Signature as CheckerSignature, type Type as CheckerType, TypeFlags } from "typescript/async";
import type { Signature, Source, Type } from "../schema/signature.js";
import type { TypeSyntax } from "./hints/hint.js";
import { returnedValues } from "./hints/inferred.js";
import { isUndefined, type Lookup } from "./lookup.js";
import { errorKind } from "./shapes/errors.js";
import type { Graph, RootChild } from "./shapes/graph.js";
import { isContent } from "./shapes/objects.js";
import { absorbedResults } from "./shapes/open-results.js";
import type { TypeReader } from "./shapes/shape.js";
import { unionOf } from "./shapes/union.js";
import { awaitedMembers, isDeclared, structuredTypes, unwrapHint, unwrapTypes } from "./shapes/wrappers.js";
import { fieldsOf } from "./syntax.js";

/** A result whose types are still to be loaded into the graph. */
export interface ResultDraft {
  roots: RootChild[];
  traits: Pick<Signature, "content" | "wrapped" | "yields" | "structured">;
  /** The function may return a promise. */
  isAsync: boolean;
  finish(graph: Graph): Type | undefined;
}

export async function draftResult(
  reader: TypeReader,
  signature: CheckerSignature,
  written: TypeSyntax,
  source: Source,
): Promise<ResultDraft> {
  const { lookup } = reader;
  const [declared, callable] = await Promise.all([signature.getReturnType(), signature.declaration?.resolve()]);
  const inferred = await awaitedMembers(lookup, declared);
  const types = (await absorbedResults(lookup, inferred, callable)) ?? inferred;
  const found = await unwrapTypes(lookup, types, isSeenToReturn(callable));
  const hints = await unwrapHint(written, found);

  const parts = await Promise.all(found.members.map((type) => partOf(lookup, type)));
  const structured = parts.some((part) => part.structured && isDeclared(part.structured)) || undefined;
  const data = [...new Set(parts.flatMap((part) => (structured && part.structured) || part.data))];
  const yieldsContent = found.items !== undefined && (await areContent(lookup, found.items));
  const content =
    yieldsContent || parts.some((part) => part.isContent && !(structured && part.structured)) || undefined;

  const root = async (step: string, members: CheckerType[], hint: TypeSyntax): Promise<RootChild> => ({
    read: await reader.union(members, hint),
    step,
    source,
    isResult: true,
  });
  const items =
    found.items && !yieldsContent ? await root("result[]", [...new Set(found.items)], hints.items) : undefined;
  const isVoid = items ? data.length === 0 : data.every(isUndefined);
  const value = isVoid ? undefined : await root("result", data, hints.members);
  const yields = found.items ? (found.hasProgress ? undefined : "list") : found.hasProgress && "progress";
  const wrapped = found.hasResult ?? found.hasProgress ?? (found.items && true);
  return {
    roots: [value, items].filter((each) => each !== undefined),
    traits: { content, wrapped, yields, structured },
    isAsync: declared !== undefined && (await lookup.members(declared)).some((type) => !inferred.includes(type)),
    finish(graph) {
      const own = value && graph.type(value);
      if (!items) return own;
      const list: Type = { kind: "array", items: graph.type(items)! };
      return own ? unionOf([list, ...(own.kind === "union" ? own.options : [own])]) : list;
    },
  };
}

function isSeenToReturn(callable: ast.Node | undefined): boolean {
  const isGenerator = (callable as ast.FunctionDeclaration | undefined)?.asteriskToken !== undefined;
  return isGenerator && !fieldsOf(callable).type && returnedValues(callable).length > 0;
}

/** What one branch of a return type adds to the result. */
async function partOf(lookup: Lookup, type: CheckerType) {
  const items = type.isObjectType() && (await lookup.isArray(type)) ? await type.getNumberIndexType() : undefined;
  const isContent = await areContent(lookup, items ? await lookup.members(items) : [type]);
  // An error that is the whole result is thrown, so it is no part of the output schema.
  const isError = type.isObjectType() && (await errorKind(lookup, type)) === "instance";
  const structured = isContent ? await structuredTypes(lookup, type) : undefined;
  return { isContent, structured, data: isContent || isError ? [] : [type] };
}

/** Content, which may have strings beside it. */
async function areContent(lookup: Lookup, types: readonly CheckerType[]): Promise<boolean> {
  const others = types.filter(({ flags }) => !(flags & TypeFlags.StringLike));
  const verdicts = await Promise.all(others.map((each) => isContent(lookup, each)));
  return verdicts.length > 0 && !verdicts.includes(false);
}
