/**
 * Answers one POST of the Streamable HTTP transport, from its body to its reply.
 * See https://modelcontextprotocol.io/specification/2025-11-25/basic/transports#streamable-http.
 */
import type { AuthInfo } from "../../core/components/call.js";
import { canUse } from "../../core/components/component.js";
import type { ServerConfig } from "../../core/config.js";
import { dispatch, refuse } from "../../core/dispatch/dispatcher.js";
import { RequestCaller, type TransportFacts } from "../../core/dispatch/pending-request.js";
import type { ResponseWriter } from "../../core/dispatch/response-writer.js";
import { noSession, type Session } from "../../core/dispatch/session.js";
import { COUNTED_FROM_BYTES, memory, noRoom } from "../../core/memory.js";
import type { ServerCore } from "../../core/server-core.js";
import type { Holder } from "../../core/shares.js";
import type { ProtocolError } from "../../protocol/errors.js";
import { type Message, parseMessage, type RequestMessage, tooLarge } from "../../protocol/jsonrpc.js";
import type { Limits } from "../../protocol/limits.js";
import { envelopeVersion, findRevision, unsupportedVersion } from "../../protocol/revisions/index.js";
import { type Accepts, ACCEPTS_BOTH, readAccept, USUAL_ACCEPT } from "./accept.js";
import { challengeFor } from "./authorization.js";
import { EventStream } from "./event-stream.js";
import { addHeaders, type BodyReader, type Exchange, refusal } from "./exchange.js";
import { checkMirroredArguments, decodeHeader, headerMismatch } from "./mirrored-headers.js";
import { HttpSession, namedSession } from "./http-session.js";

/** What an HTTP request says of its caller. */
export class HttpFacts implements TransportFacts {
  readonly local = false;
  readonly auth: AuthInfo | undefined;
  readonly address: string | undefined;
  readonly #exchange: Exchange;

  constructor(exchange: Exchange, auth: AuthInfo | undefined) {
    this.auth = auth;
    this.address = exchange.address;
    this.#exchange = exchange;
  }

  get headers(): Headers {
    return this.#exchange.headers();
  }
}

const NO_SESSION = noSession();
const JSON_TYPE = /^application\/(?:[\w.-]+\+)?json\s*(?:;|$)/i;

export function receivePost(core: ServerCore, exchange: Exchange, facts: HttpFacts, jsonResponse: boolean): void {
  const accept = exchange.header("accept");
  const accepts = accept === USUAL_ACCEPT ? ACCEPTS_BOTH : readAccept(accept);
  if (!accepts.json && !accepts.stream) throw refusal(406, "Accept must allow application/json or text/event-stream.");
  readMessage(exchange, facts, core.config.limits, (message) => {
    const writer = new PostWriter(exchange, core.config, facts.auth, accepts, jsonResponse);
    let session;
    try {
      session = message.kind === "invalid" ? NO_SESSION : sessionFor(core, exchange, message, facts);
    } catch (error) {
      return refuse({ id: message.kind === "request" ? message.id : undefined, error: error as ProtocolError }, writer);
    }
    dispatch(core, message, facts, session, writer);
    writer.awaitResponse();
  });
}

/** Reads the JSON-RPC message in a POST. */
export function readMessage(
  exchange: Exchange,
  sender: Holder,
  limits: Limits,
  then: (message: Message) => void,
): void {
  const type = exchange.header("content-type");
  if (type !== undefined && type !== "application/json" && !JSON_TYPE.test(type)) {
    throw refusal(415, "Content-Type must be application/json.");
  }
  const roomFor = (weight: number) => noRoom(sender, weight, limits);
  exchange.read(
    new LimitedBody(sender, limits, (body, error) =>
      then(body ? parseMessage(body, limits, roomFor) : { kind: "invalid", id: undefined, error: error! }),
    ),
  );
}

/** Takes a request's body within the limit on its size, and counts it against its sender while it arrives. */
export class LimitedBody implements BodyReader {
  readonly #holder: Holder;
  readonly #limits: Limits;
  readonly #then: (body: Uint8Array | undefined, refusal?: ProtocolError) => void;
  #release: (() => void) | undefined;

  /** @param then Gets the whole body, or else why it is refused. It is not called if the sender goes away. */
  constructor(holder: Holder, limits: Limits, then: (body: Uint8Array | undefined, refusal?: ProtocolError) => void) {
    this.#holder = holder;
    this.#limits = limits;
    this.#then = then;
  }

