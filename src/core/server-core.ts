import { within } from "../protocol/maybe-async.js";
import { Catalog } from "./catalog/catalog.js";
import { Registry } from "./catalog/registry.js";
import type { SelectorUse } from "./catalog/selector-uses.js";
import type { Caller, Handler } from "./components/call.js";
import type { CallerEvents, ProviderEvents } from "./components/component.js";
import type { Environment } from "./components/environment.js";
import { Fillers } from "./components/fillers.js";
import type { ToolWrapper } from "./components/tool-hooks.js";
import type { ServerConfig } from "./config.js";
import { acquirePerCaller, serveComponents } from "./dispatch/component-methods.js";
import { dispatch } from "./dispatch/dispatcher.js";
import { Notifications } from "./dispatch/notifications.js";
import { Router } from "./dispatch/router.js";
import { RunningCalls } from "./dispatch/running-calls.js";
import { serveSessions } from "./dispatch/session-methods.js";
import { noSession } from "./dispatch/session.js";
import { ServerEvents } from "./events.js";
import { InputRouter } from "./input/input-router.js";
import { Lifecycle } from "./lifecycle.js";
import { MountTree } from "./mount-tree.js";
import { ReplicaBus } from "./replica-bus.js";
import { type OpenEmbeddedStore, StoreChooser } from "./storage.js";
import { Listens } from "./subscriptions/listen.js";
import { Subscriptions } from "./subscriptions/subscriptions.js";

/** What a closing server asks of each port, stream and unfinished request that it has. */
export interface Drainable {
  /** Accepts no new connections. Resolves when the requests that were on their way have arrived. */
  stopAccepting?(): void | Promise<void>;
  /** Resolves when it has no request that is still to be answered. */
  idle?(): Promise<unknown>;
  /** Every call is answered: flush, within what is left of the grace period, and let go. */
  close(remainingMs: number): void | Promise<void>;
}

/** The parts of a server, wired together. Each part keeps its own state. Transports use this, and users `Server`. */
export class ServerCore {
  readonly config: ServerConfig;
  readonly tree: MountTree<ServerCore> = new MountTree(this);
  readonly router = new Router();
  readonly registry = new Registry();
  /** By the tool option that each belongs to, the outermost first. */
  readonly toolWrappers = new Map<string, ToolWrapper>();
  readonly fillers = new Fillers();
  /** What this server's functions reach of it. `Server` sets it, since that depends on the platform. */
  environment!: Environment;
  readonly drainables = new Set<Drainable>();
  readonly events: ServerEvents;
  readonly notifications: Notifications;
  readonly storage: StoreChooser;
  readonly bus: ReplicaBus;
  readonly catalog: Catalog;
  readonly calls: RunningCalls;
  readonly inputs: InputRouter;
  readonly subscriptions: Subscriptions;
  readonly listens: Listens;
  readonly providerEvents: ProviderEvents;
  readonly lifecycle: Lifecycle;
  #servesPerCaller = false;

