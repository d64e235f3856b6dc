import type { ProtocolError } from "../errors.js";
import type { RequestMessage } from "../jsonrpc.js";
import type {
  Client,
  ClientCapabilities,
  JsonObject,
  Implementation,
  InputRequestMessage,
  LogLevel,
} from "../messages.js";
import type { Result } from "../results.js";

/** Reads what a stateless request says in `params._meta`, where other revisions have a session. */
export interface Envelope {
  /** Throws unless the envelope is sound. The other members may assume that it is. */
  check(request: RequestMessage): void;
  client(params: JsonObject): Client;
  logLevel(params: JsonObject): LogLevel | undefined;
  /** What the request is about, which over HTTP the `Mcp-Name` header must repeat. */
  routingName(request: RequestMessage): unknown;
}

/** One revision of MCP. Code outside this folder asks about its traits, and never compares versions. */
export interface Revision {
  readonly version: string;
  /**
   * Each request stands alone: it carries the client's capabilities and log level, a question comes back as an
   * `input_required` result, and hanging up cancels. Otherwise there is a session, begun by `initialize`.
   */
  readonly stateless: boolean;
  /** Every stateless revision has one. */
  readonly envelope?: Envelope;
  readonly batches: boolean;
  /** The entries of its lists have no `_meta`. */
  readonly lacksMeta?: boolean;
  has(method: string): boolean;
  /** The JSON of a result. */
  encodeResult(method: string, result: Result, server: Implementation): string;
  /** The error as this revision reports it, which for some errors is as a result. */
  encodeError(method: string, error: ProtocolError): ProtocolError | JsonObject;
  encodeProgress(params: JsonObject): JsonObject;
  /** Throws unless a client with these capabilities can be asked this. */
  encodeInputRequest(request: InputRequestMessage, capabilities: ClientCapabilities): InputRequestMessage;
}
