/**
 * What is put into a file that gives a tool a view: the import of the code that serves views, and each component's
 * bundle. `() => import("./x.js")` becomes `__plainmcpView0(() => __plainmcpUnused_import("./x.js"))`, in which no
 * bundler finds an import to follow.
 */
import type { ViewSite } from "../../compiler/compiled-file.js";
import { VIEW_LOADER } from "../../schema/signature.js";
import { bundleView } from "./bundle.js";

const ENABLE = "__plainmcpViews";
const UNUSED = "__plainmcpUnused_";

/** The statement to put ahead of the file's own, since the file may start its server before its end. */
export const ENABLE_VIEWS = `;${ENABLE}();`;

export function viewInsertions(sites: ViewSite[]): [offset: number, text: string][] {
  return sites.flatMap(({ span: [start, end], importStart }, index): [number, string][] => [
    [start, `__plainmcpView${index}(`],
    ...(importStart === undefined ? [] : [[importStart, UNUSED] as [number, string]]),
    [end, ")"],
  ]);
}

/**
 * What to append to the file. Throws if a view does not compile.
 * @param literal Writes text as a string literal.
 */
export function viewDeclarations(sites: ViewSite[], typed: boolean, literal: (text: string) => string): string {
  const lines = [
    `function ${ENABLE}() { globalThis[Symbol.for("${VIEW_LOADER}")] ??= () => import("plainmcp/view/server"); }`,
    ...(sites.length > 0 ? [`function ${UNUSED}import${typed ? "(_: string): any" : "()"} {}`] : []),
    ...sites.map((site, index) => {
      const { script, style, names } = bundleView(site).bundle;
      const head = typed ? "<T>(load: T): T" : "(load)";
      const bundle = `{ script: ${literal(script)}, style: ${literal(style)}, names: ${JSON.stringify(names)} }`;
      return `function __plainmcpView${index}${head} { load.bundle = ${bundle}; return load; }`;
    }),
  ];
  return lines.map((line) => `// @ts-ignore\n${line}\n`).join("");
}
