// Spoils one part of a good request at a time, and sends it to the test's own server.
import fc from "fast-check";
import { expect, test } from "vitest";
import { noise, settings, spoilt } from "../support/fuzz.js";
import { formOf, locationOf, paramsOf, REDIRECT } from "./agents.js";
import { ISSUER, newSite } from "./site.js";

const RUNS = settings(200);
const LOOPBACK = "http://127.0.0.1:4000/callback";

/** A changed client id is never fetched. */
const fuzzedSite = () => newSite({ clientDocuments: false });
const errorsOf = ({ logs }) => logs.filter(({ level }) => level === "error");

test("no authorization request fails, puts markup in a page, or leads to an address that is not registered", async () => {
  const site = fuzzedSite();
  const client = await site.client({ redirect_uris: [LOOPBACK, REDIRECT] });
  const good = paramsOf(client.authorizeUrl({ scope: "notes:read" }));
  const requests = fc.oneof(spoilt(good), spoilt({ ...good, redirect_uri: REDIRECT }));

  await fc.assert(
    fc.asyncProperty(requests, async (params) => {
      const browser = site.browser();
      const reply = await browser.visit(`${ISSUER}/oauth/authorize?${formOf(params)}`);
      const page = await reply.text();
      expect([200, 303, 400]).toContain(reply.status);
      expect(page).not.toContain("<x-tag>");
      const sentTo = locationOf(reply.status === 200 ? await browser.submit(page, "deny") : reply);
      if (sentTo)
        expect(sentTo).toMatch(/^(https:\/\/app\.example\.com|http:\/\/127\.0\.0\.1(:\d+)?)\/callback\?error=/);
    }),
    RUNS,
  );
  expect([errorsOf(site), await site.stored()]).toEqual([[], []]);
});

test("no changed code, token or secret is taken, and none harms the sign-in", async () => {
  const site = fuzzedSite();
  const client = await site.client({ token_endpoint_auth_method: "client_secret_post" });
  const tokens = await client.signIn();
  const { code } = await client.authorize();
  const { client_id, client_secret } = client;
  const good = {
    client_id,
    client_secret,
    code,
    refresh_token: tokens.refresh_token,
    access_token: tokens.access_token,
  };
  const changedIn = (fields) => Object.keys(good).find((key) => fields[key] !== good[key]);

  await fc.assert(
    fc.asyncProperty(spoilt(good), async (fields) => {
      const changed = changedIn(fields);
      fc.pre(changed !== undefined);
      if (changed === "access_token") {
        fc.pre(/^[!-~]+$/.test(fields.access_token));
        expect((await client.call(fields)).status).toBe(401);
        return;
      }
      const reply = await (changed === "code" ? client.redeem(fields.code) : client.refresh(fields, fields));
      expect([400, 401]).toContain(reply.status);
      expect(reply.error).toMatch(/^invalid_(request|client|grant)$/);
    }),
    RUNS,
  );
  expect([(await client.refresh(tokens)).status, (await client.redeem(code)).status]).toEqual([200, 200]);
  expect(errorsOf(site)).toEqual([]);
});

test("no registration fails, and each that is taken has a page", async () => {
  const site = fuzzedSite();
  const uri = spoilt({ uri: REDIRECT }).map((fields) => fields.uri);
  const metadata = fc.record(
    {
      redirect_uris: fc.oneof({ weight: 4, arbitrary: fc.array(uri, { maxLength: 2 }) }, fc.jsonValue()),
      client_name: fc.oneof(noise, fc.jsonValue()),
      grant_types: fc.oneof(fc.constant(["authorization_code"]), fc.jsonValue()),
      token_endpoint_auth_method: fc.jsonValue(),
    },
    { requiredKeys: ["redirect_uris"] },
  );

  await fc.assert(
    fc.asyncProperty(metadata, async (fields) => {
      const { status, client_id, redirect_uris } = await site.register(fields);
      expect([201, 400]).toContain(status);
      if (status === 400) return;
      const page = await site.fetch(site.clientWith({ client_id }, redirect_uris[0]).authorizeUrl());
      expect([page.status, (await page.text()).includes("<x-tag>")]).toEqual([200, false]);
    }),
    RUNS,
  );
  expect(errorsOf(site)).toEqual([]);
});

test("no bytes in a body, a query, a cookie or a Basic header make an endpoint fail", async () => {
  const site = fuzzedSite();
  const endpoint = fc.constantFrom("token", "revoke", "register", "consent", "callback");
  const type = fc.constantFrom("application/x-www-form-urlencoded", "application/json", "text/plain");

  await fc.assert(
    fc.asyncProperty(endpoint, type, fc.uint8Array(), fc.string(), async (name, contentType, bytes, text) => {
      const headers = { "content-type": contentType, cookie: text, authorization: `Basic ${btoa(text)}` };
      const body = new Blob(["grant_type=refresh_token&token=", bytes]);
      const init = name === "callback" ? { headers } : { method: "POST", headers, body };
      const { status } = await site.fetch(`${ISSUER}/oauth/${name}?state=${text}`, init);
      expect([400, 401]).toContain(status);
    }),
    RUNS,
  );
});
