/**
 * Ties a sign-in to the browser that was shown its consent page. Without that, someone could give their own consent,
 * and send the provider's link to a victim who has approved the app before.
 */
import { digest, randomText } from "./sealer.js";

/** How long a user has for the consent page, and then for the provider's. */
export const STEP_MS = 15 * 60_000;

export class BrowserCookie {
  readonly #prefix: string;
  readonly #attributes: string;

  /** @param step Which request must bring the cookie back. */
  constructor(issuer: string, step: "consent" | "callback") {
    const isHttps = issuer.startsWith("https:");
    // A `__Host-` cookie cannot be planted from a sibling domain. Browsers take one only over https.
    this.#prefix = `${isHttps ? "__Host-" : ""}mcp-${step}-`;
    this.#attributes = `HttpOnly; SameSite=Lax${isHttps ? "; Secure" : ""}`;
  }

  /**
   * Gives a browser a cookie, or more time for the one that `request` has. A new one has a name of its own, so that two
   * pages that load at once, as with a prefetch, do not replace each other's.
   */
  async issue(request?: Request): Promise<{ binding: string; setCookie: string }> {
    const cookie = (request && this.#cookiesOf(request)[0]) ?? `${this.#prefix}${randomText(6)}=${randomText()}`;
    return { binding: await digest(cookie), setCookie: this.#setCookie(cookie, STEP_MS) };
  }

  /** If the request has the cookie that `binding` stands for, gives the `Set-Cookie` that deletes it. */
  async check(request: Request, binding: string): Promise<string | undefined> {
    for (const cookie of this.#cookiesOf(request)) {
      if ((await digest(cookie)) === binding) return this.#setCookie(cookie.replace(/=.*/, "="), 0);
    }
    return undefined;
  }

  #setCookie(cookie: string, lifeMs: number): string {
    return `${cookie}; Path=/; Max-Age=${lifeMs / 1000}; ${this.#attributes}`;
  }

  #cookiesOf({ headers }: Request): string[] {
    const cookies = (headers.get("cookie") ?? "").split(";").map((cookie) => cookie.trim());
    return cookies.filter(
      (cookie) => cookie.startsWith(this.#prefix) && /^[\w-]{8}=[\w-]{43}$/.test(cookie.slice(this.#prefix.length)),
    );
  }
}
