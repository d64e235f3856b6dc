import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** An OpenID provider on loopback with one RS256 key. It signs its one user in without asking anything. */
export async function startIssuer() {
  const header = { alg: "RS256", kid: "bench" };
  const { publicKey, privateKey } = await generateKeyPair(header.alg);
  const keys = [{ ...(await exportJWK(publicKey)), ...header }];

  const sign = (audience, claims) =>
    new SignJWT({ iss: url, aud: audience, sub: "bench", ...claims })
      .setProtectedHeader(header)
      .setIssuedAt()
      .setExpirationTime("1h")
      .sign(privateKey);

  async function bodyFor(request) {
    if (request.url === "/keys") return { keys };
    if (request.url !== "/token") {
      const endpoints = { authorization_endpoint: `${url}/authorize`, token_endpoint: `${url}/token` };
      return { issuer: url, jwks_uri: `${url}/keys`, ...endpoints };
    }
    const nonce = new URLSearchParams(await text(request)).get("code");
    return { access_token: "bench", token_type: "bearer", expires_in: 3600, id_token: await sign("bench", { nonce }) };
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams: asked } = new URL(request.url, url);
    if (pathname === "/authorize") {
      // The code is the nonce, so that nothing need be kept until it is redeemed.
      const answer = new URLSearchParams({ code: asked.get("nonce"), state: asked.get("state") });
      response.writeHead(302, { location: `${asked.get("redirect_uri")}?${answer}` }).end();
    } else {
      response.setHeader("content-type", "application/json");
      void bodyFor(request).then((body) => response.end(JSON.stringify(body)));
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, sign };
}
