import fs from "node:fs";
import path from "node:path";
import Provider from "oidc-provider";
import type { Context } from "plainmcp";
import { introspection } from "plainmcp/auth";
import { nodeHandler } from "plainmcp/node";
import { expect, onTestFinished, test } from "vitest";
import { folderOf, newServer } from "../../providers/support.js";
import { startHttp } from "../../support/issuer.js";
import { CLI, startNode } from "../../support/process.js";

const whoAmI = (ctx: Context) => `${ctx.auth!.subject} ${[...ctx.auth!.scopes].sort().join(",")}`;

/** A server that introspects the opaque tokens of a real OpenID provider, at which "ana" agrees to everything. */
async function start({ registration = true } = {}) {
  const [site, login] = [await startHttp(), await startHttp()];
  const url = `${site.origin}/mcp`;
  const native = { application_type: "native", token_endpoint_auth_method: "none" };
  const provider = new Provider(login.origin, {
    clients: [
      { client_id: "orders", client_secret: "sesame", grant_types: [], response_types: [], redirect_uris: [] },
      { client_id: "cli", ...native, redirect_uris: ["http://127.0.0.1/callback"] },
    ],
    scopes: ["openid", "offline_access", "read", "pay"],
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: registration },
      introspection: { enabled: true, allowedPolicy: () => true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "read pay", audience: url }) },
    },
  });
  const user = { agrees: true };
  const callback = provider.callback();
  login.server.on("request", (request, response) => void answer(request, response));
  async function answer(request, response) {
    if (!request.url.startsWith("/interaction/")) return callback(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "ana", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(url, params.scope);
    const agreement = { login: { accountId: "ana" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, user.agrees ? agreement : { error: "access_denied" });
  }
  const client = { clientId: "orders", clientSecret: "sesame" };
  const auth = introspection({ issuer: login.origin, ...client, cacheMs: 0, advertisedScopes: ["read"] });
  const server = newServer({ publicUrl: url, auth })
    .tool(whoAmI)
    .tool(whoAmI, { name: "pay", scopes: ["pay"] });
  site.server.on("request", nodeHandler(server));
  onTestFinished(() => [site, login].forEach((each) => each[Symbol.dispose]()));

  const state = folderOf();
  const folder = path.join(state, "plainmcp/sign-ins");
  /** Runs a command, and visits each address that it prints. */
  async function run([command, ...args], env = {}) {
    await using cli = startNode([CLI, command, url, ...args], { env: { XDG_STATE_HOME: state, ...env } });
    let [stdout, visits] = ["", 0];
    cli.child.stdout.on("data", (chunk) => (stdout += chunk));
    cli.child.stderr.on("data", (chunk) => {
      const address = /open (http\S+)/.exec(chunk)?.[1];
      if (address) void (visits++, visit(address));
    });
    return { code: await cli.exited, stdout, stderr: cli.stderr(), visits };
  }
  return { run, user, provider, folder, file: () => path.join(folder, fs.readdirSync(folder)[0]) };
}

async function visit(address) {
  // A redirect with another state must not end the wait.
  await fetch(`${new URL(address).searchParams.get("redirect_uri")}?state=other&code=other`);
  const cookies: string[] = [];
  while (address) {
    const reply = await fetch(address, { redirect: "manual", headers: { cookie: cookies.join("; ") } });
    cookies.unshift(...reply.headers.getSetCookie().map((cookie) => cookie.split(";")[0]));
    address = reply.headers.has("location") && new URL(reply.headers.get("location")!, address).href;
  }
}

test("signs in once, keeps the token private, refreshes it, and asks for more scopes when a tool needs them", async () => {
  const { run, provider, folder, file } = await start();
  const tokens = () => JSON.parse(fs.readFileSync(file(), "utf8")).tokens;

  const first = await run(["list"]);
  expect(first).toMatchObject({ code: 0, visits: 1, stdout: expect.stringContaining("whoAmI") });
  expect([folder, file()].map((each) => fs.statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(first.stderr).not.toContain(tokens().access_token);
  expect(await run(["call", "whoAmI"])).toEqual({ code: 0, visits: 0, stdout: "ana read\n", stderr: "" });

  await (await provider.AccessToken.find(tokens().access_token)).destroy();
  fs.chmodSync(file(), 0o644);
  expect(await run(["call", "whoAmI"])).toEqual({ code: 0, visits: 0, stdout: "ana read\n", stderr: "" });
  expect(fs.statSync(file()).mode & 0o777).toBe(0o600);

  expect(await run(["call", "pay"], { CI: "true" })).toMatchObject({ code: 1, stderr: expect.stringContaining("403") });
  expect((await run(["call", "pay"], { PLAINMCP_TOKEN: tokens().access_token })).stderr).toMatch(
    /needs a token with the scopes: pay/,
  );
  expect(await run(["call", "pay"])).toMatchObject({ code: 0, visits: 1, stdout: "ana pay,read\n" });

  await (await provider.AccessToken.find(tokens().access_token)).destroy();
  await (await provider.RefreshToken.find(tokens().refresh_token)).destroy();
  expect(await run(["call", "whoAmI"])).toMatchObject({ code: 0, visits: 1, stdout: "ana read\n" });
});

test("says what stands in the way, and uses a client that is already registered", async () => {
  const { run, user } = await start({ registration: false });
  const failure = (visits, text) => ({ code: 1, visits, stderr: expect.stringContaining(text) });
  const known = { PLAINMCP_CLIENT_ID: "cli" };

  expect(await run(["list"])).toMatchObject(failure(0, "Set PLAINMCP_CLIENT_ID"));
  expect(await run(["list"], { ...known, PLAINMCP_TOKEN: "mine" })).toMatchObject(failure(0, "HTTP 401"));
  user.agrees = false;
  expect(await run(["list"], known)).toMatchObject(failure(1, "access_denied"));
  user.agrees = true;
  expect(await run(["call", "whoAmI"], known)).toMatchObject({ code: 0, visits: 1, stdout: "ana read\n" });
});
