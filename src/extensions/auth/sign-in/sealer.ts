/** Client ids, codes, tokens and records are JSON that only this server can read or make. */
import { base64url, compactDecrypt, CompactEncrypt } from "jose";
import { toUtf8 } from "../../../toolkit.js";

/** Each has a key of its own, so that nothing sealed for one is ever taken for another. */
export type SealPurpose = "client" | "consent" | "state" | "code" | "access" | "refresh" | "record";

type Key = Awaited<ReturnType<typeof crypto.subtle.deriveKey>>;

/** It goes into every key, so a release that seals other contents must raise it, and go on opening this one. */
const FORMAT = 1;
const HEADER = { alg: "dir", enc: "A256GCM" };
const ENCODED_HEADER = base64url.encode(JSON.stringify(HEADER));

export class Sealer {
  readonly #issuer: string;
  readonly #secrets: readonly string[];
  readonly #keys = new Map<SealPurpose, Key[]>();

  /** @param secrets The first seals, and all open. */
  constructor(issuer: string, secrets: readonly string[]) {
    this.#issuer = issuer;
    this.#secrets = secrets;
  }

  /** @param value If it has `expiresAt`, it does not open after that time. */
  async seal(purpose: SealPurpose, value: object): Promise<string> {
    const [key] = await this.#keysFor(purpose);
    return new CompactEncrypt(toUtf8(JSON.stringify(value))).setProtectedHeader(HEADER).encrypt(key!);
  }

  /** Gives nothing for a text that has expired, or was not sealed here for this purpose. */
  async open<Value extends object>(purpose: SealPurpose, text: string | undefined): Promise<Value | undefined> {
    // This also leaves a stranger no choice of algorithm or compression.
    if (!text?.startsWith(`${ENCODED_HEADER}.`) || !text.split(".").every(isCanonical)) return undefined;
    for (const key of await this.#keysFor(purpose)) {
      const opened = await compactDecrypt(text, key).catch(() => undefined);
      if (!opened) continue;
      const value = JSON.parse(new TextDecoder().decode(opened.plaintext)) as Value & { expiresAt?: number };
      return Date.now() < (value.expiresAt ?? Infinity) ? value : undefined;
    }
    return undefined;
  }

  async #keysFor(purpose: SealPurpose): Promise<Key[]> {
    if (!this.#keys.has(purpose))
      this.#keys.set(purpose, await Promise.all(this.#secrets.map((secret) => this.#derive(secret, purpose))));
    return this.#keys.get(purpose)!;
  }

  async #derive(secret: string, purpose: SealPurpose): Promise<Key> {
    const material = await crypto.subtle.importKey("raw", toUtf8(secret), "HKDF", false, ["deriveKey"]);
    const salt = toUtf8(`plainmcp sign-in ${FORMAT}`);
    const hkdf = { name: "HKDF", hash: "SHA-256", salt, info: toUtf8(`${purpose} ${this.#issuer}`) };
    return crypto.subtle.deriveKey(hkdf, material, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
  }
}

/** A decoder skips white space, padding and the spare bits of a last character, which would give a token many spellings. */
function isCanonical(encoded: string): boolean {
  const endings = [/^/, /^$/, /[AQgw]$/, /[AEIMQUYcgkosw048]$/];
  return /^[\w-]*$/.test(encoded) && endings[encoded.length % 4]!.test(encoded);
}

/** Unguessable, and safe in a URL or a cookie. */
export function randomText(bytes = 32): string {
  return base64url.encode(crypto.getRandomValues(new Uint8Array(bytes)));
}

/** SHA-256 in base64url, as PKCE writes it. Secrets are compared by this, so timing tells nothing about them. */
export async function digest(text: string): Promise<string> {
  return base64url.encode(new Uint8Array(await crypto.subtle.digest("SHA-256", toUtf8(text))));
}
