/** Finds the comments that belong to a declaration, and the constraints in comments that belong to none. */
import * as ast from "typescript/ast";
import type { Diagnostic } from "../../schema/signature.js";
import { type Constraint, CONSTRAINT_TAG, isConstraintLike, readConstraint } from "./constraints.js";
import { defaultTag, type DocComment, parseDocComment } from "./doc-comment.js";
import { removedTagFaults } from "./removed-tags.js";
import { weakMemo } from "../memo.js";
import { markerOf } from "../markers.js";
import { isInstalled, isPlatform } from "../packages.js";
import { fieldsOf, findAll, isAlias, nameOf, sourceOf } from "../syntax.js";

/** What the comments on one declaration say. */
export interface DocAnnotation {
  /** The declared name. */
  name?: string;
  description?: string;
  parameters?: DocComment["parameters"];
  default?: string;
  constraints: Constraint[];
  faults: Diagnostic[];
  /** The faults are about a name that cannot be resolved, so the checker's type means nothing. */
  isUnresolved?: true;
  /** The declaration is one of this library's type tags, whose comments are about the tag and not the value. */
  library?: "typia" | "deepkit";
  /** The property may be sent in, but never back. */
  isWriteOnly?: true;
}

interface Comment {
  start: number;
  text: string;
}

const COMMENT = /\/\/.*|\/\*[^]*?\*\//g;
const TAG_LIBRARY = /\/node_modules\/@?(typia|deepkit)\//;
const ABOUT_SOMETHING_ELSE = /@(?:file|fileoverview|license|packageDocumentation|typedef|callback|import)\b/;

export const noteOf = weakMemo((node: ast.Node): DocAnnotation => {
  const { fileName } = node.getSourceFile();
  const note: DocAnnotation = { name: nameOf(node), constraints: [], faults: [] };
  if (isPlatform(fileName) || markerOf(node)) return note;
  const library = isAlias(node) ? (TAG_LIBRARY.exec(fileName)?.[1] as DocAnnotation["library"]) : undefined;
  if (library) return { ...note, library };
  note.faults.push(...removedTagFaults(node));
  for (const { start, text } of docCommentsOf(node)) {
    const doc = parseDocComment(text);
    const description = isTagged(node) ? [...doc.parameters.values()][0] : doc.description;
    Object.assign(note, { description: description ?? note.description, parameters: doc.parameters });
    note.default = defaultTag(doc) ?? note.default;
    if (doc.tags.some((tag) => /^writeOnly$/i.test(tag.name) && tag.text !== "false")) note.isWriteOnly = true;
    for (const tag of doc.tags.filter(({ name }) => isConstraintLike(name))) {
      const read = readConstraint(tag.name, tag.text, sourceOf(node, start + text.indexOf(`@${tag.name}`)));
      if ("value" in read) note.constraints.push(read);
      // A package's tags were written for other tools, and the author cannot mend them.
      else if (!isInstalled(fileName)) note.faults.push(read);
    }
  }
  return note;
});

function commentsIn(text: string, start: number, end: number): Comment[] {
  return [...text.slice(start, end).matchAll(COMMENT)].map((match) => ({ start: start + match.index, text: match[0] }));
}

/** Read from the text, because TypeScript drops a doc comment that shares its line with `{`. */
function docCommentsOf(node: ast.Node): Comment[] {
  if (node.kind === ast.SyntaxKind.JSTypeAliasDeclaration || isTagged(node)) return [taggedComment(node)];
  if (node.flags & ast.NodeFlags.Reparsed) return [];
  const host = commentHost(node);
  const { text } = host.getSourceFile();
  const start = host.getStart();
  return commentsIn(text, host.pos, start).filter((comment) => {
    const isPragma = comment.start === 0 && /@format\s*\*/.test(comment.text);
    const isDoc = /^\/\*\*[^/]/.test(comment.text) && !isPragma && !ABOUT_SOMETHING_ELSE.test(comment.text);
    return isDoc && !trailsPrevious(text, host.pos, comment, start);
  });
}

function commentHost(node: ast.Node): ast.Node {
  if (ast.isVariableDeclaration(node) && ast.isVariableDeclarationList(node.parent)) {
    return node.parent.declarations[0] === node ? node.parent.parent : node;
  }
  const isAssigned = ast.isBinaryExpression(node.parent) && node.parent.left === node;
  return isAssigned ? node.parent : node;
}

