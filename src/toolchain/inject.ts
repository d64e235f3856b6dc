/**
 * Rewrites `query(server, fn)` to `query(server, __plainmcpAttach(fn, { json, hash }))`, which notes the signatures
 * and returns `fn`. No line is added or removed before the end of the file.
 */
import type { CallSite, CompiledArgument, CompiledFile } from "../compiler/compiled-file.js";
import { hashContent } from "../compiler/hash.js";
import { ATTACHMENTS, type CompiledCall, type Diagnostic, type Source } from "../schema/signature.js";
import { relative } from "./faults.js";
import { prologueEnd, referenceDeclarations, referenceList, type ModuleFormat, sharing } from "./references.js";
import { ENABLE_VIEWS, viewDeclarations, viewInsertions } from "./views/inject.js";

export interface InjectOptions {
  /** Paths stay absolute, for code that runs where it is compiled. */
  keepPaths?: boolean;
  /** For TypeScript that may yet be type-checked. */
  typed?: boolean;
  /** Default `source`. */
  format?: ModuleFormat;
}

type Insertion = [offset: number, text: string];

const ATTACH = "__plainmcpAttach";
const MAP_COMMENT = /\n\/\/# sourceMappingURL=\S*\s*$/;

/** Whether anything is to be put into a file. */
export function needsInjecting({ calls, exports, shared, transformer, views }: CompiledFile): boolean {
  return calls.length > 0 || Boolean(shared ?? transformer ?? views ?? exports?.references?.length);
}

/** `code` with its signatures in it, and the ways to the values that they need. */
export function inject(code: string, compiled: CompiledFile, options?: InjectOptions): string {
  const insertions: Insertion[] = [...insertionsFor(code, compiled, options), [code.length, ""]];
  return insertions.map(([offset, text], at) => code.slice(insertions[at - 1]?.[0] ?? 0, offset) + text).join("");
}

/** What to insert where, in the order of the output. */
export function insertionsFor(code: string, compiled: CompiledFile, options: InjectOptions = {}): Insertion[] {
  const attach = compiled.calls.length > 0 ? attachFunction(options) : "\n;\n";
  const { views } = compiled;
  const declarations =
    attach +
    referenceDeclarations(compiled, options.format ?? "source") +
    (views ? viewDeclarations(views, options.typed ?? false, stringLiteral) : "");
  const enabling: Insertion[] = views ? [[prologueEnd(code), ENABLE_VIEWS]] : [];
  const within = [...atCalls(compiled.calls, options), ...viewInsertions(views ?? [])].sort(([a], [b]) => a - b);
  const end = MAP_COMMENT.exec(code)?.index ?? code.length;
  return [...sharing(code, compiled), ...enabling, ...within, [end, declarations]];
}

function atCalls(calls: CallSite[], options: InjectOptions): Insertion[] {
  return calls.flatMap((call) => {
    let count = call.argumentCount;
    return call.arguments.flatMap((argument): Insertion[] => {
      const { span, index, isType } = argument;
      const attachment = attachmentOf(argument, options);
      if (attachment && span)
        return [
          [span[0], `${ATTACH}(`],
          [span[1], `, ${attachment})`],
        ];
      if (!attachment || !isType) return [];
      const skipped = (count > 0 ? ", " : "") + "void 0, ".repeat(index - count);
      count = index + 1;
      return [[call.argumentsEnd, `${skipped}${ATTACH}({}, ${attachment})`]];
    });
  });
}

function attachmentOf({ compiled, forwarded }: CompiledArgument, options: InjectOptions): string | undefined {
  if (!compiled) return forwarded?.wraps && `{ wraps: ${forwarded.wraps} }`;
  const { references = [], kind, signatures } = compiled;
  const hash = hashContent(JSON.stringify([kind, signatures], (key, value) => (key === "source" ? undefined : value)));
  const lazy = references.length > 0 ? `, references: () => ${referenceList(references)}` : "";
  return `{ json: ${signatureLiteral(compiled, options)}, hash: "${hash.slice(0, 12)}"${lazy} }`;
}

/**
 * The declaration to append to a file that has insertions. It imports nothing, since the file may depend only on a
 * helper's package, and may run before ours has loaded.
 *
 * A value carries one attachment at a time. If it is given a different one before the last was read, as when a helper
 * registers later, a function gets a proxy to carry the new one. An object's private fields would not work through a
 * proxy, so that case is marked and refused.
 */
function attachFunction({ typed = false }: InjectOptions): string {
  const head = typed ? "<T>(value: T, given: object): T" : "(value, given)";
  const body = `
    const { Object, Proxy, Symbol, WeakMap } = globalThis;
    if (Object(value) !== value) return value;
    const key = Symbol.for("${ATTACHMENTS}"), all = globalThis[key] || (globalThis[key] = new WeakMap());
    const last = all.get(value), next = "wraps" in given ? all.get(given.wraps) : given;
    if (!next) return value;
    const differs = last && last.hash !== next.hash;
    if (differs && !last.isRead && typeof value === "function") value = new Proxy(value, {});
    else if (last && next !== last) {
      next.hasReplaced = differs || last.hasReplaced;
      next.isAmbiguous = !last.isRead && (differs || last.isAmbiguous);
    }
    all.set(value, next);
    return value;`;
  return `\n;${typed ? "\n// @ts-ignore\n" : ""}function ${ATTACH}${head} {${body.replace(/\n\s*/g, " ")} }\n`;
}

/** A string literal that holds `compiled` as JSON, less its references. */
export function signatureLiteral(compiled: CompiledCall, options: InjectOptions = {}): string {
  const data = options.keepPaths
    ? compiled
    : { ...withRelativePaths(compiled), signatures: compiled.signatures.map(withRelativePaths) };
  return stringLiteral(JSON.stringify({ ...data, references: undefined }));
}

function stringLiteral(text: string): string {
  // Written as escapes, these can end neither a line nor, by naming a source map, the file.
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u2028\u2029#]/g, escape);
}

function withRelativePaths<T extends { source?: Source; faults?: Diagnostic[]; returnFaults?: Diagnostic[] }>(
  value: T,
): T {
  const { source, faults, returnFaults } = value;
  return {
    ...value,
    source: source && relative(source),
    faults: faults?.map(relative),
    returnFaults: returnFaults?.map(relative),
  };
}
