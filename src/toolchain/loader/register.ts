import module from "node:module";
import { MessageChannel } from "node:worker_threads";
import type { Program } from "./prepared.js";

/** Bun and Deno run TypeScript by themselves. */
export const NEEDS_LOADER = !process.versions.bun && !process.versions.deno;

const { port1: toHooks, port2: port } = new MessageChannel();
let registered: Promise<void> | undefined;

/** Lets this process import TypeScript. */
export function registerLoader(): Promise<void> {
  return (registered ??= register());
}

/** Has the loader run the program's sources in place of the files on disk. */
export function loadPrepared(program: Program): void {
  toHooks.postMessage(program);
}

async function register(): Promise<void> {
  if (!NEEDS_LOADER) return;
  process.setSourceMapsEnabled(true);
  const hooks = new URL("hooks.js", import.meta.url).href;
  const { registerHooks } = module as { registerHooks?: (hooks: unknown) => void };
  // These hooks run on a thread of their own, which is slower, and deprecated from Node 26.
  if (!registerHooks || !hasSoundInThreadHooks()) return module.register(hooks, { data: port, transferList: [port] });
  const loaded = (await import(hooks)) as typeof import("./hooks.js");
  loaded.initialize(port);
  registerHooks(loaded);
}

/**
 * Before 22.22.3, 24.11.1 and 25.1, `registerHooks` gives an imported CommonJS package an imitation of `require`. It has
 * no `cache`, and fails on cycles and on ES modules: https://github.com/nodejs/node/issues/58515
 */
function hasSoundInThreadHooks(): boolean {
  const [major = 0, minor = 0, patch = 0] = process.versions.node.split(".").map(Number);
  const isAtLeast = (leastMinor: number, leastPatch: number) => (minor - leastMinor || patch - leastPatch) >= 0;
  if (major === 22) return isAtLeast(22, 3);
  if (major === 24) return isAtLeast(11, 1);
  return major === 25 ? isAtLeast(1, 0) : major > 25;
}
