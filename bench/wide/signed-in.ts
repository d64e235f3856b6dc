import { Server } from "plainmcp";
import { oidc, signIn } from "plainmcp/auth";
import { add } from "../servers/service.ts";
import { listRows } from "./functions.ts";

const provider = oidc({ issuer: process.env.BENCH_ISSUER!, clientId: "bench", clientSecret: "bench" });
const server = new Server({
  name: "signed-in",
  auth: signIn({ provider, allow: () => true }),
  publicUrl: process.env.BENCH_URL!,
  secret: crypto.randomUUID() + crypto.randomUUID(),
});
server.tools({ add, listRows });

export default server;
