import {
  type FetchLike,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { after, detach, TransientMap } from "../toolkit.js";
import type { OutgoingRequest } from "./mirrored-headers.js";
import { type Endpoint, RequestStream } from "./request-stream.js";

/** How the session's own stream is opened again when it breaks. */
const RECONNECTION = {
  initialReconnectionDelay: 1000,
  maxReconnectionDelay: 30_000,
  reconnectionDelayGrowFactor: 2,
  maxRetries: Infinity,
};
const HANDSHAKES = new Set(["initialize", "server/discover"]);

/**
 * Streamable HTTP that tells on which request's stream each message came, and fails a request whose stream ends with no
 * answer. The official transport does neither, so it is left the handshake, notifications and the long-lived streams.
 */
export class CallStreams extends StreamableHTTPClientTransport {
  readonly #endpoint: Endpoint;
  /** The streams that have yet to bring an answer. */
  readonly #open = new TransientMap<RequestStream, true>();

  /**
   * @param endpoint Its `headers` are the user's.
   * @param fetch Sends what the official transport does, with those headers.
   */
  constructor(endpoint: Endpoint, fetch: FetchLike) {
    super(endpoint.url, { fetch, reconnectionOptions: RECONNECTION });
    const addSession = (own: Record<string, string>) => {
      const headers = { ...own };
      if (this.sessionId) headers["mcp-session-id"] = this.sessionId;
      if (this.protocolVersion) headers["mcp-protocol-version"] = this.protocolVersion;
      return headers;
    };
    this.#endpoint = { ...endpoint, headers: () => after(endpoint.headers(), addSession) };
  }

  /** Sends a request, and gives the messages of its stream to `onMessage` alone. `done` rejects if it gets no answer. */
  request(
    request: OutgoingRequest,
    headers: Record<string, string> | undefined,
    onMessage: (message: JSONRPCMessage) => void,
  ): { done: Promise<void>; stream: RequestStream } {
    const stream = new RequestStream(this.#endpoint, request, onMessage);
    this.#open.set(stream, true);
    const done = stream.send(headers);
    const forget = () => this.#open.delete(stream);
    done.then(forget, forget);
    return { done, stream };
  }

  override async send(message: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    const isRequest = "id" in message && "method" in message;
    // A subscription watches its own stream.
    if (!isRequest || HANDSHAKES.has(message.method) || options.onRequestStreamEnd) return super.send(message, options);
    const headers = options.headers && Object.fromEntries(new Headers(options.headers));
    const { done, stream } = this.request(message, headers, (received) => detach(() => this.onmessage?.(received)));
    options.requestSignal?.addEventListener("abort", () => stream.close());
    return done;
  }

  override close(): Promise<void> {
    for (const stream of this.#open.keys()) stream.close();
    return super.close();
  }
}
