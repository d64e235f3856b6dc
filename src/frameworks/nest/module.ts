import {
  ConfigurableModuleBuilder,
  Inject,
  type INestApplicationContext,
  Module,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
  type OnModuleInit,
} from "@nestjs/common";
import { ApplicationConfig, ExternalContextCreator, HttpAdapterHost, ModuleRef, ModulesContainer } from "@nestjs/core";
import { type RunOptions, Server, type ServerOptions, StartupError } from "../../index.js";
import { allBuilt } from "../../providers/all-built.js";
import type { ExtensionContext } from "../../toolkit.js";
import { componentOf } from "./component.js";
import { discover, unprovided } from "./discover.js";
import { globalGuards, McpEndpoint } from "./global-guards.js";
import { serveHttp } from "./http.js";

export interface McpModuleOptions extends ServerOptions {
  /** Where MCP is served, under the app's global prefix if it has one. Default `"/mcp"`. */
  path?: string;
}

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = new ConfigurableModuleBuilder<McpModuleOptions>()
  .setClassMethodName("forRoot")
  .setExtras({}, (definition) => ({ ...definition, global: true }))
  .build();

/**
 * Serves the methods of the app's providers that are marked with `Tool`, `Resource` or `Prompt`. Its `Server` can be
 * injected anywhere. `forRootAsync` takes the options from other providers.
 * @example
 * const imports = [McpModule.forRoot({ name: "orders", auth: "none" }), OrdersModule];
 */
export class McpModule
  extends ConfigurableModuleClass
  implements OnModuleInit, OnApplicationBootstrap, OnModuleDestroy
{
  readonly #moduleRef: ModuleRef;
  readonly #modules: ModulesContainer;
  readonly #config: ApplicationConfig;
  readonly #server: Server;
  #context!: ExtensionContext;

  constructor(moduleRef: ModuleRef, modules: ModulesContainer, config: ApplicationConfig, server: Server) {
    super();
    this.#moduleRef = moduleRef;
    this.#modules = modules;
    this.#config = config;
    this.#server = server.use({ install: (_, context) => void (this.#context = context) });
    // Nest starts the module that is nearest to the root last, and stops it first. Calls then end before any provider does.
    for (const module of modules.values()) if (module.metatype === McpModule) module.distance = -1;
  }

  async onModuleInit(): Promise<void> {
    const server = this.#server;
    const nest = { creator: this.#moduleRef.get(ExternalContextCreator, { strict: false }), config: this.#config };
    const marked = discover(this.#modules);
    for (const name of unprovided(marked))
      server.log({
        level: "warning",
        message: `${name} has marked methods, but is not served. List the class in a module's \`providers\`.`,
      });
    const components = await allBuilt(marked.map((each) => componentOf(server, each, nest)));
    server.mount({ components: () => components });
    if (this.#config.getGlobalGuards().length + this.#config.getGlobalRequestGuards().length > 0) {
      const own = [...this.#modules.values()].find(({ metatype }) => metatype === McpModule)!;
      server.use(globalGuards(server, own, nest));
    }

    const { httpAdapter } = this.#moduleRef.get(HttpAdapterHost, { strict: false });
    const { path = "/mcp" } = this.#moduleRef.get<McpModuleOptions>(MODULE_OPTIONS_TOKEN);
    if (httpAdapter)
      serveHttp(httpAdapter, server, `/${this.#config.getGlobalPrefix()}/${path}`.replaceAll(/\/+/g, "/"));
  }

  onApplicationBootstrap(): Promise<void> {
    return this.#server.ready();
  }

  async onModuleDestroy(): Promise<void> {
    // Under `runMcp`, it is the closing server that closes the app.
    if (!closedByServer.has(this.#context)) await this.#server.close();
  }
}

function createServer({ path, ...options }: McpModuleOptions): Server {
  if (path === undefined || typeof path === "string") return new Server(options);
  throw new StartupError('The `path` of McpModule must be a string, such as "/mcp".');
}

const closedByServer = new WeakSet<ExtensionContext>();

// As calls, these decorators need no support from the compiler that builds this package.
for (const [index, token] of [ModuleRef, ModulesContainer, ApplicationConfig, Server].entries())
  Inject(token)(McpModule, undefined, index);
Module({
  providers: [
    McpEndpoint,
    {
      provide: Server,
      inject: [MODULE_OPTIONS_TOKEN],
      useFactory: createServer,
    },
  ],
  exports: [Server],
})(McpModule);

/**
 * Runs an app's MCP server as the process's job, on stdio by default, and closes the app when the server closes.
 * @example
 * await runMcp(await NestFactory.createApplicationContext(AppModule, { logger: ["error"] }));
 */
export function runMcp(app: INestApplicationContext, options?: RunOptions): Promise<void> {
  const closeApp = (context: ExtensionContext) => (closedByServer.add(context), app.close());
  return app
    .get(Server)
    .use({ install: (_, context) => context.on("close", () => closeApp(context)) })
    .run(options);
}
