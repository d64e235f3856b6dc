import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net, { type AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type LogEntry, Server, type ServerOptions } from "plainmcp";
import { connect } from "plainmcp/testing";
import { onTestFinished, vi } from "vitest";

export function newServer(options: Partial<ServerOptions> = {}) {
  const log: LogEntry[] = [];
  const server = new Server({ name: "gateway", logger: (entry) => void log.push(entry), ...options });
  onTestFinished(() => server.close());
  return Object.assign(server, { log });
}

export async function clientOf(server, options = {}) {
  const client = await connect(server, options);
  onTestFinished(() => client.close());
  return client;
}

export const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

export const until = (condition) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

/** A temporary folder, with a space and an accent in its name, that holds these files. */
export function folderOf(files = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "mon café "));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries<string>(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

/** An HTTP server on loopback that notes each request. By default it answers `{}`. */
export async function mockApi(reply = (_request, response): unknown => json(response, {})) {
  const requests: { method: string; url: string; headers: http.IncomingHttpHeaders; body: Buffer }[] = [];
  const server = http.createServer((request, response) => {
    const { method, url, headers } = request;
    buffer(request).then(
      (body) => {
        requests.push({ method: method!, url: url!, headers, body });
        reply(request, response);
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

/** A proxy on loopback, as `HTTP_PROXY` would name, for servers on loopback. It notes what it is asked for. */
export async function forwardProxy() {
  const seen: { line: string; authorization?: string }[] = [];
  const note = ({ method, url, headers }) =>
    seen.push({ line: `${method} ${url}`, authorization: headers["proxy-authorization"] });
  const server = http.createServer((request, response) => {
    note(request);
    const { port, pathname, search } = new URL(request.url!);
    const options = {
      host: "127.0.0.1",
      port,
      path: pathname + search,
      method: request.method,
      headers: request.headers,
    };
    const onward = http.request(options, (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers)));
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (request, socket) => {
    note(request);
    const onward = net.connect(Number(request.url!.split(":").at(-1)), "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, onward, socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

export function json(response, value, status = 200) {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
}
