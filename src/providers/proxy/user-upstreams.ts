import { type Call, type Caller, type Component, ErrorCode, ProtocolError, type ProviderEvents } from "../../index.js";
import { detach, type PerCaller, startTimer } from "../../toolkit.js";
import { headersCaller, type HeadersCaller } from "../target.js";
import { callLocal } from "./async-context.js";
import { HeadersFailure } from "./failures.js";
import type { HttpOptionsWithClient } from "./options.js";
import { Upstream } from "./upstream.js";

interface User {
  readonly upstream: Upstream;
  /** The latest request's caller, whose token serves for handshakes, lists and subscriptions. */
  caller: HeadersCaller;
  requests: number;
  idleTimer?: ReturnType<typeof setTimeout>;
}

const calling = callLocal<{ user: User; caller: HeadersCaller }>();

/** A connection to the upstream for each user, with its own session and lists. */
export class UserUpstreams implements PerCaller {
  readonly #options: HttpOptionsWithClient;
  readonly #label: string;
  readonly #events: ProviderEvents;
  /** The one that was used last comes last. */
  readonly #users = new Map<string, User>();
  readonly #closing = new Set<Promise<unknown>>();
  #hasWarned = false;
  #isClosed = false;

  constructor(options: HttpOptionsWithClient, label: string, events: ProviderEvents) {
    this.#options = options;
    this.#label = label;
    this.#events = events;
  }

  async acquire({ caller }: Call): Promise<() => void> {
    const key = keyOf(caller);
    if (key === undefined) this.#warnOfAnonymous();
    if (key === undefined || this.#isClosed) return () => {};
    const user = this.#users.get(key) ?? this.#add(key, caller);
    this.#users.delete(key);
    this.#users.set(key, user);
    user.caller = headersCaller(caller);
    user.requests++;
    clearTimeout(user.idleTimer);
    // A user who has lists is served from them, as when a shared upstream is away.
    if (user.upstream.components.length === 0) await user.upstream.start();
    return () => {
      if (--user.requests === 0 && !this.#isClosed) this.#closeWhenIdle(key, user);
    };
  }

  components(caller: Caller): readonly Component[] {
    return this.#users.get(keyOf(caller)!)?.upstream.components ?? [];
  }

  subscriptionsChanged(): void {
    for (const { upstream } of this.#users.values()) upstream.subscriptionsChanged();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const [key, user] of this.#users) this.#remove(key, user);
    await Promise.all(this.#closing);
  }

  #add(key: string, caller: Caller): User {
    this.#makeRoom();
    const { headers: given } = this.#options;
    async function headers() {
      const call = calling?.getStore();
      try {
        return typeof given === "function" ? await given((call?.user === user ? call : user).caller) : (given ?? {});
      } catch (error) {
        throw new HeadersFailure(error);
      }
    }
    const events = this.#events.only((each) => keyOf(each) === key);
    let told: readonly Component[] = [];
    function changed(): void {
      // Lists are also read to check the connection.
      const { components } = upstream;
      if (components.length !== told.length || components.some((each, index) => each !== told[index])) events.changed();
      told = components;
    }
    // One user may have several tokens at once, and each call goes by its own.
    const upstream = new Upstream({ ...this.#options, headers }, this.#label, { ...events, changed }, (call, forward) =>
      calling ? calling.run({ user, caller: headersCaller(call.caller) }, forward) : forward(),
    );
    const user: User = { upstream, caller: headersCaller(caller), requests: 0 };
    return user;
  }

  #makeRoom(): void {
    const { maxUsers = 100 } = this.#options;
    if (this.#users.size < maxUsers) return;
    for (const [key, user] of this.#users)
      if (user.requests === 0 && !user.upstream.hasSubscribers) return this.#remove(key, user);
    const message = `The server is acting for ${maxUsers} users, which is its limit. Try again shortly.`;
    throw new ProtocolError(ErrorCode.busy, message, { status: 503 });
  }

  #closeWhenIdle(key: string, user: User): void {
    const check = () => (user.upstream.hasSubscribers ? this.#closeWhenIdle(key, user) : this.#remove(key, user));
    user.idleTimer = detach(() => startTimer(check, this.#options.idleMs ?? 600_000));
  }

  #remove(key: string, user: User): void {
    clearTimeout(user.idleTimer);
    this.#users.delete(key);
    const closing: Promise<unknown> = user.upstream.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #warnOfAnonymous(): void {
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const message = "A proxy that acts as each user serves nothing to callers with no token. Set the server's `auth`.";
    this.#events.config.log({ level: "warning", message, upstream: this.#label });
  }
}

/** Each of a user's sign-ins has an upstream token of its own, which may end without the others. */
function keyOf({ auth, local }: Caller): string | undefined {
  if (auth) return JSON.stringify([auth.subject, auth.signInId]);
  return local ? "local" : undefined;
}
