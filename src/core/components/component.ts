import type { MaybePromise } from "../../protocol/maybe-async.js";
import type {
  JsonObject,
  PromptDefinition,
  ResourceDefinition,
  TemplateDefinition,
  ToolDefinition,
} from "../../protocol/messages.js";
import type { Result } from "../../protocol/results.js";
import type { Signature } from "../../schema/signature.js";
import type { ServerConfig } from "../config.js";
import { type Call, type Caller, type Handler, hasScopes } from "./call.js";
import { located } from "./faults.js";
import type { UriTemplate } from "./uri-template.js";

/** A server, as the one that it is mounted on sees it. */
export interface Mounted {
  readonly hasMiddleware: boolean;
  /** `handler` inside its middleware. */
  wrap(handler: Handler): Handler;
}

/** Where a component of a mounted server comes from. */
export interface Origin {
  readonly server: Mounted;
  readonly component: Component;
  /** What has been changed since in the entry that the server's middleware gives. `redefined` sets it. */
  readonly redefine?: ((entry: JsonObject) => JsonObject) | undefined;
}

/** What a component or a mount asks of a caller. */
export interface Access {
  /** The scopes that a caller needs, all of them, to see or use it. */
  readonly scopes: readonly string[];
  /** A caller for whom this is false cannot see it in a list, and is told that it does not exist. */
  readonly allow?: ((caller: Caller) => boolean) | undefined;
}

export interface ComponentBase<Kind, Definition> extends Access {
  readonly kind: Kind;
  /** What a client asks for it by: a name, a URI or a URI template. */
  readonly key: string;
  readonly name: string;
  readonly tags: readonly string[];
  /** It may be run again from the top with the answers to its questions. */
  readonly replay?: boolean | undefined;
  /** What it was compiled from, if it is a plain function. */
  readonly signature?: Signature | undefined;
  /** The parameters of its function that the server fills by name. */
  readonly filled?: readonly string[] | undefined;
  /** The mounted server that it comes from, and what it is there. */
  readonly origin?: Origin | undefined;
  /**
   * For a component that depends on others. Each server that serves it passes all its enabled components through this,
   * after its transforms, and serves what comes back. Components that share the function share one call.
   * @param problems Takes a message for each component that is left out because it cannot be served.
   */
  readonly arrange?: ((components: readonly Component[], problems: string[]) => readonly Component[]) | undefined;
  /** Its entry in a list. */
  define(): Definition;
  /** Answers `tools/call`, `resources/read` or `prompts/get`. What it throws is masked further up. */
  run(call: Call): MaybePromise<Result>;
  /** Answers `completion/complete`. */
  complete?(call: Call): MaybePromise<Result>;
}

/** An argument, or a member of one, that clients now send under another name or not at all. */
export interface ArgumentChange {
  from: string;
  /** Absent if it is hidden. */
  to?: string | undefined;
  /** The changes to its own members, or to those of its items. */
  inner?: ArgumentChange[] | undefined;
}

export type Tool = ComponentBase<"tool", ToolDefinition> & {
  /** For a tool with no output schema, a JSON Schema of the members that its results are expected to have. */
  readonly resultSchema?: (() => JsonObject | undefined) | undefined;
  /** Who may call it, if that is not both the model and the server's views. */
  readonly visibility?: readonly string[] | undefined;
  /** If it has a view, the served names of the tools that the view is known to call. */
  readonly viewCalls?: readonly string[] | undefined;
  /** What each reshape, the innermost first, has made of its arguments. */
  readonly argumentChanges?: readonly ArgumentChange[][] | undefined;
  /**
   * The function that it serves, and the name that it was registered under. Its signature is here even where the tool
   * has its own `input`, if it is known.
   */
  readonly implementation?:
    | { readonly name: string; readonly fn: (...args: never[]) => unknown; readonly signature: Signature | undefined }
    | undefined;
};
export type Prompt = ComponentBase<"prompt", PromptDefinition>;
export type Resource = ComponentBase<"resource", ResourceDefinition>;
export type Template = ComponentBase<"template", TemplateDefinition> & { readonly template: UriTemplate };

