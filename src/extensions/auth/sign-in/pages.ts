/** The consent page and the error page. They have no script, and load nothing. */
import type { Implementation } from "../../../index.js";
import type { OAuthClient } from "./client-metadata.js";
import { type Html, html } from "./html.js";
import type { OAuthError } from "./oauth-request.js";
import { STYLE } from "./page-style.js";
import type { SignInProvider } from "./provider.js";
import { isLoopbackRedirect } from "./redirect-uri.js";
import { randomText } from "./sealer.js";

/** With `no-referrer`, a browser would post the form with `Origin: null`, which is refused. */
const PRIVATE = { "cache-control": "no-store", "referrer-policy": "same-origin" };

interface Consent {
  client: OAuthClient;
  clientId: string;
  redirectUri: string;
  scopes: readonly string[];
  /** The client named no scopes, and so gets all that the user may have. */
  asksForAll: boolean;
  provider: SignInProvider;
  action: string;
  token: string;
}

export function consentPage(server: Implementation, consent: Consent): Response {
  const { client, clientId, redirectUri, scopes, asksForAll, provider, action, token } = consent;
  const serverName = server.title ?? server.name;
  const app = client.name ? html`<bdi>${client.name}</bdi>` : "an app with no name";
  // oxfmt-ignore
  return page(200, `Allow access to ${serverName}?`, html`
    <h1>Allow ${app} to use ${serverName}?</h1>
    <p>It will be able to act as you on this server.</p>
    <dl>
      ${client.kind === "document" && html`<dt>The app is published by</dt><dd><strong>${new URL(clientId).host}</strong></dd>`}
      <dt>Access goes to</dt>
      <dd><strong>${placeOf(redirectUri)}</strong> <code>${new URL(redirectUri).href}</code></dd>
      <dt>It asks for</dt>
      <dd>${asksForAll && "All that your account may do here"}${list(scopes)}</dd>
      ${provider.scopes.length > 0 && html`<dt>At ${provider.name}, this server will be able to use</dt><dd>${list(provider.scopes)}</dd>`}
    </dl>
    <p class="note">${caution(client, redirectUri)} Allow it only if you have just started this sign-in yourself.</p>
    <form method="post" action="${action}">
      <input type="hidden" name="token" value="${token}">
      <button name="decision" value="deny">Deny</button>
      <button name="decision" value="allow">Allow</button>
    </form>
    <p class="quiet">If you allow it, you sign in with ${provider.name} next. Either way, you are then sent to ${placeOf(redirectUri)}.</p>`);
}

/** @param back Tells the client of the error, if the user chooses to go there. */
export function errorPage(server: Implementation, { status, code, message }: OAuthError, back?: string): Response {
  const title = `Cannot sign in to ${server.title ?? server.name}`;
  // oxfmt-ignore
  return page(status, title, html`
    <h1>${title}</h1>
    <p>${message}</p>
    ${back && html`<p><a href="${back}">Go back to ${placeOf(back)}</a></p>`}
    <p class="quiet">Error code: <code>${code}</code></p>`);
}

/** 303, so that a browser does not post the form again to where it is sent: RFC 9700, section 4.12. */
export function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { ...PRIVATE, "referrer-policy": "no-referrer", location } });
}

function caution({ kind }: OAuthClient, redirectUri: string): string | undefined {
  if (kind === "dynamic") return "The app chose its own name, and nobody has checked it.";
  return redirectUri.startsWith("https:") ? undefined : "Any program on this device could claim to be this app.";
}

/** The host of an app's own scheme proves nothing, so it is not what is named. */
function placeOf(uri: string): string {
  const { protocol, host } = new URL(uri);
  if (isLoopbackRedirect(uri)) return "an app on this device";
  return protocol === "https:" ? host : `the app that opens ${protocol} links`;
}

function list(names: readonly string[]): Html | false {
  // oxfmt-ignore
  return names.length > 0 && html`<ul>${names.map((name) => html`<li><code>${name}</code></li>`)}</ul>`;
}

function page(status: number, title: string, content: Html): Response {
  const nonce = randomText(16);
  // oxfmt-ignore
  const { markup } = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <meta name="robots" content="noindex">
  <title>${title}</title>
  <style nonce="${nonce}">${{ markup: STYLE }}</style>
</head>
<body>
  <main>${content}
  </main>
</body>
</html>
`;
  const headers = {
    ...PRIVATE,
    "content-type": "text/html; charset=utf-8",
    // There is no `form-action`, because Chrome applies it to each redirect that follows the form.
    "content-security-policy": `default-src 'none'; style-src 'nonce-${nonce}'; base-uri 'none'; frame-ancestors 'none'`,
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
  };
  return new Response(markup, { status, headers });
}
