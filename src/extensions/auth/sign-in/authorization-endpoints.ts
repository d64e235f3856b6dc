/** The browser's way through a sign-in: the consent page, its answer, and the provider's callback. */
import type { ServerConfig } from "../../../index.js";
import type { Admission } from "./admission.js";
import { BrowserCookie, STEP_MS } from "./browser-cookie.js";
import type { Clients } from "./clients.js";
import { OAuthError, Params, toOAuthError } from "./oauth-request.js";
import type { Settings } from "./options.js";
import { consentPage, errorPage, redirect } from "./pages.js";
import type { SignInRecords } from "./records.js";
import { isLoopbackRedirect, isRegistered, withParams } from "./redirect-uri.js";
import { digest, randomText, type Sealer } from "./sealer.js";
import type { Attempt, IdentityProviderClient } from "./upstream.js";

const CODE_MS = 120_000;
const MOST_STATE_CHARACTERS = 4096;

/** Where a client waits for its answer. */
interface ReturnAddress {
  redirectUri: string;
  state?: string | undefined;
}

/** A checked request. It travels sealed, in the form and then in the provider's `state`, so strangers store nothing. */
interface Pending extends ReturnAddress {
  /** The digest of the client's id. */
  client: string;
  challenge: string;
  asked?: string[] | undefined;
  /** Stands for the cookie of the browser that it was shown in. */
  binding: string;
  expiresAt: number;
}

/** What a sealed authorization code holds. */
export interface Code extends Pick<Pending, "client" | "challenge" | "redirectUri" | "expiresAt"> {
  id: string;
}

/** The parts of sign-in that its endpoints share. */
export interface EndpointParts {
  issuer: string;
  config: ServerConfig;
  settings: Settings;
  sealer: Sealer;
  clients: Clients;
  upstream: IdentityProviderClient;
  records: SignInRecords;
  admission: Admission;
}

export class AuthorizationEndpoints {
  readonly #parts: EndpointParts;
  /** By what each is sealed into. The consent pages of one browser share a cookie, and each `state` has its own. */
  readonly #cookies: Record<"consent" | "state", BrowserCookie>;

