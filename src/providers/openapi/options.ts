import type { Fetch } from "../../client/http/messages.js";
import type { MaybePromise } from "../../toolkit.js";
import type { HeadersCaller, HeaderValues } from "../target.js";

/** An operation, as `include` sees it. */
export interface OperationInfo {
  /** Its `operationId`, or its method and path if it has none. */
  readonly id: string;
  /** In capitals. */
  readonly method: string;
  readonly path: string;
  readonly tags: readonly string[];
  readonly deprecated: boolean;
}

export interface OpenApiOptions {
  /** Where every request goes. Default the first of the description's `servers`. */
  baseUrl?: string | URL;
  /**
   * Sent with every request, and kept out of results. A function is called for each, with who is calling.
   * @example
   * headers: async ({ auth }) => ({ authorization: `Bearer ${await auth!.upstreamToken()}` })
   */
  headers?: HeaderValues | ((caller: HeadersCaller) => MaybePromise<HeaderValues>);
  /** Sends every request, in place of the built-in client: for a client certificate, a Worker's service binding or a mock. */
  fetch?: Fetch;
  /** The operations to serve, by `operationId` or by a test. Default all. */
  include?: readonly string[] | ((operation: OperationInfo) => boolean);
  /** Fetch what a `$ref` names on the web. Default false. */
  remoteRefs?: boolean;
  /** The limit for a request and its whole response. Default 30 seconds. */
  timeoutMs?: number;
  /** A larger response is an error. Default 4 MiB. */
  maxResponseBytes?: number;
  /** Longer names are cut, and end in a hash. Lower it for a client that adds a prefix of its own. Default 64. */
  maxNameLength?: number;
}

export interface SkippedOperation {
  /** The `operationId`, or the method and path. */
  readonly id: string;
  readonly reason: string;
}
