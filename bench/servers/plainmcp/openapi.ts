import { Server } from "plainmcp";
import { openapi } from "plainmcp/providers";

const parameters = ["a", "b"].map((name) => ({ name, in: "query", required: true, schema: { type: "number" } }));
const description = {
  openapi: "3.1.0",
  info: { title: "Sums", version: "1" },
  paths: { "/add": { get: { operationId: "add", parameters, responses: { 200: { description: "The sum." } } } } },
};
const baseUrl = new URL(process.env.BENCH_UPSTREAM_URL!).origin;

const server = new Server({ name: "bench", version: "1.0.0" });
server.mount(await openapi(description, { baseUrl, headers: { authorization: "Bearer bench-api-key" } }));

export default server;
