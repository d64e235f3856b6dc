import { StartupError, ToolError } from "../protocol/errors.js";
import type { Store } from "../store/store.js";
import type { Caller } from "./components/call.js";
import type { ServerConfig } from "./config.js";
import { detach } from "./detach.js";
import { isLoopback, isLoopbackPeer } from "./loopback.js";
import type { MountTree } from "./mount-tree.js";

/** Where a server's features keep what must outlast a restart, and be the same on every replica. */
export interface Storage {
  /** The `store` option of this server, or else of the nearest that it is mounted on. */
  readonly configured: Store | undefined;
  /** Whether the server has clients on a port or on stdio, as opposed to being listed or tested in memory. */
  readonly isServed: boolean;
  /**
   * Says that a feature will call `open`. Start-up then stops wherever there would be no safe store.
   * @param feature Its name in messages, such as "`once`".
   */
  require(feature: string): void;
  /**
   * The configured store or else, on loopback and stdio, the embedded one in the user's state folder.
   * @param caller Whom it is opened for. A caller from another machine is refused the embedded store.
   */
  open(caller?: Caller): Promise<Store>;
  /** Replaces the embedded store, here and in mounted servers, for as long as `isServed` is false. For tests. */
  useStandIn(create: () => Store): void;
}

export type OpenEmbeddedStore = (serverName: string) => Promise<Store>;

/** Chooses a server's store. Replicas with an embedded store each would disagree, so off loopback it refuses that. */
export class StoreChooser implements Storage {
  /** The addresses that the server listens on, with "localhost" for stdio. */
  readonly hosts = new Set<string>();
  readonly #tree: MountTree<{ config: ServerConfig; storage: StoreChooser }>;
  readonly #openEmbedded: OpenEmbeddedStore | undefined;
  #feature: string | undefined;
  #hasHttpCallers = false;
  #standIn: Store | undefined;
  #embedded: Promise<Store> | undefined;

  constructor(tree: MountTree<{ config: ServerConfig; storage: StoreChooser }>, openEmbedded?: OpenEmbeddedStore) {
    this.#tree = tree;
    this.#openEmbedded = openEmbedded;
  }

  get configured(): Store | undefined {
    return this.#tree.upward().find(({ config }) => config.store)?.config.store;
  }

  get isServed(): boolean {
    return this.#hasHttpCallers || this.#tree.upward().some(({ storage }) => storage.hosts.size > 0);
  }

  require(feature: string): void {
    this.#feature ??= feature;
    this.check();
  }

  /** Throws if a feature needs a store that the server cannot have where it is now mounted and served. */
  check(): void {
    if (!this.#feature) return;
    const { name } = this.#tree.node.config.info;
    const upward = this.#tree.upward();
    const relatives = new Set(upward.flatMap(({ storage }) => storage.#tree.downward()));
    if ([...relatives].filter(({ storage, config }) => storage.#feature && config.info.name === name).length > 1)
      throw new StartupError(`Two mounted servers are named "${name}", so their keys and tasks would mix. Rename one.`);
    if (this.configured) return;
    const hosts = upward.flatMap(({ storage, config }) => [...storage.hosts, config.publicUrl?.host ?? "localhost"]);
    if (!hosts.every(isLoopback)) throw new StartupError(this.#needsStore());
    if (!this.#openEmbedded)
      throw new StartupError(`This platform has no disk, so ${this.#feature} needs the server's \`store\` option.`);
  }

  async open(caller?: Caller): Promise<Store> {
    const store = this.configured ?? (await this.#fallback(caller));
    await store.requireDurable?.();
    return store;
  }

  /** As `check`, and also asks the store itself, so that one which cannot be relied on stops start-up. */
  async checkWithStore(): Promise<void> {
    this.check();
    if (!this.#feature) return;
    const { configured } = this;
    if (configured) await configured.requireDurable?.();
    // The embedded store makes its folder only for the first call that needs it.
    else if (this.isServed) await this.#fallback();
  }

  async #fallback(caller?: Caller): Promise<Store> {
    if (!this.#feature) this.require("an extension");
    if (caller && isRemote(caller)) throw new ToolError(`This call was not run. ${this.#needsStore()}`);
    this.#hasHttpCallers ||= caller?.headers.has("host") ?? false;
    const tested = this.isServed ? undefined : this.#tree.upward().find(({ storage }) => storage.#standIn);
    if (tested) return tested.storage.#standIn!;
    return (this.#embedded ??= detach(() => this.#openEmbedded!(this.#tree.root().config.info.name)));
  }

  useStandIn(create: () => Store): void {
    this.#standIn ??= create();
  }

  async close(): Promise<void> {
    await (await this.#embedded?.catch(() => undefined))?.close();
    await this.#tree.node.config.store?.close();
  }

  #needsStore(): string {
    return (
      `Off loopback, ${this.#feature} needs the server's \`store\` option, because replicas with a store each would ` +
      "disagree. Use redisStore(url) from plainmcp/redis, or embeddedStore(folder) from plainmcp/node for one machine."
    );
  }
}

/** A handler inside another program's HTTP server, or behind a proxy, learns where it stands only from a request. */
function isRemote({ address, headers }: Caller): boolean {
  const hops = [address, headers.get("host"), ...(headers.get("x-forwarded-for")?.split(",") ?? [])];
  return hops.some((hop) => hop && !isLoopbackPeer(hop.trim()));
}
