// Compiling, building and the CLI, as projects grow.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cacheDir, cli, ledgerSource } from "../harness/programs.mjs";
import { percentile } from "../harness/measure.mjs";
import { figure, table } from "../harness/report.mjs";

const times = (length, create) => Array.from({ length }, (_, n) => create(n));
const IMPORT = 'import type { Int } from "plainmcp";\n';

const inOneFile = (count) => ({ "server.ts": IMPORT + times(count, ledgerSource).join("") });
const inManyFiles = (count) => ({
  ...Object.fromEntries(times(count, (n) => [`ledger${n}.ts`, IMPORT + ledgerSource(n)])),
  "server.ts": times(count, (n) => `export * from "./ledger${n}.ts";\n`).join(""),
});

const projects = {
  "20 tools": [20, inOneFile],
  "200 tools": [200, inOneFile],
  "2,000 tools": [2000, inOneFile],
  "200 files, a tool in each": [200, inManyFiles],
  "2,000 files, a tool in each": [2000, inManyFiles],
};

function measure(count, files) {
  fs.mkdirSync(cacheDir, { recursive: true });
  const cwd = fs.mkdtempSync(path.join(cacheDir, "project"));
  for (const [name, source] of Object.entries(files)) fs.writeFileSync(path.join(cwd, name), source);

  function wallMs(args, check, coldCache = false) {
    const samples = times(coldCache && count > 200 ? 1 : 3, () => {
      if (coldCache) fs.rmSync(path.join(cwd, "cache"), { recursive: true, force: true });
      const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, PLAINMCP_CACHE_DIR: path.join(cwd, "cache") };
      const startedAt = performance.now();
      const output = execFileSync(process.execPath, [cli, ...args], {
        cwd,
        env,
        maxBuffer: Infinity,
        encoding: "utf8",
      });
      const elapsed = performance.now() - startedAt;
      check(output);
      return elapsed;
    });
    return figure(percentile(samples, 0.5));
  }
  const listed = (output) => assert.equal(JSON.parse(output).tools.length, count);
  const built = () => assert.match(fs.readFileSync(path.join(cwd, "dist/server.mjs"), "utf8"), /findInLedger19/);
  const figures = [
    wallMs(["list", "server.ts", "--json"], listed, true),
    wallMs(["list", "server.ts", "--json"], listed),
    wallMs(["call", "server.ts", "findInLedger7", "owner7=ada", "state=open"], (output) => assert.match(output, /ada/)),
    wallMs(["build", "server.ts"], built, true),
  ];
  fs.rmSync(cwd, { recursive: true });
  return figures;
}

export function toolchainTable(isSelected) {
  const chosen = Object.entries(projects).filter(([name]) => isSelected(name));
  const rows = chosen.map(([name, [count, create]]) => [name, ...measure(count, create(count))]);
  return rows.length > 0 && table(["Wall ms", "`list`, cold", "`list`, warm", "`call`, warm", "`build`, cold"], rows);
}
