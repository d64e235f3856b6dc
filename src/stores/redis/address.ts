import { isIP } from "node:net";
import type { RedisOptions } from "ioredis";
import { checkOptions, StartupError } from "../../index.js";
import { describeError } from "../describe-error.js";
import type { RedisStoreOptions } from "./options.js";

/** Where Redis is. The URL may hold a password, so nothing that is thrown or logged quotes it. */
export class Address {
  readonly isCluster: boolean;
  readonly #url: URL;
  readonly #password: string;
  readonly #username: string;
  readonly #options: RedisStoreOptions;

  constructor(url: string | URL, options: RedisStoreOptions) {
    try {
      this.#url = new URL(url);
      this.#username = decodeURIComponent(this.#url.username);
      this.#password = decodeURIComponent(this.#url.password) || (this.#url.searchParams.get("password") ?? "");
      const { protocol, hostname, pathname, href, searchParams } = this.#url;
      // A bare "#" or "?" in a password ends the host early, and the user's name would be taken for it.
      if (href.includes("#") || hasStrayAt(searchParams)) throw new TypeError();
      if (!/^rediss?:$/.test(protocol) || !hostname || !/^\/?\d*$/.test(pathname)) throw new TypeError();
    } catch {
      throw new StartupError(
        "redisStore needs a URL of the form redis[s]://[user:password@]host[:port][/database], with the password percent-encoded.",
      );
    }
    checkQuery(this.#url);
    const { tls, cluster = false, sentinel } = options;
    checkOptions("The `sentinel` of redisStore()", sentinel, ["name", "others", "username", "password"]);
    if (tls && this.#url.protocol !== "rediss:")
      throw new StartupError("With `tls`, the URL must begin with rediss://.");
    if (sentinel && (cluster || !sentinel.name))
      throw new StartupError("`sentinel` needs the `name` of the primary, and cannot go with `cluster`.");
    if (cluster && this.database !== 0) throw new StartupError("A Redis Cluster has only database 0. Use `prefix`.");
    this.isCluster = cluster;
    this.#options = options;
  }

  get database(): number {
    return Number(this.#url.pathname.slice(1) || this.#url.searchParams.get("db"));
  }

  /** The node that the URL names. */
  get node(): { host: string; port: number } {
    return nodeOf(this.#url, this.#options.sentinel ? 26379 : 6379);
  }

  /** All that ioredis needs to reach a node, the primary, or each node of a cluster. */
  get clientOptions(): RedisOptions {
    const { host, port } = this.node;
    const { sentinel } = this.#options;
    // Managed services pick their certificate by this name, and Node sends none unless it is told to.
    const servername = isIP(host) ? undefined : host;
    const tls = this.#url.protocol === "rediss:" ? { servername, ...this.#options.tls } : undefined;
    const query = Object.fromEntries(this.#url.searchParams);
    const common = {
      ...query,
      ...(query.family && { family: Number(query.family) }),
      username: this.#username || query.username,
      password: this.#password || undefined,
      db: this.database,
      tls,
    };
    if (!sentinel) return this.isCluster ? common : { ...common, host, port };
    return {
      ...common,
      name: sentinel.name,
      sentinels: [
        { host, port },
        ...(sentinel.others ?? []).map((other) => nodeOf(new URL(`redis://${other}`), 26379)),
      ],
      sentinelUsername: sentinel.username,
      sentinelPassword: sentinel.password,
      sentinelTLS: tls,
      enableTLSForSentinelMode: tls !== undefined,
      // The old primary may go on taking writes for a while, which the new one would never have.
      failoverDetector: true,
    };
  }

  /** Text to throw or log in place of an ioredis error, which carries its command's arguments, even AUTH's. */
  describe(error: unknown): string {
    const secrets = [this.#password, this.#options.sentinel?.password].filter((secret) => !!secret) as string[];
    const reason = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), describeError(error));
    return `Redis at ${this.#url.host}: ${reason}`;
  }
}

/** Whether a query has an "@" other than in the value of one of the options that may well hold one. */
function hasStrayAt(query: URLSearchParams): boolean {
  return [...query].some(([key, value]) => (/^[a-z]*(?:name|password)$/i.test(key) ? "" : key + value).includes("@"));
}

/** The query is passed to ioredis as options, but these would be overridden, or read as no number. */
function checkQuery({ protocol, searchParams: query }: URL): void {
  const isSecure = protocol === "rediss:";
  const refuse = (problem: string) => new StartupError(`In the query of redisStore's URL, ${problem}.`);
  if (!isSecure && ["tls", "ssl"].some((name) => !/^(?:false|0)$/i.test(query.get(name) ?? "0")))
    throw refuse("`tls` and `ssl` have no effect. For TLS, begin the URL with rediss://");
  if (query.has("host") || query.has("port"))
    throw refuse("`host` and `port` have no effect. Write them before the path");
  if (!/^\d*$/.test(query.get("db") ?? "")) throw refuse("`db` must be a whole number");
  if (!/^[046]?$/.test(query.get("family") ?? "")) throw refuse("`family` must be 0, 4 or 6");
}

function nodeOf({ hostname, port }: URL, defaultPort: number): { host: string; port: number } {
  return { host: hostname.replace(/^\[(.*)\]$/, "$1"), port: port ? Number(port) : defaultPort };
}
