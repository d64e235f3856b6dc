import { type Client, SseError, type Transport } from "@modelcontextprotocol/client";
import { CallStreams } from "../../client/call-streams.js";
import { isAnswer, RemoteClient } from "../../client/remote-client.js";
import { APPS } from "../../extensions/visibility.js";
import type { Call } from "../../index.js";
import { detach, type JsonObject, messageOf, within } from "../../toolkit.js";
import { coalesce } from "./coalesce.js";
import { CallForwarder, CLIENT_INFO, type ForwarderEvents } from "./forwarder.js";
import { ListReader } from "./lists.js";
import { UpstreamSubscriptions } from "./subscriptions.js";
import type { UpstreamLists, UpstreamRequest } from "./messages.js";
import type { UpstreamOptions } from "./options.js";
import { runsToolsAsTasks } from "./tasks.js";
import { createTransport, forgetTransport } from "./transports.js";

/** How long a program may ignore `server/discover` before it is taken to be of a legacy revision. */
const PROBE_MS = 5000;
/** How long a call waits for new subscriptions to reach the upstream. */
const BRIEF_WAIT_MS = 1000;
const LISTEN_AGAIN_MS = 1000;
/** The pause before a list that failed is read again. It doubles, up to the second. */
const RELIST_MS = [250, 30_000] as const;

/** Why a connection that works is given up: a cancelled call that still runs on it could ask the wrong client. */
export const RETIRED = Symbol("retired");

interface ConnectionEvents extends Omit<ForwarderEvents, "checkConnection"> {
  listed(lists: Partial<UpstreamLists>): void;
  /** The URIs to hear updates of. */
  wanted(): string[];
  resourceUpdated(uri: string): void;
}

/** One connection to the upstream, from its handshake until it is lost. It is never opened again. */
export class UpstreamConnection {
  /** Resolves with the reason when no more calls should be given to it. */
  readonly lost: Promise<unknown>;
  readonly closed: Promise<void>;
  readonly #options: UpstreamOptions;
  readonly #events: ConnectionEvents;
  readonly #remote: RemoteClient;
  readonly #client: Client;
  readonly #lists: ListReader;
  readonly #subscriptions: UpstreamSubscriptions;
  #transport: Transport | undefined;
  #forwarder: CallForwarder | undefined;
  #relistTimer: ReturnType<typeof setTimeout> | undefined;
  #listFailures = 0;
  #subscribing: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #listenTimer: ReturnType<typeof setTimeout> | undefined;
  #isLost = false;
  #onLost!: (reason: unknown) => void;
  #onClosed!: () => void;

