// Whole sign-ins in which the browser, the provider or a client's document misbehaves. Nothing connects anywhere.
import { inspect } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { noise, settings, spliced, spoilt } from "../support/fuzz.js";
import { formOf, locationOf, paramsOf, REDIRECT, unescaped } from "./agents.js";
import { APP, mockGitHub, mockOidc } from "./providers.js";
import { ISSUER, newSite, skip } from "./site.js";

const junk = fc.oneof(
  noise,
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(undefined, { toString: 1 }, "x".repeat(20_000)),
);
const withoutQuery = (url) => url.split("?")[0];

/** Consents, signs in at the provider, and stops before the callback. */
async function upToCallback(site, client) {
  const browser = site.browser();
  const callback = locationOf(await browser.visit(await browser.consent(client.authorizeUrl())));
  return { browser, callback };
}

test("no changed form or cookie gets past the consent page", async () => {
  const site = newSite();
  const browser = site.browser();
  const page = await (await browser.visit((await site.client()).authorizeUrl())).text();
  const token = unescaped(/name="token" value="(.*?)"/.exec(page)[1]);
  const good = { token, decision: "allow", cookie: [...browser.cookies][0].join("=") };

  await fc.assert(
    fc.asyncProperty(spoilt(good), async ({ cookie = "", ...form }) => {
      fc.pre(/^[ -~]*$/.test(cookie));
      const init = { method: "POST", headers: { cookie }, body: formOf(form) };
      const reply = await site.fetch(`${ISSUER}/oauth/consent`, init);
      const isOurs = form.token === token && cookie.split(";").some((each) => each.trim() === good.cookie);
      const destination = form.decision === "allow" ? "https://login.example.com/authorize" : REDIRECT;
      if (isOurs) expect(withoutQuery(locationOf(reply))).toBe(destination);
      else expect([400, 403]).toContain(reply.status);
    }),
    settings(60),
  );
});

test("no changed callback gives a code, or leads anywhere but back to the client", async () => {
  const site = newSite();
  const client = await site.client();
  const extra = fc.tuple(
    fc.constantFrom("code", "state", "iss", "error", "error_description", "id_token", "response"),
    noise,
  );

  await fc.assert(
    fc.asyncProperty(fc.gen(), fc.array(extra, { maxLength: 2 }), async (generate, extras) => {
      const { browser, callback } = await upToCallback(site, client);
      const good = paramsOf(callback);
      const params = generate(spoilt, good);
      const query = new URLSearchParams([...formOf(params), ...extras]);
      const reply = await browser.visit(`${withoutQuery(callback)}?${query}`);
      expect([303, 400]).toContain(reply.status);
      expect(await reply.text()).not.toContain("<x-tag>");
      if (reply.status === 400) return;
      expect(withoutQuery(locationOf(reply))).toBe(REDIRECT);
      if (!paramsOf(locationOf(reply)).code) return;
      expect([query.getAll("code"), query.getAll("state"), query.get("error") ?? ""]).toEqual([
        [good.code],
        [good.state],
        "",
      ]);
    }),
    settings(20),
  );
});

test.each([
  ["OpenID", mockOidc],
  ["GitHub", mockGitHub],
])(
  "no reply of a provider (%s) signs in someone else, or puts a secret or a forged line in the log",
  async (_, newMock) => {
    const mock = newMock();
    let spoil;
    async function fetch(url, init) {
      const reply = await mock.fetch(url, init);
      if (!spoil?.path.test(url)) return reply;
      const { member, value, status, quotesRequest } = spoil;
      const quoted = quotesRequest && {
        error: "server_error",
        error_description: `\n${"x".repeat(quotesRequest)}${init.body} ${new Headers(init.headers).get("authorization")}`,
      };
      return Response.json({ ...(await reply.json()), ...quoted, [member]: value }, { status });
    }
    const site = newSite({ mock, fetch });
    const client = await site.client();
    const members =
      "access_token refresh_token token_type expires_in id_token scope error error_description email email_verified name keys";
    const spoiling = fc.record({
      path: fc.constantFrom(/token$/, /token$/, /user(info)?$/, /emails/),
      member: fc.constantFrom(...members.split(" ")),
      value: junk,
      status: fc.constantFrom(200, 200, 200, 302, 400, 401, 403, 500),
      quotesRequest: fc.constantFrom(0, 0, 1, 250),
    });

    await fc.assert(
      fc.asyncProperty(spoiling, fc.boolean(), async (chosen, isAtRefresh) => {
        site.logs.length = 0;
        spoil = isAtRefresh ? undefined : chosen;
        const back = await client.authorize();
        expect(Object.keys(back).sort().join()).toMatch(/^(code|error,error_description),iss,state$/);
        let tokens = back.code && (await client.redeem(back.code));
        spoil = chosen;
        if (isAtRefresh) tokens = await client.refresh(tokens);
        // An outage of the provider is the one cause of a 5xx.
        if (tokens) expect([200, 400, 503]).toContain(tokens.status);
        if (tokens?.status === 200)
          expect((await client.whoami(tokens)).subject).toBe(String(mock.user.sub ?? mock.user.id));
        const seen = inspect([site.logs, back], { depth: 9, maxStringLength: null });
        for (const secret of [
          "upstream-access-",
          "upstream-refresh-",
          APP.clientSecret.slice(0, 11),
          btoa("our%2Dapp"),
          btoa("our-app:o"),
        ])
          expect(seen).not.toContain(secret);
        for (const { error } of site.logs) expect(error?.message ?? "").toMatch(/^.{0,1000}$/);
      }),
      settings(25),
    );
  },
);

