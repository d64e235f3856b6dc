// A sum with two provided values of each kind.
import type { Server } from "plainmcp";

type User = { bonus: number };
class Pool {
  add(a: number, b: number) {
    return a + b;
  }
}
const pool = new Pool();
const user: User = { bonus: 0 };

export function addProvided(server: Server): void {
  server.provide({
    db: () => pool,
    actor: (ctx): User => (ctx.auth?.subject === "admin" ? { bonus: 1 } : user),
    lookedUp: async () => user,
    async *tx() {
      yield pool;
    },
  });
  server.tools({
    addWithSync: (db: Pool, actor: User, a: number, b: number) => db.add(a, b) + actor.bonus,
    addWithAsync: async (db: Pool, lookedUp: User, a: number, b: number) => db.add(a, b) + lookedUp.bonus,
    addWithGenerator: async (tx: Pool, lookedUp: User, a: number, b: number) => tx.add(a, b) + lookedUp.bonus,
  });
}
