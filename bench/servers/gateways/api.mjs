// The HTTP API behind the OpenAPI row.
import { createServer } from "node:http";
import { port } from "../peers/listen.mjs";

createServer((request, response) => {
  const query = new URL(request.url, "http://localhost").searchParams;
  response.statusCode = request.headers.authorization === "Bearer bench-api-key" ? 200 : 401;
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ result: Number(query.get("a")) + Number(query.get("b")) }));
}).listen(port, "127.0.0.1");
