import { CONTROLLER_ID_KEY } from "@nestjs/core/injector/constants.js";
import {
  type Call,
  type Component,
  type Context,
  createPrompt,
  createResource,
  createTool,
  type Parameter,
  type Server,
  type Signature,
  StartupError,
} from "../../index.js";
import { copyJson, located, messageOf, withSignature } from "../../toolkit.js";
import type { MarkedMethod } from "./discover.js";
import { hasValidationPipe, skippedEnhancer } from "./enhancers.js";
import { ADMIT, argumentsOf, type GuardedComponent } from "./global-guards.js";
import { requestFor } from "./http.js";
import { dataOf, type NestHandler, Invocation, isPiped, type NestParts } from "./invocation.js";
import { asHttpFields, type ParameterSource, sourcesOf } from "./parameters.js";

const NOT_BUILT =
  'was built without its signature. Add "plainmcp/nest" to `compilerOptions.plugins` in nest-cli.json, and build again ' +
  "from an empty output folder with the default tsc builder. Or use `plainmcp tsc`, `plainmcp run` or `plainmcp/plugin`.";

/** Leads from the context that a function is given to its call. Each call has a `Headers` object of its own. */
const invocations = new WeakMap<Headers, Invocation>();

/** A marked method as a component whose calls pass the guards before anything else happens. */
export async function componentOf(server: Server, marked: MarkedMethod, nest: NestParts): Promise<Component> {
  const { mark } = marked;
  const label = `${marked.class.name}.${marked.key}`;
  if (!mark.compiled) throw new StartupError(`${label} ${NOT_BUILT}`);
  const compiled = await mark.compiled;
  const own = compiled.signatures[0]!;
  const refusal = (reason: string) => new StartupError(located(own.source, `${label} cannot be served. ${reason}`));
  const problem = problemOf(server, marked, nest);
  if (problem) throw refusal(problem);

  // The first parameter is the one that an `input` schema fills.
  const parameters: Parameter[] = own.parameters.length > 0 ? own.parameters : [{ kind: "omitted" }];
  const signature: Signature = { ...own, parameters: [...parameters, { kind: "context" }] };
  const run = (...values: unknown[]) => invocations.get((values.pop() as Context).headers)!.run(values);
  const fn = withSignature(run, signature, compiled);
  const component = await (mark.kind === "resource"
    ? createResource(server, mark.uri, fn, mark.options)
    : mark.kind === "tool"
      ? createTool(server, fn, mark.options)
      : createPrompt(server, fn, mark.options));

  let handler: NestHandler;
  try {
    handler = handlerOf(marked, own, component, nest);
  } catch (error) {
    throw refusal(messageOf(error));
  }
  return guarded(component, handler, server);
}

function problemOf(server: Server, marked: MarkedMethod, { config }: NestParts): string | undefined {
  const { mark, module, wrapper } = marked;
  if (module.controllers.get(wrapper.token) === wrapper)
    return "It is a controller's, whose route's middleware would not run. Mark a provider's method.";
  const skipped = skippedEnhancer(marked, config);
  if (skipped)
    return `Nest would skip ${skipped} for a provider that is registered in this way. List the class itself in \`providers\`.`;
  if (mark.kind !== "tool") return undefined;
  const { task, once } = mark.options;
  if (task) return "A task runs without the request that guards and providers need. Take `task` out.";
  const isPerCaller = once === true || (once && !once.key);
  if (isPerCaller && typeof server.config.auth !== "object")
    return "`once` cannot tell apart the callers that guards admit. Give it a `key`, or give the server `auth`.";
  return undefined;
}

function handlerOf(
  marked: MarkedMethod,
  { parameters }: Signature,
  component: Component,
  nest: NestParts,
): NestHandler {
  const hasInput = marked.mark.kind === "tool" && marked.mark.options.input !== undefined;
  const isProvided = (index: number) =>
    component.signature?.filled?.some((each) => each.index === index && !each.isKey);
  const isArgument = ({ kind }: Parameter, index: number) =>
    hasInput ? index === 0 : (kind === "named" || kind === "spread") && !isProvided(index);
  const sources = sourcesOf(marked, parameters, isArgument).map((source) =>
    hasInput ? { ...source, name: undefined } : source,
  );

  const pipedKey = `plainmcp:${crypto.randomUUID()}`;
  const piped = sources
    .filter(isPiped)
    .map((each) => [each.key, each.isArgument ? { ...each, data: dataOf(each) } : each]);
  Reflect.defineMetadata(pipedKey, Object.fromEntries(piped), marked.class, marked.key);
  // Nest 11 remembers them by the class's name, which two classes may share, unless it has an id as controllers do.
  if (!Object.hasOwn(marked.class, CONTROLLER_ID_KEY))
    Object.defineProperty(marked.class, CONTROLLER_ID_KEY, { value: pipedKey });

  const classes = (Reflect.getMetadata("design:paramtypes", marked.class.prototype as object, marked.key) ??
    []) as unknown[];
  const isDto = ({ isArgument, index }: ParameterSource) => isArgument && isOwnClass(classes[index]);
  const asSent = !hasInput && hasValidationPipe(marked, nest.config) ? sources.filter(isDto) : [];
  return { ...marked, ...nest, sources, pipedKey, asSent };
}

const isOwnClass = (type: unknown) => typeof type === "function" && Reflect.get(globalThis, type.name) !== type;

function guarded(component: Component, handler: NestHandler, server: Server): GuardedComponent {
  async function admit(call: Call): Promise<Invocation> {
    const args = argumentsOf(call, component, server);
    const request = requestFor(call.caller, asHttpFields(handler.sources, copyJson(args)));
    const invocation = new Invocation(handler, args, request);
    await invocation.admit();
    return invocation;
  }

  const behindGuards = (next: Component["run"]) => async (call: Call) => {
    const invocation = await admit(call);
    const { client, auth, address, local, connectionId } = call.caller;
    const headers = new Headers(call.caller.headers);
    invocations.set(headers, invocation);
    return next({ ...call, caller: { client, auth, address, local, connectionId, headers } });
  };
  return {
    ...component,
    [ADMIT]: admit,
    run: behindGuards((call) => component.run(call)),
    complete: component.complete && behindGuards((call) => component.complete!(call)),
  };
}
