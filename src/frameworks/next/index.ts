import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { StartupError } from "../../index.js";

/** The members of Next's configuration that are changed. They are written out so that the types need no `next`. */
interface NextConfig {
  output?: string;
  outputFileTracingIncludes?: Record<string, string[]>;
  serverExternalPackages?: string[];
  turbopack?: { rules?: Record<string, unknown> };
  webpack?: ((config: WebpackConfig, context: { isServer: boolean }) => WebpackConfig) | null;
}

interface WebpackConfig {
  module: { rules: unknown[] };
}

/** Every built file lies directly in dist/. */
const LOADER = fileURLToPath(new URL("next-loader.js", import.meta.url));
const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
const JAVASCRIPT = /\.([cm]?js|jsx)$/;
/** Our default entry, which the loader swaps for the one that has no compiler. It tells ours from other packages'. */
const DEFAULT_ENTRY = /dist[\\/]index\.js$/;
/** class-transformer's record of its classes, which the loader makes known. */
const TRANSFORMER_STORAGE = /class-transformer[\\/]\w+[\\/]storage\.js$/;
const SOURCES = "*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}";

/**
 * Makes `next dev` and `next build` put each function's signature into the server's code, on Turbopack and on webpack.
 * Like Next itself, it takes an object, a promise of one, or a function that gives either.
 *
 * @example
 * // next.config.ts
 * export default withPlainmcp({ reactStrictMode: true });
 */
export function withPlainmcp<Config extends object = Record<never, never>>(config?: Config): Config;
export function withPlainmcp(config: unknown = {}): unknown {
  if (typeof config === "function") return async (...args: unknown[]) => withPlainmcp(await config(...args));
  if (config instanceof Promise) return config.then(withPlainmcp);
  if (typeof config !== "object" || config === null)
    throw new StartupError("withPlainmcp() takes Next's configuration: an object, or a function that gives one.");
  // The loader reads this, so that Turbopack keeps no signatures from one run of Next to the next.
  process.env.PLAINMCP_NEXT_RUN = `${process.ppid} ${performance.timeOrigin}`;
  return extended(config);
}

function extended(config: NextConfig): NextConfig {
  const { serverExternalPackages = [], turbopack = {}, webpack } = config;
  const { [SOURCES]: sameGlob = [], ...others } = turbopack.rules ?? {};
  return {
    ...config,
    // The embedded store's native add-on cannot be bundled.
    serverExternalPackages: [...new Set([...serverExternalPackages, "lmdb"])],
    ...(config.output === "standalone" && { outputFileTracingIncludes: withStoreBinary(config) }),
    // Rules apply in their order, and ours must see the source as it is on disk.
    turbopack: { ...turbopack, rules: { [SOURCES]: [turbopackRule(), sameGlob].flat(), ...others } },
    webpack(given, context) {
      const result = webpack ? webpack(given, context) : given;
      if (context.isServer) result.module.rules.push(webpackRule());
      return result;
    },
  };
}

/** Next cannot trace the embedded store's binary, whose package is chosen at run time. */
function withStoreBinary({ outputFileTracingIncludes: given = {} }: NextConfig): Record<string, string[]> {
  const [modules = ""] = /^.*node_modules/.exec(createRequire(import.meta.url).resolve("lmdb")) ?? [];
  const binaries = `${path.relative(process.cwd(), modules).replaceAll("\\", "/")}/@lmdb/*/*`;
  return { ...given, "/**": [...(given["/**"] ?? []), binaries] };
}

function turbopackRule() {
  const files = [
    { path: TYPESCRIPT },
    { path: TRANSFORMER_STORAGE },
    { content: /@ts-check/ },
    { path: DEFAULT_ENTRY, content: /\bsignaturesOf\b/ },
  ];
  return { condition: { all: [{ not: "browser" }, { any: files }] }, loaders: [LOADER] };
}

function webpackRule() {
  const files = [
    TYPESCRIPT,
    { and: [JAVASCRIPT, { not: /[\\/]node_modules[\\/]/ }] },
    DEFAULT_ENTRY,
    TRANSFORMER_STORAGE,
  ];
  return { test: files, enforce: "pre", loader: LOADER };
}
