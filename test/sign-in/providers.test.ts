import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { makeKey } from "../support/issuer.js";
import { APP, mockEntra, mockGitHub, mockGoogle, mockOidc, OBJECT_ID, TENANT } from "./providers.js";
import { ISSUER, MINUTE, newSite, skip } from "./site.js";

const OTHER_TENANT = "99999999-2222-3333-4444-555555555555";

/** Goes through a sign-in, and gives the user whom `allow` saw, the client's error, and the log. */
async function attempt(mock) {
  const allow = vi.fn((_user) => true);
  const site = newSite({ mock, allow });
  const { error } = await (await site.client()).authorize();
  return { user: allow.mock.calls[0]?.[0], error, log: inspect(site.logs) };
}

describe("GitHub", () => {
  test("gives the account's id, and its primary address only if that is verified", async () => {
    const mock = mockGitHub({ scopes: ["repo"] });

    expect((await attempt(mock)).user).toEqual({
      subject: "583231",
      name: "ann",
      email: "ann@example.com",
      claims: { id: 583231, login: "ann", name: "ann", email: "ann@example.com" },
    });
    expect(mock.authorizations[0]).toMatchObject({
      scope: "user:email repo",
      redirect_uri: `${ISSUER}/oauth/callback`,
    });
    mock.emails[1].verified = false;
    expect(inspect((await attempt(mock)).user)).not.toContain("@");
    mock.emails = Response.json({ message: "Resource not accessible by integration" }, { status: 403 });
    expect((await attempt(mock)).user).toMatchObject({ subject: "583231", email: undefined });
  });

  test("has tokens that never expire, until the user revokes the app", async () => {
    const site = newSite({ mock: mockGitHub() });
    const { client, tokens } = await site.signedIn();
    skip(20 * 24 * 60 * MINUTE);

    const later = await client.refresh(tokens);
    expect(site.mock.accepts((await client.call(later, "upstream")).text)).toBe(true);
    site.mock.revokeAll();
    expect((await client.refresh(later)).error).toBe("invalid_grant");
  });

  test("refreshes a GitHub App's token when it is due, and reads the error in a 200", async () => {
    const site = newSite({ mock: Object.assign(mockGitHub(), { expiresIn: 28_800, issuesRefreshTokens: true }) });
    const { client, tokens } = await site.signedIn();

    const soon = await client.refresh(tokens);
    expect(site.mock.refreshes()).toHaveLength(0);
    skip(9 * 60 * MINUTE);
    const later = await client.refresh(soon);
    expect([later.status, site.mock.refreshes().length]).toEqual([200, 1]);
    site.mock.revokeAll();
    skip(9 * 60 * MINUTE);
    expect((await client.refresh(later)).error).toBe("invalid_grant");
  });

  test.each([
    { outage: 503 },
    { outage: 403 },
    { emails: Response.json({ message: "API rate limit exceeded" }, { status: 403 }) },
  ])("signs nobody out by an outage or a rate limit, case %#", async (trouble) => {
    const site = newSite({ mock: mockGitHub(), allow: ({ email }) => Boolean(email) });
    const { client, tokens } = await site.signedIn();
    const { emails } = site.mock;

    Object.assign(site.mock, trouble);
    expect([(await client.refresh(tokens)).status, (await client.call(tokens)).status]).toEqual([503, 200]);
    Object.assign(site.mock, { outage: undefined, emails });
    expect((await client.refresh(tokens)).status).toBe(200);
  });

  test("is not sent a code that came with another issuer's name", async () => {
    const mock = Object.assign(mockGitHub(), { callbackParams: { iss: "https://github.com" } });

    expect((await attempt(mock)).user).toBeUndefined();
    expect(mock.tokenRequests).toEqual([]);
  });

  test("says in the log that the app's secret is wrong", async () => {
    const { error, log } = await attempt(mockGitHub({ clientSecret: "wrong" }));

    expect(error).toBe("temporarily_unavailable");
    expect(log).toContain("incorrect_client_credentials");
  });

  test.each([
    ["https://git.example.com", "https://git.example.com/api/v3"],
    ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ])("Enterprise at %s has its API at %s", async (web, api) => {
    expect((await attempt(mockGitHub({ baseUrl: `${web}/` }, web, api))).user.subject).toBe("583231");
  });
});

