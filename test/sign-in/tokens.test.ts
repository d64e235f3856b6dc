import { inspect } from "node:util";
import type { Context } from "plainmcp";
import { describe, expect, test } from "vitest";
import { eventually, gate } from "../support/state.js";
import { locationOf, paramsOf } from "./agents.js";
import { mockGitHub } from "./providers.js";
import { MINUTE, newSite, SECRET, skip } from "./site.js";

const INVALID_GRANT = { status: 400, error: "invalid_grant" };
const UNAVAILABLE = { status: 503, error: "temporarily_unavailable" };
const five = (work) => Promise.all(Array.from({ length: 5 }, work));

describe("a code", () => {
  test("needs its client, verifier, redirect and resource, and a wrong try does not spend it", async () => {
    const site = newSite();
    const [client, other] = [await site.client(), await site.client()];
    const { code } = await client.authorize();

    for (const wrong of [
      { client_id: other.client_id },
      { code_verifier: "v".repeat(43) },
      { redirect_uri: "https://app.example.com/other" },
    ])
      expect(await client.redeem(code, wrong)).toMatchObject(INVALID_GRANT);
    expect((await client.redeem(code, { code_verifier: undefined })).error).toBe("invalid_request");
    expect((await client.redeem(code, { resource: "https://other.example/mcp" })).error).toBe("invalid_target");
    expect((await client.redeem(code, { grant_type: "password" })).error).toBe("unsupported_grant_type");
    expect(await client.redeem(code)).toMatchObject({ status: 200, token_type: "Bearer", expires_in: 600 });
  });

  test("is redeemed once, and a second use ends the sign-in", async () => {
    const client = await newSite().client();
    const { code } = await client.authorize();

    const issued = (await five(() => client.redeem(code))).filter(({ status }) => status === 200);

    expect(issued).toHaveLength(1);
    expect((await client.call(issued[0])).status).toBe(401);
    expect(await client.refresh(issued[0])).toMatchObject(INVALID_GRANT);
  });

  test("expires in two minutes", async () => {
    const client = await newSite().client();
    const { code } = await client.authorize();
    skip(2 * MINUTE);

    expect(await client.redeem(code)).toMatchObject(INVALID_GRANT);
  });
});

describe("an access token", () => {
  test("tells a function who is calling, reads no store, and expires", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn({ scope: "notes:read offline_access" });
    site.storeCalls.length = 0;

    expect(await client.whoami(tokens)).toMatchObject({
      subject: "ann",
      scopes: ["notes:read"],
      claims: { name: "Ann", email: "ann@example.com" },
    });
    expect([(await client.call(tokens, "read")).text, (await client.call(tokens, "write")).status]).toEqual([
      "read",
      403,
    ]);
    expect(site.storeCalls).toEqual([]);
    skip(10 * MINUTE);
    expect((await client.call(tokens)).status).toBe(401);
  });

  test("is no refresh token, and nothing else is an access token", async () => {
    const { client, tokens } = await newSite().signedIn();
    const { code } = await client.authorize();

    for (const access_token of [tokens.refresh_token, code, client.client_id])
      expect((await client.call({ access_token })).status).toBe(401);
    expect(await client.refresh({ refresh_token: tokens.access_token })).toMatchObject(INVALID_GRANT);
  });

  test("is refused by a server with the same secret and store, but another publicUrl", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    site.replica({ publicUrl: "https://notes.example.com/staging" });

    expect((await client.call(tokens)).status).toBe(401);
  });

  test("stays short for a user in hundreds of groups, and still has them", async () => {
    const site = newSite();
    site.mock.user.groups = Array.from({ length: 300 }, () => crypto.randomUUID());
    const { client, tokens } = await site.signedIn();

    expect(tokens.access_token.length).toBeLessThan(1000);
    expect((await client.whoami(tokens)).claims.groups).toEqual(site.mock.user.groups);
  });
});

