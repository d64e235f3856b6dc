import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { freePorts } from "../../examples/replicas/cluster.mjs";
import { httpChannel } from "./http.mjs";
import { stdioChannel } from "./stdio.mjs";

const probe = fileURLToPath(new URL("probe.cjs", import.meta.url));

/**
 * Starts a fresh server, hands it to `use`, and stops it. Fails if the server exits or takes too long.
 * With `bare`, its stdin and stdout are left to `use`. `args` may be a function of the port.
 */
export async function withServer({ args, cwd, transport, inFlight, env, probed, bare, timeLimitMs = 60_000 }, use) {
  const [port] = transport === "stdio" ? [] : await freePorts(1);
  const url = port && `http://127.0.0.1:${port}/mcp`;
  const flags = port ? ["--transport", transport, "--port", String(port)] : [];
  const argv = typeof args === "function" ? args(String(port)) : [...args, ...flags];
  const startedAt = performance.now();
  const child = spawn(process.execPath, [...(probed ? ["--require", probe] : []), ...argv], {
    cwd,
    // Extra certificates add tens of milliseconds to every start of Node, whatever it then runs.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, NODE_ENV: "production", BENCH_URL: url, ...env },
    stdio: ["pipe", "pipe", "pipe", ...(probed ? ["ipc"] : [])],
    timeout: timeLimitMs,
    killSignal: "SIGKILL",
  });
  let log = "";
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-2000)));
  // A broken pipe means that the server is gone, which its exit reports with more detail.
  child.stdin.on("error", () => {});

  const exited = once(child, "exit");
  const gone = new AbortController();
  const failure = exited.then(([code]) => {
    gone.abort();
    throw new Error(child.killed ? `Not done after ${timeLimitMs} ms.\n${log}` : `Exited with ${code}.\n${log}`);
  });

  let channel;
  async function run() {
    if (port) channel = await httpChannel(port, inFlight, gone.signal);
    else if (!bare) channel = stdioChannel(child);
    const ask = async (command) => child.send(command) && (await once(child, "message"))[0];
    return use({ pid: child.pid, child, url, startedAt, channel, ask });
  }
  try {
    return await Promise.race([failure, run()]);
  } finally {
    channel?.close();
    child.kill("SIGKILL");
    await exited;
  }
}
