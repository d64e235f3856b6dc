import { randomUUID } from "node:crypto";
import {
  auth,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { isLoopback } from "../../core/loopback.js";
import { messageOf, StartupError } from "../../protocol/errors.js";
import { note } from "../terminal.js";
import { listenForRedirect, openBrowser } from "./browser.js";
import { type StoredCredentials, credentialsFile, readCredentials, writeCredentials } from "./credentials.js";

const ISSUER_TIMEOUT_MS = 30_000;

type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** The user's sign-in at one URL. The official client speaks OAuth; this keeps its state and brings the user to it. */
export class CliSignIn {
  readonly #url: URL;
  readonly #file: string;
  readonly #send: FetchLike;
  #credentials: StoredCredentials;
  #refreshing: Promise<void> | undefined;
  /** The last refusal that signing in might mend. */
  #challenge: Challenge | undefined;
  /** How many messages the server has taken. */
  accepted = 0;

  constructor(url: URL, send: FetchLike) {
    this.#send = send;
    this.#url = url;
    this.#file = credentialsFile(url);
    this.#credentials = readCredentials(this.#file);
  }

  /** Sends the kept token, and refreshes it if it is refused. It never waits for the user, as requests have time limits. */
  readonly fetch: FetchLike = async (url, init) => {
    const send = (token: string | undefined) => {
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      return this.#send(url, { ...init, headers });
    };
    const sent = this.#token;
    let response = await send(sent);
    if (response.status === 401 && sent) {
      const challenge = extractWWWAuthenticateParams(response);
      await (this.#refreshing ??= this.#refresh(sent, challenge).finally(() => (this.#refreshing = undefined)));
      if (this.#token && this.#token !== sent) response = await send(this.#token);
    }
    const challenge = extractWWWAuthenticateParams(response);
    if (response.status === 401 || challenge.error === "insufficient_scope") this.#challenge = challenge;
    else if (response.ok && init?.method === "POST") this.accepted++;
    return response;
  };

  readonly #askIssuer: FetchLike = (url, init) =>
    this.#send(url, { ...init, signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) });

  /** Has the user sign in, if the server has asked for that and names an issuer. Resolves with whether they did. */
  async answerChallenge(): Promise<boolean> {
    const challenge = this.#challenge;
    this.#challenge = undefined;
    // In CI nobody would come, and the job should fail at once.
    if (!challenge || !isSecure(this.#url) || (process.env.CI && !process.env.BROWSER)) return false;
    if (!challenge.resourceMetadataUrl && !(await this.#hasMetadata())) return false;
    try {
      await this.#signIn(challenge);
    } catch (error) {
      if (error instanceof StartupError) throw error;
      const remedy = /registration/i.test(messageOf(error)) ? " Set PLAINMCP_CLIENT_ID to a client that it knows." : "";
      throw new StartupError(`Cannot sign in to ${this.#url.host}: ${messageOf(error).slice(0, 300)}${remedy}`);
    }
    note(`Signed in. To sign out, delete ${this.#file}`);
    return true;
  }

  get #token(): string | undefined {
    return this.#credentials.tokens?.access_token;
  }

  #hasMetadata(): Promise<boolean> {
    return discoverOAuthProtectedResourceMetadata(this.#url, {}, this.#askIssuer).then(Boolean, () => false);
  }

  async #refresh(refused: string, { resourceMetadataUrl }: Challenge): Promise<void> {
    // Another command may have spent the refresh token, and kept the next.
    this.#credentials = readCredentials(this.#file);
    if (this.#token !== refused || !this.#credentials.tokens?.refresh_token) return;
    const provider = this.#provider({ ...this.#credentials }, "http://127.0.0.1/callback");
    await auth(provider, { serverUrl: this.#url, resourceMetadataUrl, fetchFn: this.#askIssuer });
  }

  async #signIn({ resourceMetadataUrl, scope: asked, error: refusal }: Challenge): Promise<void> {
    const { PLAINMCP_CLIENT_ID: id, PLAINMCP_CLIENT_SECRET: secret, PLAINMCP_CALLBACK_PORT: port } = process.env;
    const held = refusal === "insufficient_scope" ? this.#credentials.tokens?.scope : undefined;
    const scope = [...new Set([held, asked].join(" ").split(" "))].filter(Boolean).join(" ") || undefined;
    const state = randomUUID();
    const callback = await listenForRedirect(Number(port || 0), state);
    try {
      // A client is registered afresh each time, since not every issuer ignores the port of a loopback redirect.
      const client = id ? { client_id: id, client_secret: secret || undefined } : undefined;
      const provider = {
        ...this.#provider({ client }, callback.url),
        state: () => state,
        redirectToAuthorization: visit,
      };
      const options = { serverUrl: this.#url, resourceMetadataUrl, scope, fetchFn: this.#askIssuer };
      await auth(provider, options);
      const { code, iss, error } = Object.fromEntries(await callback.parameters());
      if (!code) throw new Error(`The issuer answered ${error ?? "with no code"}.`);
      await auth(provider, { ...options, authorizationCode: code, iss });
    } finally {
      callback.close();
    }
  }

  /** `draft` replaces what is kept only once it has tokens, so a failed attempt signs nobody out. */
  #provider(draft: StoredCredentials, redirectUrl: string): OAuthClientProvider {
    let verifier = "";
    let discovery: OAuthDiscoveryState | undefined;
    return {
      redirectUrl,
      clientMetadata: {
        client_name: "plainmcp",
        redirect_uris: [redirectUrl],
        grant_types: ["authorization_code", "refresh_token"],
        token_endpoint_auth_method: "none",
      },
      clientInformation: () => draft.client,
      saveClientInformation: (client) => void (draft.client = client),
      tokens: () => draft.tokens,
      saveTokens: (tokens) => writeCredentials(this.#file, (this.#credentials = { client: draft.client, tokens })),
      invalidateCredentials(what) {
        if (what === "tokens") draft.tokens = undefined;
      },
      codeVerifier: () => verifier,
      saveCodeVerifier: (value) => void (verifier = value),
      discoveryState: () => discovery,
      saveDiscoveryState: (state) => void (discovery = state),
      redirectToAuthorization() {},
    };
  }
}

function isSecure({ protocol, host }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && isLoopback(host));
}

function visit(url: URL): void {
  // The server chose this address, and another scheme could start any program that has registered one.
  if (!isSecure(url)) throw new Error("Its issuer's authorization endpoint is not an https:// URL.");
  note(`To sign in, open ${url.href}`);
  openBrowser(url);
}
