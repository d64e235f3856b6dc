import { StartupError } from "../../protocol/errors.js";
import type { RunOptions } from "../../server/host.js";
import { coreOf, type Servable } from "../../server/parts.js";
import { listenFor } from "./listen.js";
import { serveStdio } from "../../transports/stdio/stdio.js";
import { guardStdout } from "../../transports/stdio/stdout.js";

/** Serves `server` as this process's job. However the process is asked to end, the server is closed first. */
export async function run(server: Servable, { transport = "stdio", ...options }: RunOptions): Promise<void> {
  const core = coreOf(server);
  const { log } = core.config;
  let exitCode = 0;
  async function exit(code: number): Promise<never> {
    exitCode ||= code;
    await server.close();
    await new Promise((resolve) => process.stderr.write("", resolve));
    return process.exit(exitCode);
  }

  let interrupts = 0;
  process.on("SIGINT", () => (++interrupts > 1 ? process.exit(130) : void exit(0)));
  for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => void exit(0));
  // A log that nobody reads is no reason to stop, and there is nowhere to report it.
  process.stderr.on("error", () => {});
  process.on("uncaughtException", (error) => {
    log({ level: "critical", message: "Uncaught exception; closing", error });
    void exit(1);
  });

  try {
    if (transport === "stdio") {
      guardStdout();
      await core.listenAt("localhost");
      void serveStdio(core).then(() => exit(0));
    } else if (transport === "http" || transport === "sse") {
      const url = await listenFor(server, { ...options, transport });
      log({ level: "info", message: `Serving ${server.name} at ${url.href}` });
    } else throw new StartupError('The transport must be "stdio", "http" or "sse".');
  } catch (error) {
    console.error(error instanceof StartupError ? error.message : error);
    await exit(1);
  }
}
