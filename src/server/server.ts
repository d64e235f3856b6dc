import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { KeyName, UnknownOutcome } from "../extensions/once/key-name.js";
import { installProviders, type Providers } from "../extensions/provide/index.js";
import { installReshape, type ReshapeOptions } from "../extensions/reshape/index.js";
import { StartupError } from "../protocol/errors.js";
import { isPromise } from "../protocol/maybe-async.js";
import type { JsonObject } from "../protocol/messages.js";
import type { CustomSchema } from "../schema/custom.js";
import { followHiddenTransformers } from "../schema/encoding/hidden-transformers.js";
import type { Store } from "../store/store.js";
import type { EndpointOptions } from "../transports/http/endpoint.js";
import { serveFetch } from "../transports/http/fetch.js";
import type { RouteHandler, RouteOptions } from "../transports/http/routes.js";
import { componentOf } from "../core/catalog/find.js";
import { Mount, type MountOptions } from "../core/catalog/mount.js";
import type { Registration } from "../core/catalog/registry.js";
import { callPlace } from "../core/call-place.js";
import { SelectorChecks } from "../core/catalog/selector-checks.js";
import type { SelectorUse } from "../core/catalog/selector-uses.js";
import { checkSelector, type Selector } from "../core/catalog/selector.js";
import { checkOptions } from "../core/check-options.js";
import { type Compiled, locate, type Provided } from "../core/compiled.js";
import type { Call, Caller } from "../core/components/call.js";
import type { Component, ComponentKind, ComponentOf, Provider } from "../core/components/component.js";
import type { Context } from "../core/components/context.js";
import type { Logger } from "../core/components/logger.js";
import type { AnyFunction } from "../core/components/options.js";
import type { PromptOptions } from "../core/components/prompt.js";
import type { ResourceOptions } from "../core/components/resource.js";
import type { ResultValue, ToolOptions } from "../core/components/tool-options.js";
import type { ServerConfig, ServerOptions } from "../core/config.js";
import { connectTransport, type Connection, type ConnectionOptions, type Transport } from "../core/connection.js";
import type { Middleware, MiddlewareOptions } from "../core/dispatch/middleware.js";
import type { MiddlewareGroup } from "../core/dispatch/router.js";
import { contextOf, type ExtensionContext } from "../core/extension.js";
import { checkMountable, serverProvider } from "../core/mount-server.js";
import { addBuiltInOptions, loadOnce } from "./built-in-options.js";
import { extras } from "./extras.js";
import { type Host, RUN_OPTIONS, type RunOptions } from "./host.js";
import { createParts, endpointOf, PARTS, type Parts } from "./parts.js";
import { promptRegistration, resourceRegistration, toolRegistration, toolsRegistration } from "./registrations.js";

/**
 * Something that adds several things to a server at once, such as middleware, a route and a tool option.
 * @example
 * const version: Extension = {
 *   install(server, context) {
 *     server.route("/version", () => Response.json(context.config.info));
 *   },
 * };
 */
export interface Extension {
  /** If it is `async`, no call is served until it has finished, and its middleware keeps its place in the order. */
  install(server: Server, context: ExtensionContext): unknown;
}

/** What a function gets for a tool's `input` schema. */
export type InputOf<Schema> = Schema extends StandardSchemaV1 ? StandardSchemaV1.InferOutput<Schema> : JsonObject;

export type ParametersOf<Fn> = Fn extends (...args: infer Args) => unknown ? Args : never[];

/** The value that a function's result stands for. */
export type ResultOf<Fn> = Fn extends (...args: never[]) => infer Returned ? ResultValue<Returned> : never;

interface ServerParts extends Parts {
  readonly host: Host<Server>;
  /** Where `use` puts middleware. */
  readonly middleware: MiddlewareGroup;
}

/**
 * An MCP server. Its tools, resources and prompts are plain functions, and may change while it runs.
 * @template State What its lifespan yields, against which each function's `Context<State>` is checked.
 * @example
 * export default new Server({ name: "billing" }).tool(refund, { once: true });
 */
