import {
  type CallToolRequestOptions,
  type CallToolRequestParams,
  type CallToolResult,
  Client,
  type CreateMessageRequestParams,
  type CreateMessageResult,
  type ElicitRequestParams,
  type ElicitResult,
  type Root,
} from "@modelcontextprotocol/client";
import { APPS } from "../../extensions/visibility.js";
import { type AuthInfo, checkOptions, findRevision, SUPPORTED_VERSIONS } from "../../toolkit.js";
import type { AnyFunction, Server } from "../../index.js";
import type { CallValue, SentArguments, Unwrapped } from "../typed/types.js";
import { memoryTransport } from "./memory-transport.js";
import { scratchStore } from "./scratch-store.js";
import { type CallTarget, callTyped } from "./typed-call.js";

export interface ConnectOptions {
  /** The MCP revision to speak. Default the newest. */
  revision?: string;
  /** Call as the holder of a token. Without it, the client has every scope, as on stdio. */
  auth?: AuthInfo;
  /** Answers for the user. Without it, the client cannot be asked. */
  onElicit?: (params: ElicitRequestParams) => ElicitResult | Promise<ElicitResult>;
  /** Answers for the client's model. */
  onSample?: (params: CreateMessageRequestParams) => CreateMessageResult | Promise<CreateMessageResult>;
  roots?: Root[];
  /** Whether the client has MCP Apps, and so is shown the tools that are only for views. Default true. */
  apps?: boolean;
}

/** The official client, with shorter ways to call a tool. */
export type TestClient = Client & {
  callTool(name: string, args?: Record<string, unknown>, options?: CallToolRequestOptions): Promise<CallToolResult>;
  /**
   * Calls the tool that serves a function, with that function's own arguments less its `Context` and `AbortSignal`.
   * Gives the result as values again, or throws a `ToolError` with the text that a model would read.
   * @example
   * const { placedAt } = await client.call(getOrder, "A-1001"); // a Date
   */
  call<Args extends unknown[], Value>(
    fn: ((...args: Args) => Value) | CallTarget<(...args: Args) => Value>,
    ...args: NoInfer<SentArguments<Args>>
  ): Promise<CallValue<Unwrapped<Awaited<Value>>>>;
  [Symbol.asyncDispose](): Promise<void>;
};

/**
 * Starts `server` if need be, and connects a client to it in memory. Closing the client leaves the server running.
 * A server that has no `store` and no other kind of client keeps its `once` keys and tasks in memory.
 *
 * @example
 * await using client = await connect(server, { auth: { subject: "ann", scopes: ["orders"] } });
 * const result = await client.callTool("getOrder", { id: "A-1001" });
 */
export async function connect(server: Server, options: ConnectOptions = {}): Promise<TestClient> {
  checkOptions("connect()", options, ["revision", "auth", "onElicit", "onSample", "roots", "apps"]);
  server.use({ install: (_, { storage }) => storage.useStandIn(scratchStore) });
  const client = createClient(options);
  await client.connect(await memoryTransport(server, options.auth));

  const callTool = client.callTool.bind(client);
  return Object.assign(client, {
    callTool: (tool: string | CallToolRequestParams, second?: object, third?: CallToolRequestOptions) =>
      typeof tool === "string" ? callTool({ name: tool, arguments: { ...second } }, third) : callTool(tool, second),
    call: (fn: AnyFunction | CallTarget<AnyFunction>, ...args: unknown[]) =>
      callTyped(server, client, fn, args) as Promise<never>,
    [Symbol.asyncDispose]: () => client.close(),
  });
}

function createClient(options: ConnectOptions): Client {
  const { revision = SUPPORTED_VERSIONS[0]!, onElicit, onSample, roots, apps = true } = options;
  const stateless = findRevision(revision)?.stateless;
  if (stateless === undefined) throw new RangeError(`The revision must be one of ${SUPPORTED_VERSIONS.join(", ")}.`);
  const client = new Client(
    { name: "plainmcp-testing", version: "1" },
    {
      capabilities: {
        elicitation: onElicit && { form: {}, url: {} },
        sampling: onSample && {},
        roots: roots && {},
        extensions: apps ? APPS : undefined,
      },
      ...(stateless ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] }),
    },
  );
  if (onElicit) client.setRequestHandler("elicitation/create", ({ params }) => onElicit(params));
  if (onSample) client.setRequestHandler("sampling/createMessage", ({ params }) => onSample(params));
  if (roots) client.setRequestHandler("roots/list", () => ({ roots }));
  return client;
}
