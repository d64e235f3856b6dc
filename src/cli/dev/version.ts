import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter } from "node:events";
import type { ObservedCall } from "../../extensions/activity/report.js";
import { StartupError } from "../../protocol/errors.js";
import { startTimer } from "../../protocol/maybe-async.js";
import { type LoadOptions, type WorkerEvent, type WorkerCommand, closeTimeoutMs, type Ready } from "./messages.js";
import type { PageRequest, ServerDescription } from "./page-messages.js";
import { HAS_GROUPS, killGroup } from "../../toolchain/process-group.js";

let lastRequestId = 0;

/** Takes the messages of one request of the page. The last is undefined if no response will come. */
type PageWriter = (message: string | undefined, isLast: boolean) => void;

interface Events {
  /** An exception that nothing caught, once it was serving. */
  fault: [fault: string];
  loaded: [files: string[]];
  described: [];
  called: [call: ObservedCall];
}

/** One version of the server, as the process that runs it. */
export class Version extends EventEmitter<Events> {
  readonly process: ChildProcess;
  /** Resolves with how it ended, once all that it wrote has been read. */
  readonly exited: Promise<string>;
  /** Set by `load`. */
  ready!: Ready;
  description: ServerDescription | undefined;
  readonly #pageRequests = new Map<number, PageWriter>();
  #loading: { resolve(): void; reject(error: Error): void } | undefined;
  #holds = 0;
  #isRetired = false;
  #deadline: NodeJS.Timeout | undefined;

  constructor(onStdio: boolean, env: NodeJS.ProcessEnv) {
    super();
    this.process = fork(new URL("dev-worker.js", import.meta.url), process.argv.slice(2), {
      env,
      stdio: onStdio ? ["pipe", "pipe", "inherit", "ipc"] : ["ignore", "inherit", "inherit", "ipc"],
      detached: HAS_GROUPS,
    });
    this.process.stdin?.on("error", () => {});
    this.process.on("message", (event: WorkerEvent) => this.#receive(event)).on("exit", () => this.kill());
    this.exited = new Promise((resolve) => {
      this.process.on("error", (error) => resolve(error.message));
      this.process.on("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
    });
    void this.exited.then(() => {
      clearTimeout(this.#deadline);
      for (const write of this.#pageRequests.values()) write(undefined, true);
    });
  }

  /** Resolves when it is serving. */
  load(options: LoadOptions): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#loading = { resolve, reject };
      void this.exited.then((how) => reject(new StartupError(`The server's process ended as it started (${how}).`)));
      this.send({ kind: "load", options });
    });
  }

  send(command: WorkerCommand): void {
    this.process.send(command, () => {});
  }

  /** Sends a request of the page, and gives the function that cancels it. */
  request(request: PageRequest, write: PageWriter): () => void {
    const id = ++lastRequestId;
    this.#pageRequests.set(id, (message, isLast) => {
      if (isLast) this.#pageRequests.delete(id);
      write(message, isLast);
    });
    this.send({ kind: "request", id, request });
    return () => {
      if (this.#pageRequests.delete(id)) this.send({ kind: "cancel", id });
    };
  }

  /** Keeps it from closing while a request is on its way to it. Call the returned function once the request is over. */
  hold(): () => void {
    this.#holds++;
    return () => {
      if (--this.#holds === 0 && this.#isRetired) this.#end("retire");
    };
  }

  /** Closes it once its calls are over. */
  retire(): void {
    this.#isRetired = true;
    if (this.#holds === 0) this.#end("retire");
  }

  /** Closes it as a signal would close a deployed server. */
  stop(): void {
    this.#loading?.reject(new StartupError("It was stopped as it started."));
    this.#end("stop");
  }

  kill(): void {
    killGroup(this.process.pid!);
  }

  #end(kind: "retire" | "stop"): void {
    if (!this.process.connected) return;
    this.send({ kind });
    this.#deadline ??= startTimer(() => this.kill(), closeTimeoutMs(this.ready?.limits));
  }

  #receive(event: WorkerEvent): unknown {
    switch (event.kind) {
      case "ready":
        this.ready = event.ready;
        this.#loading?.resolve();
        return (this.#loading = undefined);
      case "fault":
        return this.#loading ? this.#loading.reject(new StartupError(event.fault)) : this.emit("fault", event.fault);
      case "loaded":
        return this.emit("loaded", event.files);
      case "described":
        this.description = event.description;
        return this.emit("described");
      case "called":
        return this.emit("called", event.call);
      case "message":
        return this.#pageRequests.get(event.id)?.(event.message, event.isLast);
      case "busy":
        return this.#deadline?.refresh();
    }
  }
}