export class Server<State = unknown> {
  /** Tells the compiler what this class is. It has no value. */
  declare static readonly __plainmcp?: "Server";
  /** Tells the compiler what `State` is. It has no value. */
  declare readonly __plainmcpState?: { state: State };
  readonly name: string;
  /** Its options, checked and with their defaults filled in. */
  readonly config: ServerConfig;
  /** Writes to the server's `logger`, and never throws. */
  readonly log: Logger;
  /** The `store` option: what this server shares with its replicas, if it has any. */
  readonly store: Store | undefined;
  /**
   * A Web-standard handler, for Workers, Bun, Deno and Hono. It serves MCP at whatever path it is given.
   * `platform` is the second argument that Bun and Deno give a handler, or Hono's `context.env`. It tells the caller's
   * address, without which a server that has no `auth` can check only the `Host` header.
   */
  readonly fetch: (request: Request, platform?: unknown) => Promise<Response>;
  /** @internal */
  declare readonly [PARTS]: ServerParts;

  constructor(options: ServerOptions & { lifespan?: () => AsyncIterator<State> });
  /** @internal */
  constructor(options: ServerOptions, host: Host<Server>);
  constructor(options: ServerOptions, host: Host<Server> = {}) {
    host.onServer?.();
    const parts = createParts(options, host, extras);
    const { core } = parts;
    this.config = core.config;
    this.name = options.name;
    this.log = this.config.log;
    this.store = options.store;
    this[PARTS] = { ...parts, host, middleware: core.router.middleware };
    this.fetch = fetchHandler(this);
    core.catalog.selectorChecks = new SelectorChecks(core.catalog.sources, this.log);
    core.events.on("start", followHiddenTransformers);
    addBuiltInOptions(contextOf(core));
    if (typeof options.auth === "object" && "install" in options.auth) this.use(options.auth as Extension);
  }

  /**
   * Serves a function as a tool. Its name, parameters, return type and doc comment are the tool's.
   * @example
   * server.tool(listOrders, { readOnly: true });
   */
  tool<Schema extends CustomSchema, Returned = unknown>(
    fn: Compiled<(input: InputOf<Schema>, ctx: Context<State>) => Returned>,
    options: ToolOptions<[input: InputOf<Schema>, ctx: Context<State>], ResultValue<Returned>> & { input: Schema },
  ): this;
  tool<Fn extends AnyFunction>(fn: Compiled<Fn>, options?: ToolOptions<ParametersOf<Fn>, ResultOf<Fn>>): this;
  tool(fn: AnyFunction, options: ToolOptions = {}): this {
    const { host, registrar } = this[PARTS];
    // With both of its schemas given and no other parameter to fill, a tool is not worth loading the compiler for.
    const findInSource = options.input && options.output && fn.length < 2 ? undefined : host.findInSource;
    const find = locate({ callee: Server.prototype.tool, value: fn }, findInSource);
    return register(this, toolRegistration(fn, options, find, registrar));
  }

  /**
   * Serves each function of a plain object or a module. Of an instance, it serves only the methods in `options`.
   * @example
   * server.tools(orders, { list: { readOnly: true }, cancel: { scopes: ["orders:write"] } });
   */
  tools<Functions extends object>(
    functions: Compiled<Functions>,
    options?: { [Key in keyof Functions]?: ToolOptions<ParametersOf<Functions[Key]>, ResultOf<Functions[Key]>> },
  ): this;
  tools(functions: object, options: Record<string, ToolOptions | undefined> = {}): this {
    const { host, registrar } = this[PARTS];
    const find = locate({ callee: Server.prototype.tools, value: functions }, host.findInSource);
    return register(this, toolsRegistration(functions, options, find, registrar));
  }

  /**
   * Serves what a function returns at a URI. The variables of an RFC 6570 template are its arguments.
   * @example
   * server.resource("orders://{id}", getOrder);
   */
  resource(uri: string, fn: Compiled<AnyFunction>, options?: ResourceOptions): this;
  resource(uri: string, fn: AnyFunction, options: ResourceOptions = {}): this {
    const { host, registrar } = this[PARTS];
    const find = locate({ callee: Server.prototype.resource, value: fn }, host.findInSource);
    return register(this, resourceRegistration(uri, fn, options, find, registrar));
  }