describe("Google", () => {
  test("is asked for offline access, and its one refresh token is kept", async () => {
    const site = newSite({ mock: mockGoogle(), allow: ({ claims }) => claims.hd === "example.com" });
    const { client, tokens } = await site.signedIn();
    let latest = tokens;

    for (const _ of [1, 2]) {
      skip(120 * MINUTE);
      latest = await client.refresh(latest);
      expect(site.mock.accepts((await client.call(latest, "upstream")).text)).toBe(true);
    }
    expect(site.mock.authorizations[0]).toMatchObject({ scope: "openid email profile", access_type: "offline" });
  });

  test("may name itself without a scheme", async () => {
    expect((await attempt(Object.assign(mockGoogle(), { issuer: "accounts.google.com" }))).user.subject).toBe("ann");
  });
});

describe("Entra", () => {
  test("gets neither the client's resource nor its scopes, and one API's scopes each time", async () => {
    const site = newSite({ mock: mockEntra({ scopes: ["api://orders/read"] }) });
    const { client, tokens } = await site.signedIn({ scope: "notes:read" });

    const refreshed = await client.refresh(tokens, { resource: ISSUER, scope: "notes:read" });

    expect((await client.whoami(refreshed)).subject).toBe(`${TENANT}:${OBJECT_ID}`);
    const sent = [...site.mock.authorizations, ...site.mock.tokenRequests];
    const expected = ["openid email profile offline_access api://orders/read", undefined];
    expect(sent.map(({ scope, resource }) => [scope, resource])).toEqual([expected, expected, expected]);
  });

  test("vouches for an address only if the tenant owns its domain", async () => {
    const mock = mockEntra();
    expect((await attempt(mock)).user.email).toBe("ann@example.com");

    mock.idClaims = { xms_edov: undefined, email_verified: true };
    expect(inspect((await attempt(mock)).user)).not.toContain("@");
  });

  test.each([
    [TENANT, TENANT, false],
    [[TENANT, OBJECT_ID], "organizations", false],
    [[TENANT, OTHER_TENANT.toUpperCase()], "organizations", true],
    ["organizations", "organizations", true],
    ["common", "common", true],
  ])("with the tenant %j, asks %s and takes another tenant's user: %s", async (tenant, path, isTaken) => {
    const mock = mockEntra({ tenant }, path);
    mock.idClaims = { tid: OTHER_TENANT, iss: `https://login.microsoftonline.com/${OTHER_TENANT}/v2.0` };

    expect((await attempt(mock)).user?.subject).toBe(isTaken ? `${OTHER_TENANT}:${OBJECT_ID}` : undefined);
  });

  test("refuses a token whose tenant is not its issuer's", async () => {
    const mock = Object.assign(mockEntra({ tenant: "common" }, "common"), { idClaims: { tid: OTHER_TENANT } });

    expect(await attempt(mock)).toMatchObject({ user: undefined, error: "access_denied" });
  });
});

