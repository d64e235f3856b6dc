/**
 * Sends the requests that callers make, and matches answers and progress to them. The official client would check each
 * message against several schemas, which costs more than the rest of a call. It keeps everything else on the connection.
 */
import {
  type Client,
  type JSONRPCMessage,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  type Transport,
} from "@modelcontextprotocol/client";
import { CallStreams } from "../../client/call-streams.js";
import { type Cancellation, onCancel, throwIfCancelled } from "../../client/cancellation.js";
import type { RequestStream } from "../../client/request-stream.js";
import { isJsonObject, type JsonObject, TransientMap } from "../../toolkit.js";
import type { InContext } from "./async-context.js";

/** The official client counts its own ids from 0. These stay within the 32 bits that some servers keep an id in. */
const FIRST_ID = 1_000_000_000;
const ID_COUNT = 1_000_000_000;

export interface RequestOptions {
  cancellation: Cancellation;
  /** The async context in which the listeners run and a cancellation is sent. */
  inContext: InContext;
  /** Sent on Streamable HTTP. */
  headers?: Record<string, string> | undefined;
  /** With this, the upstream is asked for progress. */
  onProgress?: ((params: JsonObject) => void) | undefined;
  /** Sees first what else comes on the request's own stream. Returns true for a message that the client need not see. */
  take?: ((message: JSONRPCMessage) => boolean) | undefined;
}

interface Pending {
  readonly options: RequestOptions;
  readonly resolve: (result: JsonObject) => void;
  readonly reject: (error: unknown) => void;
  stream?: RequestStream;
}

export class UpstreamRequests {
  readonly #client: Client;
  readonly #transport: Transport;
  readonly #pending = new TransientMap<number, Pending>();
  readonly #toClient: NonNullable<Transport["onmessage"]>;
  #count = 0;
  #isClosed = false;

  /** @param client It must be connected. */
  constructor(client: Client) {
    this.#client = client;
    const transport = (this.#transport = client.transport!);
    const { onmessage, onclose } = transport;
    this.#toClient = onmessage!;
    transport.onmessage = (message, extra) => this.#receive(message) || onmessage!(message, extra);
    transport.onclose = () => {
      this.#isClosed = true;
      onclose?.();
      for (const id of this.#pending.keys()) this.#end(id)!.reject(closed());
    };
  }

  /** Resolves with the result, unchecked. Rejects with a `ProtocolError` if the upstream answers with an error. */
  send(method: string, given: JsonObject, options: RequestOptions): Promise<JsonObject> {
    return new Promise((resolve, reject) => {
      const { cancellation, onProgress } = options;
      throwIfCancelled(cancellation);
      if (this.#isClosed) throw closed();
      const id = FIRST_ID + (this.#count++ % ID_COUNT);
      const params = onProgress ? { ...given, _meta: { ...(given._meta as JsonObject), progressToken: id } } : given;
      const request = { jsonrpc: "2.0" as const, id, method, params };
      const pending: Pending = { options, resolve, reject };
      const fail = (error: unknown) => this.#end(id)?.reject(error);
      this.#pending.set(id, pending);
      onCancel(cancellation, (reason) => this.#cancel(id, reason));
      if (!(this.#transport instanceof CallStreams)) return void this.#transport.send(request).catch(fail);
      const { done, stream } = this.#transport.request(request, options.headers, (message) => {
        if (!this.#receive(message)) options.inContext(() => options.take?.(message) || this.#toClient(message));
      });
      pending.stream = stream;
      done.catch(fail);
    });
  }

  /** Returns whether the message was for one of these requests. */
  #receive(message: JSONRPCMessage): boolean {
    const { id, method, params, result, error } = message as JsonObject;
    if (method === undefined) {
      const pending = this.#end(Number(id));
      if (isJsonObject(error)) pending?.reject(toError(error));
      else if (isJsonObject(result)) pending?.resolve(result);
      else pending?.reject(new SdkError(SdkErrorCode.InvalidResult, "The answer has neither a result nor an error."));
      return Number(id) >= FIRST_ID;
    }
    if (method !== "notifications/progress" || !isJsonObject(params)) return false;
    const options = this.#pending.get(Number(params.progressToken))?.options;
    options?.inContext(() => options.onProgress?.(params));
    return options !== undefined;
  }

  #cancel(requestId: number, reason: Error): void {
    const pending = this.#end(requestId);
    if (!pending) return;
    const { options, stream, reject } = pending;
    stream?.close();
    reject(reason);
    // On 2026-07-28, closing a request's stream is what cancels it.
    if (stream && this.#client.getProtocolEra() === "modern") return;
    const params = { requestId, reason: String(reason) };
    options.inContext(() => this.#client.notification({ method: "notifications/cancelled", params })).catch(() => {});
  }

  #end(id: number): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }
}

function closed(): SdkError {
  return new SdkError(SdkErrorCode.ConnectionClosed, "Connection closed");
}

function toError({ code, message, data }: JsonObject): Error {
  if (typeof code === "number" && typeof message === "string") return new ProtocolError(code, message, data);
  return new SdkError(SdkErrorCode.InvalidResult, "The answer's error has no code or no message.");
}
