import { StartupError } from "../protocol/errors.js";
import { selects } from "./catalog/selector.js";
import { oncePerComponent } from "./catalog/sources.js";
import type { Handler } from "./components/call.js";
import { type Component, isNamed, type PerCaller, type Provider } from "./components/component.js";
import type { ServerConfig } from "./config.js";
import { mapped } from "./dispatch/failure.js";
import type { ServerCore } from "./server-core.js";

/** Throws unless `child` can be mounted on `parent`. */
export function checkMountable(parent: ServerCore, child: ServerCore): void {
  if (child.tree.downward().includes(parent)) throw new StartupError("A server cannot be mounted inside itself.");
  // Tokens are checked where a request arrives, so a mounted server's own `auth` would never be asked.
  const { auth, info } = child.config;
  if (typeof auth !== "object" || auth === parent.config.auth) return;
  throw new StartupError(
    `"${info.name}" has an \`auth\` of its own, which would not be checked inside "${parent.config.info.name}". ` +
      "Give both servers the same `auth` object, or take it off the mounted one.",
  );
}

/** A whole server as a provider to `parent`. Its components are listed and run inside its own middleware. */
export function serverProvider(parent: ServerCore, child: ServerCore) {
  const { config, router, catalog, tree, lifecycle, subscriptions } = child;
  const mounted = oncePerComponent((component): Component => ({
    ...component,
    origin: { server: router, component },
    // By name, so that middleware may send a call elsewhere. A URI could lead on to what the parent has hidden.
    run: mapping(config, isNamed(component) ? router.throughMiddleware : router.wrap((call) => component.run(call))),
    complete:
      component.complete &&
      mapping(
        config,
        router.wrap((call) => component.complete!(call)),
      ),
  }));
  /** The selectors, as JSON, that have matched something of the server. */
  const matched = new Set<string>();
  return {
    async start() {
      await lifecycle.ready();
      for (const { events } of tree.downward()) await events.emit("mount");
    },
    components: () => catalog.all().map(mounted),
    get perCaller(): PerCaller | undefined {
      const source = catalog.perCaller;
      return source && { ...source, components: (caller) => source.components(caller).map(mounted) };
    },
    // What it has disabled, it may enable later, and what it has removed, it may add again.
    mayGain(selector) {
      const key = JSON.stringify(selector);
      if (catalog.includingDisabled().some((each) => selects(selector, each))) matched.add(key);
      return matched.has(key) || catalog.sources.mayGain(selector);
    },
    subscriptionsChanged: () => subscriptions.tellProviders(),
    async close() {
      const isInUse = ({ node }: typeof tree) => node !== parent && !["new", "closed"].includes(node.lifecycle.phase);
      if (!tree.parents.some(isInUse)) await lifecycle.close();
    },
  } satisfies Provider;
}

/** A mounted server's `mapError` has its say as an error leaves that server, and so before its parent's. */
function mapping(config: ServerConfig, handler: Handler): Handler {
  if (!config.mapError) return handler;
  return async (call) => {
    try {
      return await handler(call);
    } catch (error) {
      // The parent must still recognise a call that stopped because it was told to.
      const { aborted, reason } = call.channel.signal;
      throw aborted && (error === reason || (error as Error)?.name === "AbortError") ? error : mapped(error, config);
    }
  };
}
