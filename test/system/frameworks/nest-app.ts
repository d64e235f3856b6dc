/** A Nest project as `nest new` lays it out, with the usual kinds of guards, pipes, interceptors and filters. */
export const COMPILER_OPTIONS = {
  module: "nodenext",
  target: "ES2023",
  isolatedModules: true,
  declaration: true,
  removeComments: true,
  emitDecoratorMetadata: true,
  experimentalDecorators: true,
  sourceMap: true,
  rootDir: "src",
  outDir: "dist",
  incremental: true,
  tsBuildInfoFile: "dist/build.tsbuildinfo",
  skipLibCheck: true,
  strict: true,
  strictPropertyInitialization: false,
  types: ["node"],
  paths: { "@app/*": ["./src/*"] },
};

export const APP = {
  "nest-cli.json": { sourceRoot: "src", compilerOptions: { deleteOutDir: true, plugins: ["plainmcp/nest"] } },
  "tsconfig.json": { compilerOptions: COMPILER_OPTIONS, include: ["src"] },
  "src/types.ts": `
    export interface Line {
      /** @minimum 1 */
      units: number;
    }
    export interface Order { id: string; card: string }
    export interface User { name: string; roles: string[]; can(role: string): boolean }`,
  "src/dto.ts": `
    import { Transform } from "class-transformer";
    import { IsEmail, IsString } from "class-validator";
    export class CreateOrderDto {
      @IsEmail() email: string;
      @IsString() @Transform(({ value }) => value + "!") note: string;
    }`,
  "src/enhancers.ts": `
    import * as nest from "@nestjs/common";
    import { Inject, Injectable, Scope } from "@nestjs/common";
    import { Reflector, REQUEST } from "@nestjs/core";
    import { PassportStrategy } from "@nestjs/passport";
    // @ts-ignore It has no types.
    import { Strategy } from "passport-http-bearer";
    import { map } from "rxjs";

    export const Roles = Reflector.createDecorator<string[]>();
    export const CurrentUser = nest.createParamDecorator((_, context) => context.switchToHttp().getRequest().user);
    export class NoSuchRow extends Error {}

    @Injectable()
    export class Bearer extends PassportStrategy(Strategy, "bearer") {
      validate(token: string) {
        return token.startsWith("t-") && { name: token.slice(2), roles: token === "t-ada" ? ["admin"] : [] };
      }
    }
    @Injectable()
    export class RolesGuard implements nest.CanActivate {
      constructor(private readonly reflector: Reflector) {}
      canActivate(context: nest.ExecutionContext) {
        const roles = this.reflector.get(Roles, context.getHandler()) ?? [];
        return roles.every((role) => context.switchToHttp().getRequest().user.roles.includes(role));
      }
    }
    @Injectable()
    export class SmallOrders implements nest.CanActivate {
      canActivate(context: nest.ExecutionContext) {
        return !(context.switchToHttp().getRequest().body.line?.units > 9);
      }
    }
    @Injectable({ scope: Scope.REQUEST })
    export class NotBanned implements nest.CanActivate {
      constructor(@Inject(REQUEST) private readonly request: { headers: Record<string, string> }) {}
      canActivate(context: nest.ExecutionContext) {
        if (Reflect.getMetadata("public", context.getHandler())) return true;
        if (this.request.headers["x-banned"]) throw new nest.ForbiddenException("Banned.");
        return true;
      }
    }
    @Injectable()
    export class Envelope implements nest.NestInterceptor {
      intercept(_: unknown, next: nest.CallHandler) {
        return next.handle().pipe(map((data) => ({ ok: true, data })));
      }
    }
    @Injectable()
    export class HideCard implements nest.NestInterceptor {
      intercept(_: unknown, next: nest.CallHandler) {
        return next.handle().pipe(map((order) => ({ ...order, card: "****" })));
      }
    }
    @nest.Catch(NoSuchRow)
    export class RowFilter implements nest.ExceptionFilter {
      catch(_: unknown, host: nest.ArgumentsHost) {
        host.switchToHttp().getResponse().status(404).send({ message: "No such record." });
      }
    }`,
  "src/orders.service.ts": `
    import * as nest from "@nestjs/common";
    import { Body, Headers, Inject, Injectable, Scope, UseGuards, UseInterceptors } from "@nestjs/common";
    import { REQUEST } from "@nestjs/core";
    import { AuthGuard } from "@nestjs/passport";
    import { Throttle, ThrottlerGuard } from "@nestjs/throttler";
    import { type Context, Server } from "plainmcp";
    import { Prompt, Resource, Tool } from "plainmcp/nest";
    import { CreateOrderDto } from "./dto.js";
    import { CurrentUser, HideCard, NoSuchRow, Roles, RolesGuard, SmallOrders } from "@app/enhancers.js";
    import type { Line, Order, User } from "./types.js";

    class Clock { now = () => 12; }

    @Injectable()
    export class Database {
      isOpen = false;
      constructor(server: Server) {
        server.provide({ clock: () => new Clock() });
        if (process.env.BANS) server.tool(() => "pong", { name: "ping" });
      }
      onModuleInit() { this.isOpen = true; }
      onModuleDestroy() { this.isOpen = false; console.error("database closed"); }
      find(id: string) { return { id, card: "4242", margin: 2 }; }
    }

    @Injectable()
    @UseGuards(AuthGuard("bearer"), RolesGuard)
    export class OrdersService {
      refunds = 0;
      constructor(private readonly db: Database) {}

      /** Finds one order. */
      @Tool({ readOnly: true })
      @UseInterceptors(HideCard)
      find(id: string): Order { return this.db.find(id); }

      @Tool()
      @UseGuards(SmallOrders)
      quote(line: Line) { return { total: line.units * 3 }; }

      @Roles(["admin"])
      @Tool({ once: { key: (id: string) => id } })
      refund(@Body("id", nest.ParseUUIDPipe) id: string, @CurrentUser() user: User, @Headers("x-till") till: string) {
        return { by: user.name, till, refunds: ++this.refunds };
      }

      @Tool()
      create(dto: CreateOrderDto, ctx: Context) {
        return { note: dto.note, isInstance: dto instanceof CreateOrderDto, client: ctx.client.name ?? "" };
      }

      @Tool()
      fail(kind: "missing" | "row" | "gateway" | "plain"): void {
        if (kind === "missing") throw new nest.NotFoundException("No such order.");
        if (kind === "gateway") throw new nest.BadGatewayException("hunter2");
        throw kind === "row" ? new NoSuchRow("hunter2") : new Error("hunter2");
      }

      @Tool()
      @UseGuards(ThrottlerGuard)
      @Throttle({ default: { limit: 1, ttl: 60_000 } })
      scarce() { return { ok: 1 }; }

      @Tool()
      async slow() {
        console.error("slow has begun");
        await new Promise((resolve) => setTimeout(resolve, 300));
        return { isOpen: this.db.isOpen };
      }

      @Resource("orders://{id}")
      @UseInterceptors(HideCard)
      order(id: string): Order { return this.db.find(id); }

      @Tool()
      @nest.SetMetadata("public", true)
      till(clock: Clock, till: number) { return { at: clock.now(), till }; }

      @Prompt()
      apologise(customer: string) { return "Apologise to " + customer; }

      unmarked() {}
    }

    @Injectable({ scope: Scope.REQUEST })
    @UseGuards(AuthGuard("bearer"))
    export class SessionService {
      calls = 0;
      constructor(@Inject(REQUEST) private readonly request: { user: User }) {}

      @Tool()
      async whoAmI() {
        await new Promise((resolve) => setTimeout(resolve, 20));
        return { name: this.request.user.name, calls: ++this.calls };
      }
    }`,
  "src/main.ts": `
    import { Module, ValidationPipe } from "@nestjs/common";
    import { APP_FILTER, APP_GUARD, NestFactory } from "@nestjs/core";
    import { FastifyAdapter } from "@nestjs/platform-fastify";
    import { ThrottlerModule } from "@nestjs/throttler";
    import { McpModule } from "plainmcp/nest";
    import { Bearer, Envelope, NotBanned, RowFilter } from "./enhancers.js";
    import { Database, OrdersService, SessionService } from "./orders.service.js";

    @Module({
      imports: [
        McpModule.forRootAsync({ useFactory: async () => ({ name: "orders", auth: "none" as const }) }),
        ThrottlerModule.forRoot([{ limit: 100, ttl: 1000 }]),
      ],
      providers: [
        Bearer, Database, OrdersService, SessionService,
        { provide: APP_FILTER, useClass: RowFilter },
        ...(process.env.BANS === "request-scoped" ? [{ provide: APP_GUARD, useClass: NotBanned }] : []),
      ],
    })
    class AppModule {}

    async function main() {
      const app = await (process.env.FASTIFY ? NestFactory.create(AppModule, new FastifyAdapter()) : NestFactory.create(AppModule));
      app.setGlobalPrefix("api").useGlobalPipes(new ValidationPipe({ transform: true, whitelist: true }));
      if (process.env.BANS === "static")
        app.useGlobalGuards({ canActivate: (context) => new NotBanned(context.switchToHttp().getRequest()).canActivate(context) });
      app.useGlobalInterceptors(new Envelope()).enableShutdownHooks();
      await app.listen(0, "127.0.0.1");
      console.log("MCP is at " + (await app.getUrl()) + "/api/mcp");
    }
    void main();`,
};