test("no client's document fails a request, puts markup in the page or adds an address", async () => {
  const id = "https://app.example.com/client.json";
  const good = { client_id: id, client_name: "Notes", redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" };
  let text;
  const fetch = async () => new Response(text, { headers: { "cache-control": "no-store" } });
  const site = newSite({ clientDocuments: { fetch } });
  const client = site.clientWith({ client_id: id });
  const member = fc.constantFrom(
    ...Object.keys(good),
    "grant_types",
    "token_endpoint_auth_methods_supported",
    "__proto__",
  );
  const changed = fc.tuple(member, junk).map(([name, value]) => JSON.stringify({ ...good, [name]: value }));

  await fc.assert(
    fc.asyncProperty(fc.oneof(changed, spliced(JSON.stringify(good))), async (document) => {
      text = document;
      const reply = await site.fetch(client.authorizeUrl());
      expect([200, 400]).toContain(reply.status);
      expect(await reply.text()).not.toContain("<x-tag>");
      if (reply.status === 200)
        expect(JSON.parse(text.replace(/^\uFEFF/, ""))).toMatchObject({
          client_id: id,
          redirect_uris: expect.arrayContaining([REDIRECT]),
        });
    }),
    settings(60),
  );
});

test("in any order of steps, only a live grant of the right kind and client gives a token", async () => {
  const site = newSite();
  const clients = [
    await site.client(),
    await site.client({ client_name: "Other", token_endpoint_auth_method: "client_secret_post" }),
  ];
  const step = fc.record({
    action: fc.constantFrom("redeem", "redeem", "refresh", "refresh", "refresh", "call", "call", "revoke", "wait"),
    // Mostly the right ones, so that a sign-in gets far.
    isOwner: fc.constantFrom(true, true, true, false),
    kind: fc.constantFrom(undefined, undefined, undefined, "code", "refresh", "access"),
    index: fc.nat(),
  });

  await fc.assert(
    fc.asyncProperty(fc.nat(1), fc.array(step, { maxLength: 12, size: "max" }), async (owner, steps) => {
      const held = {
        code: [{ text: (await clients[owner].authorize()).code, at: Date.now() }],
        refresh: [],
        access: [],
      };
      let [generation, hasEnded] = [0, false];
      const spentAt = [];
      const isOlder = (at, minutes) => Date.now() - at > minutes * 60_000;
      for (const { action, isOwner, kind: chosen, index } of steps) {
        const wanted = { redeem: "code", refresh: "refresh", call: "access", revoke: "refresh" }[action];
        const kind = chosen ?? wanted;
        const grant = held[kind]?.[index % held[kind].length];
        if (action === "wait") skip(6 * 60_000);
        if (action === "wait" || !grant) continue;
        const client = clients[isOwner ? owner : 1 - owner];
        const isRight = kind === wanted && !hasEnded;

        if (action === "call") {
          const { status } = await client.call({ access_token: grant.text });
          expect(status).toBe(isRight && !isOlder(grant.at, 10) ? 200 : 401);
        } else if (action === "revoke") {
          expect([200, 400]).toContain((await client.revoke(grant.text)).status);
          hasEnded ||= isOwner && (kind === "refresh" || (kind === "access" && !isOlder(grant.at, 10)));
        } else {
          const reply = await (action === "redeem"
            ? client.redeem(grant.text)
            : client.refresh({ refresh_token: grant.text }));
          const counts = isRight && isOwner && !(kind === "code" && isOlder(grant.at, 2));
          const isReused = kind === "code" ? generation > 0 : isOlder(spentAt[grant.generation], 5);
          expect(reply.status).toBe(counts && !isReused ? 200 : 400);
          hasEnded ||= counts && isReused;
          if (reply.status !== 200) continue;
          if ((grant.generation ?? 0) === generation) spentAt[generation++] = Date.now();
          held.refresh.push({ text: reply.refresh_token, generation });
          held.access.push({ text: reply.access_token, at: Date.now() });
        }
      }
    }),
    settings(15),
  );
});
