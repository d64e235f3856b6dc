import { once } from "node:events";
import path from "node:path";
import readline from "node:readline";
import { CLI } from "../../toolchain/project.js";
import { NODE_24 } from "./programs.ts";

export const bin = (name) => path.join(import.meta.dirname, "../runtimes/node_modules/.bin", name);

export const RUNTIMES = {
  "Node 20": { command: process.execPath, flags: [] },
  "Node 24": { command: NODE_24, flags: [] },
  Bun: { command: bin("bun"), flags: ["--no-install"] },
  // The program itself, since its launcher would not pass on the signal that ends it.
  Deno: {
    command: bin("../deno/deno"),
    flags: ["run", "--allow-all", "--sloppy-imports"],
    env: { DENO_NO_UPDATE_CHECK: "1" },
  },
};

/** Builds server.ts for Workers and serves it on workerd. `settings` are further fields of its configuration. It can reach only loopback. */
export async function onWorkerd(project, settings = "") {
  await project.succeed([CLI, "build", "server.ts", "--target", "worker", "--outfile", "worker.mjs"]);
  project.write({
    "config.capnp": `
      using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (
        services = [(name = "main", worker = (
          modules = [(name = "worker.mjs", esModule = embed "worker.mjs")],
          compatibilityDate = "2026-01-01",
          ${settings}
        )), (name = "internet", network = (allow = ["local"]))],
        sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      );`,
  });
  const workerd = project.spawn(["serve", "config.capnp", "--control-fd", "1"], { command: bin("workerd") });
  workerd.stderr.pipe(process.stderr);
  const [listening] = await once(readline.createInterface(workerd.stdout), "line");
  return new URL(`http://127.0.0.1:${JSON.parse(listening).port}/mcp`);
}
