/** Each script builds src/server.ts to out/server.js. Given "watch", it goes on, and prints a line for each build. */
export const BUNDLERS = {
  esbuild: `
    import * as esbuild from "esbuild";
    const report = { name: "report", setup: (build) => build.onEnd(() => console.log("built")) };
    const options = {
      entryPoints: ["src/server.ts"], outdir: "out", bundle: true, platform: "node", format: "esm",
      minify: true, sourcemap: true, plugins: [plainmcp.esbuild(), report],
    };
    await (watch ? (await esbuild.context(options)).watch() : esbuild.build(options));`,
  vite: `
    import { build } from "vite";
    const watcher = await build({
      logLevel: "error", plugins: [plainmcp.vite()], ssr: { noExternal: true },
      build: { ssr: "src/server.ts", outDir: "out", minify: true, sourcemap: true, watch: watch ? {} : null },
    });
    if (watch) watcher.on("event", ({ code }) => code === "END" && console.log("built"));`,
  rollup: `
    import { nodeResolve } from "@rollup/plugin-node-resolve";
    import { transform } from "esbuild";
    import * as rollup from "rollup";
    const typescript = {
      name: "typescript",
      transform: (code, id) => id.endsWith(".ts") ? transform(code, { loader: "ts", sourcefile: id, sourcemap: true }) : null,
    };
    const options = {
      input: "src/server.ts", output: { dir: "out", sourcemap: true }, onwarn() {},
      plugins: [plainmcp.rollup(), nodeResolve({ extensions: [".ts", ".js"] }), typescript],
    };
    if (watch) rollup.watch(options).on("event", ({ code }) => code === "END" && console.log("built"));
    else await (await rollup.rollup(options)).write(options.output);`,
  webpack: `
    import webpack from "webpack";
    webpack({
      mode: "production", target: "node20", entry: "./src/server.ts", devtool: "source-map", watch,
      experiments: { outputModule: true },
      output: { path: process.cwd() + "/out", filename: "server.js", module: true },
      resolve: { extensionAlias: { ".js": [".ts", ".js"] } },
      module: { rules: [{ test: /\\.ts$/, loader: "./loader.cjs" }] },
      plugins: [plainmcp.webpack()],
    }, (error, stats) => {
      if (error || stats.hasErrors()) throw error ?? new Error(stats.toString("errors-only"));
      console.log("built");
    });`,
};

export const BUNDLER_PACKAGES = ["plainmcp", "@rollup/plugin-node-resolve", ...Object.keys(BUNDLERS)];

/** The files with which `node build.js` runs a script. */
export function buildFiles(script) {
  return {
    "build.js": `import { plainmcp } from "plainmcp/plugin"; const watch = process.argv.includes("watch"); ${script}`,
    "loader.cjs": `module.exports = function (source) {
        const options = { loader: "ts", sourcefile: this.resourcePath, sourcemap: true };
        const { code, map } = require("esbuild").transformSync(source, options);
        this.callback(null, code, map);
      };`,
  };
}
