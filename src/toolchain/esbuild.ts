import { lazy } from "../compiler/memo.js";

/**
 * esbuild, loaded on first use. Bundlers follow an imported `createRequire`, and would fail on esbuild's binary in any
 * project that bundles our default entry.
 */
export const esbuild = lazy(
  () => process.getBuiltinModule("node:module").createRequire(import.meta.url)("esbuild") as typeof import("esbuild"),
);
