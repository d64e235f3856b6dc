import type { AuthInfo } from "../../core/components/call.js";
import { UI_EXTENSION } from "../../extensions/visibility.js";
import { type Client, describeClient, type JsonObject, isJsonObject, type LogLevel } from "../../protocol/messages.js";
import { findRevision } from "../../protocol/revisions/index.js";
import type { Revision } from "../../protocol/revisions/revision.js";
import type { Session } from "../../core/dispatch/session.js";
import type { ServerCore } from "../../core/server-core.js";
import { fromBase64, toBase64, toUtf8, utf8OrUndefined } from "../../schema/bytes.js";
import { forgetfulState, type StateStore } from "../../store/memory.js";
import { update } from "../../store/update.js";
import { type Exchange, refusal } from "./exchange.js";

/** What a session has asked for. Most ask for nothing, and so have no record. */
interface SessionState {
  level?: LogLevel;
  uris: string[];
}

const STATE_FORMAT = 1;
const STATE_TTL_MS = 7 * 86_400_000;
const NONCE_LENGTH = 36;
const VERSION_END = NONCE_LENGTH + ".YYYY-MM-DD".length;
const MOST_CAPABILITY_CHARACTERS = 512;

/**
 * A legacy session over HTTP. Its id is `NONCE.REVISION.CLIENT` and holds all that `initialize` said, so an idle
 * session costs nothing and any replica can take it up. The id is not signed, since a client could claim any of that.
 */
export class HttpSession implements Session {
  readonly revision: Revision;
  /** It includes the token's subject, so that someone who steals a session's id cannot reach its owner's calls. */
  readonly connectionId: string;
  readonly #id: string;
  readonly #core: ServerCore;

  private constructor(id: string, revision: Revision, auth: AuthInfo | undefined, core: ServerCore) {
    this.revision = revision;
    this.connectionId = auth ? `${id.slice(0, NONCE_LENGTH)} ${auth.subject}` : id.slice(0, NONCE_LENGTH);
    this.#id = id;
    this.#core = core;
  }

  static newId({ version }: Revision, client: Client): string {
    const fits = JSON.stringify(client.capabilities).length <= MOST_CAPABILITY_CHARACTERS;
    const capabilities = fits ? client.capabilities : essentials(client.capabilities as JsonObject);
    const carried = JSON.stringify([client.name?.slice(0, 64), client.version?.slice(0, 32), capabilities]);
    return `${crypto.randomUUID()}.${version}.${toBase64(toUtf8(carried))}`;
  }

  /** The session with this id, if it is one that a plainmcp server gave out. */
  static resume(id: string, auth: AuthInfo | undefined, core: ServerCore): HttpSession | undefined {
    const revision = findRevision(id.slice(NONCE_LENGTH + 1, VERSION_END));
    return revision && !revision.stateless ? new HttpSession(id, revision, auth, core) : undefined;
  }

  get client(): Client {
    try {
      const carried = utf8OrUndefined(fromBase64(this.#id.slice(VERSION_END + 1))!)!;
      const [name, version, capabilities] = JSON.parse(carried) as unknown[];
      return describeClient({ name, version }, this.revision.version, capabilities);
    } catch {
      return describeClient(undefined, this.revision.version, {});
    }
  }

  async state(): Promise<SessionState> {
    return readState(await sessionStore(this.#core).get(this.#key));
  }

  /** A log message is not worth failing a call for, so a store that is down means "none". */
  logLevel(): Promise<LogLevel | undefined> {
    return this.state().then(
      ({ level }) => level,
      () => undefined,
    );
  }

  setLogLevel(level: LogLevel): Promise<void> {
    return this.#change((state) => ({ ...state, level }));
  }

  async setSubscribed(uri: string, subscribed: boolean): Promise<void> {
    await this.#change((state) => {
      const uris = [...state.uris.filter((other) => other !== uri), ...(subscribed ? [uri] : [])];
      this.#core.subscriptions.checkCount(uris.length);
      return { ...state, uris };
    });
    this.#core.subscriptions.setSubscribed(this.connectionId, uri, subscribed);
  }

  get #key(): string {
    return `session:${STATE_FORMAT}:${this.#core.config.info.name}:${this.connectionId}`;
  }

  async #change(change: (state: SessionState) => SessionState): Promise<void> {
    await update(sessionStore(this.#core), this.#key, (text) => JSON.stringify(change(readState(text))), STATE_TTL_MS);
  }
}

/** The session that a request names, if it names one. */
export function namedSession(
  core: ServerCore,
  exchange: Exchange,
  auth: AuthInfo | undefined,
): HttpSession | undefined {
  const id = exchange.header("mcp-session-id");
  if (id === undefined) return undefined;
  const session = HttpSession.resume(id, auth, core);
  if (!session) throw refusal(404, "There is no such session. Send `initialize` to begin one.");
  return session;
}

const forgetful = new WeakMap<ServerCore, StateStore>();

/** The server's store or, if it has none, a bounded place in memory. */
function sessionStore(core: ServerCore): StateStore {
  if (!core.config.store && !forgetful.has(core)) forgetful.set(core, forgetfulState());
  return core.config.store ?? forgetful.get(core)!;
}

function readState(text: string | undefined): SessionState {
  return text === undefined ? { uris: [] } : (JSON.parse(text) as SessionState);
}

/** The capabilities that decide what a client can be asked, and which tools it is shown. */
function essentials(capabilities: JsonObject): JsonObject {
  const keep = (name: string, ...members: string[]) => {
    const declared = capabilities[name];
    return isJsonObject(declared)
      ? Object.fromEntries(members.filter((member) => declared[member]).map((member) => [member, {}]))
      : undefined;
  };
  return {
    elicitation: keep("elicitation", "form", "url"),
    sampling: keep("sampling", "tools", "context"),
    roots: keep("roots"),
    extensions: keep("extensions", UI_EXTENSION),
  };
}
