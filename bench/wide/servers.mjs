// The servers that the cases ask, each with the interfaces that reach it. What one needs starts at its first use.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePorts, startProgram, startRedis } from "../../examples/replicas/cluster.mjs";
import { startIssuer } from "../harness/issuer.mjs";
import { benchDir, cli } from "../harness/programs.mjs";
import { signIn } from "../harness/sign-in.mjs";
import { buildNest, buildNext } from "./frameworks.mjs";
import { inThisProcess, overHttp, overSse, overStdio } from "./interfaces.mjs";

const cleanUps = [];

export async function stopAll() {
  while (cleanUps.length > 0) await cleanUps.pop()();
}

function atFirstUse(start) {
  let starting;
  return () => (starting ??= start());
}

const stateFolder = atFirstUse(() => {
  const folder = (process.env.BENCH_STATE = fs.mkdtempSync(path.join(os.tmpdir(), "plainmcp-bench-")));
  cleanUps.push(() => fs.rmSync(folder, { recursive: true }));
  return folder;
});

async function startUpstream() {
  stateFolder();
  const [port] = await freePorts(1);
  const args = [cli, "run", path.join(import.meta.dirname, "upstream.ts"), "--transport", "http", "--port", `${port}`];
  cleanUps.push(await startProgram(process.execPath, args, port, { stderr: "ignore" }));
  process.env.BENCH_API = `http://127.0.0.1:${port}`;
}

/** Three primaries on loopback. */
async function startCluster() {
  const nodes = [];
  for (const [index, busPort] of (await freePorts(3)).entries()) {
    const node = await startRedis({ settings: { "cluster-enabled": "yes", "cluster-port": busPort } });
    cleanUps.push(node.remove);
    nodes.push(node);
    node.command("CLUSTER", "ADDSLOTSRANGE", `${index * 5462}`, `${Math.min(index * 5462 + 5461, 16_383)}`);
    node.command("CLUSTER", "SET-CONFIG-EPOCH", `${index + 1}`);
    nodes[0].command("CLUSTER", "MEET", "127.0.0.1", `${node.port}`, `${busPort}`);
  }
  while (!nodes.every((node) => node.command("CLUSTER", "INFO").includes("cluster_state:ok"))) await sleep(100);
  process.env.BENCH_REDIS = nodes[0].url;
}

/** @param prepare Starts what the file needs, and names it in this process's environment. */
function served(file, prepare, more = {}) {
  const ready = atFirstUse(async () => (await prepare?.(), path.join(import.meta.dirname, file)));
  const program = async () => ({ cwd: benchDir, args: [cli, "run", await ready()], ...more });
  return {
    stdio: overStdio(program),
    HTTP: overHttp(program),
    "older SSE": overSse(program),
    ...inThisProcess(ready, (close) => cleanUps.push(close)),
  };
}

const only = (all, ...names) => Object.fromEntries(names.map((name) => [name, all[name]]));
const onBoth = (program) => ({ stdio: overStdio(program), HTTP: overHttp(program) });
const useIssuer = async () => (process.env.BENCH_ISSUER = (await startIssuer()).url);

export const servers = {
  main: served("server.ts", startUpstream),
  plain: served("plain.ts"),
  scripts: served("scripts.ts"),
  cluster: served("on-cluster.ts", startCluster),
  signedIn: only(served("signed-in.ts", useIssuer, { getToken: signIn }), "HTTP", "older SSE"),
  nest: onBoth(atFirstUse(buildNest)),
  next: { HTTP: overHttp(atFirstUse(buildNext)) },
  bare: onBoth(
    () => (stateFolder(), { cwd: import.meta.dirname, args: (port) => ["bare.mjs", ...(port ? [port] : [])] }),
  ),
};
