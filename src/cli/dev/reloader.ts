import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import path from "node:path";
import { OpenCalls } from "../../extensions/activity/open-calls.js";
import type { ObservedCall } from "../../extensions/activity/report.js";
import { within } from "../../protocol/maybe-async.js";
import type { RunOptions } from "../../server/host.js";
import { CachedCompiler } from "../../toolchain/cached-compiler.js";
import { isTypeScript, UnreadableFiles } from "../../toolchain/files.js";
import { transpile } from "../../toolchain/loader/transpile.js";
import { precompile } from "../../toolchain/precompile.js";
import { ViewFault } from "../../toolchain/views/bundle.js";
import { describeFault, isContention, shortenPaths } from "./faults.js";
import { Version } from "./version.js";
import { Watcher } from "./watcher.js";

/** Carries clients' messages to the versions. */
export interface Relay {
  /** Repeats to a new version what the clients have asked of earlier ones, and moves their streams to it. */
  adopt(version: Version): Promise<unknown>;
  /** Detaches the clients' streams, so that they stay open while the current version closes before the next starts. */
  release(): void;
}

interface Events {
  /** `current`, its description or `fault` is new. */
  changed: [];
  called: [call: ObservedCall];
}

const MAX_RESTARTS_PER_SAVE = 3;
const REPLAY_TIMEOUT_MS = 5000;

/** Runs a new version of the server for each save, and keeps the last good one serving until that has started. */
export class Reloader extends EventEmitter<Events> {
  /** Every version whose process is still there. */
  readonly versions = new Set<Version>();
  current: Version | undefined;
  /** When `current` took over. Absent while `current` is the placeholder. */
  loadedAt: number | undefined;
  fault: string | undefined;
  relay: Relay | undefined;
  readonly #file: string;
  readonly #flags: RunOptions;
  readonly #envFiles: string[];
  /** What each version starts from, so that a variable which has left its file is gone. */
  readonly #env = { ...process.env };
  readonly #secret = randomUUID();
  readonly #compiler = new CachedCompiler();
  readonly #watcher = new Watcher((saved) => this.reload(saved));
  /** The version of the latest save, while it loads. Any earlier one that is still loading has been stopped. */
  #starting: Version | undefined;
  #swapping: Promise<void> | undefined;
  #leaving: Promise<unknown> | undefined;
  #sources: string[] = [];
  #restarts = 0;
  #isClosed = false;

  constructor(file: string, flags: RunOptions, envFiles: string[]) {
    super();
    this.setMaxListeners(0);
    this.#file = file;
    this.#flags = { ...flags };
    this.#envFiles = envFiles;
    this.#watcher.watch([file, ...envFiles], Date.now());
  }

  reload(saved: string[]): void {
    this.#restarts = 0;
    void this.#load(undefined);
    for (const file of saved.filter(isTypeScript)) pretranspile(file);
  }