  constructor(parts: EndpointParts) {
    this.#parts = parts;
    this.#cookies = {
      consent: new BrowserCookie(parts.issuer, "consent"),
      state: new BrowserCookie(parts.issuer, "callback"),
    };
  }

  /** Shows the consent page, every time: an approval that was remembered could be used by another client. */
  async authorize(request: Request): Promise<Response> {
    const { issuer, config, settings, sealer, clients, admission } = this.#parts;
    const params = new Params(new URL(request.url).searchParams);
    const clientId = params.required("client_id");
    const client = await clients.find(clientId);
    const { redirectUris } = client;
    const redirectUri =
      redirectUris.length === 1
        ? (params.optional("redirect_uri") ?? redirectUris[0]!)
        : params.required("redirect_uri");
    if (!isRegistered(redirectUri, redirectUris))
      throw new OAuthError(
        "invalid_request",
        "This app has not registered the address that it wants you sent back to.",
      );

    const address: ReturnAddress = { redirectUri };
    let checked;
    try {
      address.state = stateOf(params);
      checked = checkRequest(params, issuer);
    } catch (error) {
      const refusal = toOAuthError(error, config.log);
      const back = this.#refusalUrl(address, refusal);
      // Anyone can register any address, so going there unasked would be an open redirect: RFC 9700, section 4.11.2.
      const isTrusted = client.kind === "configured" || isLoopbackRedirect(redirectUri);
      return isTrusted ? redirect(back) : errorPage(config.info, refusal, back);
    }
    const { binding, setCookie } = await this.#cookies.consent.issue(request);
    const expiresAt = Date.now() + STEP_MS;
    const pending: Pending = { ...address, ...checked, client: await digest(clientId), binding, expiresAt };
    const page = consentPage(config.info, {
      client,
      clientId,
      redirectUri,
      scopes: checked.asked ?? admission.advertised(),
      asksForAll: !checked.asked,
      provider: settings.provider,
      action: `${issuer}/oauth/consent`,
      token: await sealer.seal("consent", pending),
    });
    page.headers.append("set-cookie", setCookie);
    return page;
  }

  async consent(request: Request): Promise<Response> {
    const { sealer, upstream } = this.#parts;
    const params = await Params.ofForm(request);
    const { pending } = await this.#resume<Pending>(request, "consent", params.optional("token"));
    if (params.optional("decision") !== "allow")
      return redirect(this.#refusalUrl(pending, new OAuthError("access_denied", "The user did not allow it.")));
    const attempt = { verifier: randomText(), nonce: randomText(16) };
    const { binding, setCookie } = await this.#cookies.state.issue();
    const state = await sealer.seal("state", { ...pending, ...attempt, binding, expiresAt: Date.now() + STEP_MS });
    const reply = redirect(await upstream.authorizationUrl(state, attempt));
    reply.headers.append("set-cookie", setCookie);
    return reply;
  }

  /** A `state` is good once, however that ends (RFC 9700, section 4.2.4): the reply deletes the cookie that it needs. */
  async callback(request: Request): Promise<Response> {
    const { issuer, config } = this.#parts;
    const query = new URL(request.url).searchParams;
    const state = new Params(query).optional("state");
    const { pending, deleteCookie } = await this.#resume<Pending & Attempt>(request, "state", state);
    const location = await this.#admit(query, pending).then(
      (code) => withParams(pending.redirectUri, { code, state: pending.state, iss: issuer }),
      // The user has seen this address, and has agreed to go there.
      (error: unknown) => this.#refusalUrl(pending, toOAuthError(error, config.log)),
    );
    const reply = redirect(location);
    reply.headers.append("set-cookie", deleteCookie);
    return reply;
  }

  /** Learns from the provider who has signed in, and gives the client's code if they may. */
  async #admit(callback: URLSearchParams, pending: Pending & Attempt): Promise<string> {
    const { config, settings, sealer, upstream, records, admission } = this.#parts;
    const { client, challenge, redirectUri, asked } = pending;
    const tokens = await upstream.redeem(callback, pending);
    if (!tokens) throw new OAuthError("access_denied", "The sign-in was cancelled or refused at the provider.");
    const user = await upstream.user(tokens);
    const scopes = user && (await admission.decide(user, asked, tokens.accessToken));
    const facts = { subject: user?.subject, provider: settings.provider.name };
    config.log({ level: "info", message: scopes ? "Signed in" : "Sign-in refused", ...facts });
    if (!scopes) throw new OAuthError("access_denied", "This account may not use this server.");
    const [id, expiresAt] = [randomText(16), Date.now() + CODE_MS];
    // These claims will be stale by the first refresh, which must not take them for fresh.
    const kept = { ...tokens, idClaims: undefined };
    await records.create({ id, client, user, asked, scopes, generation: 0, spentAt: [], upstream: kept, expiresAt });
    return sealer.seal("code", { id, client, challenge, redirectUri, expiresAt } satisfies Code);
  }

  async #resume<Step extends Pending>(request: Request, purpose: "consent" | "state", sealed: string | undefined) {
    const pending = await this.#parts.sealer.open<Step>(purpose, sealed);
    if (!pending) throw new OAuthError("invalid_request", "This sign-in has expired. Start it again from your app.");
    const deleteCookie = await this.#cookies[purpose].check(request, pending.binding);
    if (deleteCookie) return { pending, deleteCookie };
    const advice =
      "This sign-in is over, or it began in another browser, or cookies are blocked. Start it again from your app.";
    throw new OAuthError("access_denied", advice, 403);
  }

  #refusalUrl({ redirectUri, state }: ReturnAddress, { code, message }: OAuthError): string {
    return withParams(redirectUri, { error: code, error_description: message, state, iss: this.#parts.issuer });
  }
}

function stateOf(params: Params): string | undefined {
  const state = params.optional("state");
  if (!state || state.length <= MOST_STATE_CHARACTERS) return state;
  throw new OAuthError("invalid_request", `The state may have at most ${MOST_STATE_CHARACTERS} characters.`);
}

function checkRequest(params: Params, resource: string): Pick<Pending, "challenge" | "asked"> {
  if (params.required("response_type") !== "code")
    throw new OAuthError("unsupported_response_type", "The response_type must be code.");
  if ((params.optional("response_mode") ?? "query") !== "query")
    throw new OAuthError("invalid_request", "The response_mode must be query.");
  const challenge = params.required("code_challenge");
  if (params.optional("code_challenge_method") !== "S256" || !/^[\w-]{43}$/.test(challenge))
    throw new OAuthError("invalid_request", "The code_challenge must be made with the method S256.");
  params.checkResource(resource);
  return { challenge, asked: params.scopes() };
}
