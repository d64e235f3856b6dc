// Runs Redis, and two replicas of a server file behind nginx, all on loopback.
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const ROOT = path.resolve(import.meta.dirname, "../..");
/** The scripts in .ci/setup install to these folders, for a machine that has neither program. */
const PATH = [process.env.PATH, "/usr/sbin", `${ROOT}/.cache/nginx/sbin`, `${ROOT}/.cache/redis/bin`].join(":");

/** Takes ports below those that the system hands out, so that no connection is given one while its program restarts. */
export async function freePorts(count) {
  const ports = new Set();
  while (ports.size < count) {
    const probe = net.createServer().listen(randomInt(20_000, 32_768), "127.0.0.1");
    try {
      await once(probe, "listening");
    } catch (error) {
      if (error.code === "EADDRINUSE") continue;
      throw error;
    }
    ports.add(probe.address().port);
    await once(probe.close(), "close");
  }
  return [...ports];
}

async function isListening(port) {
  const socket = net.connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(Boolean, () => false)
    .finally(() => socket.destroy());
}

/** Starts a program, and resolves once it listens on `port`, with the function that stops it and gives its exit code. */
export async function startProgram(command, args, port, { env, stderr = "inherit" } = {}) {
  if (await isListening(port)) throw new Error(`Port ${port} is already in use.`);
  const child = spawn(command, args, { env: { ...process.env, PATH, ...env }, stdio: ["ignore", "ignore", stderr] });
  await once(child, "spawn").catch((cause) => {
    throw new Error(`Cannot run ${command}. Install it, or run its script in .ci/setup.`, { cause });
  });
  const exited = once(child, "exit");
  while (!(await isListening(port))) {
    if (child.exitCode !== null) throw new Error(`${command} exited with ${child.exitCode}.`);
    await sleep(20);
  }
  return async (signal = "SIGTERM") => {
    child.kill(signal);
    return (await exited)[0];
  };
}

/** Starts Redis on a free port. Its data is in a temporary folder, which outlasts `stop` but not `remove`. */
export async function startRedis({ password = "", settings: more = {} } = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "plainmcp-redis-"));
  const [port] = await freePorts(1);
  const settings = { port, dir, bind: "127.0.0.1", save: "", appendonly: "yes", requirepass: password, ...more };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, ...[value].flat().map(String)]);
  const env = { PATH, ...(password && { REDISCLI_AUTH: password }) };
  const command = (...words) =>
    execFileSync("redis-cli", ["-p", `${port}`, ...words], { encoding: "utf8", env }).trim();
  let signal;

  async function start() {
    signal = await startProgram("redis-server", args, port);
    // Redis listens before it has loaded its data.
    while (command("PING") !== "PONG") await sleep(20);
  }
  const stop = () => signal("SIGKILL");
  const remove = () => stop().then(() => fs.rmSync(dir, { recursive: true, force: true }));

  await start();
  return {
    url: `redis://${password && `:${encodeURIComponent(password)}@`}127.0.0.1:${port}`,
    port,
    /** Runs one command, and gives its output. */
    command,
    /** Kills it, as a crash would. */
    stop,
    /** Starts it again, on the same port and with the same data. */
    start,
    restart: () => stop().then(start),
    /** Makes it hang with its connections open, until `thaw`. */
    freeze: () => void signal("SIGSTOP"),
    thaw: () => void signal("SIGCONT"),
    remove,
    [Symbol.asyncDispose]: remove,
  };
}

async function startNginx([first, second, port], options) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "replicas-"));
  const words = { FIRST: first, SECOND: second, PORT: port };
  const template = fs.readFileSync(path.join(import.meta.dirname, "nginx.conf"), "utf8");
  fs.writeFileSync(
    path.join(folder, "nginx.conf"),
    template.replaceAll(/@(\w+)@/g, (_, word) => words[word]),
  );
  // Root's workers would otherwise become a user who cannot write to the folder.
  const globals = `daemon off; error_log stderr crit; ${process.getuid() === 0 ? "user root;" : ""}`;
  const args = ["-p", folder, "-c", "nginx.conf", "-e", "stderr", "-g", globals];
  const stop = await startProgram("nginx", args, port, options);
  return () => stop().then(() => fs.rmSync(folder, { recursive: true }));
}

/** @param options `port` is nginx's. `env` and `stderr` are given to every program. */
export async function startCluster(file, { port, ...options }) {
  const ports = await freePorts(3);
  ports[2] = port ?? ports[2];
  const startReplica = (index) => {
    const args = [`${ROOT}/dist/cli.js`, "run", file, "--transport", "sse", "--port", String(ports[index])];
    return startProgram(process.execPath, args, ports[index], options);
  };
  const stops = [];
  const stopAll = () => Promise.all(stops.map((stop) => stop()));
  try {
    for (const index of [0, 1]) stops.push(await startReplica(index));
    stops.push(await startNginx(ports, options));
  } catch (error) {
    await stopAll();
    throw error;
  }
  return {
    url: `http://127.0.0.1:${ports[2]}/mcp`,
    replicaPorts: ports.slice(0, 2),
    /** Ends a replica with `signal`, and starts another in its place. Resolves with the old one's exit code. */
    async restart(index, signal) {
      const code = await stops[index](signal);
      stops[index] = await startReplica(index);
      return code;
    },
    stop: stopAll,
  };
}
