// Builds dist/: a few JavaScript chunks, because Node starts faster from few files, and the declarations.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { fewChunks } from "./build-chunks.mjs";
import { buildDeclarations } from "./build-declarations.mjs";
import { pageConstants } from "./build-page.mjs";
import { sandboxConstants } from "./build-sandbox.mjs";
import { viewConstants } from "./build-views.mjs";

const entryPoints = {
  index: "src/entries/development.ts",
  production: "src/entries/production.ts",
  web: "src/index.ts",
  standalone: "src/entries/standalone.ts",
  worker: "src/entries/worker.ts",
  node: "src/platforms/node/index.ts",
  testing: "src/client/testing/index.ts",
  middleware: "src/extensions/middleware/index.ts",
  telemetry: "src/extensions/telemetry/index.ts",
  auth: "src/extensions/auth/index.ts",
  redis: "src/stores/redis/index.ts",
  providers: "src/providers/index.ts",
  code: "src/extensions/code/index.ts",
  toolkit: "src/toolkit.ts",
  activity: "src/extensions/activity/index.ts",
  "view-server": "src/extensions/views/server.ts",
  plugin: "src/toolchain/plugin.ts",
  "nest-plugin": "src/toolchain/nest/plugin.ts",
  "nest-worker": "src/toolchain/nest/worker.ts",
  next: "src/frameworks/next/index.ts",
  "next-loader": "src/toolchain/next/loader.ts",
  jest: "src/toolchain/jest/index.ts",
  "jest-preset": "src/toolchain/jest/preset.ts",
  "jest-worker": "src/toolchain/jest/worker.ts",
  cli: "src/cli/main.ts",
  "dev-worker": "src/cli/dev/worker.ts",
};

/** Changes whenever the code that fills the disk cache does, even between two builds of one version. */
function buildId() {
  const sources = ["src/compiler", "src/schema", "src/toolchain"].flatMap((folder) =>
    fs.readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) => `${folder}/${name}`),
  );
  const hash = createHash("sha256");
  for (const file of ["package.json", ...sources.filter((name) => /(?<!\.test)\.ts$/.test(name))]) {
    hash.update(fs.readFileSync(file));
  }
  return hash.digest("hex");
}

/** An adapter imports this package by name, as anyone's would, and so gets the `Server` that suits its platform. */
const PUBLIC_ENTRIES = {
  "src/index.js": "plainmcp",
  "src/toolkit.js": "plainmcp/toolkit",
  "src/platforms/node/index.js": "plainmcp/node",
};
const importByName = {
  name: "import-by-name",
  setup({ onResolve }) {
    onResolve({ filter: /^\.\./ }, ({ path, resolveDir }) => {
      const found = Object.keys(PUBLIC_ENTRIES).find((entry) => resolve(entry) === resolve(resolveDir, path));
      return found && { path: PUBLIC_ENTRIES[found], external: true };
    });
  },
};

/** Only `install codex` parses TOML, which is not worth two more packages in every install. Their licences go in too. */
const bundleToml = {
  name: "bundle-toml",
  setup({ onResolve, onLoad }) {
    const names = new Map();
    onResolve({ filter: /^(toml-eslint-parser|eslint-visitor-keys)$/ }, ({ path: name }) => {
      const path = fileURLToPath(import.meta.resolve(name));
      names.set(path, name);
      return { path };
    });
    onLoad({ filter: /node_modules/ }, ({ path }) => {
      if (!names.has(path)) return undefined;
      const licence = fs.readFileSync(`node_modules/${names.get(path)}/LICENSE`, "utf8");
      return { contents: `/*! ${licence} */\n${fs.readFileSync(path, "utf8")}` };
    });
  },
};

const options = {
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  define: {
    BUILD_ID: JSON.stringify(buildId()),
    ...(await pageConstants()),
    ...(await sandboxConstants()),
    ...(await viewConstants()),
  },
};

fs.rmSync("dist", { recursive: true, force: true });
const shared = {
  ...options,
  entryPoints,
  splitting: true,
  external: ["*/proxy-agent.js"],
  plugins: [bundleToml],
};
await build({ ...shared, plugins: [...shared.plugins, await fewChunks(shared)] });
await build({
  ...options,
  entryPoints: { trpc: "src/providers/trpc/index.ts", nest: "src/frameworks/nest/index.ts" },
  plugins: [importByName],
});
// These can share nothing: one is loaded on a thread of its own, and the other ahead of a built file's code.
await build({
  ...options,
  entryPoints: { hooks: "src/toolchain/loader/hooks.ts", "cached-script": "src/entries/cached-script.ts" },
});
// A file of its own, which package.json keeps out of Workers. A user's bundler finds no import of Node's modules in it.
await build({
  ...options,
  entryPoints: { "proxy-agent": "src/client/http/proxy-agent.ts" },
  packages: "bundle",
  minify: true,
  banner: {
    js: `/*! undici: ${fs.readFileSync("node_modules/undici/LICENSE", "utf8")} */ const require = process.getBuiltinModule;`,
  },
});
// For the browser.
await build({ ...options, entryPoints: { view: "src/extensions/views/index.ts" } });
fs.chmodSync("dist/cli.js", 0o755);
buildDeclarations();
