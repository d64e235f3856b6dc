import type { Call, Component, Logger } from "../../index.js";
import { type CallerEvents, detach, type JsonObject, messageOf, within } from "../../toolkit.js";
import { unreachable } from "./failures.js";
import { UpstreamConnection, RETIRED } from "./connection.js";
import { UpstreamComponents } from "./components.js";
import type { UpstreamRequest } from "./messages.js";
import type { UpstreamOptions } from "./options.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;
/** How long a connection waits for the last to close, whose program may hold a port or a lock. */
const HANDOVER_MS = 5000;

/** Keeps a connection to the upstream server for as long as ours runs. While there is none, the last lists are served. */
export class Upstream {
  /** Whether it has ever told its tools. */
  hasListed = false;
  readonly #options: UpstreamOptions;
  readonly #events: CallerEvents;
  readonly #log: Logger;
  readonly #components: UpstreamComponents;
  /** The current connection, and earlier ones whose calls still run. */
  readonly #connections = new Set<UpstreamConnection>();
  readonly #observed = { asksUnaddressed: false };
  #current: Promise<UpstreamConnection | undefined> | undefined;
  #failures = 0;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  /** @param around Runs the forwarding of each call. */
  constructor(
    options: UpstreamOptions,
    label: string,
    events: CallerEvents,
    around: (call: Call, forward: () => Promise<JsonObject>) => Promise<JsonObject> = (_, forward) => forward(),
  ) {
    this.#options = options;
    this.#events = events;
    this.#log = (entry) => events.config.log({ ...entry, upstream: label });
    this.#components = new UpstreamComponents(
      options,
      { log: this.#log, schemaProfile: events.config.schemaProfile },
      (request, call) => around(call, () => this.#forward(request, call)),
    );
  }

  get components(): readonly Component[] {
    return this.#components.components;
  }

  start(): Promise<void> {
    return within(this.#options.startTimeoutMs ?? 10_000, this.#connected());
  }

  get hasSubscribers(): boolean {
    return this.#events.subscribed().some((uri) => this.#components.serves(uri));
  }

  subscriptionsChanged(): void {
    for (const connection of this.#connections) connection.resubscribe();
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  async #forward(request: UpstreamRequest, call: Call): Promise<JsonObject> {
    const connection = await this.#connected();
    if (!connection) throw unreachable();
    return (await connection.forward(request, call)) ?? this.#forward(request, call);
  }

  /** A call does not wait out the back-off: it joins the attempt in progress, or makes one. */
  async #connected(): Promise<UpstreamConnection | undefined> {
    // All callers share the connection, so it must not keep the async context of the one that opens it.
    return this.#closed ? undefined : (this.#current ??= detach(() => this.#connect()));
  }

  async #connect(): Promise<UpstreamConnection | undefined> {
    clearTimeout(this.#retry);
    const startedAt = Date.now();
    const connection = new UpstreamConnection(this.#options, {
      log: this.#log,
      observed: this.#observed,
      listed: (lists) => {
        this.hasListed ||= lists.tools !== undefined;
        this.#components.update(lists);
        this.#events.changed();
      },
      wanted: () => [...new Set(this.#events.subscribed())].filter((uri) => this.#components.serves(uri)),
      resourceUpdated: (uri) => this.#components.serves(uri) && this.#events.resourceUpdated(uri),
    });
    this.#connections.add(connection);
    void connection.lost.then((reason) =>
      reason === RETIRED ? this.#replace(connection) : this.#reconnectLater(reason, Date.now() - startedAt),
    );
    void connection.closed.then(() => this.#connections.delete(connection));
    if (!(await connection.open())) return undefined;
    if (this.#failures > 0) this.#log({ level: "info", message: "The upstream server is back" });
    return connection;
  }

  #replace(connection: UpstreamConnection): void {
    this.#log({ level: "info", message: "Connecting afresh, so that a cancelled call cannot ask another client" });
    this.#failures = 0;
    this.#current = within(HANDOVER_MS, connection.closed).then(() => (this.#closed ? undefined : this.#connect()));
  }

  #reconnectLater(reason: unknown, lastedMs: number): void {
    this.#current = undefined;
    if (this.#closed) return;
    // A server that dies just after each start is backed off from like one that never starts.
    if (lastedMs > LONGEST_DELAY_MS) this.#failures = 0;
    const ceilingMs = Math.min(FIRST_DELAY_MS * 2 ** this.#failures++, LONGEST_DELAY_MS);
    const retryInMs = Math.round(ceilingMs * (0.5 + Math.random() / 2));
    this.#log({ level: "warning", message: `No connection to the upstream server: ${messageOf(reason)}`, retryInMs });
    this.#retry = setTimeout(() => void this.#connected(), retryInMs);
  }
}
