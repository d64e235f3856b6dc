// A Nest app with a guard and an interceptor. It listens on Express if it is given a port, and serves stdio if not.
import * as nest from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import type { NestExpressApplication } from "@nestjs/platform-express";
import type { Int } from "plainmcp";
import { McpModule, runMcp, Tool } from "plainmcp/nest";
import { countRows, listRows, type Row } from "./functions.js";

@nest.Injectable()
class KeyGuard implements nest.CanActivate {
  canActivate(context: nest.ExecutionContext) {
    return context.switchToHttp().getRequest().headers.authorization !== "Bearer revoked";
  }
}

@nest.Injectable()
class PassOn implements nest.NestInterceptor {
  intercept(_context: nest.ExecutionContext, next: nest.CallHandler) {
    return next.handle();
  }
}

@nest.Injectable()
@nest.UseGuards(KeyGuard)
@nest.UseInterceptors(PassOn)
class Ledger {
  @Tool()
  add(a: number, b: number): number {
    return a + b;
  }

  @Tool()
  listRows(count: Int): Row[] {
    return listRows(count);
  }

  @Tool()
  countRows(rows: Row[]): Int {
    return countRows(rows);
  }
}

@nest.Module({
  imports: [McpModule.forRoot({ name: "nest", auth: "none", limits: { maxStdioOutputBytes: 1e8 } })],
  providers: [Ledger],
})
class AppModule {}

const [port] = process.argv.slice(2);
if (port) {
  const app = await NestFactory.create<NestExpressApplication>(AppModule, { logger: ["error"] });
  await app.useBodyParser("json", { limit: "32mb" }).listen(port, "127.0.0.1");
} else await runMcp(await NestFactory.createApplicationContext(AppModule, { logger: ["error"] }));
