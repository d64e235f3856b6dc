import { describe, expect, test } from "vitest";
import { locationOf, paramsOf, REDIRECT, unescaped } from "./agents.js";
import { mockOidc } from "./providers.js";
import { ISSUER, MINUTE, newSite, skip } from "./site.js";

const LOOPBACK = "http://127.0.0.1:4000/callback";

describe("the consent page", () => {
  test("comes before the provider, and shows the client, its redirect and the scopes", async () => {
    const site = newSite({ mock: mockOidc({ scopes: ["calendar"] }) });
    const client = await site.client();

    const reply = await site.browser().visit(client.authorizeUrl({ scope: "notes:read" }));

    const page = await reply.text();
    expect([reply.status, locationOf(reply)]).toEqual([200, null]);
    for (const shown of ["Notes", REDIRECT, "notes:read", "calendar", "nobody has checked it"])
      expect(page).toContain(shown);
    expect(page).not.toMatch(/notes:write|<script/);
  });

  test("is shown again to a browser that has allowed the same client", async () => {
    const site = newSite();
    const [client, browser] = [await site.client(), site.browser()];
    await browser.approve(client.authorizeUrl());

    const again = await browser.visit(client.authorizeUrl({ prompt: "none" }));

    expect([again.status, locationOf(again)]).toEqual([200, null]);
    expect(browser.cookies.size).toBe(1);
  });

  test("counts only in the browser that was shown it, at the form and at the callback", async () => {
    const site = newSite();
    const [client, own, other] = [await site.client(), site.browser(), site.browser()];
    const shown = await own.visit(client.authorizeUrl());
    const page = await shown.text();
    await other.visit(client.authorizeUrl());

    expect(shown.headers.get("set-cookie")).toMatch(/^__Host-.*; Path=\/;.* HttpOnly; SameSite=Lax; Secure$/);
    for (const stranger of [other, site.browser()]) {
      const callback = locationOf(await stranger.visit(locationOf(await own.submit(page))));
      for (const reply of [await stranger.submit(page), await stranger.visit(callback)])
        expect([reply.status, locationOf(reply)]).toEqual([403, null]);
    }
    expect(site.mock.tokenRequests).toEqual([]);
  });

  test.each(["code", "error"])("leads to a `state` that is good for one callback (%s)", async (first) => {
    const site = newSite();
    const [client, browser] = [await site.client(), site.browser()];
    const [atProvider, another] = [
      await browser.consent(client.authorizeUrl()),
      await browser.consent(client.authorizeUrl()),
    ];
    const signIn = async (url, more = "") => browser.visit(locationOf(await browser.visit(url)) + more);

    expect(locationOf(await signIn(atProvider, first === "error" ? "&error=access_denied" : ""))).toContain(
      `?${first}=`,
    );
    const requests = site.mock.tokenRequests.length;
    expect([(await signIn(atProvider)).status, site.mock.tokenRequests.length]).toEqual([403, requests]);
    expect(locationOf(await signIn(another))).toContain("?code=");
  });

  test("cannot be skipped by taking its token to the callback", async () => {
    const site = newSite();
    const browser = site.browser();
    const page = await (await browser.visit((await site.client()).authorizeUrl())).text();
    const token = /name="token" value="(.*?)"/.exec(page)![1];

    expect((await browser.visit(`${ISSUER}/oauth/callback?code=any&state=${token}`)).status).toBe(400);
  });

  test("works from each render when a prefetch loads it twice, together or in turn", async () => {
    const site = newSite();
    const [url, browser] = [(await site.client()).authorizeUrl(), site.browser()];
    const render = async () => (await browser.visit(url)).text();
    const pages = [...(await Promise.all([render(), render()])), await render()];

    for (const page of pages) expect(locationOf(await browser.submit(page))).toMatch(/^https:\/\/login\.example\.com/);
    expect(new Set(pages.map((page) => /name="token" value="(.*?)"/.exec(page)![1])).size).toBe(3);
  });

  test("cannot be framed, cached or read by another page, and has no form-action", async () => {
    const site = newSite({ server: { allowedOrigins: ["*"] } });
    const url = (await site.client()).authorizeUrl();
    const headers = { origin: "https://other.example" };

    const page = await site.fetch(url);

    expect(page.headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(page.headers.get("content-security-policy")).not.toContain("form-action");
    expect(page.headers.get("cache-control")).toBe("no-store");
    const posted = site.fetch(`${ISSUER}/oauth/consent`, { method: "POST", headers });
    for (const reply of [await site.fetch(url, { headers }), await posted])
      expect([reply.status, reply.headers.get("access-control-allow-origin")]).toEqual([403, null]);
  });

  test("keeps all that a client says as text", async () => {
    const site = newSite();
    const client = await site.client({
      client_name: '<img src=x onerror="a()">\u202e\n',
      redirect_uris: ["notes://back?a='><b>"],
      logo_uri: "https://app.example.com/logo.png",
    });

    const page = await (await site.fetch(client.authorizeUrl({ scope: "<i>" }))).text();

    expect(page).not.toMatch(/<img|<b>|<i>|\u202e|logo\.png/);
    expect(unescaped(page)).toContain('<bdi><img src=x onerror="a()"></bdi>');
  });

  test("sends a refusal back to the client, and expires", async () => {
    const site = newSite();
    const browser = site.browser();
    const page = await (await browser.visit((await site.client()).authorizeUrl())).text();

    const denied = await browser.submit(page, "deny");
    skip(16 * MINUTE);

    expect(denied.status).toBe(303);
    expect(paramsOf(locationOf(denied))).toMatchObject({ error: "access_denied", state: "the state", iss: ISSUER });
    expect(await (await browser.submit(page)).text()).toContain("This sign-in has expired");
  });
});

describe("an authorization request", () => {
  test.each([
    { client_id: "unknown" },
    { client_id: undefined },
    { redirect_uri: "https://other.example/callback" },
    { redirect_uri: `${REDIRECT}/` },
    { redirect_uri: `${REDIRECT}?next=1` },
    { redirect_uri: "https://app.example.com:8443/callback" },
    { redirect_uri: "http://127.0.0.1:4000/other" },
    { redirect_uri: "http://127.0.0.1:4000@other.example/callback" },
    { redirect_uri: undefined },
  ])("with %o gets a page, and goes nowhere", async (params) => {
    const site = newSite();
    const client = await site.client({ redirect_uris: [REDIRECT, LOOPBACK] });

    const reply = await site.fetch(client.authorizeUrl({ response_type: "token", ...params }));

    expect([reply.status, locationOf(reply)]).toEqual([400, null]);
    expect(await reply.text()).not.toContain("href=");
  });

  test.each([
    [{ code_challenge: undefined }, "invalid_request"],
    [{ code_challenge: "short" }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ code_challenge_method: undefined }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ response_mode: "fragment" }, "invalid_request"],
    [{ resource: "https://notes.example.com/other" }, "invalid_target"],
    [{ scope: 'a"b' }, "invalid_scope"],
  ])("with %o gets %s, by a redirect only to an address that is trusted", async (params, error) => {
    const site = newSite({ clients: [{ clientId: "ours", redirectUris: [REDIRECT] }] });
    const expected = { error, state: "the state", iss: ISSUER };

    for (const trusted of [await site.client({ redirect_uris: [LOOPBACK] }), site.clientWith({ client_id: "ours" })])
      expect(paramsOf(locationOf(await site.fetch(trusted.authorizeUrl(params))))).toMatchObject(expected);
    const page = await site.fetch((await site.client()).authorizeUrl(params));
    expect([page.status, locationOf(page)]).toEqual([400, null]);
    expect(paramsOf(unescaped(/href="(.*?)"/.exec(await page.text())![1]))).toMatchObject(expected);
  });

  test("is refused if it repeats a parameter", async () => {
    const site = newSite();
    const reply = await site.fetch(`${(await site.client()).authorizeUrl()}&redirect_uri=https://other.example/`);

    expect(await reply.text()).toContain("redirect_uri is repeated");
  });

  test.each([undefined, `${ISSUER}/`, "HTTPS://NOTES.example.com:443/mcp"])(
    "may name the resource %s",
    async (resource) => {
      const { client, tokens } = await newSite().signedIn({ resource });

      expect((await client.call(tokens)).status).toBe(200);
    },
  );

  test("may use any loopback port and a long state, and keeps the redirect's own query", async () => {
    const site = newSite();
    const { client_id } = await site.register({ redirect_uris: ["http://localhost/back?a=b%20c"] });
    const client = site.clientWith({ client_id }, "http://localhost:51234/back?a=b%20c");
    const state = "é&=+ ".repeat(400);

    const answer = await client.authorize({ state });

    expect(answer).toMatchObject({ a: "b c", state, iss: ISSUER });
    expect((await client.redeem(answer.code)).status).toBe(200);
    expect(paramsOf(locationOf(await site.fetch(client.authorizeUrl({ state: "s".repeat(4097) })))).error).toBe(
      "invalid_request",
    );
  });

  test("stores nothing until a user is allowed in", async () => {
    const site = newSite({ allow: () => false });
    const client = await site.client();

    const answer = await client.authorize();
    await client.redeem("a code");
    await client.revoke("a token");

    expect(answer).toMatchObject({ error: "access_denied", state: "the state", iss: ISSUER });
    expect(answer.code).toBeUndefined();
    expect(await site.stored()).toEqual([]);
  });
});
