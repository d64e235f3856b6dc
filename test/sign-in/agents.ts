// A browser and an OAuth client, by hand, so that tests can stop them at any step.
import { createHash, randomBytes } from "node:crypto";
import { enveloped, MODERN, request } from "../support/wire.js";

export const REDIRECT = "https://app.example.com/callback";

export const formOf = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));
export const locationOf = (reply) => reply.headers.get("location");
export const paramsOf = (url) => Object.fromEntries(new URL(url).searchParams);
export const unescaped = (markup) => markup.replaceAll(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** Keeps cookies, and follows no redirect by itself. */
export function newBrowser(fetch) {
  const cookies = new Map();
  const browser = {
    cookies,
    async visit(url, init = {}) {
      const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
      const reply = await fetch(String(url), { ...init, redirect: "manual", headers: { cookie, ...init.headers } });
      for (const each of reply.headers.getSetCookie()) {
        const [name, value] = each.split(";")[0].split("=");
        if (each.includes("Max-Age=0;")) cookies.delete(name);
        else cookies.set(name, value);
      }
      return reply;
    },
    /** Presses a button of the consent page. */
    submit(page, decision = "allow") {
      const [, action, token] = /action="(.*?)"[^]*name="token" value="(.*?)"/.exec(page)!.map(unescaped);
      const headers = { origin: new URL(action).origin };
      return browser.visit(action, { method: "POST", headers, body: formOf({ token, decision }) });
    },
    /** Allows, and gives the provider's URL. */
    consent: async (url) => locationOf(await browser.submit(await (await browser.visit(url)).text())),
    /** Allows, and follows redirects until one leads to `destination`. */
    async approve(url, destination = paramsOf(url).redirect_uri) {
      let next = await browser.consent(url);
      while (!next.startsWith(destination)) {
        const reply = await browser.visit(next);
        if (!locationOf(reply)) throw new Error(`${next} answered ${reply.status}: ${await reply.text()}`);
        next = new URL(locationOf(reply), next).href;
      }
      return next;
    },
  };
  return browser;
}

/** @param credentials Its `client_id`, and any `client_secret`. */
export function newClient(fetch, issuer, credentials, redirectUri = REDIRECT) {
  const verifier = randomBytes(32).toString("base64url");
  async function post(endpoint, fields, headers = {}) {
    const body = formOf({ ...credentials, ...fields });
    const reply = await fetch(`${issuer}/oauth/${endpoint}`, { method: "POST", body, headers });
    return { status: reply.status, ...(await reply.json()) };
  }
  const client = {
    ...credentials,
    post,
    authorizeUrl: (params = {}) =>
      `${issuer}/oauth/authorize?${formOf({
        response_type: "code",
        client_id: credentials.client_id,
        redirect_uri: redirectUri,
        code_challenge: createHash("sha256").update(verifier).digest("base64url"),
        code_challenge_method: "S256",
        state: "the state",
        resource: issuer,
        ...params,
      })}`,
    /** The parameters with which the user comes back. */
    authorize: async (params = {}) => paramsOf(await newBrowser(fetch).approve(client.authorizeUrl(params))),
    redeem: (code, fields = {}, headers = {}) =>
      post(
        "token",
        { grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: redirectUri, ...fields },
        headers,
      ),
    signIn: async (params = {}) => client.redeem((await client.authorize(params)).code),
    refresh: ({ refresh_token }, fields = {}) =>
      post("token", { grant_type: "refresh_token", refresh_token, ...fields }),
    revoke: (token) => post("revoke", { token }),
    /** Sends an MCP request with the access token. */
    async send({ access_token }, method, params, capabilities = {}) {
      const headers = {
        authorization: `Bearer ${access_token}`,
        "content-type": "application/json",
        "mcp-protocol-version": MODERN,
        "mcp-method": method,
        "mcp-name": params.name ?? params.taskId,
      };
      const body = JSON.stringify(enveloped(request(method, params), capabilities));
      const reply = await fetch(issuer, { method: "POST", headers, body });
      const { result } = await reply.json();
      return { status: reply.status, result, text: result?.content?.[0]?.text };
    },
    call: (tokens, name = "whoami") => client.send(tokens, "tools/call", { name, arguments: {} }),
    whoami: async (tokens) => JSON.parse((await client.call(tokens)).text),
  };
  return client;
}

export async function register(fetch, issuer, metadata = {}) {
  const body = JSON.stringify({ client_name: "Notes", redirect_uris: [REDIRECT], ...metadata });
  const headers = { "content-type": "application/json" };
  const reply = await fetch(`${issuer}/oauth/register`, { method: "POST", headers, body });
  return { status: reply.status, ...(await reply.json()) };
}

export async function registeredClient(fetch, issuer, metadata = {}) {
  const { client_id, client_secret, redirect_uris } = await register(fetch, issuer, metadata);
  return newClient(fetch, issuer, { client_id, client_secret }, redirect_uris[0]);
}
