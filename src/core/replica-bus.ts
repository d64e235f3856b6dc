import type { AuthInfo } from "./components/call.js";
import type { ComponentKind } from "./components/component.js";
import type { Message, RequestMessage, ResponseMessage } from "../protocol/jsonrpc.js";
import { within } from "../protocol/maybe-async.js";
import type { RequestId } from "../protocol/messages.js";
import { restoreAuth, type ServerConfig } from "./config.js";
import { detach } from "./detach.js";

/**
 * Everything that replicas say to each other. Replicas of two releases must understand each other, so the members keep
 * the names that format 1 gave them: `scope` holds a connection's id.
 */
export interface ReplicaMessages {
  cancel: { scope: string; id: RequestId };
  /** A legacy client's answer to a question. */
  answer: { scope: string; response: ResponseMessage; auth?: AuthInfo | undefined };
  listChanged: { kind: ComponentKind };
  resourceUpdated: { uri: string };
  subscribed: { scope: string; uri: string; subscribed: boolean };
  /** A legacy session opened its stream here, which replaces any other. */
  streamOpened: { scope: string };
  /** A retry for a call that is suspended at the receiver. `forward` names the exchange in the three kinds below. */
  forward: { forward: string; from: string; request: RequestMessage; auth?: AuthInfo; quiet: boolean };
  forwarded: { forward: string; text?: string; last: boolean; status?: number };
  stillWaiting: { forward: string; from: string };
  hungUp: { forward: string };
  /** A message posted to an HTTP+SSE stream that the receiver holds. */
  posted: { stream: string; message: Message; auth?: AuthInfo };
}

type Kind = keyof ReplicaMessages;

/** Replicas of different releases meet during a rolling update, so each message says which format it has. */
const FORMAT = 1;
const SUBSCRIBE_WAIT_MS = 2000;

/** Carries messages between the replicas that share a store. With no store, there are no others to reach. */
export class ReplicaBus {
  readonly #config: ServerConfig;
  readonly #handlers = new Map<string, (payload: never) => unknown>();
  #replicaId: string | undefined;
  #subscriptions: Promise<() => void>[] = [];

  constructor(config: ServerConfig) {
    this.#config = config;
  }

  get connected(): boolean {
    return this.#config.store !== undefined;
  }

  /** This replica's name. It is made on first use, since Workers allow no randomness at start-up. */
  get replicaId(): string {
    return (this.#replicaId ??= crypto.randomUUID().slice(0, 18));
  }

  /** An unguessable name for something that lives on this replica, from which any other can tell where it lives. */
  newId(): string {
    return `${this.replicaId}.${crypto.randomUUID()}`;
  }

  /** The replica whose `newId` made this id, unless that is this replica. */
  ownerOf(id: string): string | undefined {
    const owner = /^([\da-f-]{18})\./.exec(id)?.[1];
    return owner === this.replicaId ? undefined : owner;
  }

  on<K extends Kind>(kind: K, handler: (payload: ReplicaMessages[K]) => unknown): void {
    this.#handlers.set(kind, handler);
  }

  /** A store that is down delays start-up only briefly, since most calls do not need it. */
  async start(): Promise<void> {
    const { store, log } = this.#config;
    if (!store) return;
    this.#subscriptions = ["all", this.replicaId].map((name) =>
      store
        .subscribe(this.#topic(name), (text) => detach(() => this.#receive(text)))
        .catch((error: unknown) => {
          log({ level: "error", message: "Cannot hear the other replicas", error });
          return () => {};
        }),
    );
    await within(SUBSCRIBE_WAIT_MS, Promise.all(this.#subscriptions));
  }

  stop(): void {
    for (const subscription of this.#subscriptions.splice(0)) void subscription.then((unsubscribe) => unsubscribe());
  }

  /** Resolves with whether the replica is there, or with undefined if the store is down. */
  async send<K extends Kind>(replica: string, kind: K, payload: ReplicaMessages[K]): Promise<boolean | undefined> {
    const { store, log } = this.#config;
    if (!store) return false;
    try {
      return await store.publish(this.#topic(replica), JSON.stringify([FORMAT, this.replicaId, kind, payload]));
    } catch (error) {
      log({ level: "warning", message: "Cannot reach the other replicas", kind, error });
      return undefined;
    }
  }

  broadcast<K extends Kind>(kind: K, payload: ReplicaMessages[K]): void {
    if (this.connected) void this.send("all", kind, payload);
  }

  #topic(name: string): string {
    return `relay:${this.#config.info.name}:${name}`;
  }

  #receive(text: string): void {
    try {
      const [format, sender, kind, payload] = JSON.parse(text) as [number, string, string, { auth?: AuthInfo }];
      if (format !== FORMAT || sender === this.replicaId) return;
      payload.auth &&= restoreAuth(this.#config, payload.auth);
      this.#handlers.get(kind)?.(payload as never);
    } catch (error) {
      this.#config.log({ level: "error", message: "Cannot act on a message from another replica", error });
    }
  }
}
