// Builds the Nest and Next.js apps with their own commands, from the packages that the system tests use.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import manifest from "../../package.json" with { type: "json" };

const root = path.resolve(import.meta.dirname, "../..");

/** Copies an app to where it finds the packages of `installed`, and gives it this checkout as plainmcp. */
function project(app, installed) {
  const packages = path.join(root, "test/system/frameworks", installed, "node_modules");
  if (!fs.existsSync(packages)) execFileSync("bash", [`.ci/setup/${installed}.sh`], { cwd: root, stdio: "pipe" });
  const cwd = path.join(packages, "../.cache/bench");
  const own = path.join(cwd, "node_modules/plainmcp");
  fs.rmSync(cwd, { recursive: true, force: true });
  fs.cpSync(path.join(import.meta.dirname, app), cwd, { recursive: true });
  fs.cpSync(path.join(import.meta.dirname, "functions.ts"), path.join(cwd, "functions.ts"));
  fs.writeFileSync(path.join(cwd, "package.json"), '{ "type": "module" }');
  // A copy, since through a link it would find this checkout's own Nest.
  for (const name of ["package.json", "dist"])
    fs.cpSync(path.join(root, name), path.join(own, name), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    const link = path.join(own, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(root, "node_modules", name), link);
  }
  return { cwd, packages };
}

function build(cwd, program, ...flags) {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1" };
  execFileSync(process.execPath, [program, "build", ...flags], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

export function buildNest() {
  const { cwd, packages } = project("nest", "backends");
  build(cwd, path.join(packages, "@nestjs/cli/bin/nest.js"));
  return { cwd, args: (port) => ["dist/main.js", ...(port ? [port] : [])] };
}

export function buildNext() {
  const { cwd, packages } = project("next", "next-jest");
  const next = path.join(packages, "next/dist/bin/next");
  // Turbopack refuses packages that a link leads to.
  build(cwd, next, "--webpack");
  const args = (port) => [next, "start", "--hostname", "127.0.0.1", "--port", port];
  return { cwd, args, env: { NEXT_TELEMETRY_DISABLED: "1" } };
}
