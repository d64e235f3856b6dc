import { Server } from "plainmcp";
import { oidc, signIn } from "plainmcp/auth";
import { add, search } from "../service.ts";

const provider = oidc({ issuer: process.env.BENCH_ISSUER!, clientId: "bench", clientSecret: "bench" });
const server = new Server({
  name: "bench",
  version: "1.0.0",
  auth: signIn({ provider, allow: () => true }),
  publicUrl: process.env.BENCH_URL!,
  secret: crypto.randomUUID() + crypto.randomUUID(),
});
server.tools({ add, search });

export default server;
