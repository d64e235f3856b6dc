/** The server as an OAuth client of its provider. */
import { decodeJwt } from "jose";
import * as oauth from "oauth4webapi";
import { isJsonObject, type JsonObject, messageOf } from "../../../toolkit.js";
import type { Settings } from "./options.js";
import { type ProviderMetadata, type ReadJson, type SignInProvider, textOrNothing, type User } from "./provider.js";
import { withParams } from "./redirect-uri.js";
import { digest } from "./sealer.js";

export const UPSTREAM_TIMEOUT_MS = 10_000;
const MOST_REASON_CHARACTERS = 500;
const METADATA_MS = 3_600_000;
/** The errors by which a provider says that a code or a refresh token is no good. Any other is no fault of the user's. */
// oxfmt-ignore
const REFUSALS = [
  "invalid_grant", "bad_verification_code", "bad_refresh_token", "interaction_required", "consent_required",
  "login_required", "access_denied", "admin_policy_enforced", "unverified_user_email",
];

export interface UpstreamTokens {
  accessToken: string;
  refreshToken?: string | undefined;
  obtainedAt: number;
  /** Absent if the token never expires. */
  validUntil?: number | undefined;
  /** The claims of the ID token that came with it. */
  idClaims?: JsonObject | undefined;
}

/** The secrets of one visit to the provider. */
export interface Attempt {
  verifier: string;
  nonce: string;
}

export class IdentityProviderClient {
  readonly #provider: SignInProvider;
  readonly #callbackUrl: string;
  readonly #client: oauth.Client;
  readonly #fetch: NonNullable<Settings["fetch"]>;
  readonly #keys: oauth.JWKSCacheInput = {};
  #metadata: { value: ProviderMetadata; until: number } | undefined;

  constructor({ provider, fetch: ownFetch }: Settings, callbackUrl: string) {
    this.#provider = provider;
    this.#callbackUrl = callbackUrl;
    this.#client = { client_id: provider.clientId, [oauth.clockTolerance]: 60 };
    this.#fetch = (url, init) => (ownFetch ?? fetch)(url, init);
  }

  /** Nothing that the MCP client sent is passed on: its scopes and its `resource` mean nothing to the provider. */
  async authorizationUrl(state: string, { verifier, nonce }: Attempt): Promise<string> {
    const metadata = await this.#currentMetadata();
    return withParams(metadata.authorization_endpoint, {
      ...this.#provider.authorizationParams(metadata),
      response_type: "code",
      client_id: this.#provider.clientId,
      redirect_uri: this.#callbackUrl,
      state,
      nonce: this.#provider.openid ? nonce : undefined,
      code_challenge: await digest(verifier),
      code_challenge_method: "S256",
    });
  }

  /** The tokens for the code in a callback, or nothing if the provider refuses it. */
  async redeem(callback: URLSearchParams, { verifier, nonce }: Attempt): Promise<UpstreamTokens | undefined> {
    const metadata = await this.#currentMetadata();
    const { openid } = this.#provider;
    const client = this.#client;
    return this.#withoutSecrets(async () => {
      const sender = this.#server(metadata, callback.get("iss"));
      if (REFUSALS.includes(callback.get("error") ?? "")) return undefined;
      const checked = oauth.validateAuthResponse(sender, client, callback, oauth.skipStateCheck);
      const [auth, options] = [this.#auth(metadata), this.#options()];
      const url = this.#callbackUrl;
      const reply = await oauth.authorizationCodeGrantRequest(sender, client, auth, checked, url, verifier, options);
      const server = await this.#issuerOf(reply, metadata);
      if (!server) return undefined;
      const expected = openid ? { expectedNonce: nonce, requireIdToken: true } : {};
      const tokens = await oauth.processAuthorizationCodeResponse(server, client, reply, expected);
      if (openid && metadata.jwks_uri) await oauth.validateApplicationLevelSignature(server, reply, this.#options());
      return tokensOf(tokens);
    });
  }

