// The least that a Node program can do and still answer: no validation and no sessions.
import { port } from "./listen.mjs";

const serverInfo = { name: "bench", version: "1.0.0" };
const byName = (items) => new Map(items.map((item) => [item.name, item]));

export async function serve(app) {
  const respond = responder(app);
  if (port) await serveHttp(respond);
  else serveStdio(respond);
}

function responder(app) {
  const tools = byName(app.tools);
  const prompts = byName(app.prompts);
  const templates = new Map(app.templates.map((template) => [template.uri.replace("{item}", ""), template]));
  const listed = app.tools.map(({ name, description, input, output }) => ({
    name,
    description,
    inputSchema: input,
    outputSchema: output,
  }));
  const methods = {
    initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo }),
    "tools/list": () => ({ tools: listed }),
    "tools/call": (params) => tools.get(params.name).run(params.arguments),
    "prompts/get": (params) => prompts.get(params.name).run(params.arguments),
    "resources/read": ({ uri }) => {
      const cut = uri.lastIndexOf("/") + 1;
      return templates.get(uri.slice(0, cut)).run(uri, { item: uri.slice(cut) });
    },
  };
  return (message) => {
    const { id, method, params } = JSON.parse(message);
    if (id === undefined) return "";
    // A gateway in front of this server asks for methods that it lacks.
    const error = methods[method] ? undefined : { code: -32601, message: "Method not found" };
    return `${JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params), error })}\n`;
  };
}

function serveStdio(respond) {
  let partial = "";
  process.stdin.setEncoding("utf8").on("data", (chunk) => {
    const lines = (partial + chunk).split("\n");
    partial = lines.pop();
    process.stdout.write(lines.map(respond).join(""));
  });
}

async function serveHttp(respond) {
  const { createServer } = await import("node:http");
  createServer((request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    let body = "";
    request.on("data", (chunk) => (body += chunk));
    request.on("end", () => {
      const answer = respond(body);
      const headers = { "content-type": "application/json", "content-length": Buffer.byteLength(answer) };
      response.writeHead(answer ? 200 : 202, headers).end(answer);
    });
  }).listen(port, "127.0.0.1");
}