export type Component = Tool | Prompt | Resource | Template;
export type ComponentKind = Component["kind"];
export type ComponentOf<Kind extends ComponentKind> = Extract<Component, { kind: Kind }>;

/** Picks components: by name (for a resource, its URI or template will do too), or by tag. */
export type Selector = string | { name: string } | { tag: string };

export const COMPONENT_KINDS: readonly ComponentKind[] = ["tool", "prompt", "resource", "template"];

/** Whether clients ask for it by name, and not by URI. */
export function isNamed({ kind }: Component): boolean {
  return kind === "tool" || kind === "prompt";
}

/** Whether some callers may not use it. */
export function isRestricted({ scopes, allow }: Component): boolean {
  return scopes.length > 0 || allow !== undefined;
}

/** Whether `caller` has the scopes of a component or a mount, and is not one from whom it is hidden. */
export function canUse({ scopes, allow }: Access, caller: Caller): boolean {
  return hasScopes(caller, scopes) && (allow?.(caller) ?? true);
}

/** What a provider may tell the server that it is mounted on. */
export interface ProviderEvents extends CallerEvents {
  /** For `perCaller`: events that reach only the callers whom `isTheirs` picks, and only on this replica. */
  only(isTheirs: (caller: Caller) => boolean): CallerEvents;
}

/** What a provider may tell all of a server's callers, or some of them. */
export interface CallerEvents {
  /** `components()` now gives something else. */
  changed(): void;
  resourceUpdated(uri: string): void;
  /** The URIs that clients have subscribed to. */
  subscribed(): string[];
  /** The options of the server: its log, its rules for arguments and its schema profile hold for a provider too. */
  readonly config: ServerConfig;
}

/** Components that exist for one caller only, such as those of a proxy that acts as each user. */
export interface PerCaller {
  /**
   * Awaited before a list, and before any request that names none of the server's shared components. The function that it
   * gives is called when that request has ended.
   */
  acquire(call: Call): Promise<() => void>;
  /** This caller's components, as far as they are known. No other caller may get the same objects. */
  components(caller: Caller): readonly Component[];
  /** The scopes that they need, so that clients can be told to ask for them. */
  readonly scopes?: readonly string[];
}

/** A source of components: the one seam for a server's own functions, mounted servers, proxies and OpenAPI. */
export interface Provider {
  /** Called once, before the first `components()`. A `StartupError` stops start-up. */
  start?(events: ProviderEvents): MaybePromise<void>;
  /** A component that has not changed should be the same object each time. */
  components(): readonly Component[];
  /** Components that differ from one caller to the next. It is first read once `start` has finished. */
  readonly perCaller?: PerCaller | undefined;
  /**
   * Whether it may have a component that `selector` matches and that `components()` does not give yet, as a proxy may
   * while its upstream is down. Such a selector does not stop start-up. If it still matches nothing once this is false,
   * the components that came later are not served. Default whether it has `perCaller`.
   */
  mayGain?(selector: Selector): boolean;
  /** `events.subscribed()` may now give something else. */
  subscriptionsChanged?(): void;
  close?(): MaybePromise<void>;
}

const NAME = /^[A-Za-z0-9_-]{1,64}$/;

/** Why clients would refuse a tool or prompt of this name, if they would. */
export function nameProblem(name: string): string | undefined {
  return NAME.test(name) ? undefined : `The name ${JSON.stringify(name)} must be 1 to 64 letters, digits, "_" or "-".`;
}

/** Why a component cannot be served under its key, if it cannot. */
export function admissionProblem(component: Component, taken: boolean): string | undefined {
  const { kind, key, signature } = component;
  const named = isNamed(component);
  const remedy = named
    ? "Give one of the two another name, or mount it with a prefix."
    : "A prefix does not change a URI, so give one of the two another.";
  const problem = taken ? `The ${kind} "${key}" is already taken. ${remedy}` : named && nameProblem(key);
  return problem ? located(signature?.source, problem) : undefined;
}
