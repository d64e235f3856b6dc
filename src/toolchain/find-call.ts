/** Finds a value's signatures from the stack, where no loader or plugin has attached them. */
import fs from "node:fs";
import type { CallSite, CompiledArgument, Forwarded, ViewSite } from "../compiler/compiled-file.js";
import type { CallQuery } from "../core/compiled.js";
import { StartupError } from "../protocol/errors.js";
import type { CompiledCall, CompiledValue } from "../schema/signature.js";
import { refuseBuildOutput } from "./build-output.js";
import { type CacheEntry, compileAndRelease } from "./cached-compiler.js";
import type { CallingFrame } from "./caller.js";
import { isFile, offsetFinder, readText } from "./files.js";
import { hasTypes, noTypesMessage } from "./sources.js";
import { bundleView } from "./views/bundle.js";

/** A file's calls, as they were when it first made one. */
interface SourceFile {
  calls: CallSite[];
  views: ViewSite[];
  offsetOf: (line: number, column: number) => number;
  /** A file it depends on that has been written since this process started. */
  edited: () => string | undefined;
}

const BUILD_IT = "or put the signatures in with `plainmcp run`, `plainmcp build` or the plugin in plainmcp/plugin";

const TAIL_CALL = process.versions.bun ? " Bun hides a call whose result is returned at once: store it first." : "";

const sourceFiles = new Map<string, Promise<SourceFile | string>>();

/**
 * Follows a value up the stack, through each helper that passed it on, to the call at which the compiler read it.
 * Where it is not sure which call that is, it fails.
 */
export function findCall(query: CallQuery, callers: CallingFrame[]): Promise<CompiledValue> {
  return followStack(query, callers).catch((error: unknown) => {
    // A fault in a source further up is the one to mend.
    if (callers[0] && error instanceof StartupError && error.message === noTypesMessage(callers[0].file))
      refuseBuildOutput(callers[0].file);
    throw error;
  });
}

async function followStack(query: CallQuery, callers: CallingFrame[]): Promise<CompiledValue> {
  /** The helper whose caller is being looked for. */
  let helper: (Forwarded & CallingFrame) | undefined;
  /** Why the first of the frames since then could not be read. A package's JavaScript hides what it passes on. */
  let unread: string | undefined;
  for (const caller of callers) {
    const source = await sourceFileOf(caller, query);
    if (typeof source === "string") {
      unread ??= source;
      continue;
    }
    // Injected text moves columns. A frame that points past the end of its line must not find the next line's call.
    const lineEnd = (source.offsetOf(caller.line + 1, 0) || Infinity) - 1;
    const offset = Math.min(source.offsetOf(caller.line, caller.column - 1), lineEnd);
    const call = source.calls.findLast(
      (each) => (each.nameStart <= offset && offset < each.argumentsStart) || each.awaitStart === offset,
    );
    const argument = call && argumentFor(query, call, unread ? undefined : helper?.parameter);
    const [start = 0, end = 0] = (helper?.file === caller.file && helper.within) || [];
    // A callback's frame lies above that of the helper that it is written in.
    if (!argument && start <= offset && offset < end) continue;
    if (!argument) throw helper && !unread ? lost(helper) : new StartupError(unread ?? notFound(query, caller));
    if (argument.compiled) return withViews(verified(query, argument.compiled, source, caller, unread), call, source);
    helper = { ...argument.forwarded, ...caller };
    if (!helper.within) break;
  }
  const noFrame = `The call to ${query.callee.name}() has no stack frame. Await it directly, ${BUILD_IT}.`;
  throw helper ? lost(helper) : new StartupError(unread ?? noFrame);
}

/** @param position Which argument the value was, if the frame below says. */
function argumentFor(query: CallQuery, call: CallSite, position: number | undefined): CompiledArgument | undefined {
  if (position !== undefined) return call.arguments.find(({ index }) => index === position);
  const all = call.arguments.filter(
    ({ isType = false, span }) => isType === Boolean(query.isType) || (!isType && !span),
  );
  const likely = all.length > 1 ? all.filter(({ compiled }) => !compiled || hasSameNames(compiled, query.value)) : all;
  return likely.length === 1 ? likely[0] : undefined;
}

function verified(
  { value, isType }: CallQuery,
  compiled: CompiledCall,
  source: SourceFile,
  { file, line }: CallingFrame,
  unread: string | undefined,
): CompiledValue {
  // Code that cannot be read may have been registering a function of its own.
  if (unread && !isType && !hasSameNames(compiled, value)) throw new StartupError(unread);
  if (!isType && isAnotherCall(compiled, value, source)) {
    const remedy = `Restart the server, ${BUILD_IT}.`;
    throw new StartupError(`${file}:${line}: the running code does not match this source. ${remedy}`);
  }
  return { ...compiled, references: undefined };
}