  /**
   * Serves a function that returns a string or messages as a prompt.
   * @example
   * server.prompt((code: string) => `Review this code:\n${code}`, { name: "review" });
   */
  prompt(fn: Compiled<AnyFunction>, options?: PromptOptions): this;
  prompt(fn: AnyFunction, options: PromptOptions = {}): this {
    const { host, registrar } = this[PARTS];
    const find = locate({ callee: Server.prototype.prompt, value: fn }, host.findInSource);
    return register(this, promptRegistration(fn, options, find, registrar));
  }

  /**
   * Fills parameters by name in this server's functions, for each call that needs them. Clients can neither see nor
   * send them. A generator yields its value, and cleans up when the function has ended.
   * @example
   * server.provide({ db: () => pool, actor: (ctx) => users.bySubject(ctx.auth?.subject) });
   */
  provide(providers: Provided<Providers<State>>): this {
    const { core, host } = this[PARTS];
    const find = locate({ callee: Server.prototype.provide, value: providers }, host.findInSource);
    installProviders(this, contextOf(core), providers as Providers, find, callPlace(Server.prototype.provide));
    return this;
  }

  /**
   * Changes a tool's name, arguments or result, whether it is this server's own or mounted.
   * @example
   * server.reshape("gh_issues_list", { arguments: { owner: { value: "acme" } }, pick: ["number", "user.login"] });
   */
  reshape(name: string, options: ReshapeOptions<State>): this {
    const place = callPlace(Server.prototype.reshape);
    return this.use({ install: (_, context) => installReshape(this, context, name, options as ReshapeOptions, place) });
  }

  /**
   * Serves all that another server or a provider has.
   * @example
   * server.mount(billing, { prefix: "billing" });
   */
  mount(source: Server | Provider, options: MountOptions = {}): this {
    const { core } = this[PARTS];
    if (source instanceof Server) {
      const child = source[PARTS].core;
      checkMountable(core, child);
      const mount = new Mount(serverProvider(core, child), options);
      core.tree.adopt(child.tree, mount.access, options.prefix);
      core.lifecycle.addMount(mount);
    } else if (typeof source.components === "function") core.lifecycle.addMount(new Mount(source, options));
    else {
      throw new StartupError(
        "mount" in source
          ? "This server was made by another installed copy of plainmcp. Install one copy, or mount it with `proxy`."
          : "server.mount takes a server or a provider. Is an `await` missing?",
      );
    }
    return this;
  }

  /**
   * Adds middleware, of which the first to be added is the outermost, or installs an extension.
   * @example
   * server.use(async (call, next) => redact(await next()));
   */
  use(extension: Extension): this;
  use(middleware: Middleware, options?: MiddlewareOptions): this;
  use(either: Middleware | Extension): this;
  use(added: Middleware | Extension, options: MiddlewareOptions = {}): this {
    const { core, middleware } = this[PARTS];
    if (typeof added === "function") {
      checkOptions("server.use()", options, ["outermost", "sameForAll"]);
      core.router.use(added, options, middleware);
    } else if (typeof added?.install === "function") {
      const installing = added.install(isAsync(added.install) ? holdingPlace(this) : this, contextOf(core));
      if (isPromise(installing)) core.lifecycle.awaitInstall(Promise.resolve(installing));
    } else throw new StartupError("server.use takes middleware or an extension. Is an `await` missing?");
    return this;
  }

  /**
   * Serves an HTTP path of your own, behind the same Host, Origin and token checks as MCP. A segment `:name` stands for
   * any one segment, and a last segment `*` for the rest.
   * @example
   * server.route("/invoices/:id", (request, auth, { id }) => Response.json({ id }), { methods: ["GET"] });
   */
  route(path: string, handler: RouteHandler, options: RouteOptions = {}): this {
    this[PARTS].routes.add(path, handler, options);
    return this;
  }

  /** Stops serving what `selector` picks, and frees its name. */
  remove(selector: Selector): this {
    this[PARTS].core.lifecycle.remove({ ...useOf("remove", selector), hasRemoved: false });
    return this;
  }

