/** A global guard is meant for the whole app, so it also judges the lists, and what is served without a mark. */
import { ENTRY_PROVIDER_WATERMARK } from "@nestjs/common/constants.js";
import type { Module } from "@nestjs/core/injector/module.js";
import type { Call, Component, Middleware, Server } from "../../index.js";
import {
  type ComponentKind,
  copyJson,
  isJsonObject,
  type JsonObject,
  LISTINGS,
  repairedArguments,
} from "../../toolkit.js";
import { requestFor } from "./http.js";
import { Invocation, type NestParts } from "./invocation.js";

/** What the guards get as the class and the handler of a request that no marked method serves. */
export class McpEndpoint {
  handle(this: void): void {}
}
// Without this, Nest would skip a request-scoped guard.
Reflect.defineMetadata(ENTRY_PROVIDER_WATERMARK, true, McpEndpoint);

/** On a marked method's component, runs that method's guards. It survives the copies that `reshape` and others make. */
export const ADMIT = Symbol("admit");
export type GuardedComponent = Component & { [ADMIT]?: (call: Call) => Promise<unknown> };

/** A call's arguments as its function will get them, so that a guard sees `"3"` as 3 where that is what it will become. */
export function argumentsOf({ params }: Call, component: Component | undefined, server: Server): JsonObject {
  if (component?.kind === "template") return component.template.match(String(params.uri)) ?? {};
  const sent = isJsonObject(params.arguments) ? params.arguments : {};
  if (component?.kind !== "tool" || server.config.strictInputValidation) return sent;
  return repairedArguments(sent, component.define().inputSchema);
}

/** @param module The one that provides `McpEndpoint`. */
export function globalGuards(server: Server, module: Module, nest: NestParts): Middleware {
  const wrapper = module.getProviderByKey(McpEndpoint);
  const endpoint = { key: "handle", method: McpEndpoint.prototype.handle, class: McpEndpoint, wrapper, module };
  const handler = { ...endpoint, ...nest, sources: [], pipedKey: "", asSent: [] };

  return async (call, next) => {
    const component: GuardedComponent | undefined = server.componentOf(call);
    // A task's run and a nested read have no request of their own, and the one that led to them was judged.
    if (component?.[ADMIT] || call.taskId || call.nested) return next();
    const args = argumentsOf(call, component, server);
    try {
      await new Invocation(handler, args, requestFor(call.caller, copyJson(args))).admit();
    } catch (refusal) {
      const kind = (Object.keys(LISTINGS) as ComponentKind[]).find((each) => LISTINGS[each].method === call.method);
      const open = kind ? await admitting(server.list(kind, call.caller), call) : [];
      if (!kind || open.length === 0) throw refusal;
      const { member, key } = LISTINGS[kind];
      const list = await next();
      return { ...list, [member]: (list[member] as JsonObject[]).filter((entry) => open.includes(entry[key])) };
    }
    return next();
  };
}

/** The keys of the marked methods whose guards admit the caller all the same, as for one that is marked `@Public()`. */
async function admitting(components: readonly GuardedComponent[], call: Call): Promise<unknown[]> {
  const marked = components.filter((component) => component[ADMIT]);
  const verdicts = await Promise.allSettled(marked.map((component) => component[ADMIT]!(call)));
  return marked.filter((_, index) => verdicts[index]!.status === "fulfilled").map(({ key }) => key);
}