/** Gives each signature the bundle of the view that the call's own options name for it. */
function withViews(compiled: CompiledValue, call: CallSite, { views }: SourceFile): CompiledValue {
  const own = views.filter(({ span: [start] }) => call.argumentsStart <= start && start < call.end);
  const signatures = compiled.signatures.map((signature) => {
    const [site, ...others] = own.filter(({ key }) => compiled.kind !== "object" || key === signature.name);
    if (!site || others.length > 0) return signature;
    return { ...signature, view: bundleView(site).bundle };
  });
  return { ...compiled, signatures };
}

function sourceFileOf({ file, script }: CallingFrame, { isType }: CallQuery): Promise<SourceFile | string> {
  const key = `${script}:${file}`;
  // A registration runs as its module loads. A form may be asked for at any time after.
  if (!sourceFiles.has(key)) sourceFiles.set(key, isType ? readUneditedSource(file) : readSource(file));
  return sourceFiles.get(key)!;
}

/** The file, or why it cannot be read. */
async function readSource(file: string): Promise<SourceFile | string> {
  if (!fs.existsSync(file)) return `The source ${file} is not there. Deploy it too, ${BUILD_IT}.`;
  const text = readText(file);
  if (!hasTypes(file, text)) return noTypesMessage(file);
  const entry = await compileAndRelease({ file });
  return {
    calls: entry.calls,
    views: entry.views ?? [],
    offsetOf: offsetFinder(text),
    edited: () => editedSinceStart(entry),
  };
}

async function readUneditedSource(file: string): Promise<SourceFile | string> {
  const source = await readSource(file);
  const edited = typeof source !== "string" && source.edited();
  if (edited) throw new StartupError(`${edited} has changed since the server started. Restart it to use elicit().`);
  return source;
}

/** By change time, which a copy or a checkout cannot set back. */
function editedSinceStart({ inputs }: CacheEntry): string | undefined {
  return Object.keys(inputs).find((file) => isFile(file) && fs.statSync(file).ctimeMs > performance.timeOrigin);
}

/** A transpiler numbers names that collide. */
function runtimeNames(fn: Function): string[] {
  // A proxy, such as a tRPC caller, may answer for `name` with anything.
  const name = (typeof fn.name === "string" ? fn.name : "").replace(/^(bound )+/, "");
  return [name, name.replace(/\d+$/, "")];
}

function hasSameNames({ kind, signatures }: CompiledCall, value: unknown): boolean {
  if (kind === "object")
    return signatures.some(({ name = "" }) => name in Object(value) || name.split(".")[0]! in Object(value));
  const { name = "", parameters = [], faults } = signatures[0] ?? {};
  if (typeof value !== "function" || !runtimeNames(value).includes(name)) return false;
  return faults !== undefined || value.length <= parameters.length;
}

/**
 * A missing source map or an edit can put one call where another was. A wrapper or an alias also gives a function
 * another name, so a different name alone is not enough to refuse it.
 */
function isAnotherCall(compiled: CompiledCall, value: unknown, source: SourceFile): boolean {
  const [first] = compiled.signatures;
  if (first?.name === undefined) return false;
  if (compiled.kind === "object") return !hasSameNames(compiled, value);
  const names = typeof value === "function" ? runtimeNames(value) : [""];
  if (names[0] === "" || names.includes(first.name)) return false;
  const parameters = JSON.stringify(first.parameters);
  const namesakes = source.calls
    .flatMap((call) => call.arguments.flatMap((each) => each.compiled?.signatures ?? []))
    .filter((other) => other.name === names[0]);
  if (namesakes.length > 0) return namesakes.every((other) => JSON.stringify(other.parameters) !== parameters);
  return source.edited() !== undefined;
}

function notFound({ callee, isType }: CallQuery, { file, line }: CallingFrame): string {
  const owner = isType ? "Context" : "Server";
  return (
    `${file}:${line}: no call to ${callee.name}() on a ${owner} is here in the source.${TAIL_CALL} ` +
    `Call it directly on a value of that type, with source maps on, ${BUILD_IT}.`
  );
}

function lost({ file, line }: CallingFrame): StartupError {
  const message =
    `${file}:${line}: the call that passed this \`Compiled\` value is not on the stack.${TAIL_CALL} ` +
    `Pass the parameter on before the helper returns, ${BUILD_IT}.`;
  return Object.assign(new StartupError(message), { code: "ERR_CALL_NOT_ON_STACK" });
}