  constructor(config: ServerConfig, openEmbeddedStore: OpenEmbeddedStore | undefined) {
    this.config = config;
    this.events = new ServerEvents(config.log);
    this.notifications = new Notifications(config, this.tree);
    this.storage = new StoreChooser(this.tree, openEmbeddedStore);
    this.bus = new ReplicaBus(config);
    this.catalog = new Catalog(config.log, (kinds) => this.subscriptions.listsChanged(kinds));
    this.calls = new RunningCalls(config, this.bus);
    this.inputs = new InputRouter(config, this.bus, this.calls, (request, facts, writer) =>
      dispatch(this, request, facts, noSession(), writer),
    );
    this.subscriptions = new Subscriptions(config.limits, this.bus, this.catalog);
    this.listens = new Listens(this.subscriptions, config);
    this.providerEvents = this.#createProviderEvents();
    this.lifecycle = new Lifecycle(this, () => this.#drain());

    this.catalog.sources.providers.push(this.registry);
    serveComponents(this.router, this.catalog, config);
    serveSessions(this.router, config);
    this.router.serveSession("subscriptions/listen", (request) => this.listens.open(request));
    const { onRootsChanged } = config;
    if (onRootsChanged)
      this.notifications.on("notifications/roots/list_changed", (_, caller) => onRootsChanged(caller));
    for (const event of ["start", "mount", "listen"] as const)
      this.events.on(event, () => this.storage.checkWithStore());
    this.events.on("start", () => this.#servePerCaller());
    this.events.on("close", () => this.storage.close());
  }

  /** Answers a call that comes from inside the server, as if a client had sent it. */
  readonly handle: Handler = (call) =>
    this.lifecycle.isUpdating ? this.lifecycle.updated().then(() => this.handle(call)) : this.router.enter(call);

  setEnabled(use: SelectorUse, enabled: boolean): void {
    this.catalog.sources.uses.push(use);
    this.catalog.sources.setEnabled(use.selector, enabled);
    this.providerEvents.changed();
  }

  /** Starts the server if need be, before it takes requests at `host`. */
  async listenAt(host: string): Promise<void> {
    await this.lifecycle.ready();
    this.storage.hosts.add(host);
    for (const { events } of this.tree.downward()) await events.emit("listen");
  }

  /** What a provider reports reaches this server's clients, and those of every server that it is mounted on. */
  #createProviderEvents(): ProviderEvents {
    const { config, tree } = this;
    const running = () => tree.upward().filter(({ lifecycle: { phase } }) => phase !== "new" && phase !== "closed");
    const only = (isTheirs: (caller: Caller) => boolean): CallerEvents => ({
      changed: () => running().forEach(({ subscriptions }) => subscriptions.ownListsChanged(isTheirs)),
      resourceUpdated: (uri) => running().forEach(({ subscriptions }) => subscriptions.tellUpdated(uri, isTheirs)),
      subscribed: () => running().flatMap(({ subscriptions }) => subscriptions.subscribed(isTheirs)),
      config,
    });
    return {
      changed() {
        for (const each of tree.upward()) {
          each.catalog.invalidate();
          each.#servePerCaller();
        }
      },
      resourceUpdated: (uri) =>
        new Set([this, ...running()]).forEach((each) => each.subscriptions.resourceUpdated(uri)),
      subscribed: () => running().flatMap(({ subscriptions }) => subscriptions.subscribed()),
      only,
      config,
    };
  }

  /** Only a server that has components for single callers pays for them in its requests. */
  #servePerCaller(): void {
    if (this.#servesPerCaller || !this.catalog.perCaller) return;
    this.#servesPerCaller = true;
    acquirePerCaller(this.router, this.catalog, this.config);
  }

  /** Stops accepting, lets running calls finish, and ends the streams. */
  async #drain(): Promise<void> {
    const { config, lifecycle, calls, inputs, drainables } = this;
    lifecycle.phase = "draining";
    const deadline = performance.now() + config.limits.shutdownGraceMs;
    const remainingMs = () => Math.max(0, deadline - performance.now());
    const each = (step: (drainable: Drainable) => unknown) => Promise.all([...drainables].map(step));
    // A port of our own closes, so the requests that still arrive on it come to an end. Any other source never would.
    calls.accepting = [...drainables].some((drainable) => "stopAccepting" in drainable);
    await each((drainable) => drainable.stopAccepting?.());
    // With no other replica to receive them, no more answers to questions can arrive.
    if (!config.store || config.store.isolated) inputs.pending.close();
    async function finishCalls(): Promise<void> {
      const idle = each((drainable) => drainable.idle?.());
      await within(remainingMs(), idle);
      await Promise.all([calls.drain(remainingMs()), within(remainingMs(), inputs.forwarder.drain())]);
    }
    await Promise.all([finishCalls(), this.#drainExtensions()]);
    lifecycle.phase = "closed";
    inputs.pending.close();
    this.subscriptions.close();
    await each((drainable) => drainable.close(remainingMs()));
    this.bus.stop();
  }

  /** Mounted servers share this one's grace period, unless another server still serves them. */
  async #drainExtensions(): Promise<void> {
    const unserved = this.tree.children.filter(({ tree }) =>
      tree.parents.every(({ node }) => node === this || node.lifecycle.phase !== "serving"),
    );
    await Promise.all([this.events.drain(), ...unserved.map(({ tree }) => tree.node.#drainExtensions())]);
  }
}
