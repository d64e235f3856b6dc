import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import manifest from "../package.json" with { type: "json" };

const FOLDER = "dist/types";

/** Writes the declarations. Only those that an entry point leads to are packed: the rest would add 2 MB to an install. */
export function buildDeclarations() {
  const tsc = ["node_modules/typescript/bin/tsc", "-p", "tsconfig.build.json", "--composite", "false"];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
  const reached = new Set(Object.values(manifest.exports).flatMap(({ types }) => (types ? path.normalize(types) : [])));
  for (const file of reached) {
    for (const [, stem] of fs.readFileSync(file, "utf8").matchAll(/["'](\.\.?\/[^"']+)\.js["']/g)) {
      const imported = path.join(file, "..", `${stem}.d.ts`);
      if (fs.existsSync(imported)) reached.add(imported);
    }
  }
  const unreached = fs
    .readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".d.ts") && !reached.has(path.join(FOLDER, name)));
  fs.writeFileSync(`${FOLDER}/.npmignore`, unreached.map((name) => `/${name.replaceAll(path.sep, "/")}\n`).join(""));
}