describe("allow", () => {
  test.each([
    [true, "notes:read", "notes:read"],
    [true, undefined, "notes:read notes:write"],
    [["notes:read"], "notes:read notes:write", "notes:read"],
    [["notes:read", "notes:write"], "notes:read", "notes:read"],
    [["admin"], "notes:read", "notes:read"],
    [["notes:read"], "admin", "notes:read"],
    [["other"], undefined, "other"],
    [[], "notes:read", ""],
  ])("gives %j for the scope %j, and so grants %j", async (verdict, scope, granted) => {
    const site = newSite({ allow: async () => verdict, impliedScopes: { admin: ["notes:read"] } });

    expect((await site.signedIn({ scope })).tokens.scope).toBe(granted);
  });

  test.each(["yes", {}, [1]])("lets nobody in by returning %j", async (verdict) => {
    const site = newSite({ allow: () => verdict });

    expect((await (await site.client()).authorize()).code).toBeUndefined();
    expect(inspect(site.logs)).toContain("must return true, false or a list of scopes");
  });

  test("sees a fresh profile at each refresh, and a refusal ends the sign-in", async () => {
    const site = newSite({ allow: ({ claims }) => claims.roles });
    site.mock.user.roles = ["notes:read", "notes:write"];
    const { client, tokens } = await site.signedIn();

    site.mock.user.roles = ["notes:read"];
    const fewer = await client.refresh(tokens);
    expect(await client.whoami(fewer)).toMatchObject({ scopes: ["notes:read"], claims: { roles: ["notes:read"] } });
    delete site.mock.user.roles;
    expect(await client.refresh(fewer)).toMatchObject(INVALID_GRANT);
    expect((await client.call(fewer)).status).toBe(401);
  });

  test("signs nobody out by throwing", async () => {
    let isDown = false;
    const site = newSite({ allow: () => !isDown || Promise.reject(new Error("The directory is down.")) });
    const { client, tokens } = await site.signedIn();

    isDown = true;
    expect(await client.refresh(tokens)).toMatchObject(UNAVAILABLE);
    isDown = false;
    expect((await client.refresh(tokens)).status).toBe(200);
  });
});

describe("a refresh token", () => {
  test("may be used again for five minutes, and after that ends the sign-in", async () => {
    const { client, tokens: first } = await newSite().signedIn();
    const together = await five(() => client.refresh(first));
    const third = await client.refresh(together[0]);
    skip(4 * MINUTE);
    const late = await client.refresh(first);

    for (const tokens of [...together, third, late]) expect((await client.call(tokens)).status).toBe(200);
    skip(2 * MINUTE);
    // The duplicate got the current generation, which is still good.
    const current = await client.refresh(late);
    expect(current.status).toBe(200);
    expect(await client.refresh(first)).toMatchObject(INVALID_GRANT);
    expect(await client.refresh(current)).toMatchObject(INVALID_GRANT);
    expect((await client.call(current)).status).toBe(401);
  });

  test("belongs to its client, and can narrow its scopes but not widen them", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn({ scope: "notes:read other" });

    expect(await (await site.client()).refresh(tokens)).toMatchObject(INVALID_GRANT);
    expect((await client.refresh(tokens, { scope: "notes:write" })).error).toBe("invalid_scope");
    const narrow = await client.refresh(tokens, { scope: "other" });
    expect([narrow.scope, (await client.refresh(narrow)).scope]).toEqual(["other", "notes:read other"]);
  });

  test("lasts for as long as it is used", async () => {
    const { client, tokens } = await newSite({ idleTimeoutMs: 60 * MINUTE }).signedIn();
    let latest = tokens;
    for (const _ of [1, 2]) {
      skip(50 * MINUTE);
      expect((latest = await client.refresh(latest)).status).toBe(200);
    }
    skip(61 * MINUTE);

    expect(await client.refresh(latest)).toMatchObject(INVALID_GRANT);
  });

  test.each([500, 429, "unreachable", "store"])("outlasts an outage: %s", async (outage) => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    if (outage === "store") site.storeIsDown = true;
    else site.mock.outage = outage;
    skip(MINUTE);

    expect(await client.refresh(tokens)).toMatchObject(UNAVAILABLE);
    expect((await client.call(tokens)).status).toBe(200);
    [site.storeIsDown, site.mock.outage] = [false, undefined];
    skip(120 * MINUTE);
    expect((await client.refresh(tokens)).status).toBe(200);
  });

  test("ends with the user's access at the provider", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    site.mock.revokeAll();

    expect(await client.refresh(tokens)).toMatchObject(INVALID_GRANT);
    expect((await client.call(tokens)).status).toBe(401);
  });
});

