/** What a server is made of, apart from the methods of `Server`. A built file of plain functions has only this. */
import { checkOptions } from "../core/check-options.js";
import type { Extras } from "../core/components/environment.js";
import { resolveConfig, type ServerOptions } from "../core/config.js";
import { ServerCore } from "../core/server-core.js";
import { Endpoint, type EndpointOptions } from "../transports/http/endpoint.js";
import { Routes } from "../transports/http/routes.js";
import type { Host } from "./host.js";
import { createRegistrar, type Registrar } from "./registrar.js";

/** What the transports and the command line reach a server's insides by. It is not exported from the package. */
export const PARTS = Symbol.for("plainmcp.server");

export interface Parts {
  readonly core: ServerCore;
  readonly registrar: Registrar;
  readonly routes: Routes;
}

/** As much of a server as it takes to run one. */
export interface Servable {
  readonly name: string;
  /** @internal */
  readonly [PARTS]: Parts;
  close(): Promise<void>;
}

export function createParts(options: ServerOptions, host: Omit<Host<never>, "run">, extras: Extras): Parts {
  const core = new ServerCore(resolveConfig(options), host.openStore);
  return { core, registrar: createRegistrar(core, host.findInSource, extras), routes: new Routes() };
}

/** Whether this copy of the package made it. It runs no getter of any other value. */
export function isServable(value: unknown): value is Servable {
  return Object.hasOwn(Object(value) as object, PARTS) && coreOf(value as Servable) instanceof ServerCore;
}

export function coreOf(server: Servable): ServerCore {
  return server[PARTS].core;
}

export function endpointOf(server: Servable, owner: string, options: EndpointOptions, paths?: readonly string[]) {
  checkOptions(owner, options, ["transport", "jsonResponse"]);
  return new Endpoint(server[PARTS].core, server[PARTS].routes, options, paths);
}
