/** The code through which a file reaches the schemas and classes that its signatures need, and offers its own. */
import type { CompiledFile } from "../compiler/compiled-file.js";
import { hashContent } from "../compiler/hash.js";
import {
  EXPORTED_REFERENCES,
  TRANSFORMER_LIBRARIES,
  TRANSFORMER_USERS,
  type ValueAddress,
} from "../schema/signature.js";

/** `source` is TypeScript or JavaScript that a loader or a bundler will read. The others are what `tsc` has emitted. */
export type ModuleFormat = "source" | "module" | "commonjs";

/** `globalThis[Symbol.for(SHARED)]` holds, by module and name, a function for each value that is not exported. */
const SHARED = "plainmcp.shared";
const SHARE = "__plainmcpShare";

/** A function that no bundler leaves as it is: each drops either the comment, the dead branch or the odd spacing. */
const UNBUNDLED = "()  =>  { if (false)  { /**/ return  0; } }";

/** A shebang, and then the comments and directives, which mean something only ahead of all other code. */
const PROLOGUE = /^(?:#!.*)?(?:\s|\/\/.*|\/\*[^]*?\*\/|(["'])use [\w ]+\1;?)*/;

const nameFor = (kind: string, of: unknown) =>
  `__plainmcp${kind}_${hashContent(JSON.stringify(of)).slice(0, 8).replace(/\W/g, "$")}`;
const append = (list: string, item: string) => `(globalThis[Symbol.for("${list}")] ??= []).push(${item});`;
const access = (names: string[]) => names.map((name) => `[${JSON.stringify(name)}]`).join("");
const chain = ([root, ...names]: string[]) => root + access(names);

/** The list of functions that give the values. Those of the file's top level are declared there, where nothing hides them. */
export function referenceList(addresses: ValueAddress[]): string {
  const each = addresses.map((address) =>
    address.in === "scope" ? `() => ${chain(address.path)}` : nameFor("Value", address),
  );
  return `[${each.join(", ")}]`;
}

/** Where a statement goes that must run ahead of all the file's own. */
export const prologueEnd = (code: string) => PROLOGUE.exec(code)![0].length;

/** The call that shares a file's values. It comes first, since the file may start its server before its own end. */
export function sharing(code: string, { shared, transformer }: CompiledFile): [offset: number, text: string][] {
  return shared || transformer ? [[prologueEnd(code), `;${SHARE}();`]] : [];
}

/** What to append to the file. It holds only imports and function declarations, which are hoisted. */
export function referenceDeclarations(
  { calls, exports, shared, transformer }: CompiledFile,
  format: ModuleFormat,
): string {
  const all = [...calls.flatMap((call) => call.arguments.map(({ compiled }) => compiled)), exports];
  const addresses = all.flatMap((compiled) => compiled?.references ?? []).filter((address) => address.in !== "scope");
  const lines = new Set<string>();

  function moduleOf(written: string, isForEffect = false): string {
    const isEmitted = format !== "source" && written.startsWith(".");
    const specifier = JSON.stringify(isEmitted ? written.replace(/\.([cm]?)tsx?$/, ".$1js") : written);
    if (format === "commonjs") return `require(${specifier})`;
    lines.add(isForEffect ? `import ${specifier};` : `import * as ${nameFor("Module", written)} from ${specifier};`);
    return isForEffect ? "0" : nameFor("Module", written);
  }

  function valueAt(address: ValueAddress): string {
    const { path } = address;
    if (address.in !== "module")
      return chain(address.isExported && format === "commonjs" ? ["exports", ...path] : path);
    if (!address.sharedAs) return moduleOf(address.module) + access(path);
    const getter = `globalThis[Symbol.for("${SHARED}")]?.["${address.sharedAs}"]${"?." + access(path.slice(0, 1))}`;
    return `${moduleOf(address.module, true)}, ${getter}()${access(path.slice(1))}`;
  }

  for (const address of addresses) lines.add(`function ${nameFor("Value", address)}() { return ${valueAt(address)}; }`);
  if (exports?.references?.length)
    lines.add(`export function ${EXPORTED_REFERENCES}() { return ${referenceList(exports.references)}; }`);
  const steps: string[] = [];
  if (shared) {
    const getters = shared.names.map((name) => `["${name}"]: () => ${name}`);
    steps.push(`(globalThis[Symbol.for("${SHARED}")] ??= {})["${shared.key}"] = { ${getters.join(", ")} };`);
  }
  if (transformer?.isImported) steps.push(append(TRANSFORMER_LIBRARIES, `() => ${moduleOf("class-transformer")}`));
  if (transformer?.hiddenIn) {
    const isBundled = `String(${UNBUNDLED}) !== "${UNBUNDLED}"`;
    steps.push(`if (${isBundled}) ${append(TRANSFORMER_USERS, JSON.stringify(transformer.hiddenIn))}`);
  }
  if (steps.length > 0) lines.add(`function ${SHARE}() { ${steps.join(" ")} }`);
  return [...lines].map((line) => `// @ts-ignore\n${line}\n`).join("");
}
