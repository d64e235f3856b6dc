import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { type ElicitResult, InsufficientScopeError, SdkHttpError, SseError } from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import { createHttpClient, type HttpClient } from "../../client/http/http-client.js";
import { httpTransport } from "../../client/http-transport.js";
import { isAnswer, NO_TIMEOUT, RemoteClient } from "../../client/remote-client.js";
import { APPS } from "../../extensions/visibility.js";
import { messageOf, StartupError } from "../../protocol/errors.js";
import { type CallToolResult, isJsonObject } from "../../protocol/messages.js";
import type { Defer } from "../job.js";
import { note } from "../terminal.js";
import { CliSignIn } from "./sign-in.js";
import type { Ask, Progress, CliTarget, TargetOptions } from "./target.js";

const CONNECT_TIMEOUT_MS = 30_000;
/** What a server that has only HTTP+SSE answers to a POST. */
const TRY_SSE = [400, 404, 405];
const MAX_REASON_LENGTH = 300;
/** The official client reports each round of input requests as progress, with a message that begins so. */
const CLIENTS_OWN_PROGRESS = "Fulfilling input required by";

export async function openUrl(given: string, { header = [], ask }: TargetOptions, defer: Defer): Promise<CliTarget> {
  const url = parseUrl(given);
  const headers = parseHeaders(header);
  const anonymous = await createHttpClient();
  const signIn = headers.has("authorization") ? undefined : new CliSignIn(url, anonymous.fetch);
  const http = signIn ? await createHttpClient(signIn.fetch) : anonymous;
  const fail = (error: unknown): never => {
    if (error instanceof StartupError) throw error;
    // The URL is shown without its query, which may hold an API key.
    throw new StartupError(isAnswer(error) ? error.message : `${url.origin}${url.pathname} ${explain(error)}`);
  };
  /** Tries `work` once more if the server refused it, and the user has then signed in. */
  async function signedIn<Value>(work: () => Promise<Value>, mayRepeat = () => true): Promise<Value> {
    try {
      return await work();
    } catch (error) {
      return mayRepeat() && (await signIn?.answerChallenge()) ? work().catch(fail) : fail(error);
    }
  }
  const silence = () =>
    sleep(CONNECT_TIMEOUT_MS, undefined, { ref: false }).then(() => {
      throw new Error(`no answer came in ${CONNECT_TIMEOUT_MS / 1000} seconds`);
    });
  const remote = await signedIn(() => Promise.race([connect(url, headers, http, ask), silence()]));
  const { client } = remote;
  // An HTTP+SSE session ends with its stream, and the client would wait on until its time limit.
  client.onerror = (error) => error instanceof SseError && void client.close();
  const leaving = new AbortController();
  defer(async () => {
    leaving.abort();
    // The client begins to send a running call's cancellation only after this tick.
    await setImmediate();
    await remote.close();
  });

  return {
    list: (name) => signedIn(() => remote.list(name)),
    async call(name, args, onProgress) {
      const onprogress = (progress: Progress) =>
        progress.message?.startsWith(CLIENTS_OWN_PROGRESS) || onProgress(progress);
      const options = { onprogress, timeout: NO_TIMEOUT, signal: leaving.signal };
      const before = signIn?.accepted;
      // A call that is refused after its first round has already run in part.
      const hasNotBegun = () => signIn?.accepted === before;
      return (await signedIn(() => client.callTool({ name, arguments: args }, options), hasNotBegun)) as CallToolResult;
    },
  };
}

function parseUrl(given: string): URL {
  if (!URL.canParse(given)) throw new StartupError(`${given} is not a valid URL.`);
  const url = new URL(given);
  if (url.username || url.password) throw new StartupError("Send credentials with --header, not inside the URL.");
  return url;
}

function parseHeaders(lines: string[]): Headers {
  const headers = new Headers();
  const { PLAINMCP_TOKEN } = process.env;
  try {
    for (const line of lines)
      headers.append(line.slice(0, Math.max(line.indexOf(":"), 0)), line.slice(line.indexOf(":") + 1));
    if (PLAINMCP_TOKEN && !headers.has("authorization")) headers.set("authorization", `Bearer ${PLAINMCP_TOKEN}`);
  } catch {
    // The error would quote the secret.
    throw new StartupError('--header takes "Name: value". It and PLAINMCP_TOKEN must be one line of Latin-1 text.');
  }
  return headers;
}

async function connect(url: URL, headers: Headers, http: HttpClient, ask: Ask | undefined): Promise<RemoteClient> {
  async function over({ sse }: { sse: boolean }): Promise<RemoteClient> {
    const remote = new RemoteClient({
      info: { name: manifest.name, version: manifest.version },
      capabilities: { elicitation: ask && { form: {}, url: {} }, extensions: APPS },
      legacyOnly: sse,
      onLeftOut: note,
    });
    if (ask)
      remote.client.setRequestHandler("elicitation/create", ({ params }) => ask(params) as Promise<ElicitResult>);
    await remote.connect(httpTransport(url, { sse, headers: () => Object.fromEntries(headers), http }));
    return remote;
  }

  try {
    return await over({ sse: false });
  } catch (error) {
    if (!(error instanceof SdkHttpError && TRY_SSE.includes(error.status))) throw error;
    return over({ sse: true }).catch((second: unknown) => {
      throw needsToken(second) ? second : error;
    });
  }
}

function statusOf(error: unknown): number | undefined {
  if (error instanceof InsufficientScopeError) return 403;
  return error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
}

function needsToken(error: unknown): boolean {
  return statusOf(error) === 401 || statusOf(error) === 403;
}

const brief = (text: string) => text.replaceAll(/\s+/g, " ").slice(0, MAX_REASON_LENGTH);

/** The message of the JSON-RPC error that came with an HTTP refusal, if one did. */
function statedReason(error: unknown): string | undefined {
  if (!(error instanceof SdkHttpError)) return undefined;
  try {
    const body: unknown = JSON.parse(String(error.data.text));
    const message = isJsonObject(body) && isJsonObject(body.error) ? body.error.message : undefined;
    return typeof message === "string" ? brief(message) : undefined;
  } catch {
    return undefined;
  }
}

/** Completes a sentence that begins with the URL. */
function explain(error: unknown): string {
  const status = statusOf(error);
  // A 403 may be for a missing scope or a Host, and only the server can say which.
  const stated = status === 403 && statedReason(error);
  if (stated) return `refused access (HTTP 403). ${stated}`;
  if (needsToken(error))
    return `refused access (HTTP ${status}). Give a valid token in PLAINMCP_TOKEN or with --header.`;
  if (status) return `answered HTTP ${status}.${TRY_SSE.includes(status) ? " Is that its MCP endpoint?" : ""}`;
  let cause = error;
  while (cause instanceof Error && cause.cause) cause = cause.cause;
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  return `failed: ${brief(reason)}`;
}
