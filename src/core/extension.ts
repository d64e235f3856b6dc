/** The seam on which every built-in feature stands, and any other package can. */
import { type ProtocolError, StartupError, type ToolError } from "../protocol/errors.js";
import type { JsonObject, ToolDefinition } from "../protocol/messages.js";
import { weighJson } from "../protocol/weight.js";
import { listThrough } from "./catalog/listing.js";
import type { Selector } from "./catalog/selector.js";
import type { Transform } from "./catalog/sources.js";
import { CallContext } from "./components/call-context.js";
import type { Call, Caller, Handler } from "./components/call.js";
import type { Access, Component, ComponentKind } from "./components/component.js";
import type { Context } from "./components/context.js";
import type { ParameterFiller } from "./components/fillers.js";
import type { ToolWrapper } from "./components/tool-hooks.js";
import type { ServerConfig } from "./config.js";
import { describeFailure, type FailureConfig, mapped } from "./dispatch/failure.js";
import type { Interceptor, MiddlewareOptions } from "./dispatch/middleware.js";
import type { NotificationListener } from "./dispatch/notifications.js";
import type { Phase, ServerEvent } from "./events.js";
import { memory, noRoom } from "./memory.js";
import type { ServerCore } from "./server-core.js";
import type { Holder } from "./shares.js";
import type { Storage } from "./storage.js";

/** What an extension can do to a server beyond the server's own methods. Each server has one. */
export interface ExtensionContext {
  readonly config: ServerConfig;
  readonly phase: Phase;
  readonly storage: Storage;
  /** The servers that this one is mounted on. The `mount` event says when there is another. */
  readonly parents: readonly ExtensionContext[];
  /** The servers that are mounted on this one, each with the `prefix`, `scopes` and `allow` of its mount. */
  readonly children: readonly ({ context: ExtensionContext; prefix?: string | undefined } & Access)[];
  /** The outermost server, whose limits and log apply to this one's calls. */
  readonly root: ExtensionContext;
  /** All that the server has, after its transforms, the disabled too. It is the same array until they may have changed. */
  readonly components: readonly Component[];

  /** Listens to an event of the server's life. The listener is awaited. */
  on(event: ServerEvent, listener: () => unknown): void;
  /**
   * Listens to a notification from this server's clients, and from those of any server that it is mounted on. Only the
   * replica that receives it hears it. `params` are as the client sent them, and what the listener throws is logged.
   * @example
   * context.onNotification("acme/viewed", (params, caller) => record(caller.auth?.subject, params));
   */
  onNotification(method: string, listener: NotificationListener): void;

  /** Tells clients that the server has a protocol extension, under `capabilities.extensions`. */
  declareCapability(name: string, settings?: JsonObject): void;
  /**
   * Serves a JSON-RPC method. Its calls pass through middleware, and what `handler` throws is masked as for any call.
   * @example
   * context.serveMethod("acme/status", () => ({ healthy: true }));
   */
  serveMethod(method: string, handler: Handler): void;
  /**
   * Takes one method's requests ahead of all middleware, to answer them or to pass on others in their place. It sees
   * only what this server's own clients send, and nothing once the server is mounted on another.
   */
  intercept(method: string, interceptor: Interceptor, options?: Pick<MiddlewareOptions, "outermost">): void;
  /**
   * Tells other extensions of a tool that an interceptor lists and answers itself, so that they can tell its name from
   * one that a caller has made up.
   * @example
   * context.declareTool({ name: "help", inputSchema: { type: "object" } });
   */
  declareTool(definition: ToolDefinition): void;
  /** The tools that have been given to `declareTool`, by name. */
  readonly declaredTools: ReadonlyMap<string, ToolDefinition>;

  /**
   * Changes or leaves out components, whether they are this server's own or mounted.
   * @example
   * context.transform((component) => ({ ...component, scopes: [...component.scopes, "staff"] }));
   */
  transform(transform: Transform): void;
  /**
   * What the server's transforms, and so its `hide` rules, make of a component that it does not have. A transform that
   * would leave it out is skipped.
   * @example
   * const isVisible = context.transformed(removedTool).allow?.(caller) ?? true;
   */
  transformed(component: Component): Component;
  /**
   * Hides components from some callers, in lists and calls alike.
   * @example
   * context.hide((component, caller) => component.tags.includes("beta") && !isTester(caller.auth));
   */
  hide(isHidden: (component: Component, caller: Caller) => boolean): void;
  /**
   * Stops start-up if a selector from the author's options matches nothing, as the server's own methods do.
   * @param subject The start of the message.
   * @example
   * context.requireMatch(selector, () => `audit()'s \`only\` ${JSON.stringify(selector)}`, "tool");
   */
  requireMatch(selector: Selector, subject: () => string, kind?: ComponentKind): void;
  /**
   * Gives tools an option, and hooks into each of this server's own tools that sets it. Declare the option's type by
   * augmenting `ToolOptions`. The hooks of the first option to be added are the outermost.
   * @example
   * context.wrapTools("audit", (tool) => ({ run: (call, next) => (record(tool.name, call), next(call)) }));
   */
  wrapTools(option: string, wrapper: ToolWrapper): void;
  /**
   * Fills each parameter of this name, and each such key of a destructured one, in this server's own tools, resources
   * and prompts. Clients can neither see nor send it, and its type needs no JSON form. It throws if the name is taken,
   * or if a function that has it is already served.
   * @example
   * context.fillParameter("tenant", { make: (ctx) => tenants.get(ctx.auth?.subject) });
   */
  fillParameter(name: string, filler: ParameterFiller): void;
  /** The `Context` that a function of this server would get for `call`. Its logs carry `name`. */
  contextFor(call: Call, name: string): Context;

