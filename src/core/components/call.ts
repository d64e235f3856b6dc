import type { MaybePromise } from "../../protocol/maybe-async.js";
import type { Client, JsonObject, InputRequestMessage, LogLevel, RequestId } from "../../protocol/messages.js";
import type { Result } from "../../protocol/results.js";

/** A request, with nothing of its revision or transport in it. It is plain data: spread it to change a member. */
export interface Call {
  readonly method: string;
  readonly params: JsonObject;
  readonly id: RequestId;
  readonly caller: Caller;
  readonly channel: Channel;
  /** A function made it through `ctx.readResource`, so its result is not for the client. */
  readonly nested?: boolean;
  /** It is the run of this task. The request that made the task passed through middleware earlier, without this. */
  readonly taskId?: string;
}

export type Handler = (call: Call) => MaybePromise<Result>;

/** Who a verified token stands for. */
export interface AuthInfo {
  subject: string;
  scopes: readonly string[];
  /** When the token expires, in milliseconds since 1970. */
  expiresAt?: number;
  claims?: JsonObject;
  /** With `signIn`, names the sign-in that the token belongs to. Each device of a user has its own. It is no secret. */
  signInId?: string;
  /**
   * With `signIn`, the user's access token at the provider, refreshed if need be. Ask for it at each use.
   * @example
   * await fetch(url, { headers: { authorization: `Bearer ${await auth.upstreamToken()}` } });
   */
  upstreamToken?(this: void): Promise<string>;
}

/** Who sent a request. */
export interface Caller {
  readonly client: Client;
  readonly auth: AuthInfo | undefined;
  /** The HTTP request's headers. There are none on stdio. */
  readonly headers: Headers;
  /** The other end's IP address, where the platform tells it. */
  readonly address: string | undefined;
  /** The caller owns this process, as on stdio, and so needs no scopes. */
  readonly local: boolean;
  /** The same for all calls of one client, where its transport or session tells clients apart. */
  readonly connectionId?: string | undefined;
}

export interface InputRequest<Answer> extends InputRequestMessage {
  /** Names the question on the wire. Default its position among the call's questions. */
  key?: string | undefined;
  /** The function may be run again from the top instead of waiting. */
  replay?: boolean | undefined;
  /** Turns the client's result into the answer, or throws because it does not fit. */
  read(result: JsonObject): MaybePromise<Answer>;
}

/** The way back to whoever waits for a call. */
export interface Channel {
  /** Aborted when the call is cancelled or times out. It is made on first use, because it costs more than a call. */
  readonly signal: AbortSignal;
  /**
   * A cheaper way to hear of the same: `listener` is called once, and at once if the call is already aborted. It must
   * not throw. A channel that lacks this has only its `signal`.
   */
  onAbort?(listener: (reason: Error) => void): void;
  abort(reason: Error): void;
  progress(progress: number, total?: number, message?: string): MaybePromise<void>;
  /** Sends a log message, if the client asked for messages of this level. */
  log(level: LogLevel, data: unknown): MaybePromise<void>;
  /** Questions that are asked together go out together, even if some take longer to prepare. */
  ask<Answer>(question: MaybePromise<InputRequest<Answer>>): Promise<Answer>;
  /**
   * Has `check` run for the sender of each later answer to the call's questions. What it throws refuses that answer.
   * A later check with the same `key` replaces it.
   */
  guardAnswers?(key: object, check: (caller: Caller) => void): void;
}

/** Whether the caller holds every one of `scopes`. */
export function hasScopes({ local, auth }: Pick<Caller, "local" | "auth">, scopes: readonly string[]): boolean {
  return scopes.length === 0 || local || scopes.every((scope) => auth?.scopes.includes(scope));
}

/** The token in an `Authorization` header of the Bearer scheme. */
export function bearerToken(header: string | null | undefined): string | undefined {
  return header && /^bearer(?: |$)/i.test(header) ? header.slice("bearer".length).trim() : undefined;
}
