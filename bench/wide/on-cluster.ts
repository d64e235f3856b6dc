// What uses the store, on a Redis Cluster.
import { Server } from "plainmcp";
import { rateLimit } from "plainmcp/middleware";
import { redisStore } from "plainmcp/redis";
import { add } from "../servers/service.ts";
import { auth } from "./auth.ts";
import { listRows } from "./functions.ts";

// With a prefix of its own, no other process of the benchmark takes its tasks.
const store = redisStore(process.env.BENCH_REDIS!, { cluster: true, prefix: `${crypto.randomUUID()}:` });
const server = new Server({ name: "on-cluster", auth, store, limits: { maxStdioOutputBytes: 1e8 } });
server.tool(add);
server.tool(add, { name: "addOnce", once: true });
server.tool(add, { name: "addAsTask", task: true });
server.tool(listRows, { name: "listRowsOnce", once: { ttlMs: 10_000 } });
server.mount(new Server({ name: "guarded" }).tool(add).use(rateLimit({ calls: 1e9 })), { prefix: "guarded" });

export default server;
