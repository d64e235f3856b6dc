import { MODERN } from "../support/wire.js";
import { json, mockApi } from "./support.js";

export const tool = (name, more = {}) => ({ name, inputSchema: { type: "object" }, ...more });
export const text = (value) => ({ content: [{ type: "text" as const, text: value }] });

/** An upstream that answers each method with what `results` holds at the time. A function gets the raw exchange. */
export async function upstreamOf(revision, results) {
  const capabilities = { tools: {}, prompts: {}, ...(results["resources/list"] && { resources: {} }) };
  const modern = revision === MODERN ? { resultType: "complete", ttlMs: 0, cacheScope: "public" } : undefined;
  const opening = modern
    ? { "server/discover": { supportedVersions: [MODERN], capabilities } }
    : { initialize: { protocolVersion: revision, capabilities, serverInfo: { name: "mock", version: "1" } } };
  const seen = [];
  const api = await mockApi(({ method: verb, headers }, response) => {
    if (headers["last-event-id"]) return results.resume(response, headers["last-event-id"]);
    if (verb !== "POST") return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(String(api.requests.at(-1)!.body));
    seen.push({ id, method, params, headers });
    if (id === undefined) return response.writeHead(202).end();
    const result = { "tools/call": text("done"), ...opening, ...results }[method];
    if (typeof result === "function") return result(response, id, params);
    const error = { code: result instanceof Error ? -32603 : -32601, message: result?.message ?? "Unknown" };
    json(response, {
      jsonrpc: "2.0",
      id,
      ...(result && !(result instanceof Error) ? { result: { ...modern, ...result } } : { error }),
    });
  });
  return { ...api, seen };
}
