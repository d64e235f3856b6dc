import { createHash, randomUUID } from "node:crypto";

/** Goes through a `signIn` server's registration, consent page and provider, and returns an access token. */
export async function signIn(serverUrl) {
  let cookie = "";
  async function visit(url, init) {
    const headers = { cookie, origin: new URL(serverUrl).origin, ...init?.headers };
    const reply = await fetch(url, { ...init, headers, redirect: "manual" });
    cookie = [...reply.headers.getSetCookie().map((each) => each.split(";")[0]), cookie].join("; ");
    return reply;
  }
  const post = (url, fields) => visit(url, { method: "POST", body: new URLSearchParams(fields) });

  // The last redirect is read, and not followed.
  const redirect_uri = new URL("/signed-in", serverUrl).href;
  const registered = await visit(`${serverUrl}/oauth/register`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ redirect_uris: [redirect_uri], token_endpoint_auth_method: "none" }),
  });
  const client = { client_id: (await registered.json()).client_id, redirect_uri };
  const code_verifier = randomUUID() + randomUUID();
  const code_challenge = createHash("sha256").update(code_verifier).digest("base64url");
  const query = { ...client, response_type: "code", code_challenge, code_challenge_method: "S256" };
  const page = await (await visit(`${serverUrl}/oauth/authorize?${new URLSearchParams(query)}`)).text();
  const [, action, token] = /action="(.*?)"[^]*name="token" value="(.*?)"/
    .exec(page)
    .map((markup) => markup.replaceAll(/&#(\d+);/g, (_, code) => String.fromCharCode(code)));

  let next = (await post(action, { token, decision: "allow" })).headers.get("location");
  while (!next.startsWith(redirect_uri)) next = (await visit(next)).headers.get("location");
  const code = new URL(next).searchParams.get("code");
  const tokens = await post(`${serverUrl}/oauth/token`, {
    ...client,
    grant_type: "authorization_code",
    code,
    code_verifier,
  });
  return (await tokens.json()).access_token;
}
