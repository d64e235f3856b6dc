import { hasOwnView, viewUriOf, withUpstreamUi } from "../../extensions/views/upstream.js";
import { VIEW_MIME_TYPE } from "../../extensions/visibility.js";
import type { Call, Component } from "../../index.js";
import {
  type CallerEvents,
  type Definition,
  type Handler,
  type HeaderParameter,
  headerParameters,
  isJsonObject,
  type JsonObject,
  messageOf,
  type PromptDefinition,
  type ResourceDefinition,
  restrictSchema,
  retryAdvice,
  type TemplateDefinition,
  type Tool,
  type ToolDefinition,
  toolName,
  UriTemplate,
  withTimeout,
  wrapSchema,
} from "../../toolkit.js";
import { refuseRounded, withoutRounding } from "../rounding.js";
import { resourceNotFound } from "./failures.js";
import type { UpstreamOptions } from "./options.js";
import type { UpstreamLists, UpstreamRequest } from "./messages.js";

type Forward = (request: UpstreamRequest, call: Call) => Promise<JsonObject>;

/** A component for each entry in the upstream's lists. */
export class UpstreamComponents {
  components: readonly Component[] = [];
  readonly #options: UpstreamOptions;
  readonly #server: Pick<CallerEvents["config"], "log" | "schemaProfile">;
  readonly #forward: Forward;
  /** By the text of their entries, so that an entry that has not changed keeps its component. */
  #known = new Map<string, Component | undefined>();
  #lists: UpstreamLists = { tools: [], prompts: [], resources: [], templates: [] };
  #uris = new Set<string>();
  #templates: UriTemplate[] = [];

  constructor(
    options: UpstreamOptions,
    server: Pick<CallerEvents["config"], "log" | "schemaProfile">,
    forward: Forward,
  ) {
    this.#options = options;
    this.#server = server;
    this.#forward = forward;
  }