  constructor(options: UpstreamOptions, events: ConnectionEvents) {
    this.#options = options;
    this.#events = events;
    this.lost = new Promise((resolve) => (this.#onLost = resolve));
    this.closed = new Promise((resolve) => (this.#onClosed = resolve));
    this.#lists = new ListReader(events.log);
    this.#remote = createRemote(options, this.#lists);
    this.#client = this.#remote.client;
    this.#subscriptions = new UpstreamSubscriptions(this.#client, () => detach(() => this.#listenAgain()));
  }

  /** Resolves with whether it is ready for calls. */
  async open(): Promise<boolean> {
    const client = this.#client;
    try {
      this.#transport = await createTransport(this.#options);
      if (this.#closing) await this.#release();
      else await this.#remote.connect(this.#transport);
      if (this.#closing) throw new Error("It was closed.");
      this.#setHandlers();
      this.#forwarder = new CallForwarder(client, this.#options, {
        ...this.#events,
        checkConnection: () => this.#check(),
      });
      if (client.getProtocolEra() === "legacy" && client.getServerCapabilities()?.logging)
        await client.setLoggingLevel("debug").catch(this.#report);
      await this.#subscriptions.followLists().catch(this.#report);
      await this.#readLists();
    } catch (error) {
      this.#lose(error);
    }
    return !this.#isLost;
  }

  /** Resolves with nothing, and has sent nothing, if the call must go to the next connection. */
  async forward(request: UpstreamRequest, call: Call): Promise<JsonObject | undefined> {
    if (request.method === "completion/complete" && !this.#client.getServerCapabilities()?.completions)
      return { completion: { values: [] } };
    if (this.#subscribing) await within(BRIEF_WAIT_MS, this.#subscribing);
    try {
      const result = await this.#forwarder!.forward(request, call);
      if (!result) this.#lose(RETIRED);
      return result;
    } finally {
      this.#closeIfDone();
    }
  }

  resubscribe(): void {
    if (!this.#forwarder || this.#isLost) return;
    const subscribing = (this.#subscribing = this.#subscribe());
    void subscribing.then(() => this.#subscribing === subscribing && (this.#subscribing = undefined));
  }

  close(): Promise<void> {
    this.#isLost = true;
    clearTimeout(this.#listenTimer);
    clearTimeout(this.#relistTimer);
    // Not at once, since a transport reports its closing from within `close`.
    return (this.#closing ??= Promise.resolve()
      .then(() => detach(() => this.#release()))
      .finally(this.#onClosed));
  }

  #setHandlers(): void {
    const client = this.#client;
    for (const list of ["tools", "prompts", "resources"] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () => this.#check());
    client.setNotificationHandler("notifications/resources/updated", ({ params }) =>
      // It is for every subscriber, though it may come on one call's stream.
      detach(() => this.#events.resourceUpdated(params.uri)),
    );
    client.onclose = () => this.#lose(new Error("The connection closed."));
    if (this.#options.command !== undefined) return;
    const transport = this.#transport!;
    transport.onerror = (error) => {
      if (transport instanceof CallStreams) return this.#check();
      if (!(error instanceof SseError)) return;
      // An HTTP+SSE session ends with its stream, so no answer can come any more.
      this.#lose(error);
      void this.close();
    };
  }

  readonly #readLists = coalesce(async () => {
    const lists = await this.#lists.read(this.#remote);
    if (this.#isLost) return;
    this.#events.listed(lists);
    this.resubscribe();
    clearTimeout(this.#relistTimer);
    this.#listFailures = Object.values(lists).includes(undefined!) ? this.#listFailures + 1 : 0;
    if (this.#listFailures === 0) return;
    const delayMs = Math.min(RELIST_MS[0] * 2 ** (this.#listFailures - 1), RELIST_MS[1]);
    this.#relistTimer = setTimeout(() => this.#check(), delayMs);
  });

  readonly #subscribe = coalesce(() => this.#subscriptions.followResources(this.#events.wanted()).catch(this.#report));

  /** Reading the lists also shows whether the connection still works, and makes up for changes missed meanwhile. */
  #check(): void {
    if (!this.#isLost) this.#readLists().catch((error) => this.#lose(error));
  }

  /** Subscribes again, and keeps the connection: hosts and load balancers also end the long streams of healthy servers. */
  #listenAgain(): void {
    if (this.#isLost || this.#listenTimer) return;
    this.#listenTimer = setTimeout(() => {
      this.#listenTimer = undefined;
      void this.#subscriptions
        .followLists()
        .catch((error) => (isAnswer(error) ? this.#report(error) : this.#listenAgain()))
        .then(() => this.#check());
    }, LISTEN_AGAIN_MS);
  }

  readonly #report = (error: unknown): void => {
    if (!this.#isLost)
      this.#events.log({ level: "warning", message: `The upstream server failed: ${messageOf(error)}` });
  };

  #lose(reason: unknown): void {
    this.#isLost = true;
    this.#onLost(reason);
    this.#closeIfDone();
  }

  /** Over HTTP, calls that were running when the connection was lost may still get their answers. */
  #closeIfDone(): void {
    if (this.#isLost && (this.#forwarder?.gate.idle ?? true)) void this.close();
  }

  async #release(): Promise<void> {
    await this.#remote.close();
    if (this.#transport) forgetTransport(this.#transport);
  }
}

function createRemote({ command, questions = true, ...options }: UpstreamOptions, lists: ListReader): RemoteClient {
  const remote: RemoteClient = new RemoteClient({
    info: CLIENT_INFO,
    capabilities: { ...(questions && { elicitation: { form: {}, url: {} }, sampling: {} }), extensions: APPS },
    legacyOnly: "transport" in options && options.transport === "sse",
    probeTimeoutMs: command ? PROBE_MS : undefined,
    onLeftOut: (message) => lists.report(message),
    refuseTool: ({ execution }) =>
      (execution as JsonObject | undefined)?.taskSupport === "required" && !runsToolsAsTasks(remote.client)
        ? "It runs only as a task, and its server declares no support for those."
        : undefined,
  });
  return remote;
}
