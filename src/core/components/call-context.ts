import type { MaybePromise } from "../../protocol/maybe-async.js";
import { after } from "../../protocol/maybe-async.js";
import type { JsonObject, LogLevel } from "../../protocol/messages.js";
import type { AuthInfo, Call, InputRequest } from "./call.js";
import type { Context, Elicited, ElicitOptions } from "./context.js";
import type { Owner } from "./environment.js";
import { confirmation, rootsQuestion, schemaForm, typedForm, urlVisit } from "./questions.js";
import { samplingQuestion } from "./sampling.js";

export type { Owner };

/** Its functions are bound, so that a parameter may destructure it. */
export class CallContext implements Context {
  readonly #call: Call;
  readonly #owner: Owner;
  #auth: Context["auth"];

  constructor(call: Call, owner: Owner) {
    this.#call = call;
    this.#owner = owner;
  }

  get state() {
    return this.#owner.environment.state();
  }
  get signal() {
    return this.#call.channel.signal;
  }
  get requestId() {
    return this.#call.id;
  }
  get client() {
    return this.#call.caller.client;
  }
  get connectionId() {
    return this.#call.caller.connectionId;
  }
  get headers() {
    return this.#call.caller.headers;
  }
  get auth() {
    return (this.#auth ??= contextAuth(this.#call.caller.auth));
  }

  debug: Context["debug"] = (message, data) => this.#log("debug", message, data);
  info: Context["info"] = (message, data) => this.#log("info", message, data);
  warning: Context["warning"] = (message, data) => this.#log("warning", message, data);
  error: Context["error"] = (message, data) => this.#log("error", message, data);

  reportProgress: Context["reportProgress"] = async (progress, total, message) =>
    this.#call.channel.progress(progress, total, message);

  readResource: Context["readResource"] = (uri) => this.#owner.environment.readResource(String(uri), this.#call);

  confirm: Context["confirm"] = (message, options) => this.#ask(confirmation(message), options?.key);

  elicit = <T>(message: string, options: ElicitOptions = {}, form?: unknown): Promise<Elicited<T>> => {
    const { url, schema, key } = options;
    let question;
    if (url !== undefined) question = urlVisit(message, url);
    else if (schema) question = schemaForm(message, schema);
    else question = typedForm(message, this.#owner.environment.findForm(form, this.elicit));
    return this.#ask(question, key) as Promise<Elicited<T>>;
  };

  sample: Context["sample"] = (messages, { key, ...options } = {}) =>
    this.#ask(samplingQuestion(messages, options), key);

  listRoots: Context["listRoots"] = (options) => this.#ask(rootsQuestion, options?.key);

  #ask<Answer>(question: MaybePromise<InputRequest<Answer>>, key: string | undefined): Promise<Answer> {
    return this.#call.channel.ask(after(question, (ready) => ({ ...ready, key, replay: this.#owner.replay })));
  }

  async #log(level: LogLevel, message: string, data: JsonObject | undefined): Promise<void> {
    this.#owner.environment.config.log({ level, message, name: this.#owner.name, data });
    await this.#call.channel.log(level, data ? { ...data, message } : message);
  }
}

/** A caller's `auth` as `ctx.auth` has it. If it has no `upstreamToken`, it gets one that says why. */
export function contextAuth(auth: AuthInfo | undefined): Context["auth"] {
  if (!auth || auth.upstreamToken) return auth as Context["auth"];
  // It is not enumerable, so the copy is still plain data.
  return Object.defineProperty({ ...auth }, "upstreamToken", { value: noUpstreamToken }) as Context["auth"];
}

async function noUpstreamToken(): Promise<never> {
  throw new Error("This caller has no upstream token. Only a token from `signIn` in plainmcp/auth has one.");
}
