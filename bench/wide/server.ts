// One server with most features, so that each can be timed through each interface.
import { Server } from "plainmcp";
import { limitResultSize, rateLimit } from "plainmcp/middleware";
import { embeddedStore } from "plainmcp/node";
import { openapi, proxy } from "plainmcp/providers";
import { trpc } from "plainmcp/trpc";
import { add, readLabel, review } from "../servers/service.ts";
import { auth } from "./auth.ts";
import { router, validated } from "./bookings.ts";
import * as functions from "./functions.ts";
import { addProvided } from "./provided.ts";

const { BENCH_STATE, BENCH_API } = process.env as Record<string, string>;
const { listRows } = functions;

const server = new Server({
  name: "wide",
  version: "1.0.0",
  store: embeddedStore(BENCH_STATE!),
  auth,
  limits: { maxStdioOutputBytes: 1e8 },
});
server.tool(add);
server.tools(functions);
server.resource("shop://label", () => "A label", { name: "label" });
server.resource("shop://items/{item}", readLabel);
server.resource("shop://rows/{count}", listRows);
server.prompt(review);
server.tool(add, { name: "addScoped", scopes: ["sums"] });
server.tool(add, { name: "addOnce", once: true });
server.tool(add, { name: "addAsTask", task: true });
server.tool(listRows, { name: "listRowsOnce", once: true });
server.tool(listRows, { name: "listRowsAsTask", task: true });
server.tool(listRows, { name: "showRows", view: "table" });
server.tools(validated);
addProvided(server);
server.mount(trpc(router), { prefix: "trpc" });
server.tool(listRows, { name: "toReshape" });
server.reshape("toReshape", { name: "reshaped", arguments: { count: { name: "limit" } }, pick: ["id", "customer"] });

server.mount(new Server({ name: "child" }).tools({ add, listRows }), { prefix: "mounted" });
const guarded = new Server({ name: "guarded" }).tools({ add, listRows });
server.mount(guarded.use(rateLimit({ calls: 1e9 })).use(limitResultSize(1e9)), { prefix: "guarded" });
server.mount(proxy({ url: `${BENCH_API}/mcp` }), { prefix: "proxied" });
server.mount(await openapi(`${BENCH_API}/openapi.json`, { baseUrl: BENCH_API, maxResponseBytes: 1e8 }), {
  prefix: "api",
});

export default server;
