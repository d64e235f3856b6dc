import { messageOf, StartupError } from "../protocol/errors.js";
import type { Catalog } from "./catalog/catalog.js";
import type { Mount } from "./catalog/mount.js";
import type { Registry } from "./catalog/registry.js";
import type { SelectorUse } from "./catalog/selector-uses.js";
import type { ProviderEvents } from "./components/component.js";
import type { ServerConfig } from "./config.js";
import { detach } from "./detach.js";
import type { Phase, ServerEvents } from "./events.js";
import type { ReplicaBus } from "./replica-bus.js";

interface LifecycleParts {
  readonly config: ServerConfig;
  readonly registry: Registry;
  readonly catalog: Catalog;
  readonly bus: ReplicaBus;
  readonly events: ServerEvents;
  readonly providerEvents: ProviderEvents;
}

/** Starts a server's parts in order, applies later changes, and closes the parts in reverse. */
export class Lifecycle {
  phase: Phase = "new";
  /** What the lifespan yielded. */
  state: unknown;
  /** Changes to a running server are being applied. Calls wait for `updated` meanwhile. */
  isUpdating = false;
  readonly #parts: LifecycleParts;
  readonly #drain: () => Promise<void>;
  readonly #mounts: Mount[] = [];
  readonly #unstarted: Mount[] = [];
  /** Those that a running server has yet to apply. */
  readonly #removals: SelectorUse[] = [];
  readonly #installing: Promise<unknown>[] = [];
  #starting: Promise<void> | undefined;
  #updating: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  /** @param drain Ends the server's calls and streams, as the first step of closing. */
  constructor(parts: LifecycleParts, drain: () => Promise<void>) {
    this.#parts = parts;
    this.#drain = drain;
  }

  async ready(): Promise<void> {
    if (this.#closing && !this.#starting) throw new StartupError("The server has been closed.");
    // Inside another program's HTTP server, it is the first request that asks.
    await (this.#starting ??= detach(() => this.#start()));
    await this.#updating;
  }

  /** Resolves when the changes that have been made so far are applied, or have failed. */
  async updated(): Promise<void> {
    while (this.#updating) await this.#updating.catch(() => {});
  }

  close(): Promise<void> {
    return (this.#closing ??= detach(() => this.#close()));
  }

  addMount(mount: Mount): void {
    this.#mounts.push(mount);
    this.#unstarted.push(mount);
    this.changed();
  }

  /** Removes what is picked from what has been registered and mounted so far. */
  remove(removal: SelectorUse): void {
    const { uses } = this.#parts.catalog.sources;
    if (this.phase === "new") uses.push(removal);
    // Whether it matches is known only once it has been applied.
    else this.#removals.push(removal);
    this.#parts.registry.remove(removal);
    for (const mount of this.#mounts) mount.remove(removal);
    this.changed();
  }

  /** Serves no call, and builds no component, until an extension has finished installing. */
  awaitInstall(installing: Promise<unknown>): void {
    // Its failure is reported when it is awaited, which may be much later.
    installing.catch(() => {});
    this.#installing.push(installing);
    this.changed();
  }

  /** Applies what has been queued. Before the server starts, start-up does that. */
  changed(): void {
    if (this.phase === "new" || this.isUpdating) return;
    const { providerEvents, config, catalog } = this.#parts;
    this.isUpdating = true;
    this.#updating = detach(() =>
      Promise.resolve()
        .then(() => this.#applyQueued())
        .finally(() => {
          this.isUpdating = false;
          this.#updating = undefined;
          if (!this.#hasQueued()) catalog.sources.uses.push(...this.#removals.splice(0));
          providerEvents.changed();
          if (this.#hasQueued()) this.changed();
        }),
    );
    this.#updating.catch((error) => config.log({ level: "error", message: messageOf(error) }));
  }

  async #start(): Promise<void> {
    const { config, registry, catalog, bus, events } = this.#parts;
    const { auth, publicUrl, store, log } = config;
    try {
      await this.#finishInstalling();
      if (typeof auth === "object") auth.start?.(publicUrl, log);
      await store?.start?.((message) => log({ level: "warning", message }));
      // Faults in the source are found before the lifespan opens anything.
      await registry.settle();
      await this.#enterLifespan();
      await this.#applyQueued();
      await bus.start();
      catalog.open();
      await events.emit("start");
      this.phase = "serving";
      if (this.#hasQueued()) this.changed();
    } catch (error) {
      await events.close();
      throw error;
    }
  }

  async #finishInstalling(): Promise<void> {
    while (this.#installing.length > 0) await this.#installing.shift();
  }

  async #enterLifespan(): Promise<void> {
    const lifespan = this.#parts.config.lifespan?.();
    if (!lifespan) return;
    const { done, value } = await lifespan.next();
    if (done)
      throw new StartupError("The lifespan ended without a `yield`. It must yield once, where the server runs.");
    this.state = value;
    this.#parts.events.on("close", async () => (await lifespan.next()).done || lifespan.return?.());
  }

  #hasQueued(): boolean {
    return !this.#parts.registry.settled || this.#unstarted.length > 0 || this.#installing.length > 0;
  }

  async #applyQueued(): Promise<void> {
    const { registry, catalog, events, providerEvents } = this.#parts;
    while (this.#hasQueued()) {
      await this.#finishInstalling();
      const providers = this.#unstarted.splice(0);
      const starts = providers.map(async (provider) => {
        events.on("close", () => provider.close?.());
        await provider.start?.(providerEvents);
      });
      const [own, ...mounted] = await Promise.allSettled([registry.settle(), ...starts]);
      catalog.sources.providers.push(...providers.filter((_, index) => mounted[index]!.status === "fulfilled"));
      const errors = [own, ...mounted].flatMap((outcome) =>
        outcome.status === "rejected" ? [outcome.reason as unknown] : [],
      );
      if (errors.length > 0) throw errors.length === 1 ? errors[0] : new StartupError(errors.map(messageOf).join("\n"));
    }
  }

  async #close(): Promise<void> {
    if (this.phase === "new") await this.#starting?.catch(() => {});
    await this.#drain();
    await this.#parts.events.close();
  }
}