describe("an OpenID provider", () => {
  test.each([
    [{ idClaims: { aud: "another app" } }, '"aud"'],
    [{ idClaims: { iss: "https://other.example" } }, '"iss"'],
    [{ idClaims: { nonce: "another" } }, '"nonce"'],
    [{ idClaims: { sub: "bo" } }, "different users"],
    [{ metadata: { authorization_response_iss_parameter_supported: true } }, '"iss"'],
    [{ callbackParams: { error: "invalid_scope" } }, "invalid_scope"],
  ])("signs nobody in with %j", async (fault, logged) => {
    const { user, log } = await attempt(Object.assign(mockOidc(), fault));

    expect(user).toBeUndefined();
    expect(log).toContain(logged);
  });

  test("signs nobody in with another key", async () => {
    const mock = Object.assign(mockOidc(), { signingKey: await makeKey("current", "RS256") });

    expect((await attempt(mock)).log).toContain("signature");
  });

  test.each([{ issuer: "https://other.example" }, { token_endpoint: "http://login.example.com/token" }])(
    "is not visited if its metadata has %j",
    async (metadata) => {
      const site = newSite({ mock: Object.assign(mockOidc(), { metadata }) });
      const browser = site.browser();
      const page = await (await browser.visit((await site.client()).authorizeUrl())).text();

      expect((await browser.submit(page)).status).toBe(503);
    },
  );

  test("signs nobody out by a rate limit at UserInfo, which alone has the address", async () => {
    const mock = Object.assign(mockOidc(), { idClaims: { email: undefined } });
    const { client, tokens } = await newSite({ mock, allow: ({ email }) => Boolean(email) }).signedIn();
    const { userinfo } = mock;

    mock.userinfo = () => new Response("Slow down", { status: 403 });
    expect((await client.refresh(tokens)).status).toBe(503);
    mock.userinfo = userinfo;
    expect((await client.refresh(tokens)).status).toBe(200);
  });

  test("cannot have a line of the log forged in its name", async () => {
    const callbackParams = { error: "server_error", error_description: "a\ninfo Signed in" };

    expect((await attempt(Object.assign(mockOidc(), { callbackParams }))).log).not.toMatch(/^\s*info Signed in/m);
  });

  test("cannot put a refresh token in the log by quoting it", async () => {
    const site = newSite();
    const { client, tokens } = await site.signedIn();
    const [quoted] = site.mock.refreshTokens;
    site.mock.openidGrant = () => Response.json({ error: "oops", error_description: quoted }, { status: 400 });

    expect((await client.refresh(tokens)).status).toBe(503);
    expect(inspect(site.logs)).toContain("400 oops [secret]");
  });

  test("passes on the user's refusal", async () => {
    const mock = Object.assign(mockOidc(), { callbackParams: { error: "access_denied" } });

    expect(await attempt(mock)).toMatchObject({ error: "access_denied", log: "[]" });
  });

  test("does not verify one address by the claim about another", async () => {
    const mock = mockOidc();
    mock.user = { sub: "ann", email: "boss@example.com" };
    mock.idClaims = { email: "ann@elsewhere.test", email_verified: true };

    expect(inspect((await attempt(mock)).user)).not.toContain("boss@");
  });

  test("gets more parameters, and need not take its token for another API at UserInfo", async () => {
    const mock = mockOidc({ params: { audience: "orders" } });
    mock.userinfo = () => new Response(null, { status: 401 });
    const { client, tokens } = await newSite({ mock }).signedIn();

    expect((await client.refresh(tokens)).status).toBe(200);
    expect(mock.authorizations[0]).toMatchObject({ audience: "orders", client_id: APP.clientId, prompt: "consent" });
  });

  test("is asked at UserInfo alone if it sends no new ID token, so no old claim is taken for fresh", async () => {
    const mock = Object.assign(mockOidc(), { idTokenOnlyOnce: true, idClaims: { groups: ["admins"] } });
    const { client, tokens } = await newSite({ mock }).signedIn();

    expect((await client.whoami(tokens)).claims.groups).toEqual(["admins"]);
    expect((await client.whoami(await client.refresh(tokens))).claims).toEqual(mock.user);
  });

  test("that issues no refresh token keeps a user signed in for as long as its access token lasts", async () => {
    const site = newSite({ mock: Object.assign(mockOidc(), { issuesRefreshTokens: false }) });
    const { client, tokens } = await site.signedIn();

    const refreshed = await client.refresh(tokens);
    skip(61 * MINUTE);

    expect([refreshed.status, (await client.refresh(refreshed)).error]).toEqual([200, "invalid_grant"]);
  });
});