  /**
   * New tokens, or nothing if the provider refuses. An ID token is trusted for having come straight from the token
   * endpoint (OpenID Connect Core, section 3.1.3.7): failing to fetch keys now would lose a token that has been spent.
   */
  async refresh(refreshToken: string): Promise<UpstreamTokens | undefined> {
    const metadata = await this.#currentMetadata();
    const client = this.#client;
    return this.#withoutSecrets(async () => {
      const [auth, options] = [this.#auth(metadata), this.#options()];
      const reply = await oauth.refreshTokenGrantRequest({ ...metadata }, client, auth, refreshToken, options);
      const server = await this.#issuerOf(reply, metadata);
      const tokens = server && tokensOf(await oauth.processRefreshTokenResponse(server, client, reply));
      return tokens && { ...tokens, refreshToken: tokens.refreshToken ?? refreshToken };
    }, refreshToken);
  }

  /** Who the provider says that these tokens belong to, or nothing if it no longer takes them. */
  async user({ accessToken, idClaims }: UpstreamTokens): Promise<User | undefined> {
    const read = this.#reader({ authorization: `Bearer ${accessToken}` });
    const user = await this.#provider.user({ metadata: await this.#currentMetadata(), idClaims, read });
    if (!user) return undefined;
    // An address that is not verified is left out of the claims too, where a rule might come to trust it.
    const { email: _, ...claims } = user.claims;
    const { name, email } = user;
    return { ...user, claims: { ...claims, ...(name && { name }), ...(email && { email }) } };
  }

  /** Old metadata serves while new cannot be had. */
  async #currentMetadata(): Promise<ProviderMetadata> {
    if (this.#metadata && Date.now() < this.#metadata.until) return this.#metadata.value;
    try {
      this.#metadata = { value: await this.#provider.metadata(this.#reader()), until: Date.now() + METADATA_MS };
    } catch (error) {
      if (!this.#metadata) throw error;
      this.#metadata.until = Date.now() + METADATA_MS / 60;
    }
    return this.#metadata.value;
  }

  /** The provider under the name that `issuer` gives it, if that is one of its names. */
  #server(metadata: ProviderMetadata, issuer: unknown): oauth.AuthorizationServer {
    const isAlias = typeof issuer === "string" && this.#provider.hasIssuer?.(issuer);
    return { ...metadata, issuer: isAlias ? issuer : metadata.issuer };
  }

  /** Whom the tokens in a reply must be from, or nothing if it is a refusal. GitHub sends its errors with status 200. */
  async #issuerOf(reply: Response, metadata: ProviderMetadata): Promise<oauth.AuthorizationServer | undefined> {
    const body = await jsonOf(reply.clone());
    const { error, error_description: description, id_token: idToken } = isJsonObject(body) ? body : {};
    if (reply.ok && !error) return this.#server(metadata, typeof idToken === "string" && decodeJwt(idToken).iss);
    if (reply.status < 500 && reply.status !== 429 && REFUSALS.includes(error as string)) return undefined;
    const said = [reply.status, textOrNothing(error), textOrNothing(description)].filter(Boolean);
    throw new Error(`${metadata.token_endpoint} answered ${said.join(" ")}`);
  }

  #auth({ token_endpoint_auth_methods_supported: methods }: ProviderMetadata): oauth.ClientAuth {
    const { authMethod, clientSecret } = this.#provider;
    const inBody = authMethod ? authMethod === "client_secret_post" : methods?.includes("client_secret_post");
    return (inBody ? oauth.ClientSecretPost : oauth.ClientSecretBasic)(clientSecret);
  }

  #options() {
    return {
      additionalParameters: this.#provider.tokenParams,
      signal: AbortSignal.timeout(UPSTREAM_TIMEOUT_MS),
      [oauth.customFetch]: this.#fetch as (url: string, init: object) => Promise<Response>,
      [oauth.jwksCache]: this.#keys,
      // Each provider has checked that its endpoints are https, or on loopback.
      [oauth.allowInsecureRequests]: true,
    };
  }

  #reader(headers: Record<string, string> = {}): ReadJson {
    return async (url) => {
      const reply = await this.#fetch(url, {
        headers: { accept: "application/json", "user-agent": "plainmcp", ...headers },
        redirect: "manual",
        signal: AbortSignal.timeout(UPSTREAM_TIMEOUT_MS),
      }).catch((error: unknown) => Promise.reject(new Error(`Cannot reach ${url}: ${reasonOf(error)}`)));
      const body = await jsonOf(reply);
      if (reply.status >= 500 || reply.status === 429) throw new Error(`${url} answered ${reply.status}.`);
      return { status: reply.status, body };
    };
  }

  /**
   * The library's errors carry whole replies, tokens included, and a provider may quote what it was sent: the app's
   * secret, and the token in `sent`. Its words are also put on one line, and cut short.
   */
  async #withoutSecrets<Value>(work: () => Promise<Value>, sent?: string): Promise<Value> {
    try {
      return await work();
    } catch (error) {
      const secrets = [this.#provider.clientSecret, ...(sent ? [sent] : [])].flatMap(spellingsOf);
      const reason = secrets
        .reduce((text, secret) => text.replaceAll(secret, "[secret]"), reasonOf(error))
        .replaceAll(/\bBasic [\w+/]{8,}=*/g, "Basic [secret]")
        .replaceAll(/[\s\p{Cc}]+/gu, " ");
      throw new Error(`Cannot get tokens from ${this.#provider.name}: ${reason.slice(0, MOST_REASON_CHARACTERS)}`);
    }
  }
}

function spellingsOf(secret: string): string[] {
  return [secret, String(new URLSearchParams({ "": secret })).slice(1), JSON.stringify(secret).slice(1, -1)];
}

function reasonOf(error: unknown): string {
  // Anyone can write a callback, so its words are quoted and cut short.
  if (error instanceof oauth.AuthorizationResponseError)
    return JSON.stringify(`${error.error} ${error.error_description ?? ""}`.slice(0, 300));
  const code = (error as { cause?: { code?: unknown } } | undefined)?.cause?.code;
  return typeof code === "string" ? `${messageOf(error)} (${code})` : messageOf(error);
}

async function jsonOf(reply: Response): Promise<JsonObject | unknown[] | undefined> {
  const body: unknown = await reply.json().catch(() => undefined);
  return isJsonObject(body) || Array.isArray(body) ? body : undefined;
}

function tokensOf(reply: oauth.TokenEndpointResponse): UpstreamTokens {
  const obtainedAt = Date.now();
  return {
    accessToken: reply.access_token,
    refreshToken: reply.refresh_token,
    obtainedAt,
    validUntil: reply.expires_in ? obtainedAt + reply.expires_in * 1000 : undefined,
    idClaims: oauth.getValidatedIdTokenClaims(reply),
  };
}

/*!
 * The build includes parts of oauth4webapi, under this licence:
 *
 * The MIT License (MIT)
 *
 * Copyright (c) 2022 Filip Skokan
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy
 * of this software and associated documentation files (the "Software"), to deal
 * in the Software without restriction, including without limitation the rights
 * to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
 * copies of the Software, and to permit persons to whom the Software is
 * furnished to do so, subject to the following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all
 * copies or substantial portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
 * IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
 * FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
 * AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
 * LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
 * OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
 * SOFTWARE.
 */
