import fs from "node:fs";
import path from "node:path";
import { eachMapping, TraceMap } from "@jridgewell/trace-mapping";
import type { CallSite, CompiledFile, ViewSite } from "../../compiler/compiled-file.js";
import { type CallLayout, callLayouts } from "../../compiler/layouts.js";
import { StartupError } from "../../protocol/errors.js";
import type { Diagnostic } from "../../schema/signature.js";
import { compileAndRelease } from "../cached-compiler.js";
import { certainFaults, describeFaults } from "../faults.js";
import { offsetFinder, readText } from "../files.js";
import { inject, needsInjecting } from "../inject.js";
import type { ModuleFormat } from "../references.js";
import { needsCompiling } from "../sources.js";
import type { Emitted } from "./emit.js";
import { withTransformerUse } from "./transformer-use.js";

/** What `tsc` writes into a CommonJS module. */
const IS_COMMONJS = /^(?:Object\.defineProperty\(exports, "__esModule"|module\.exports = )/m;
export const INLINE_MAP = /\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,(\S*)\s*$/;

/** Puts signatures into the files that `tsc` has just emitted, and throws the faults of those that cannot have them. */
export async function injectOutputs({ files, mapsAreOurs }: Emitted): Promise<void> {
  const all = files.map(async (file) => {
    const emitted = readText(file);
    const { code, faults } = await withSignatures(file, emitted, mapsAreOurs);
    if (code !== emitted) fs.writeFileSync(file, code);
    return faults;
  });
  const faults = (await Promise.all(all)).flat();
  if (faults.length > 0) throw new StartupError(describeFaults(faults));
}

/** The text that `tsc` emitted for `file` with its signatures in it, or without them if its source has faults. */
export async function withSignatures(
  file: string,
  emitted: string,
  dropMap: boolean,
): Promise<{ code: string; faults: Diagnostic[] }> {
  const code = dropMap ? emitted.replace(INLINE_MAP, "") : emitted;
  const map = readMap(file, emitted);
  const source = path.resolve(path.dirname(file), map.sources[0] ?? "");
  const text = readText(source);
  const real = fs.realpathSync(source);
  const found = needsCompiling(source, text) ? await compileAndRelease({ file: real }) : { calls: [] };
  const entry = withTransformerUse(found, real, code);
  const { calls } = entry;
  const faults = calls.flatMap(certainFaults);
  if (faults.length > 0 || !needsInjecting(entry)) return { code, faults };
  const compiled = await asInOutput(entry, { source: text, file, code, map });
  return { code: inject(code, compiled, { format: formatOf(code) }), faults };
}

/** What `tsc` has made of a source. */
interface Output {
  source: string;
  file: string;
  code: string;
  map: TraceMap;
}

/** `compiled` with the offsets that its calls have in the output. */
export async function asInOutput(compiled: CompiledFile, { source, file, code, map }: Output): Promise<CompiledFile> {
  const [positions, layouts] = [emittedPositions(map, source, code), await callLayouts(file, code)];
  // `tsc` maps the end of every call.
  const calls = compiled.calls.map((call) => asEmitted(call, layouts.get(positions.get(call.end) ?? NaN), file));
  // A function that cannot be found gets no bundle, and start-up says so.
  const views = compiled.views?.flatMap((site): ViewSite[] => {
    const [start, end] = site.span.map((offset) => positions.get(offset));
    return start === undefined || end === undefined ? [] : [{ ...site, span: [start, end], importStart: undefined }];
  });
  return { ...compiled, calls, ...(views && { views }) };
}

export function formatOf(code: string): ModuleFormat {
  return IS_COMMONJS.test(code) ? "commonjs" : "module";
}

function readMap(file: string, emitted: string): TraceMap {
  const inline = INLINE_MAP.exec(emitted)?.[1];
  return new TraceMap(inline === undefined ? readText(`${file}.map`) : Buffer.from(inline, "base64").toString());
}

/** For each offset in the source, the first offset in the output that came from it. */
function emittedPositions(map: TraceMap, source: string, output: string): Map<number, number> {
  const [inSource, inOutput] = [offsetFinder(source), offsetFinder(output)];
  const positions = new Map<number, number>();
  eachMapping(map, ({ originalLine, originalColumn, generatedLine, generatedColumn }) => {
    const offset = originalLine === null ? undefined : inSource(originalLine, originalColumn);
    if (offset !== undefined && !positions.has(offset)) positions.set(offset, inOutput(generatedLine, generatedColumn));
  });
  return positions;
}

/** The call with the offsets that it has in the output. */
function asEmitted(call: CallSite, layout: CallLayout | undefined, file: string): CallSite {
  if (layout?.spans.length !== call.argumentCount)
    throw new StartupError(`A call to ${call.name}() cannot be found in ${file}. Use \`plainmcp build\` instead.`);
  const moved = call.arguments.map((each) => ({ ...each, span: each.span && layout.spans[each.index] }));
  return { ...call, argumentsEnd: layout.argumentsEnd, arguments: moved };
}