/** Whether a comment ends the line of the member before, and so is not about the one at `next`. */
function trailsPrevious(text: string, previousEnd: number, comment: Comment, next: number): boolean {
  if (previousEnd === 0 || /[{([]/.test(text.charAt(previousEnd - 1))) return false;
  const lineBreak = text.slice(previousEnd, next).indexOf("\n");
  return lineBreak >= 0 && previousEnd + lineBreak >= comment.start + comment.text.length;
}

/** In JavaScript, a `@typedef` and its properties lie inside one comment, where each owns the text up to the next. */
const isTagged = (node: ast.Node) => node.flags & ast.NodeFlags.Reparsed && ast.isPropertySignatureDeclaration(node);

function taggedComment(node: ast.Node): Comment {
  const { text } = node.getSourceFile();
  const opening = text.lastIndexOf("/**", node.pos) + 3;
  const start = isAlias(node) && !text.slice(opening, node.pos).includes("@typedef") ? opening : node.pos;
  const [own = ""] = text
    .slice(node.pos, text.indexOf("*/", node.pos))
    .split(/(?<!^)@(?:typedef|prop|property|param)\s/, 1);
  return { start: start - 4, text: `/** ${text.slice(start, node.pos)}${own} */` };
}

/** TypeScript ends a `@typedef` at the first tag that is no `@property`, and drops the properties after it. */
function droppedProperties(alias: ast.Node): Diagnostic[] {
  const { text } = alias.getSourceFile();
  const [rest = ""] = text.slice(alias.end, text.indexOf("*/", alias.pos)).split(/@(?:typedef|callback)\s/, 1);
  const offset = rest.search(/@prop(?:erty)?\s/);
  if (offset < 0) return [];
  const remedy = "Keep the @property tags together, and put a constraint on a @typedef of its own.";
  return [
    {
      ...sourceOf(alias, alias.end + offset),
      message: `This @property follows another tag, so it is not read. ${remedy}`,
    },
  ];
}

const holdsConstraints = (node: ast.Node): node is ast.Node =>
  isAlias(node) ||
  ast.isParameterDeclaration(node) ||
  ast.isPropertySignatureDeclaration(node) ||
  ast.isPropertyDeclaration(node) ||
  ast.isIndexSignatureDeclaration(node) ||
  ast.isNamedTupleMember(node);

const isText = (node: ast.Node): node is ast.Node =>
  node.kind >= ast.SyntaxKind.FirstLiteralToken && node.kind <= ast.SyntaxKind.LastTemplateToken;

/** Faults for constraints inside a type's declaration or a function's head that are attached to nothing. */
export const strayConstraints = weakMemo((node: ast.Node): Diagnostic[] => {
  const { text, fileName } = node.getSourceFile();
  const { body } = fieldsOf(node);
  const end = body?.pos ?? node.end;
  if (isInstalled(fileName)) return [];
  if (node.flags & ast.NodeFlags.Reparsed) return isAlias(node) ? droppedProperties(node) : [];
  if (!CONSTRAINT_TAG.test(text.slice(node.pos, end))) return [];

  const inHead = (each: ast.Node) => each !== body;
  const holders = [node, ...findAll(node, holdsConstraints, inHead)];
  const attached = new Set(holders.flatMap(docCommentsOf).map(({ start }) => start));
  // Comments are looked for between literals, whose text may look like one.
  const literals = findAll(node, isText, inHead).filter((each) => each.pos >= node.pos && each.end <= end);
  const starts = [node.getStart(), ...literals.map((each) => each.end)];
  return starts
    .flatMap((start, index) => commentsIn(text, start, literals[index]?.getStart() ?? end))
    .filter(({ start }) => !attached.has(start))
    .flatMap((comment) => {
      const tag = parseDocComment(comment.text).tags.find(({ name }) => isConstraintLike(name));
      return tag ? [misplaced(tag.name, sourceOf(node, comment.start))] : [];
    });
});

export function misplaced(tag: string, source: Constraint["source"], example?: string): Diagnostic {
  const remedy = example
    ? `Move it to where the argument is declared, as in \`${example}\`.`
    : "Put it in a /** … */ comment just before the parameter, property or type alias that it constrains.";
  return { ...source, message: `@${tag} is misplaced, so nothing would enforce it. ${remedy}` };
}