  /**
   * Hides what `selector` picks, now or later, as if it did not exist.
   * @example
   * server.disable({ tag: "writes" });
   */
  disable(selector: Selector): this {
    this[PARTS].core.setEnabled(useOf("disable", selector), false);
    return this;
  }

  /** Undoes `disable` for what `selector` picks. */
  enable(selector: Selector): this {
    this[PARTS].core.setEnabled(useOf("enable", selector), true);
    return this;
  }

  /** Tells the clients that subscribed to this URI, on every replica, that it has changed. */
  resourceUpdated(uri: string | URL): void {
    this[PARTS].core.providerEvents.resourceUpdated(String(uri));
  }

  /** The enabled components of one kind, or those that `caller` may use: the same array for as long as they stay the same. */
  list<Kind extends ComponentKind>(kind: Kind, caller?: Caller): readonly ComponentOf<Kind>[] {
    return this[PARTS].core.catalog.list(kind, caller);
  }

  /** The tool, resource or prompt that a call is for, whether or not its caller may use it. A list has none. */
  componentOf(call: Call): Component | undefined {
    return componentOf(call, this[PARTS].core.catalog, this.config.limits);
  }

  /** The `once` keys that wait for an operator, here and in mounted servers, oldest first. It reads every stored key. */
  async unknownOutcomes(): Promise<UnknownOutcome[]> {
    await this.ready();
    return (await loadOnce()).unknownOutcomes(contextOf(this[PARTS].core));
  }

  /** Lets a key whose outcome is unknown run again, and says whether there was one. Check first that it had no effect. */
  async releaseKey(name: KeyName): Promise<boolean> {
    await this.ready();
    return (await loadOnce()).releaseKey(contextOf(this[PARTS].core), name);
  }

  /** Starts the server if need be, and resolves when all that has been registered is served. Rejects with every fault. */
  ready(): Promise<void> {
    return this[PARTS].core.lifecycle.ready();
  }

  /**
   * Serves one client over a transport of your own, and starts the server if need be.
   * @example
   * const connection = await server.connect({ send: (text) => socket.send(text) }, { auth });
   * socket.on("message", (data) => connection.receive(data)).on("close", () => connection.drop());
   */
  connect(transport: Transport, options: ConnectionOptions = {}): Promise<Connection> {
    return connectTransport(this[PARTS].core, transport, options);
  }

  /**
   * Makes serving this process's job: it resolves once serving, and exits on a start-up fault, a signal or stdin's end.
   * @example
   * await server.run({ transport: "http", port: 8000 });
   */
  async run(options: RunOptions = {}): Promise<void> {
    checkOptions("server.run()", options, RUN_OPTIONS);
    const { run } = this[PARTS].host;
    if (run) return run(this, options);
    throw new StartupError("This platform has no stdio or sockets to run on. Export the server, or call server.fetch.");
  }

  /** Stops accepting, lets running calls finish, ends the streams, and runs the lifespan's clean-up. */
  close(): Promise<void> {
    return this[PARTS].core.lifecycle.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/**
 * `server.fetch` with options.
 * @example
 * export const POST = fetchHandler(server, { jsonResponse: true });
 */
export function fetchHandler(server: Server, options: EndpointOptions = {}): Server["fetch"] {
  const endpoint = endpointOf(server, "fetchHandler()", options);
  return (request, platform) => serveFetch(endpoint, request, platform);
}

function register<Self extends Server>(server: Self, registration: Registration): Self {
  const { registry, lifecycle } = server[PARTS].core;
  registry.add(registration);
  lifecycle.changed();
  return server;
}

function isAsync(fn: Function): boolean {
  return fn.constructor.name === "AsyncFunction";
}

/** A view of `server` whose middleware goes where middleware would go now, however much later it is added. */
function holdingPlace(server: Server): Server {
  const middleware: MiddlewareGroup = [];
  server[PARTS].middleware.push(middleware);
  return Object.create(server, { [PARTS]: { value: { ...server[PARTS], middleware } } }) as Server;
}

function useOf(method: "remove" | "disable" | "enable", selector: Selector): SelectorUse {
  checkSelector(`server.${method}()`, selector);
  const place = callPlace(Server.prototype[method]);
  return { selector, subject: () => `${place()}server.${method}(${JSON.stringify(selector)})` };
}
