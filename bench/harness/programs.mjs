// Writes and builds the program behind each contender, under bench/.cache.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

export const benchDir = fileURLToPath(new URL("..", import.meta.url));
export const cacheDir = path.join(benchDir, ".cache");
export const cli = path.join(benchDir, "../dist/cli.js");

function write(name, source) {
  fs.writeFileSync(path.join(cacheDir, name), source);
  return path.join(cacheDir, name);
}

/** Every function has types of its own, so that no compiler can do the work of one for all. */
export const ledgerSource = (n) => `
export interface Ledger${n}Page {
  owner${n}: string;
  entries: string[];
}

/**
 * Find the entries of ledger ${n}. Use when no entry id is known.
 * @param owner${n} Who owns the entries.
 */
export function findInLedger${n}(
  owner${n}: string,
  state: "open" | "closed",
  /** @minimum 1 @maximum 100 */ limit?: Int,
): Ledger${n}Page {
  return { owner${n}, entries: [state].slice(0, limit) };
}
`;

const ledgersServer = `
import { Server } from "plainmcp";
import { add, search } from "../servers/service.ts";
import * as functions from "./functions.ts";

const server = new Server({ name: "bench", version: "1.0.0" });
server.tools(functions);
server.tools({ add, search });

export default server;
`;

const peerEntry = ({ name, validator, app }) => `
import { ${app} } from "../servers/peers/apps.mjs";
import { serve } from "../servers/peers/${name}.mjs";
import * as validator from "../servers/peers/${validator}.mjs";
${app === "ledgers" ? 'import * as functions from "./functions.ts";' : "const functions = {};"}

await serve(${app}(validator.schemas, functions), validator);
`;

const ledgerFunctions = [
  'import type { Int } from "plainmcp";\n',
  ...Array.from({ length: 198 }, (_, n) => ledgerSource(n)),
].join("");

/** Turns TypeScript into JavaScript. Packages stay in node_modules unless `inline` is set. */
function transpile(entry, name, inline = false) {
  const outdir = path.join(cacheDir, name);
  const packaging = inline ? { minify: true, splitting: true } : { packages: "external" };
  buildSync({ entryPoints: { main: entry }, outdir, bundle: true, format: "esm", platform: "node", ...packaging });
  return path.join(outdir, "main.js");
}

/** Writes the generated sources, and returns the business functions for checking answers. */
export function prepare() {
  fs.rmSync(cacheDir, { recursive: true, force: true });
  fs.mkdirSync(cacheDir);
  write("functions.ts", ledgerFunctions);
  write("ledgers.ts", ledgersServer);
  return import(pathToFileURL(transpile(path.join(benchDir, "servers/service.ts"), "service")).href);
}

/** plainmcp's compile cache: the benchmark's own, and an empty one for each cold start. */
function cacheEnv(form) {
  const shared = path.join(cacheDir, "compiled");
  return { PLAINMCP_CACHE_DIR: form === "cold" ? fs.mkdtempSync(shared) : shared };
}

function plainmcpArgs({ app, form }) {
  const file =
    app === "ledgers" ? path.join(cacheDir, "ledgers.ts") : path.join(benchDir, `servers/plainmcp/${app}.ts`);
  if (form !== "bundle") return [cli, "run", file];
  const outfile = path.join(cacheDir, `plainmcp-${app}.mjs`);
  if (!fs.existsSync(outfile))
    execFileSync(process.execPath, [cli, "build", file, "--outfile", outfile], {
      stdio: "pipe",
      env: { ...process.env, ...cacheEnv(form) },
    });
  return [outfile];
}

function peerArgs(trial) {
  const name = [trial.name, trial.validator, trial.app].join("-");
  const entry = write(`${name}.ts`, peerEntry(trial));
  if (trial.form === "tsx") return ["--import", "tsx", entry];
  return [trial.form === "bundle" ? transpile(entry, `${name}-bundle`, true) : transpile(entry, name)];
}

function mcpProxyArgs({ upstream }) {
  const program = path.join(benchDir, "node_modules/mcp-proxy/dist/bin/mcp-proxy.mjs");
  // It serves only Streamable HTTP, and keeps no events for resuming, which is its fastest setting.
  const settings = ["--host", "127.0.0.1", "--server", "stream", "--no-eventStore"];
  return (port) => [program, ...settings, "--port", port, "--", process.execPath, ...peerArgs(upstream)];
}

const programs = {
  plainmcp: plainmcpArgs,
  "mcp-proxy": mcpProxyArgs,
  forwarder: ({ app }) => [path.join(benchDir, "servers/gateways/forwarder.mjs"), app],
  api: () => [path.join(benchDir, "servers/gateways/api.mjs")],
};

/** How to make Node start a trial's server. */
export function commandFor(trial) {
  return {
    args: (programs[trial.name] ?? peerArgs)(trial),
    cwd: benchDir,
    env: { ...cacheEnv(trial.form), XDG_STATE_HOME: path.join(cacheDir, "state") },
  };
}
