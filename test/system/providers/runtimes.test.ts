// A gateway on each runtime, each of which has its own way to send a request.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net, { type AddressInfo } from "node:net";
import path from "node:path";
import { pipeline } from "node:stream";
import tls from "node:tls";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { single } from "../../providers/openapi-support.js";
import { text, tool, upstreamOf } from "../../providers/proxy-support.js";
import { forwardProxy, mockApi } from "../../providers/support.js";
import { LEGACY } from "../../support/wire.js";
import { CLI, Project } from "../../toolchain/project.js";
import { onWorkerd, RUNTIMES } from "../support/runtimes.js";

/** An API that redirects and then compresses, and an MCP server that answers on a stream. */
async function upstreams() {
  const api = await mockApi(({ url }, response) =>
    url === "/there"
      ? response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync("Zoë"))
      : response.writeHead(307, { location: "/there" }).end(),
  );
  const answer = (response, id) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result: text("streamed") })}\n\n`);
  return [api.url, (await upstreamOf(LEGACY, { "tools/list": { tools: [tool("a")] }, "tools/call": answer })).url];
}

const gatewayTo = ([baseUrl, url]) => `
  import { Server } from "plainmcp";
  import { openapi, proxy } from "plainmcp/providers";
  const api = await openapi(${JSON.stringify(single({}, { method: "get" }))}, { baseUrl: "${baseUrl}" });
  export default new Server({ name: "gateway" }).mount(api).mount(proxy({ url: "${url}" }));`;

const RESULTS = { op: text("Zoë"), a: text("streamed") };

/** Puts TLS in front of a server on loopback. */
async function secured(url, credentials) {
  const front = tls.createServer(credentials, (socket) => {
    pipeline(socket, net.connect(Number(new URL(url).port), "127.0.0.1"), socket, () => {});
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());
  return `https://127.0.0.1:${(front.address() as AddressInfo).port}`;
}

test("a built gateway reaches https upstreams on every runtime, directly and through HTTPS_PROXY", async () => {
  const project = new Project({});
  const names = ["-subj", "/CN=upstream", "-addext", "subjectAltName=IP:127.0.0.1"];
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-addext", "basicConstraints=CA:FALSE", ...names];
  execFileSync("openssl", [...request, "-keyout", "key", "-out", "cert"], { cwd: project.root, stdio: "pipe" });
  const credentials = { key: project.read("key"), cert: project.read("cert") };
  const urls = await Promise.all((await upstreams()).map((url) => secured(url, credentials)));
  project.write({ "server.ts": gatewayTo(urls) });
  await project.succeed([CLI, "build", "server.ts"]);
  const cert = path.join(project.root, "cert");

  for (const [name, runtime] of Object.entries(RUNTIMES)) {
    const through = await forwardProxy();
    for (const proxy of [undefined, `http://${through.host}`]) {
      const variables = { HTTPS_PROXY: proxy, https_proxy: proxy, NO_PROXY: undefined, no_proxy: undefined };
      const env = { ...runtime.env, NODE_EXTRA_CA_CERTS: cert, DENO_CERT: cert, ...variables };
      const args = [...runtime.flags, "dist/server.mjs"];
      const { results } = await project.serve(args, { op: {}, a: {} }, { ...runtime, env });
      expect(results, name).toMatchObject(RESULTS);
      const tunnels = proxy ? urls.map((url) => `CONNECT ${new URL(url).host}`) : [];
      expect(new Set(through.seen.map(({ line }) => line)), name).toEqual(new Set(tunnels));
    }
  }
});

test("a gateway serves one request after another on workerd, and has no proxy agent in it", async () => {
  const project = new Project({ "server.ts": gatewayTo(await upstreams()) });
  const url = await onWorkerd(project);
  expect(project.read("worker.mjs")).not.toContain("UND_ERR");

  for (const name of ["op", "a", "a", "op"]) {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } });
    const reply = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
    expect(await reply.json()).toMatchObject({ result: RESULTS[name] });
  }
});
