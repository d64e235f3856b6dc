// The least that a gateway on node:http can do: parse, forward over a keep-alive connection, parse and answer.
import http from "node:http";
import { port } from "../peers/listen.mjs";

const { hostname: host, port: upstreamPort } = new URL(process.env.BENCH_UPSTREAM_URL);
const agent = new http.Agent({ keepAlive: true });

function readJson(stream, then) {
  let text = "";
  stream.setEncoding("utf8");
  stream.on("data", (chunk) => (text += chunk));
  stream.on("end", () => then(JSON.parse(text)));
}

function exchange(method, path, headers, body, then) {
  http.request({ host, port: upstreamPort, agent, method, path, headers }, (reply) => readJson(reply, then)).end(body);
}

function toServer(message, answer) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  exchange("POST", "/mcp", headers, JSON.stringify(message), ({ result }) => answer(result));
}

function toApi({ params }, answer) {
  const path = `/${params.name}?${new URLSearchParams(params.arguments)}`;
  exchange("GET", path, { authorization: "Bearer bench-api-key" }, undefined, (value) =>
    answer({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value }),
  );
}

const forward = process.argv[2] === "openapi" ? toApi : toServer;

function respond(message, response) {
  const { id, method, params } = message;
  function answer(result) {
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }
  if (id === undefined) response.writeHead(202, { "content-length": 0 }).end();
  else if (method === "initialize") answer({ protocolVersion: params.protocolVersion });
  else forward(message, answer);
}

http
  .createServer((request, response) => readJson(request, (message) => respond(message, response)))
  .listen(port, "127.0.0.1");
