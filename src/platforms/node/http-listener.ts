import { once } from "node:events";
import type { Server as HttpServer } from "node:http";
import type { Socket } from "node:net";
import { messageOf, StartupError } from "../../protocol/errors.js";
import { pause, within } from "../../protocol/maybe-async.js";
import type { Drainable } from "../../core/server-core.js";
import { keptConnections, openReplies } from "./node-exchange.js";

/** How long open connections must bring nothing before a closing server stops waiting on them. */
const QUIET_MS = 100;
/** How long a closing server waits for a lull, and the least that it gives its last replies to flush. */
const PATIENCE_MS = 2000;
const POLL_MS = 10;

/**
 * A port of node:http, closed so that no request on its way is lost. A load balancer cannot tell a connection that
 * was reset before a call from one that was reset after it, so it would fail the call rather than send it elsewhere.
 */
export class HttpListener implements Drainable {
  readonly #http: HttpServer;
  readonly #closed: Promise<unknown>;
  readonly #sockets = new Set<Socket>();

  constructor(http: HttpServer) {
    this.#http = http;
    this.#closed = new Promise((resolve) => http.once("close", resolve));
    http.on("connection", (socket: Socket) => {
      this.#sockets.add(socket);
      keptConnections.add(socket);
      socket.on("close", () => this.#sockets.delete(socket));
    });
  }

  async bind(host: string, port: number): Promise<void> {
    try {
      await once(this.#http.listen(port, host), "listening");
    } catch (error) {
      const inUse = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
      throw new StartupError(
        inUse
          ? `Port ${port} is already in use on ${host}. Choose another with --port.`
          : `Cannot listen on ${host}:${port}: ${messageOf(error)}`,
      );
    }
  }

  async stopAccepting(): Promise<void> {
    const http = this.#http;
    let arrivals = 0;
    http.on("connection", () => arrivals++).on("request", () => arrivals++);
    async function lull(wait: () => Promise<unknown>): Promise<void> {
      const deadline = Date.now() + PATIENCE_MS;
      for (let seen = -1; seen !== arrivals && Date.now() < deadline; await wait()) seen = arrivals;
    }

    // Closing the port resets the connections that are queued on it. A turn of the event loop takes one of them.
    const turn = () => new Promise((resolve) => setImmediate(resolve));
    await turn();
    await lull(turn);
    // `close` would also drop each connection that seems idle, though a request may lie unread in it.
    http.closeIdleConnections = () => {};
    http.close();
    for (const socket of this.#sockets) keptConnections.delete(socket);
    // If this process was stalled, the time is up with requests still unread. Two turns are sure to include a read.
    await lull(() => within(QUIET_MS, this.#closed).then(turn).then(turn));
  }

  /** A request may be arriving, or having its token checked, and so not yet be a running call. */
  async idle(): Promise<void> {
    while ([...this.#sockets].some((socket) => openReplies.get(socket)?.headersSent === false)) await pause(POLL_MS);
  }

  async close(remainingMs: number): Promise<void> {
    const sweep = setInterval(() => {
      for (const socket of this.#sockets) if (openReplies.get(socket)?.writableFinished !== false) socket.destroy();
    }, POLL_MS);
    await within(Math.max(remainingMs, PATIENCE_MS), this.#closed);
    clearInterval(sweep);
    this.#http.closeAllConnections();
  }
}
