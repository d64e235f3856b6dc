const LOOPBACK_HOST = /^(?:localhost|127\.\d{1,3}\.\d{1,3}\.\d{1,3}|\[::1\])(?::\d+)?$/i;

/** @param host A name or an address, with or without a port. */
export function isLoopback(host: string): boolean {
  return LOOPBACK_HOST.test(host) || host === "::1";
}

/** @param address A peer's. On a socket for both IPv4 and IPv6, an IPv4 address has `::ffff:` before it. */
export function isLoopbackPeer(address: string): boolean {
  return isLoopback(address.replace(/^::ffff:/, ""));
}
