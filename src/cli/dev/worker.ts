/** The process that runs one version of the server. A process of its own is the only way to unload the last one. */
import { setImmediate } from "node:timers/promises";
import { listen } from "../../platforms/node/listen.js";
import { serveStdio } from "../../transports/stdio/stdio.js";
import { guardStdout } from "../../transports/stdio/stdout.js";
import { ToolError } from "../../protocol/errors.js";
import { within } from "../../protocol/maybe-async.js";
import type { Call } from "../../core/components/call.js";
import type { RunOptions } from "../../server/host.js";
import { coreOf } from "../../server/parts.js";
import { Server } from "../../server/server.js";
import { loadEnvFiles } from "../../toolchain/env-files.js";
import { loadServer } from "../../toolchain/load.js";
import { registerLoader } from "../../toolchain/loader/register.js";
import { describeFault } from "./faults.js";
import { loadedFiles } from "./loaded-files.js";
import { type LoadOptions, type WorkerEvent, type WorkerCommand, closeTimeoutMs, type Ready } from "./messages.js";
import { dispatchForPage } from "./page-dispatch.js";
import type { PageRequest } from "./page-messages.js";
import { OBSERVING, REPORT_DELAY_MS, reportCalls, reportLists } from "./page-reports.js";
import { killGroup } from "../../toolchain/process-group.js";

let served: Server | undefined;
/** What cancels each open request of the page. */
const pageRequests = new Map<number, AbortController>();
const running = new Set<Call>();
let isRetired = false;

// Libraries take `process.send` to mean that they run under a cluster or a process manager, so it is hidden.
const sendToParent = process.send!.bind(process);
delete process.send;

function sendEvent(event: WorkerEvent): void {
  sendToParent(event, undefined, undefined, () => {});
}

async function load({ file, sources, flags, envFiles, secret }: LoadOptions): Promise<void> {
  if (flags.transport === "stdio") guardStdout();
  process.argv[1] = file;
  // The loader uses `beforeExit` to tell that a file serves nothing, and an open IPC channel would prevent that event.
  process.channel!.unref();
  let serving: Promise<Ready> | undefined;
  if (sources) {
    loadEnvFiles(envFiles);
    await loadServer(file, async (server, options, isMain) => {
      if (isMain) await (serving = serve(server, { ...options, ...flags }, secret));
      else console.error(`plainmcp dev serves only the first server that a file runs, and not ${server.name}.`);
    });
  }
  const ready = await (serving ?? serve(placeholder(), flags, secret));
  process.channel!.ref();
  // What follows `await server.run()` in the file may still throw.
  await setImmediate();
  sendEvent({ kind: "ready", ready });
}

async function serve(server: Server, options: RunOptions, secret: string): Promise<Ready> {
  const core = coreOf(server);
  const { config } = server;
  served = server;
  if (!config.store) Object.assign(config, { secret: config.secret ?? secret });
  server.use(async (call, next) => {
    // A task is kept in the store, from which the next version takes it up.
    if (call.taskId !== undefined) return next();
    running.add(call);
    call.channel.signal.addEventListener("abort", () => ended(call));
    return next().finally(() => ended(call));
  }, OBSERVING);
  server.use({ install: (_, context) => reportCalls(server, context, (call) => sendEvent({ kind: "called", call })) });
  await reportLists(server, (description) => sendEvent({ kind: "described", description }));
  let url;
  if (options.transport === "stdio") {
    await core.listenAt("localhost");
    void serveStdio(core).then(stop);
  } else url = (await listen(server, { ...options, transport: "http", host: "127.0.0.1", port: 0 })).href;
  return { info: config.info, limits: config.limits, replica: core.bus.replicaId, options, url };
}

/** Lets clients connect while there is no good version, and so hear of the first one. */
function placeholder(): Server {
  return new Server({ name: "plainmcp dev", logger: () => {} }).use((call, next) => {
    if (call.method.endsWith("/list")) return next();
    throw new ToolError("The server could not start. `plainmcp dev` shows why in its terminal and on its page.");
  });
}

function answerPage(id: number, request: PageRequest): void {
  const cancellation = new AbortController();
  pageRequests.set(id, cancellation);
  dispatchForPage(coreOf(served!), id, request, cancellation.signal, (message, isLast) => {
    if (isLast) pageRequests.delete(id);
    sendEvent({ kind: "message", id, message, isLast });
  });
}

function reportFiles(): void {
  sendEvent({ kind: "loaded", files: loadedFiles() });
}

function fail(error: unknown): void {
  reportFiles();
  sendEvent({ kind: "fault", fault: describeFault(error) });
}

function ended(call: Call): void {
  running.delete(call);
  stopIfDone();
}

function stopIfDone(): void {
  if (isRetired && running.size === 0) void stop();
  else if (isRetired) sendEvent({ kind: "busy" });
}

async function stop(): Promise<void> {
  await within(closeTimeoutMs(served?.config.limits), Promise.resolve(served?.close()));
  await new Promise((resolve) => process.stderr.write("", resolve));
  // If `plainmcp dev` was killed, nothing else will end this process's children. This runs after the author's listeners.
  if (!process.connected) process.on("exit", () => killGroup(process.pid));
  process.exit(0);
}

function handleCommand(command: WorkerCommand): unknown {
  switch (command.kind) {
    case "load":
      return load(command.options);
    case "announce":
      setTimeout(reportFiles, REPORT_DELAY_MS);
      return coreOf(served!).subscriptions.listsChanged(["tool", "prompt", "resource"]);
    case "request":
      return answerPage(command.id, command.request);
    case "cancel":
      return pageRequests.get(command.id)?.abort();
    case "retire":
      isRetired = true;
      setInterval(stopIfDone, 1000);
      return stopIfDone();
    case "stop":
      return stop();
  }
}

process.on("uncaughtException", fail);
process.on("message", (command: WorkerCommand) => void Promise.resolve(handleCommand(command)).catch(fail));
for (const event of ["disconnect", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(event, () => void stop());
// With the terminal gone, the clean-up must still run.
process.stderr.on("error", () => {});
// Begun now, while the compiler works in the other process.
void registerLoader();
