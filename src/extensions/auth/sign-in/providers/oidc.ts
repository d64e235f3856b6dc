import { checkOptions, StartupError } from "../../../../index.js";
import { isJsonObject, type JsonObject } from "../../../../toolkit.js";
import { isSecure } from "../../issuer.js";
import {
  APP_OPTIONS,
  appOf,
  type AppOptions,
  type ProfileSources,
  type ProviderMetadata,
  type ReadJson,
  scopeParameter,
  secureBase,
  type SignInProvider,
  textOrNothing,
  type User,
} from "../provider.js";

export interface OidcOptions extends AppOptions {
  /** As the provider's metadata names it, such as `https://example.okta.com`. */
  issuer: string;
  /** What the consent page calls the provider. Default the issuer's host. */
  name?: string;
  /** More parameters for the authorization request, such as Auth0's `audience`. */
  params?: Record<string, string>;
  /** How the app proves itself. Default `client_secret_post`, if the provider's metadata lists it. */
  authMethod?: "client_secret_basic" | "client_secret_post";
}

export const OPENID_SCOPES = ["openid", "email", "profile"];

// oxfmt-ignore
const OWN_PARAMS = [
  "client_id", "redirect_uri", "response_type", "response_mode", "scope", "state", "nonce", "code_challenge",
  "code_challenge_method",
];
/** They describe an ID token, and not its user. */
const TOKEN_CLAIMS = ["aud", "azp", "exp", "iat", "nbf", "jti", "nonce", "at_hash", "c_hash", "s_hash"];

/**
 * Signs users in with any OpenID Connect provider, such as Okta, Auth0 or Keycloak.
 * @example
 * oidc({ issuer: "https://example.okta.com", clientId, clientSecret, scopes: ["groups"] });
 */
export function oidc(options: OidcOptions): SignInProvider {
  checkOptions("oidc()", options, [...APP_OPTIONS, "issuer", "name", "params", "authMethod"]);
  const app = appOf("oidc()", options);
  const base = secureBase("oidc()", "issuer", options.issuer);
  const { name = new URL(base).host, params = {}, authMethod } = options;
  const taken = OWN_PARAMS.find((each) => each in params);
  if (taken) throw new StartupError(`Sign-in sets \`${taken}\` itself. Take it out of the \`params\` of oidc().`);
  if (![undefined, "client_secret_basic", "client_secret_post"].includes(authMethod))
    throw new StartupError('The `authMethod` of oidc() must be "client_secret_basic" or "client_secret_post".');
  return {
    ...app,
    name,
    authMethod,
    openid: true,
    metadata: (read) => discover(base, read),
    authorizationParams({ scopes_supported }) {
      const offline = scopes_supported?.includes("offline_access") || app.scopes.includes("offline_access");
      const scope = scopeParameter(...OPENID_SCOPES, ...(offline ? ["offline_access"] : []), ...app.scopes);
      // Without the prompt, a provider must ignore `offline_access`: OpenID Connect Core, section 11.
      return { scope, ...(offline && { prompt: "consent" }), ...params };
    },
    user: openidUser,
  };
}

async function discover(base: string, read: ReadJson): Promise<ProviderMetadata> {
  const url = `${base}/.well-known/openid-configuration`;
  const { status, body } = await read(url);
  if (status !== 200 || !isJsonObject(body)) throw new Error(`${url} answered ${status} with no metadata.`);
  if (body.issuer !== base && body.issuer !== `${base}/`)
    throw new Error(`${url} names another issuer, ${JSON.stringify(body.issuer)}.`);
  const optional = ["userinfo_endpoint", "jwks_uri"].filter((name) => name in body);
  const insecure = ["authorization_endpoint", "token_endpoint", ...optional].find((name) => !isSecure(body[name]));
  if (insecure) throw new Error(`${url} has no https:// ${insecure}.`);
  return body as unknown as ProviderMetadata;
}

/** The user as a new ID token and the UserInfo endpoint describe them together. Nothing older is taken for fresh. */
export async function openidUser({ metadata, idClaims, read }: ProfileSources): Promise<User | undefined> {
  const url = metadata.userinfo_endpoint;
  const { status, body } = url ? await read(url) : { status: 401 };
  // A token that is meant for another API is refused here, which leaves the ID token. Any other 403 may be a rate limit.
  const isRefused = status === 401 || (status === 403 && isJsonObject(body) && body.error === "insufficient_scope");
  if (isRefused) return idClaims && userFromClaims(idClaims);
  if (status !== 200 || !isJsonObject(body) || !textOrNothing(body.sub))
    throw new Error(`${url} answered ${status} with no profile.`);
  if (idClaims && idClaims.sub !== body.sub) throw new Error(`${url} and the ID token name different users.`);
  // One source's `email_verified` says nothing about another address in the other.
  const otherAddress = "email" in body && body.email !== idClaims?.email;
  return userFromClaims({ ...idClaims, ...(otherAddress && { email_verified: undefined }), ...body });
}

/** @param verified Default what `email_verified` says. Cognito and Apple write it as a string. */
export function userFromClaims(
  claims: JsonObject,
  verified = [true, "true"].includes(claims.email_verified as string),
): User {
  return {
    subject: String(claims.sub),
    name: textOrNothing(claims.name) ?? textOrNothing(claims.preferred_username),
    email: verified ? textOrNothing(claims.email) : undefined,
    claims: Object.fromEntries(Object.entries(claims).filter(([name]) => !TOKEN_CLAIMS.includes(name))),
  };
}
