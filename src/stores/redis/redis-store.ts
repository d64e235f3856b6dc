import type { Cluster } from "ioredis";
import { checkOptions, type Queue, type QueueOptions, StartupError, type Store } from "../../index.js";
import { within } from "../../toolkit.js";
import { Address } from "./address.js";
import type { RedisStoreOptions } from "./options.js";
import { bullQueue } from "./bull-queue.js";
import { type RedisClient, createClient, primariesOf, SILENCE_MS } from "./client.js";
import { RedisConnection } from "./connection.js";
import { FORGETS_AT_RESTART, forgetsAtRestart, requireAllowed, requireNoEviction } from "./requirements.js";
import { RedisSubscriber } from "./subscriber.js";

/** An operator can change the policy while the server runs. */
const EVICTION_CHECK_MS = 10_000;

/** A value is passed with a leading "=", so that an empty value differs from no value. */
const SWAP = `
local current = redis.call("GET", KEYS[1])
if (current and "=" .. current or "") ~= ARGV[1] then return 0 end
if ARGV[2] == "" then redis.call("DEL", KEYS[1])
elseif ARGV[3] == "" then redis.call("SET", KEYS[1], ARGV[2]:sub(2))
else redis.call("SET", KEYS[1], ARGV[2]:sub(2), "PX", ARGV[3]) end
return 1`;

const INCREMENT = `
local count = redis.call("INCR", KEYS[1])
if count == 1 then redis.call("PEXPIRE", KEYS[1], ARGV[1]) end
return {count, redis.call("PTTL", KEYS[1])}`;

/**
 * The store for replicas. It needs the package `ioredis`, and `bullmq` too for tasks. While Redis is down, whatever
 * needs it fails at once, and it reconnects by itself.
 * @param url `redis://[user:password@]host[:port][/database]`, or `rediss://` for TLS.
 * @example
 * new Server({ name: "payments", store: redisStore(process.env.REDIS_URL!, { prefix: "payments:" }) });
 */
export function redisStore(url: string | URL, options?: RedisStoreOptions): Store {
  checkOptions("redisStore()", options, ["prefix", "tls", "cluster", "sentinel"]);
  const address = new Address(url, options ?? {});
  const { prefix = "plainmcp:" } = options ?? {};
  if (typeof prefix !== "string") throw new StartupError("The `prefix` of redisStore() must be a string.");
  return new RedisStore(address, prefix);
}

class RedisStore implements Store {
  readonly #address: Address;
  readonly #prefix: string;
  #commands: Promise<RedisConnection> | undefined;
  #subscriber: Promise<RedisSubscriber> | undefined;
  #warn: ((message: string) => void) | undefined;
  #durableUntil = 0;
  #closed = false;

  constructor(address: Address, prefix: string) {
    this.#address = address;
    this.#prefix = prefix;
  }

