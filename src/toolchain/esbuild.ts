/**
 * esbuild, loaded on first use. Bundlers follow an imported `createRequire`, and would fail on esbuild's binary in any
 * project that bundles our default entry.
 */
export function esbuild(): typeof import("esbuild") {
  return process.getBuiltinModule("node:module").createRequire(import.meta.url)("esbuild") as typeof import("esbuild");
}