describe("revocation", () => {
  test.each(["access_token", "refresh_token"])("of the %s reaches every replica, and a later one", async (kind) => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    const first = site.server;
    expect((await client.call(tokens)).status).toBe(200);
    site.replica();

    expect((await (await site.client()).revoke(tokens[kind])).status).toBe(400);
    expect((await client.revoke(tokens[kind])).status).toBe(200);

    expect(await client.refresh(tokens)).toMatchObject(INVALID_GRANT);
    site.server = first;
    await eventually(async () => expect((await client.call(tokens)).status).toBe(401));
    site.replica();
    expect((await client.call(tokens)).status).toBe(401);
    expect((await client.revoke("nothing")).status).toBe(200);
  });

  test("reaches a replica that missed the announcement, within a minute", async () => {
    const site = newSite();
    site.store.publish = () => Promise.reject(new Error("The message was lost."));
    const { client, tokens } = await site.signedIn();
    const first = site.server;
    site.replica();
    await client.revoke(tokens.refresh_token);
    site.server = first;

    expect(await client.refresh(tokens)).toMatchObject(INVALID_GRANT);
    expect((await client.call(tokens)).status).toBe(200);
    skip(MINUTE);
    expect((await client.call(tokens)).status).toBe(401);
  });

  test("leaves the user's other device alone, though both have one client id", async () => {
    const { client, tokens: laptop } = await newSite().signedIn();
    const phone = await client.signIn();

    expect((await client.refresh(laptop)).status).toBe(200);
    await client.revoke(phone.refresh_token);

    expect([(await client.call(laptop, "upstream")).status, (await client.call(phone)).status]).toEqual([200, 401]);
  });
});

describe("the upstream token", () => {
  test("is refreshed once, however many replicas need it at once", async () => {
    const site = newSite({ accessTokenTtlMs: 120 * MINUTE });
    const { client, tokens } = await site.signedIn();
    const replicas = [site.server, site.replica(), site.replica()];
    const before = (await client.call(tokens, "upstream")).text;
    skip(59.5 * MINUTE);

    const calls = await five((_, index) => ((site.server = replicas[index % 3]), client.call(tokens, "upstream")));

    expect(site.mock.refreshes()).toHaveLength(1);
    expect(calls.map(({ text }) => text)).toEqual(Array(5).fill(calls[0].text));
    expect([calls[0].text === before, site.mock.accepts(calls[0].text)]).toEqual([false, true]);
  });

  test("serves through an outage while it is valid, and then says what is wrong", async () => {
    const site = newSite({ accessTokenTtlMs: 120 * MINUTE });
    const { client, tokens } = await site.signedIn();
    const upstream = async () => (await client.call(tokens, "upstream")).text;
    site.mock.outage = 502;

    skip(59.5 * MINUTE);
    expect(site.mock.accepts(await upstream())).toBe(true);
    skip(MINUTE);
    expect(await upstream()).toContain("cannot be reached");
    site.mock.outage = undefined;
    site.mock.revokeAll();
    expect(await upstream()).toContain("sign in again");
    expect((await client.call(tokens)).status).toBe(401);
  });

  test("reaches a task, but no reply, claim, log or record", async () => {
    const site = newSite();
    const { open, opened } = gate();
    site.server.tool(
      async (ctx: Context) => (await opened, String(site.mock.accepts(await ctx.auth!.upstreamToken()))),
      // The call of a task that may run again is stored.
      { name: "later", task: true, idempotent: true },
    );
    const { client, tokens } = await site.signedIn();
    const withTasks = { extensions: { "io.modelcontextprotocol/tasks": {} } };
    const { taskId } = (await client.send(tokens, "tools/call", { name: "later" }, withTasks)).result;
    const refreshed = await client.refresh(tokens);
    // The provider's answer holds tokens, and is refused.
    site.mock.idClaims = { aud: "another app" };
    const refusal = await client.authorize();

    const seen = inspect([tokens, refreshed, refusal, await client.whoami(refreshed), site.logs, await site.stored()], {
      depth: null,
      maxStringLength: null,
    });
    expect(seen).toContain(`task-call:${taskId}`);
    expect(site.mock.secrets.filter((secret) => seen.includes(secret))).toEqual([]);
    open();
    await eventually(async () => {
      const { result } = await client.send(tokens, "tasks/get", { taskId }, withTasks);
      expect(result.result.content[0].text).toBe("true");
    });
  });
});