  /**
   * Counts JSON text that is about to be parsed and kept for a caller against `limits.maxHeldBytes`. Gives the function
   * that gives the room back, or nothing if there is no room now.
   */
  holdJson(holder: Holder, json: string): (() => void) | undefined;

  /** Answers a call as if its caller had sent it: through the interceptors, the middleware and the checks of scopes. */
  readonly handle: Handler;
  /** `handler` inside the server's middleware, for an interceptor that answers a call itself. */
  withMiddleware(handler: Handler): Handler;
  /** The entries of `components` as a list would give them to the caller of `call`, after all middleware. */
  listEntries(kind: ComponentKind, components: readonly Component[], call: Call): Promise<JsonObject[]>;
  /**
   * Logs what a call threw, and gives what its client may see: an error result for a tool, or else a JSON-RPC error.
   * It is masked if this server or any that it is mounted on masks errors.
   */
  describeFailure(error: unknown, call: Call): JsonObject | ProtocolError;
  /** The `ToolError` that the `mapError` option, here or further up, shows in place of `error`, or else `error`. */
  mapError(error: unknown): unknown;
}

const contexts = new WeakMap<ServerCore, ExtensionContext>();

export function contextOf(core: ServerCore): ExtensionContext {
  if (!contexts.has(core)) contexts.set(core, createContext(core));
  return contexts.get(core)!;
}

function createContext(core: ServerCore): ExtensionContext {
  const { config, storage, tree, router, lifecycle, toolWrappers } = core;
  const declaredTools = new Map<string, ToolDefinition>();

  function transform(change: Transform): void {
    core.catalog.sources.addTransform(change);
    core.providerEvents.changed();
  }

  return {
    config,
    storage,
    get phase() {
      return lifecycle.phase;
    },
    get parents() {
      return tree.parents.map(({ node }) => contextOf(node));
    },
    get children() {
      return tree.children.map(({ tree: { node }, access, prefix }) => ({
        context: contextOf(node),
        prefix,
        ...access,
      }));
    },
    get root() {
      return contextOf(tree.root());
    },
    get components() {
      return core.catalog.includingDisabled();
    },
    on(event, listener) {
      if (event === "start" && lifecycle.phase !== "new") lifecycle.awaitInstall(Promise.resolve().then(listener));
      else core.events.on(event, listener);
    },
    onNotification: (method, listener) => core.notifications.on(method, listener),
    declareCapability: (name, settings = {}) => void router.capabilities.set(name, settings),
    serveMethod: (method, handler) => router.serve(method, handler),
    intercept: (method, interceptor, options) => router.intercept(method, interceptor, options),
    declareTool: (definition) => void declaredTools.set(definition.name, definition),
    declaredTools,
    transform,
    transformed: (component) => core.catalog.asIfServed(component),
    hide: (isHidden) =>
      transform((component) => ({
        ...component,
        allow: (caller) => !isHidden(component, caller) && (component.allow?.(caller) ?? true),
      })),
    requireMatch(selector, subject, kind) {
      core.catalog.sources.uses.push({ selector, subject, kind });
      core.providerEvents.changed();
    },
    wrapTools(option, wrapper) {
      if (toolWrappers.has(option)) throw new StartupError(`Tools already have an option \`${option}\`.`);
      toolWrappers.set(option, wrapper);
    },
    fillParameter: (name, filler) => core.fillers.add(name, filler),
    contextFor: (call, name) => new CallContext(call, { name, replay: undefined, environment: core.environment }),
    holdJson(holder, json) {
      const weight = weighJson(json);
      return noRoom(holder, weight, tree.root().config.limits)?.status === 503
        ? undefined
        : memory.take(holder, weight);
    },
    handle: core.handle,
    withMiddleware: (handler) => router.wrap(handler),
    listEntries: (kind, components, call) => listThrough(router, kind, components, call, core.config),
    describeFailure: (error, call) => describeFailure(error, call, failureConfigOf(core)),
    mapError: (error) => mappedUpward(error, core),
  };
}

/** An error that is stored, or put inside a result, may be read through any server that this one is mounted on. */
export function failureConfigOf(core: ServerCore): FailureConfig {
  const { tree } = core;
  return {
    log: tree.root().config.log,
    maskErrorDetails: tree.upward().some(({ config }) => config.maskErrorDetails),
    mapError(error) {
      const shown = mappedUpward(error, core);
      return shown === error ? undefined : (shown as ToolError);
    },
  };
}

/** What the server itself leaves masked is shown only if every server that it is mounted on would show it. */
function mappedUpward(error: unknown, { config, tree }: ServerCore): unknown {
  const own = mapped(error, config);
  if (own !== error) return own;
  const above = tree.parents.map(({ node }) => mappedUpward(error, node));
  return above.length > 0 && !above.includes(error) ? above[0] : error;
}