  async start(warn: (message: string) => void): Promise<void> {
    this.#warn = warn;
    const remedy = `Replicas talk over channels, so allow +subscribe, +unsubscribe, +publish and &${this.#prefix}*.`;
    await requireAllowed(await this.#connection(), remedy, async () => {
      await this.publish("check", "");
      const subscribing = this.subscribe("check", () => {}).then((unsubscribe) => unsubscribe());
      subscribing.catch(() => {});
      await within(SILENCE_MS, subscribing);
    });
  }

  async requireDurable(): Promise<void> {
    if (performance.now() < this.#durableUntil) return;
    const reports = await requireNoEviction(await this.#connection());
    if (!reports) return;
    // Not an error, since a primary has no replica for a while after each failover.
    if (this.#durableUntil === 0 && reports.some(forgetsAtRestart)) this.#warn?.(FORGETS_AT_RESTART);
    this.#durableUntil = performance.now() + EVICTION_CHECK_MS;
  }

  async get(key: string): Promise<string | undefined> {
    return (await this.#send((redis) => redis.get(this.#prefix + key))) ?? undefined;
  }

  async swap(key: string, expected: string | undefined, value: string | undefined, ttlMs?: number): Promise<boolean> {
    const [before, after] = [expected, value].map((text) => (text === undefined ? "" : `=${text}`));
    const lifetime = ttlMs === undefined ? "" : wholeMs(ttlMs);
    return (await this.#send((redis) => redis.eval(SWAP, 1, this.#prefix + key, before!, after!, lifetime))) === 1;
  }

  async increment(key: string, windowMs: number): Promise<{ count: number; resetMs: number }> {
    const reply = await this.#send((redis) => redis.eval(INCREMENT, 1, this.#prefix + key, wholeMs(windowMs)));
    const [count, resetMs] = reply as [number, number];
    return { count, resetMs };
  }

  async *entries(prefix: string): AsyncIterable<[string, string]> {
    const pattern = `${(this.#prefix + prefix).replaceAll(/[\\*?[\]]/g, "\\$&")}*`;
    // SCAN may give a key more than once.
    const seen = new Set<string>();
    for (const node of await this.#send(async (redis) => (await redis.ping(), primariesOf(redis)))) {
      let cursor = "0";
      do {
        const [next, found] = await this.#send(() => node.scan(cursor, "MATCH", pattern, "COUNT", 500));
        const keys = found.filter((key) => !seen.has(key) && seen.add(key));
        // One by one, since MGET cannot span a cluster's slots.
        const values = await this.#send((redis) => Promise.all(keys.map((key) => redis.get(key))));
        for (const [index, value] of values.entries()) {
          if (value !== null) yield [keys[index]!.slice(this.#prefix.length), value];
        }
        cursor = next;
      } while (cursor !== "0");
    }
  }

  publish(topic: string, message: string): Promise<boolean> {
    const channel = this.#channel(topic);
    return this.#send(async (redis) => {
      // A cluster keeps messages in order only if one node gets them all, and a node counts only its own subscribers.
      const [node = redis] = primariesOf(redis);
      if ((await node.publish(channel, message)) > 0) return true;
      if (!redis.isCluster) return false;
      const counts = (redis as Cluster).nodes().map((each) => each.pubsub("NUMSUB", channel));
      return (await Promise.allSettled(counts)).some((count) => count.status === "fulfilled" && count.value[1] !== 0);
    });
  }

  async subscribe(topic: string, listener: (message: string) => void): Promise<() => void> {
    this.#subscriber ??= this.#connect().then(
      (connection) => new RedisSubscriber(connection, (message) => this.#warn?.(message)),
    );
    return (await this.#subscriber).subscribe(this.#channel(topic), listener);
  }

  async queue(name: string, options: QueueOptions): Promise<Queue> {
    const connection = await this.#connection();
    // BullMQ's scripts touch several keys, which a cluster must hold in one slot.
    const prefix = this.#prefix + (this.#address.isCluster ? "{queue}" : "queue");
    await requireAllowed(connection, "Workers wait for tasks with a blocking command, so allow +bzpopmin.", () =>
      connection.send((redis) => redis.bzpopmin(`${prefix}:check`, 0.01)),
    );
    const warn = (message: string) => this.#warn?.(message);
    return bullQueue(connection, this.#address, { name: encodeURIComponent(name), prefix, warn }, options);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled([this.#commands, this.#subscriber].map(async (part) => (await part)?.close()));
  }

  /** Channels are shared by all of a Redis's databases, unlike keys. */
  #channel(topic: string): string {
    return `${this.#prefix}${this.#address.database}:${topic}`;
  }

  async #send<Reply>(command: (redis: RedisClient) => Promise<Reply>): Promise<Reply> {
    return (await this.#connection()).send(command);
  }

  #connection(): Promise<RedisConnection> {
    return (this.#commands ??= this.#connect((message) => this.#warn?.(message)));
  }

  async #connect(warn?: (message: string) => void): Promise<RedisConnection> {
    if (this.#closed) throw new Error("The store has been closed.");
    return new RedisConnection(await createClient(this.#address, true), this.#address, warn);
  }
}

function wholeMs(durationMs: number): number {
  return Math.min(Math.max(Math.ceil(durationMs), 1), Number.MAX_SAFE_INTEGER);
}