describe("state", () => {
  test("is in no process: each step may reach a server that has just started", async () => {
    const site = newSite();
    const restart = async () => (await site.server.close(), site.replica());
    const [client, browser] = [await site.client(), site.browser()];
    await restart();
    const page = await (await browser.visit(client.authorizeUrl())).text();
    await restart();
    const callback = locationOf(await browser.visit(locationOf(await browser.submit(page))));
    await restart();
    const { code } = paramsOf(locationOf(await browser.visit(callback)));
    await restart();
    const tokens = await client.redeem(code);
    await restart();
    const refreshed = await client.refresh(tokens);
    await restart();

    expect(site.mock.accepts((await client.call(refreshed, "upstream")).text)).toBe(true);
  });

  test("outlasts a change of secret, for as long as the old one is a fallback", async () => {
    const clients = [{ clientId: "ours", redirectUris: ["https://app.example.com/callback"] }];
    const site = newSite({ clients });
    const [registered, ours] = [await site.signedIn(), site.clientWith({ client_id: "ours" })];
    const old = await ours.signIn();
    const secret = "another secret that is long enough";

    site.replica({ secret }, { fallbackSecrets: [SECRET] });
    expect((await ours.call(old)).status).toBe(200);
    expect((await registered.client.refresh(registered.tokens)).status).toBe(200);
    const renewed = await ours.refresh(old);
    site.replica({ secret });

    expect([(await ours.call(old)).status, (await ours.refresh(renewed)).status]).toEqual([401, 200]);
    expect((await registered.client.refresh(registered.tokens)).error).toBe("invalid_client");
  });

  test("has one spelling of each token", async () => {
    const { client, tokens } = await newSite().signedIn();
    const text = tokens.refresh_token;
    const nextLetter = String.fromCharCode(text.charCodeAt(text.length - 1) + 1);

    for (const refresh_token of [`${text}==`, `${text}\n`, text.slice(0, -1) + nextLetter])
      expect((await client.refresh({ refresh_token })).error).toBe("invalid_grant");
  });

  test("keeps the app's secret out of the log when the provider quotes it", async () => {
    const mock = mockGitHub();
    const fetch = async (url, init) =>
      url.endsWith("/access_token")
        ? Response.json({ error: "incorrect_client_credentials", error_description: `Got\n${init.body}` })
        : mock.fetch(url, init);
    const site = newSite({ mock, fetch });

    expect((await (await site.client()).authorize()).error).toBe("temporarily_unavailable");
    expect(site.logs[0].error.message).toMatch(/incorrect_client_credentials Got .*client_secret=\[secret\]/);
  });

  test("is one sealed record with a format, and a newer format is left alone", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    const entries = await site.stored();
    const [[key, text]] = entries;

    expect(entries).toHaveLength(1);
    expect(JSON.parse(text)).toEqual({ format: 1, sealed: expect.not.stringContaining("ann@") });
    await site.store.swap(key, text, '{"format":2}');
    expect(await client.refresh(tokens)).toMatchObject(UNAVAILABLE);
    expect(await site.store.get(key)).toBe('{"format":2}');
  });
});
