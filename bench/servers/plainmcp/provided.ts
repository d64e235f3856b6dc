import { Server } from "plainmcp";
import { add as sum, search } from "../service.ts";

type Pool = { sum: typeof sum };
type User = { bonus: number };
const pool: Pool = { sum };
const guest: User = { bonus: 0 };

/** Add two numbers. */
function add(db: Pool, actor: User, a: number, b: number): number {
  return db.sum(a, b) + actor.bonus;
}

const server = new Server({ name: "bench", version: "1.0.0" });
server.provide({ db: () => pool, actor: (ctx): User => (ctx.auth ? { bonus: 1 } : guest) });
server.tools({ add, search });

export default server;
