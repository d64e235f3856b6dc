/** The methods that reach tools, resources and prompts. */
import { invalidParams } from "../../protocol/errors.js";
import { after } from "../../protocol/maybe-async.js";
import { isJsonObject } from "../../protocol/messages.js";
import { plainResult, privately } from "../../protocol/results.js";
import type { Catalog } from "../catalog/catalog.js";
import { componentOf, findReferenced, findResource, notFound, requireAccess } from "../catalog/find.js";
import { LISTINGS } from "../catalog/listing.js";
import { lister } from "../catalog/pages.js";
import type { Call, Handler } from "../components/call.js";
import { COMPONENT_KINDS, type Component, isRestricted } from "../components/component.js";
import type { ServerConfig } from "../config.js";
import type { Interceptor } from "./middleware.js";
import type { Router } from "./router.js";

export function serveComponents(router: Router, catalog: Catalog, config: ServerConfig): void {
  const runNamed =
    (kind: "tool" | "prompt"): Handler =>
    (call) => {
      const { name, arguments: args } = call.params;
      if (args !== undefined && args !== null && !isJsonObject(args))
        throw invalidParams("arguments must be an object.");
      const component = catalog.find(kind, name as string, call.caller);
      if (!component) throw notFound(kind, name);
      return run(component, call);
    };
  router.serve("tools/call", runNamed("tool"));
  router.serve("prompts/get", runNamed("prompt"));

  router.serve("resources/read", (call) => {
    const resource = findResource(catalog, call.params.uri, config.limits, call.caller);
    const read = run(resource, call);
    // What was read with a user's answers is good for that one request.
    if (call.params.requestState !== undefined)
      return after(read, (result) => ({ ...plainResult(result), ttlMs: 0, cacheScope: "private" }));
    return isRestricted(resource) ? after(read, privately) : read;
  });

  router.serve("completion/complete", (call) => {
    const component = findReferenced(catalog, call.params.ref, call.caller);
    requireAccess(component, call);
    return component.complete?.(call) ?? { completion: { values: [] } };
  });

  for (const kind of COMPONENT_KINDS) router.serve(LISTINGS[kind].method, lister(kind, catalog, config));
}

/** Has the providers load a caller's own components ahead of each request that may need them. */
export function acquirePerCaller(router: Router, catalog: Catalog, { limits }: ServerConfig): void {
  const interceptor: Interceptor = async (call, next) => {
    const { method, params } = call;
    // A shared component does not wait for another provider's upstream.
    const release = componentOf({ method, params }, catalog, limits)
      ? undefined
      : await catalog.perCaller?.acquire(call);
    try {
      return await next(call);
    } finally {
      release?.();
    }
  };
  const lists = COMPONENT_KINDS.map((kind) => LISTINGS[kind].method);
  for (const method of [...lists, "tools/call", "prompts/get", "resources/read", "completion/complete"])
    router.intercept(method, interceptor, { outermost: true });
}

/** The caller may lose the right while the call waits for an answer, whose own request need not name this component. */
function admit(component: Component, call: Call): void {
  requireAccess(component, call);
  const {
    method,
    params: { uri },
  } = call;
  call.channel.guardAnswers?.(component, (caller) => requireAccess(component, { caller, method, params: { uri } }));
}

function run(component: Component, call: Call): ReturnType<Handler> {
  if (isRestricted(component)) admit(component, call);
  const { inputResponses, requestState } = call.params;
  // This is a retry that lost its state, and running it would repeat what came before the question.
  if (inputResponses && requestState === undefined && !component.replay && Object.keys(inputResponses).length > 0) {
    throw invalidParams(
      "inputResponses must come with the requestState that was sent with the questions. Nothing was run.",
    );
  }
  return component.run(call);
}
