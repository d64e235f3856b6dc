/** What a client calls by itself: the token endpoint, and revocation (RFC 7009). */
import type { AccessTokens } from "./access-tokens.js";
import type { Code, EndpointParts } from "./authorization-endpoints.js";
import { jsonReply, OAuthError, Params } from "./oauth-request.js";
import type { User } from "./provider.js";
import type { SignIn } from "./records.js";
import { digest } from "./sealer.js";
import { isExpiring, isSame, type UpstreamRefresher } from "./upstream-refresher.js";

/** Clients refresh once for each call that waits, some of them minutes later. Only a later reuse is taken for theft. */
const DUPLICATE_MS = 5 * 60_000;
const MOST_SPENT = 64;

interface RefreshToken {
  id: string;
  client: string;
  generation: number;
}

interface Parts extends EndpointParts {
  refresher: UpstreamRefresher;
  accessTokens: AccessTokens;
}

const invalidGrant = (message: string) => new OAuthError("invalid_grant", message);
const ended = () => invalidGrant("The sign-in has ended. Sign in again.");

export class TokenEndpoints {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async token(request: Request): Promise<Response> {
    const { issuer, clients } = this.#parts;
    const params = await Params.ofForm(request);
    const grantType = params.required("grant_type");
    if (grantType !== "authorization_code" && grantType !== "refresh_token")
      throw new OAuthError("unsupported_grant_type", "The grant_type must be authorization_code or refresh_token.");
    const client = await clients.authenticate(request, params);
    params.checkResource(issuer);
    return grantType === "refresh_token" ? this.#refresh(params, client) : this.#redeem(params, client);
  }

  /** Either token ends its whole sign-in. The provider is not told, since it would sign out the user's other devices. */
  async revoke(request: Request): Promise<Response> {
    const { sealer, clients, records } = this.#parts;
    const params = await Params.ofForm(request);
    const client = await clients.authenticate(request, params);
    const text = params.required("token");
    const token =
      (await sealer.open<RefreshToken>("refresh", text)) ?? (await sealer.open<{ id: string }>("access", text));
    const signIn = token && (await records.get(token.id));
    if (signIn && signIn.client !== client) throw invalidGrant("The token was issued to another client.");
    if (signIn) await records.end(signIn.id);
    return jsonReply({});
  }

  async #redeem(params: Params, client: string): Promise<Response> {
    const { settings, sealer, records } = this.#parts;
    const [text, verifier] = [params.required("code"), params.required("code_verifier")];
    const code = await sealer.open<Code>("code", text);
    if (code?.client !== client) throw invalidGrant("The code has expired, or was not issued to this client.");
    // OAuth 2.1 lets a client leave the address out, since PKCE does its job.
    if ((params.optional("redirect_uri") ?? code.redirectUri) !== code.redirectUri)
      throw invalidGrant("The redirect_uri is not the one that the code was sent to.");
    if (!/^[\w.~-]{43,128}$/.test(verifier) || (await digest(verifier)) !== code.challenge)
      throw invalidGrant("The code_verifier does not match the code_challenge.");
    let isFirst = false;
    const signIn = await records.change(code.id, ({ generation }) => {
      isFirst = generation === 0;
      return isFirst ? { generation: 1, expiresAt: Date.now() + settings.idleTimeoutMs } : undefined;
    });
    if (!signIn) throw ended();
    if (!isFirst) throw await this.#end(signIn, "its code was used twice");
    return this.#issue(signIn, signIn.scopes);
  }

  async #refresh(params: Params, client: string): Promise<Response> {
    const { sealer, records, admission } = this.#parts;
    const token = await sealer.open<RefreshToken>("refresh", params.required("refresh_token"));
    if (token?.client !== client) throw invalidGrant("The refresh token was not issued to this client.");
    const found = await records.get(token.id);
    if (!found) throw ended();
    const wanted = params.scopes();
    const consented = admission.implied(found.asked ?? [...found.scopes, ...admission.advertised()]);
    if (wanted?.some((scope) => !consented.includes(scope)))
      throw new OAuthError("invalid_scope", "The user has not consented to that scope. Sign in again to ask for it.");
    const signIn = token.generation === found.generation ? await this.#rotate(found) : found;
    const spentAt = signIn.spentAt[signIn.generation - token.generation - 1] ?? -Infinity;
    if (Date.now() - spentAt > DUPLICATE_MS) throw await this.#end(signIn, "an old refresh token was used again");
    return this.#issue(signIn, wanted ? admission.common(wanted, signIn.scopes) : signIn.scopes);
  }

  /** Asks the provider and `allow` about the user again, and moves on a generation unless another request just has. */
  async #rotate(found: SignIn): Promise<SignIn> {
    const { settings, records, admission } = this.#parts;
    const { user, accessToken } = await this.#freshProfile(found);
    const scopes = await admission.decide(user, found.asked, accessToken);
    if (!scopes) throw await this.#end(found, "`allow` refused the user");
    const signIn = await records.change(found.id, ({ generation, spentAt }) => {
      if (generation !== found.generation) return undefined;
      const now = Date.now();
      const recent = [now, ...spentAt].filter((time) => now - time <= DUPLICATE_MS).slice(0, MOST_SPENT);
      return { user, scopes, generation: generation + 1, spentAt: recent, expiresAt: now + settings.idleTimeoutMs };
    });
    if (!signIn) throw ended();
    return signIn;
  }

  async #freshProfile(found: SignIn): Promise<{ user: User; accessToken: string }> {
    const { settings, upstream, records, refresher } = this.#parts;
    let signIn = settings.provider.openid || isExpiring(found.upstream) ? await refresher.refresh(found) : found;
    for (let isRetry = false; signIn; isRetry = true) {
      const tokens = signIn.upstream;
      const user = await upstream.user(tokens);
      if (user?.subject === found.user.subject) return { user, accessToken: tokens.accessToken };
      // A refresh elsewhere may just have replaced the token that was refused. This waits for it, or makes one.
      signIn = user || isRetry ? undefined : await refresher.refresh(signIn);
      if (signIn && isSame(signIn.upstream, tokens)) break;
    }
    throw (await records.get(found.id))
      ? await this.#end(found, "the provider no longer vouches for the user")
      : ended();
  }

  async #issue(signIn: SignIn, scopes: readonly string[]): Promise<Response> {
    const { settings, sealer, accessTokens } = this.#parts;
    const { id, client, generation } = signIn;
    return jsonReply({
      access_token: await accessTokens.issue(signIn, scopes),
      token_type: "Bearer",
      expires_in: Math.floor(settings.accessTokenTtlMs / 1000),
      refresh_token: await sealer.seal("refresh", { id, client, generation } satisfies RefreshToken),
      scope: scopes.join(" "),
    });
  }

  /** Ends a sign-in, and gives the error for its client. */
  async #end({ id, user }: SignIn, reason: string): Promise<OAuthError> {
    const { config, records } = this.#parts;
    await records.end(id);
    config.log({ level: "notice", message: "Sign-in ended", subject: user.subject, reason });
    return ended();
  }
}
