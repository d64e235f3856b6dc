import type { IncomingMessage, ServerResponse } from "node:http";
import type { EndpointOptions } from "../../transports/http/endpoint.js";
import { coreOf, endpointOf } from "../../server/parts.js";
import type { Server } from "../../server/server.js";
import { requestListener } from "./node-exchange.js";

export type NodeRequest = (IncomingMessage | { raw: IncomingMessage }) & { body?: unknown };
export type NodeReply = ServerResponse | { raw: ServerResponse; hijack(): unknown };

/** A handler for node:http, Express or Fastify. It serves MCP at whatever path it is mounted on. */
export function nodeHandler(
  server: Server,
  options: EndpointOptions = {},
): (request: NodeRequest, reply: NodeReply) => void {
  const listener = requestListener(endpointOf(server, "nodeHandler()", options), coreOf(server));
  return (request, reply) => {
    // Fastify wraps Node's objects, and must be told that the reply is no longer its own.
    if ("hijack" in reply) reply.hijack();
    const incoming = "raw" in request ? request.raw : request;
    listener(incoming, "hijack" in reply ? reply.raw : reply, request.body);
  };
}
