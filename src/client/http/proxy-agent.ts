/** Built as a file of its own, with undici inside. It is loaded only where the environment names a proxy. */
export { EnvHttpProxyAgent } from "undici";