  /** The version for new requests, once there is one. */
  async serving(): Promise<Version> {
    while (!this.current || this.#swapping) await new Promise<void>((resolve) => this.once("changed", resolve));
    return this.current;
  }

  /** The version that made this `requestState` or request id, if it is still there. */
  ownerOf(id: unknown): Version | undefined {
    if (typeof id !== "string") return undefined;
    return [...this.versions].find(({ ready }) => ready && id.startsWith(ready.replica));
  }

  /**
   * Resolves when no version is left. The compiler ends with this process.
   * @param end Ends a version that is serving.
   */
  async close(end: (version: Version) => void): Promise<void> {
    this.#isClosed = true;
    this.#watcher.close();
    const starting = this.#starting;
    this.#starting = undefined;
    for (const version of this.versions)
      if (version === starting || !version.ready) version.stop();
      else end(version);
    await Promise.all([...this.versions].map(({ exited }) => exited));
  }

  /** @param crash Why the last version is gone, which stays on show even if this one starts. */
  async #load(crash: string | undefined): Promise<void> {
    const startedAt = Date.now();
    // Started first, so that it boots while the compiler works.
    const version = this.#spawn();
    version.on("loaded", (files) => this.#watcher.watch([...this.#watcher.paths, ...files], startedAt));
    try {
      const { sources, lookups } = await precompile(this.#file, this.#compiler);
      this.#sources = sources;
      if (this.#starting !== version) return;
      this.#watcher.watchLookups(lookups);
      this.#watcher.watch([...this.#watcher.paths, ...sources], startedAt);
      if (!(await this.#takeOver(version, sources))) return;
      this.#watcher.watch([this.#file, ...this.#envFiles, ...sources], startedAt);
      this.#show(crash);
      console.error(`Loaded ${version.ready.info.name} in ${Date.now() - startedAt} ms.`);
    } catch (error) {
      if (this.#starting !== version) return;
      const fault = describeFault(error);
      const namesSuspects = error instanceof UnreadableFiles || error instanceof ViewFault;
      const suspects = namesSuspects ? error.suspects : pathsThatMayFix(fault, this.#sources);
      this.#watcher.watch([...this.#watcher.paths, ...suspects], startedAt);
      if (this.loadedAt && isContention(fault)) return this.#closeCurrentAndRetry(version);
      this.#report(fault, this.loadedAt ? "Still serving the last good version." : "Waiting for a save.");
      version.stop();
      if (!this.current) await this.#servePlaceholder();
    }
  }

  /** Closes the serving version first, since it may hold what `failed` could not get. Requests wait meanwhile. */
  async #closeCurrentAndRetry(failed: Version): Promise<void> {
    console.error("The new version needs a port or a lock that is taken. Closing the last version first.");
    const last = this.current!;
    this.current = this.loadedAt = undefined;
    failed.stop();
    this.relay?.release();
    last.retire();
    await (this.#leaving = Promise.all([failed.exited, last.exited]));
    if (this.#starting === failed) await this.#load(undefined);
  }

  async #servePlaceholder(): Promise<void> {
    const version = this.#spawn();
    await this.#takeOver(version, undefined).catch((error: unknown) => {
      if (this.#starting === version) throw error;
    });
  }

  #spawn(): Version {
    this.#starting?.stop();
    const version = (this.#starting = new Version(this.#flags.transport === "stdio", this.#env));
    const open = new OpenCalls();
    version.on("called", (call) => open.follow(call));
    this.versions.add(version);
    version.on("called", (call) => this.emit("called", call));
    version.on("described", () => this.emit("changed"));
    version.on("fault", (fault) => this.#report(fault, "Nothing caught this, so it would stop a deployed server."));
    void version.exited.then((how) => {
      this.versions.delete(version);
      for (const call of open.endAll(`The server's process ended (${how}).`)) this.emit("called", call);
      if (version === this.current && !this.#isClosed) this.#recover(`The server's process ended (${how}).`);
    });
    return version;
  }

  /** Resolves with false if a later save came first. */
  async #takeOver(version: Version, sources: string[] | undefined): Promise<boolean> {
    await this.#leaving;
    await version.load({
      file: this.#file,
      sources,
      flags: this.#flags,
      envFiles: this.#envFiles,
      secret: this.#secret,
    });
    await this.#swapping;
    if (this.#starting !== version) return false;
    this.#starting = undefined;
    // Clients keep the URL that they were given.
    this.#flags.path ??= version.ready.url && new URL(version.ready.url).pathname;
    const last = this.current;
    this.current = version;
    this.loadedAt = sources && Date.now();
    await (this.#swapping = within(REPLAY_TIMEOUT_MS, Promise.resolve(this.relay?.adopt(version))));
    this.#swapping = undefined;
    if (last) last.retire();
    version.send({ kind: "announce" });
    this.emit("changed");
    return true;
  }

  #recover(crash: string): void {
    this.current = this.loadedAt = undefined;
    const mayRestart = ++this.#restarts <= MAX_RESTARTS_PER_SAVE;
    this.#report(crash, mayRestart ? "Starting it again." : "Waiting for a save.");
    // A save that is loading already will take its place.
    if (this.#starting?.process.connected) return;
    void (mayRestart ? this.#load(crash) : this.#servePlaceholder());
  }

  #report(fault: string, consequence: string): void {
    this.#show(`${shortenPaths(fault)}\n${consequence}`);
    console.error(this.fault);
  }

  #show(fault: string | undefined): void {
    this.fault = fault;
    this.emit("changed");
  }
}

/** Fills the cache from this process, where esbuild is already running. */
function pretranspile(file: string): void {
  try {
    transpile(file);
  } catch {
    // The version that imports it will meet the same fault, and report it.
  }
}

/** A fault may be mended by a file that does not exist yet. */
function pathsThatMayFix(fault: string, sources: string[]): string[] {
  const missing = /^Cannot find module '(.+?)' imported/.exec(fault)?.[1];
  return [...sources.map((file) => path.dirname(file)), ...(missing ? [path.dirname(missing), missing] : [])];
}