  accepts(bytes: number, haveArrived: boolean): boolean {
    let refusal = bytes > this.#limits.maxMessageBytes ? tooLarge(undefined, this.#limits).error : undefined;
    if (!refusal && bytes < COUNTED_FROM_BYTES) return true;
    this.drop();
    refusal ??= noRoom(this.#holder, bytes, this.#limits);
    if (refusal) this.#then(undefined, refusal);
    else if (haveArrived) this.#release = memory.take(this.#holder, bytes);
    return !refusal;
  }

  end(body: Uint8Array): void {
    this.#release?.();
    this.#then(body);
  }

  drop(): void {
    this.#release?.();
  }
}

/** Checks the headers against the message, and gives the session that they name. */
function sessionFor(core: ServerCore, exchange: Exchange, message: Message, facts: HttpFacts): Session {
  const request = message.kind === "request" ? message : undefined;
  const enveloped = request && envelopeVersion(request.params);
  if (typeof enveloped === "string") {
    checkRoutingHeaders(core, exchange, request!, enveloped, facts);
    return NO_SESSION;
  }

  const version = exchange.header("mcp-protocol-version");
  const revision = findRevision(version);
  // `initialize` negotiates its own revision, and starts afresh whatever session it names.
  if (request?.method === "initialize")
    return {
      ...noSession(revision),
      begin: (agreed, client) => addHeaders(exchange, { "mcp-session-id": HttpSession.newId(agreed, client) }),
    };
  if (version !== undefined && !revision) throw unsupportedVersion(version);
  return (revision?.stateless ? undefined : namedSession(core, exchange, facts.auth)) ?? noSession(revision);
}

/** A proxy may route a stateless request by its headers, so they must say what the body says. */
function checkRoutingHeaders(
  core: ServerCore,
  exchange: Exchange,
  request: RequestMessage,
  version: string,
  facts: HttpFacts,
): void {
  const { method, params } = request;
  if (exchange.header("mcp-protocol-version") !== version) throw headerMismatch("MCP-Protocol-Version");
  if (exchange.header("mcp-method") !== method) throw headerMismatch("Mcp-Method");
  const revision = findRevision(version);
  const name = revision?.envelope?.routingName(request);
  if (typeof name !== "string") return;
  const header = exchange.header("mcp-name");
  if ((header?.startsWith("=?") ? decodeHeader(header) : header) !== name) throw headerMismatch("Mcp-Name");

  const tool = method === "tools/call" ? core.catalog.find("tool", name) : undefined;
  // Only an author's own JSON Schema can ask for a header. A mismatch must not reveal a tool that the caller cannot see.
  if (tool && !tool.signature && canUse(tool, new RequestCaller(facts, NO_SESSION, revision, params)))
    checkMirroredArguments(exchange, tool, params.arguments);
}

/** The reply to one POST. It is JSON unless something has to go first, so an early error keeps its HTTP status. */
class PostWriter implements ResponseWriter {
  responseOnly: boolean;
  readonly cannotListen: boolean;
  readonly #exchange: Exchange;
  readonly #config: ServerConfig;
  readonly #auth: AuthInfo | undefined;
  readonly #accepts: Accepts;
  #stream: EventStream | undefined;
  #ended = false;
  #atEnd: (() => void)[] | undefined;
  #slowTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    exchange: Exchange,
    config: ServerConfig,
    auth: AuthInfo | undefined,
    accepts: Accepts,
    jsonResponse: boolean,
  ) {
    this.responseOnly = !accepts.stream || (jsonResponse && accepts.json);
    this.cannotListen = jsonResponse;
    this.#exchange = exchange;
    this.#config = config;
    this.#auth = auth;
    this.#accepts = accepts;
  }

  get congested(): boolean {
    return this.#stream?.congested ?? false;
  }

  send(message: string): void {
    if (!this.#ended) this.#openStream().send(message);
  }

  end(answer?: string, error?: ProtocolError): void {
    if (this.#atEnd) for (const listener of this.#atEnd.splice(0)) listener();
    if (this.#ended) return;
    this.#ended = true;
    if (this.#slowTimer) clearTimeout(this.#slowTimer);
    if (error) challengeFor(error, this.#exchange, this.#config, this.#auth);
    if (answer !== undefined && (this.#stream || (!this.#accepts.json && !error?.status)))
      this.#openStream().send(answer);
    // A request that was cancelled gets a stream with nothing in it, since 202 is only for what needs no answer.
    if (this.#stream || (answer === undefined && this.#slowTimer)) this.#openStream().end();
    else this.#exchange.reply(error?.status ?? (answer === undefined ? 202 : 200), answer);
  }

  onHangUp(listener: () => void): void {
    this.#exchange.onHangUp(listener);
  }

  onSent(listener: () => void): void {
    if (this.#exchange.onSent) this.#exchange.onSent(listener);
    // The platform takes a reply over as it is made. The members of a batch wait for the last of them.
    else if (this.#ended) listener();
    else (this.#atEnd ??= []).push(listener);
  }

  /** Called after dispatch. A slow answer becomes a stream, whose keep-alives stop a proxy from giving up on it. */
  awaitResponse(): void {
    if (this.#ended || this.responseOnly) return;
    this.#slowTimer = setTimeout(() => this.#openStream().ping(), this.#config.limits.keepAliveMs);
    this.#exchange.onHangUp(() => {
      this.responseOnly = this.#ended = true;
      clearTimeout(this.#slowTimer);
    });
  }

  #openStream(): EventStream {
    return (this.#stream ??= new EventStream(this.#exchange, this.#config.limits));
  }
}
