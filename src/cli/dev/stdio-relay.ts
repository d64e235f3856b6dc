import { randomUUID } from "node:crypto";
import readline from "node:readline";
import { type Line, LineReader } from "../../transports/stdio/line-reader.js";
import { errorText, type Message, messageText, type RequestMessage } from "../../protocol/jsonrpc.js";
import { DEFAULT_LIMITS } from "../../protocol/limits.js";
import { type JsonObject, isJsonObject, type RequestId } from "../../protocol/messages.js";
import { SUBSCRIPTION_ID } from "../../protocol/revisions/modern.js";
import type { Relay, Reloader } from "./reloader.js";
import { ACKNOWLEDGED, LISTEN, partsOf, targetsOf, unanswered } from "./routing.js";
import { type ListenStream, SessionReplay } from "./session-replay.js";
import type { Version } from "./version.js";

/** Joins the client on stdin and stdout to whichever version should hear each message. */
export class StdioRelay implements Relay {
  readonly #reloader: Reloader;
  readonly #limits = { ...DEFAULT_LIMITS };
  readonly #replay = new SessionReplay();
  /** The replay's streams, by the id of their request. */
  readonly #listens = new Map<unknown, StdioListenStream>();
  /** The client's requests that await an answer. */
  readonly #pending = new Map<unknown, { version: Version; release(): void }>();
  /** The relay's own requests, whose answers the client must not see. */
  readonly #repeated = new Map<unknown, () => void>();
  /** On HTTP the session's id holds what the handshake settled. On stdio each version needs the handshake itself. */
  #initialize: RequestMessage | undefined;

  constructor(reloader: Reloader) {
    this.#reloader = reloader;
  }

  /** Resolves when the client has sent its last message, and that has been passed on. */
  async serve(): Promise<void> {
    const received: [Message, Line | undefined][] = [];
    const reader = new LineReader(this.#limits, (message, line) => received.push([message, line]));
    const passOn = async () => {
      for (const [message, line] of received.splice(0)) this.#fromClient(message, line, await this.#reloader.serving());
    };
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      reader.push(chunk, () => true);
      await passOn();
    }
    reader.end();
    await passOn();
  }

  async adopt(version: Version): Promise<void> {
    Object.assign(this.#limits, version.ready.limits);
    readline.createInterface(version.process.stdout!).on("line", (line) => this.#fromServer(line, version));
    void version.exited.then(() => this.#failRequestsOf(version));

    if (this.#initialize) void this.#repeat(this.#initialize, version);
    await this.#replay.replayTo(version);
    // Messages are read in order, so the answer to a ping shows that the replay has taken effect.
    await this.#repeat({ method: "ping", params: {} }, version);
  }

  release(): void {
    this.#replay.detachStreams();
  }

  #repeat({ method, params }: Pick<RequestMessage, "method" | "params">, version: Version): Promise<void> {
    const id = randomUUID();
    write(version, messageText(method, params, id));
    return new Promise((resolve) => this.#repeated.set(id, resolve));
  }

  #fromClient(message: Message, line: Line | undefined, current: Version): void {
    if (message.kind === "invalid") return send(errorText(message.id, message.error));
    const targets = targetsOf(message, current, this.#reloader);
    for (const part of partsOf(message)) {
      if (part.kind === "request") this.#trackRequest(part, targets[0]);
      else if (part.kind === "notification" && part.method === "notifications/cancelled") {
        this.#settle(part.params.requestId);
      }
    }
    for (const version of targets) write(version, line!);
  }

  #trackRequest(request: RequestMessage, version: Version): void {
    this.#settle(request.id);
    this.#replay.record("", request, (next) => void this.#repeat(request, next));
    if (request.method === "initialize") this.#initialize = request;
    if (request.method !== LISTEN) return void this.#pending.set(request.id, { version, release: version.hold() });
    const stream = new StdioListenStream(request, version);
    this.#listens.set(request.id, stream);
    this.#replay.streams.add(stream);
  }

  #fromServer(line: string, version: Version): void {
    const messages = parse(line);
    // A program that the server has spawned may share its stdout.
    if (!messages) return console.error("%s", line);
    if (messages.every((message) => this.#isForClient(message, version))) send(line);
  }

  #isForClient({ id, method, params }: JsonObject, version: Version): boolean {
    if (method === ACKNOWLEDGED) {
      const listen = this.#listens.get(((params as JsonObject)._meta as JsonObject)[SUBSCRIPTION_ID]);
      return listen?.isAcknowledged === false && (listen.isAcknowledged = true);
    }
    if (method !== undefined) return true;
    this.#repeated.get(id)?.();
    if (this.#repeated.delete(id)) return false;
    // A version ends its streams as it closes, which must not end one that has moved on.
    if (this.#listens.has(id) && this.#listens.get(id)!.source !== version) return false;
    this.#settle(id);
    return true;
  }

  #settle(id: unknown): void {
    this.#pending.get(id)?.release();
    this.#pending.delete(id);
    this.#replay.streams.delete(this.#listens.get(id)!);
    this.#listens.delete(id);
  }

  #failRequestsOf(gone: Version): void {
    for (const [id, { version }] of this.#pending) {
      if (version !== gone) continue;
      this.#settle(id);
      send(unanswered(id as RequestId));
    }
  }
}

/** An open `subscriptions/listen` request, which is sent again under its own id to each new version. */
class StdioListenStream implements ListenStream {
  source: Version | undefined;
  isAcknowledged = false;
  readonly #request: RequestMessage;

  constructor(request: RequestMessage, source: Version) {
    this.#request = request;
    this.source = source;
  }

  moveTo(version: Version): void {
    write(version, messageText(LISTEN, this.#request.params, this.#request.id));
    this.detach();
    this.source = version;
  }

  detach(): void {
    if (this.source) write(this.source, messageText("notifications/cancelled", { requestId: this.#request.id }));
    this.source = undefined;
  }
}

function send(text: string): void {
  process.stdout.write(`${text}\n`);
}

function write({ process: { stdin } }: Version, line: Line): void {
  stdin!.write(line);
  stdin!.write("\n");
}

function parse(line: string): JsonObject[] | undefined {
  try {
    const messages = [JSON.parse(line) as unknown].flat();
    return messages.every(isJsonObject) && messages[0]?.jsonrpc ? messages : undefined;
  } catch {
    return undefined;
  }
}
