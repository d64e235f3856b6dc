/** One call of a marked method, through Nest's own guards, interceptors, pipes and exception filters. */
import type { IncomingMessage } from "node:http";
import { RouteParamtypes } from "@nestjs/common/enums/route-paramtypes.enum.js";
import {
  type ApplicationConfig,
  type ContextId,
  ContextIdFactory,
  type ExternalContextCreator,
  ModuleRef,
} from "@nestjs/core";
import { RouteParamsFactory } from "@nestjs/core/router/route-params-factory.js";
import { AuthorizationError, ProtocolError, ToolError, ValidationError } from "../../index.js";
import { isJsonObject, type JsonObject, ReplayInterruption } from "../../toolkit.js";
import type { MarkedMethod, ProviderMethod } from "./discover.js";
import { failureOf } from "./errors.js";
import { RecordedResponse } from "./http.js";
import type { ParameterSource } from "./parameters.js";

export interface NestParts {
  creator: ExternalContextCreator;
  config: ApplicationConfig;
}

/** What is the same for every call of a method. */
export interface NestHandler extends Omit<MarkedMethod, "mark">, NestParts {
  sources: readonly ParameterSource[];
  /** The metadata key under which Nest finds the parameters that pass through pipes. */
  pipedKey: string;
  /** The arguments whose class a `ValidationPipe` makes from JSON, and which it must therefore get as they were sent. */
  asSent: readonly ParameterSource[];
}

type Stage = "guards" | "interceptors" | "filters";

const { REQUEST, HEADERS, SESSION, HOST, IP } = RouteParamtypes;
const NEVER_PIPED = [REQUEST, HEADERS, SESSION, HOST, IP];

const OWN_ERRORS = [ToolError, ValidationError, AuthorizationError, ProtocolError, ReplayInterruption];

/** As Nest's router decides it. */
export const isPiped = ({ type }: ParameterSource): boolean => !NEVER_PIPED.includes(type);

/** What pipes are told as an argument's `data`, by which its value is found too. */
export const dataOf = ({ name, index }: ParameterSource): string => name ?? `#${index}`;

type ValueReader = (type: RouteParamtypes, data: unknown) => unknown;

/** Nest keeps the first factory that it is given for a method, so that one must find each call's values by its request. */
const readers = new WeakMap<IncomingMessage, ValueReader>();
const PARAMS_FACTORY = {
  exchangeKeyForValue: (type: number, data: unknown, [request]: [IncomingMessage]) => readers.get(request)!(type, data),
};

export class Invocation {
  readonly #handler: NestHandler;
  readonly #args: JsonObject;
  readonly #request: IncomingMessage;
  readonly #response: RecordedResponse;
  #contextId: ContextId | undefined;
  #instance: object;
  #hasRun = false;

  constructor(handler: NestHandler, args: JsonObject, request: IncomingMessage) {
    this.#handler = handler;
    this.#args = args;
    this.#request = request;
    this.#response = new RecordedResponse(request);
    this.#instance = handler.wrapper.instance as object;
  }

  /** Makes what is request-scoped, and runs the guards. */
  admit(): Promise<unknown> {
    return this.#filtered(async () => {
      await this.#resolveInstance();
      return this.#through("guards", () => undefined);
    });
  }

  /** @param values What the call has decoded or filled, by position. */
  run(values: unknown[]): Promise<unknown> {
    const { sources, asSent, key } = this.#handler;
    const given = [...values];
    for (const { index, name } of asSent)
      if (given[index] !== undefined) given[index] = name ? this.#args[name] : this.#sentFor(given[index]);
    let returned: unknown;
    const call = async (...piped: unknown[]) => {
      const all = [...values];
      for (const source of sources)
        all[source.index] = isPiped(source) ? piped[source.index] : this.#fromRequest(source.type, source.data);
      this.#hasRun = true;
      return (returned = await (Reflect.get(this.#instance, key) as ProviderMethod).apply(this.#instance, all));
    };
    const valueFor = (type: RouteParamtypes, data: unknown) => {
      const source = sources.find((each) => each.isArgument && each.type === type && dataOf(each) === data);
      return source ? given[source.index] : this.#fromRequest(type, data);
    };
    return this.#filtered(async () => withoutEnvelope(await this.#through("interceptors", call, valueFor), returned));
  }

  /** A destructured parameter's share of the arguments. */
  #sentFor(decoded: unknown): unknown {
    const named = this.#handler.sources.map(({ name }) => name);
    return decoded && Object.fromEntries(Object.entries(this.#args).filter(([key]) => !named.includes(key)));
  }

  async #resolveInstance(): Promise<void> {
    const { wrapper, module } = this.#handler;
    if (wrapper.isDependencyTreeStatic() && !wrapper.isTransient) return;
    const moduleRef = module.getProviderByKey<ModuleRef>(ModuleRef).instance;
    // A new scope, unless request-scoped middleware has begun one for this HTTP request.
    const contextId = (this.#contextId = ContextIdFactory.getByRequest(this.#request, []));
    const { payload } = contextId;
    moduleRef.registerRequestByContextId(
      wrapper.isDependencyTreeDurable() ? payload : Object.assign(this.#request, payload),
      contextId,
    );
    this.#instance = await moduleRef.resolve<object>(wrapper.token, contextId, { strict: true });
  }

  async #filtered(work: () => Promise<unknown>): Promise<unknown> {
    try {
      return await work();
    } catch (error) {
      // These are written for MCP, and a filter for HTTP would take them for faults.
      if (OWN_ERRORS.some((type) => error instanceof type)) throw error;
      // Nest rethrows an error after its filters, whether or not one has answered it.
      const left = await this.#through("filters", () => Promise.reject(error)).then(
        () => error,
        (thrown: unknown) => thrown,
      );
      throw failureOf(left, this.#response, this.#hasRun);
    }
  }

  /** Runs `callback` in the method's place, inside one kind of enhancer. Pipes run between interceptors and method. */
  #through(stage: Stage, callback: ProviderMethod, valueFor?: ValueReader): Promise<unknown> {
    const { creator, method, key, wrapper, pipedKey } = this.#handler;
    // Metadata is looked up along the prototype chain, so enhancers find the method's own on `context.getHandler()`.
    Object.defineProperty(Object.setPrototypeOf(callback, method), "name", { value: key });
    if (valueFor) readers.set(this.#request, valueFor);
    // Nest remembers a method's parameters by its name, so the stages that must run no pipes go by another.
    const [name, parametersKey] = valueFor ? [key, pipedKey] : [`${key} ${stage}`];
    const run = creator.create(
      this.#instance as never,
      callback,
      name,
      parametersKey,
      PARAMS_FACTORY,
      this.#contextId,
      wrapper.id,
      { [stage]: true },
    );
    return run(this.#request, this.#response);
  }

  #fromRequest(type: RouteParamtypes, data: unknown): unknown {
    const http = { req: this.#request, res: this.#response, next: () => {} };
    return new RouteParamsFactory(this.#handler.config).exchangeKeyForValue(type, data as string, http as never);
  }
}

/** Many apps put every HTTP result into an object such as `{ data }`. A tool's result has the method's own type. */
function withoutEnvelope(result: unknown, returned: unknown): unknown {
  if (result === returned || !isJsonObject(result)) return result;
  if (returned !== undefined && Object.values(result).includes(returned)) return returned;
  // Another interceptor has replaced what is inside.
  return "data" in result && (returned === undefined ? result.data === undefined : !("data" in Object(returned)))
    ? result.data
    : result;
}
