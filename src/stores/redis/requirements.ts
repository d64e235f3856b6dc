/** What plainmcp needs of a Redis, checked where a lack would otherwise lose keys or messages in silence. */
import { StartupError } from "../../index.js";
import { primariesOf } from "./client.js";
import type { RedisConnection } from "./connection.js";

/** Runs `probe` if Redis is up. Throws a `StartupError` if Redis refuses it. An outage says nothing, and gives undefined. */
export async function requireAllowed<Reply>(
  connection: RedisConnection,
  remedy: string,
  probe: () => Promise<Reply>,
): Promise<Reply | undefined> {
  await connection.firstAttempt;
  if (!connection.isUp) return undefined;
  try {
    return await probe();
  } catch (error) {
    const { message } = error as Error;
    if (/NOPERM|\bERR\b/.test(message)) throw new StartupError(`${message}\n${remedy}`);
    return undefined;
  }
}

/** Throws if Redis may evict keys. Gives what each primary says of itself, or nothing if they could not be asked. */
export async function requireNoEviction(connection: RedisConnection): Promise<string[] | undefined> {
  // INFO, because many managed services refuse CONFIG.
  const reports = await requireAllowed(connection, "Allow +info, by which its eviction policy is read.", () =>
    connection.send((client) => Promise.all(primariesOf(client).map((node) => node.info()))),
  );
  for (const report of reports ?? []) {
    const policy = /^maxmemory_policy:(\S+)/m.exec(report)?.[1] ?? "noeviction";
    if (policy === "noeviction" || /^maxmemory:0\s/m.test(report)) continue;
    throw new StartupError(
      `Redis has the maxmemory-policy ${policy}, so when it is full it would forget keys, and a \`once\` call could run ` +
        "twice. Set maxmemory-policy to noeviction.",
    );
  }
  return reports;
}

export const FORGETS_AT_RESTART =
  "Redis has no append-only file and no replica, so a crash would lose its latest keys and tasks, and a `once` call " +
  "could run twice. Set appendonly to yes.";

export function forgetsAtRestart(report: string): boolean {
  return /^aof_enabled:0\s/m.test(report) && /^connected_slaves:0\s/m.test(report);
}