  /** A list that is undefined stays as it was. */
  update(lists: Partial<UpstreamLists>): void {
    const last = this.#lists;
    const {
      tools = last.tools,
      prompts = last.prompts,
      resources: listed = last.resources,
      templates = last.templates,
    } = lists;
    this.#lists = { tools, prompts, resources: listed, templates };
    const resources = [...unlistedViews(tools), ...listed];
    const ownViews = new Set(tools.filter(hasOwnView).map(viewUriOf));
    const known = new Map<string, Component | undefined>();
    const add = <D extends Definition>(kind: string, entries: D[], create: (entry: D) => Component) => {
      for (const entry of entries) {
        const text = `${kind} ${JSON.stringify(entry)}`;
        try {
          known.set(text, this.#known.has(text) ? this.#known.get(text) : create(entry));
        } catch (error) {
          known.set(text, undefined);
          this.#server.log({
            level: "warning",
            message: `The ${kind} "${entry.name}" is left out: ${messageOf(error)}`,
          });
        }
      }
    };
    add("tool", this.#distinct(tools), (entry) => withUpstreamUi(this.#tool(entry), entry, this, this.#reader()));
    add("prompt", this.#distinct(prompts), (entry) => this.#prompt(entry));
    // A URI that is listed twice would stop start-up, as one that our own server had registered twice does.
    const byUri = new Map(resources.flatMap((entry) => (ownViews.has(entry.uri) ? [] : [[entry.uri, entry]])));
    add("resource", [...byUri.values()], (entry) => this.#resource(entry));
    add("template", [...new Map(templates.map((entry) => [entry.uriTemplate, entry])).values()], (entry) =>
      this.#template(entry),
    );
    this.#known = known;
    this.components = [...known.values()].filter((component) => component !== undefined);
    this.#uris = new Set(resources.map(({ uri }) => uri));
    this.#templates = this.components.flatMap((component) => (component.kind === "template" ? component.template : []));
  }

  serves(uri: string): boolean {
    try {
      return this.#uris.has(uri) || this.#templates.some((template) => template.match(uri));
    } catch {
      return false;
    }
  }

  /** Of `a.b` and `a_b`, only one can be served. Our user cannot rename them, so it must not stop start-up. */
  #distinct<D extends Definition>(entries: D[]): D[] {
    const byName = new Map<string, D>();
    for (const entry of entries) {
      const name = toolName(entry.name, this.#options.maxNameLength);
      const other = byName.get(name);
      const [kept, dropped] = other && entry.name !== name ? [other, entry] : [entry, other];
      byName.set(name, kept);
      if (dropped)
        this.#server.log({ level: "warning", message: `"${dropped.name}" is left out, as "${name}" is taken.` });
    }
    return [...byName.values()];
  }

  #tool(entry: ToolDefinition): Tool {
    // To our own clients it is a plain call, however the upstream runs it.
    const { execution, ...definition } = entry as ToolDefinition & { execution?: { taskSupport?: string } };
    const { inputSchema, outputSchema, annotations } = entry;
    // The newest revision allows any JSON as a result, and the others only an object.
    const wraps = outputSchema !== undefined && outputSchema.type !== "object";
    let mirrored: HeaderParameter[] | undefined;
    const run = this.#handler(
      ({ arguments: args }) => ({
        method: "tools/call",
        params: { name: entry.name, arguments: args ?? {} },
        headerParameters: (mirrored ??= headerParameters(inputSchema)),
        asTask: execution?.taskSupport === "required",
      }),
      annotations?.readOnlyHint === true || annotations?.idempotentHint === true,
    );
    const isRestricted = this.#server.schemaProfile === "restricted";
    const output = wraps ? wrapSchema(outputSchema) : outputSchema;
    return {
      kind: "tool",
      ...this.#named({
        ...definition,
        inputSchema: isRestricted ? restrictSchema(inputSchema, "input") : inputSchema,
        ...(output && { outputSchema: isRestricted ? restrictSchema(output, "output") : output }),
      }),
      async run(call) {
        refuseRounded(call.params.arguments);
        const result = (await run(call)) as JsonObject;
        const { structuredContent: value } = result;
        const fits = value === undefined || (isJsonObject(value) && !wraps);
        return withoutRounding(fits ? result : { ...result, structuredContent: { result: value } });
      },
    };
  }

  #prompt(entry: PromptDefinition): Component {
    const { name } = entry;
    return {
      kind: "prompt",
      ...this.#named(entry),
      run: this.#handler(({ arguments: args }) => ({ method: "prompts/get", params: { name, arguments: args ?? {} } })),
      complete: this.#completer({ type: "ref/prompt", name }),
    };
  }

  #resource(entry: ResourceDefinition): Component {
    return { kind: "resource", ...described(entry.uri, entry), run: this.#reader() };
  }

  #template(entry: TemplateDefinition): Component {
    const read = this.#reader();
    return {
      kind: "template",
      ...described(entry.uriTemplate, entry),
      template: new UriTemplate(entry.uriTemplate),
      run: (call) => {
        // A listed resource gets here only if our server hides it, and the upstream would read it all the same.
        if (this.#uris.has(call.params.uri as string)) throw resourceNotFound(call.params.uri as string);
        return read(call);
      },
      complete: this.#completer({ type: "ref/resource", uri: entry.uriTemplate }),
    };
  }

  #named<D extends Definition>(entry: D) {
    const name = toolName(entry.name, this.#options.maxNameLength);
    return described(name, { ...entry, name });
  }

  #reader(): Handler {
    return this.#handler(({ uri }) => ({ method: "resources/read", params: { uri } }));
  }

  #completer(ref: JsonObject): Handler {
    return this.#handler(({ argument, context }) => ({
      method: "completion/complete",
      params: { ref, argument, context },
    }));
  }

  #handler(requestFor: (params: JsonObject) => UpstreamRequest, retryIsSafe = true): Handler {
    return withTimeout(
      (call) => this.#forward(requestFor(call.params), call),
      this.#options.timeoutMs,
      retryAdvice(retryIsSafe),
    );
  }
}

/** MCP Apps lets a server leave its views out of its resources. The entry of one that is listed replaces this one. */
function unlistedViews(tools: ToolDefinition[]): ResourceDefinition[] {
  return tools.flatMap((tool) => {
    const uri = viewUriOf(tool);
    return uri === undefined ? [] : { uri, name: tool.name, mimeType: VIEW_MIME_TYPE };
  });
}

function described<D extends Definition>(key: string, entry: D) {
  return { key, name: entry.name, tags: [], scopes: [], define: () => entry };
}
