/**
 * `plainmcp/view/server`: a tool's `view` option. Nobody imports it by hand. The toolchain adds the import to a file
 * that has the option, so that no other server's bundle holds the pages.
 */
import { isWrapped } from "../../client/declarations/tool-types.js";
import { type TypedTool, typedTool } from "../../client/typed/conversion.js";
import type { Signature, ViewBundle } from "../../index.js";
import { type ExtensionContext, type Tool, type ToolHooks, type ToolInfo } from "../../toolkit.js";
import { UI_EXTENSION, VIEW_MIME_TYPE } from "../visibility.js";
import { calleesOf } from "./callees.js";
import { headingOf } from "./headings.js";
import { builtInBundle, pageWriter } from "./html.js";
import { layoutOf, type ResultType } from "./layout.js";
import { readViewOption } from "./option.js";
import { type ToolView, usableCallees, withView } from "./resources.js";
import type { PageSettings } from "./settings.js";

const NOT_BUNDLED =
  'Its view was not bundled. Write `view: () => import("./file.js")` with a fixed path, in the call that registers the ' +
  "tool or in an object that `satisfies ToolOptions`. If it is so already, use `plainmcp run`, `plainmcp build`, " +
  "`plainmcp tsc` or the plugin in plainmcp/plugin.";

const declaring = new WeakSet<ExtensionContext>();

/** @internal */
export function viewHooks(context: ExtensionContext, info: ToolInfo): ToolHooks {
  const { chart, component, ui } = readViewOption(info.options.view);
  const bundle = component ? bundleOf(component, info) : builtInBundle();
  const ownType = JSON.parse(info.resultType()) as ResultType;
  requireData(info, ownType);
  // Checked here as well as where it is served, since only here does a fault get the tool's file and line.
  if (!component) layoutOf(ownType, chart);
  const names = new Set(bundle.names);
  const meta = { ui };
  let write: ReturnType<typeof pageWriter> | undefined;

  function settingsOf(tool: Tool): Omit<PageSettings, "calls"> {
    const definition = tool.define();
    const { outputSchema: schema, title = headingOf(info.name) } = definition;
    if (component) return { title, tool: forPage(tool) };
    // A reshape may have cut the result since.
    const type = schema ? { schema, wrapped: isWrapped(definition, tool) } : ownType;
    return { title, chart, layout: layoutOf(type, chart), tool: { ...forPage(tool), ...AS_JSON } };
  }

  const view: ToolView = {
    authority: context.config.info.name.replaceAll(/[^\w.-]+/g, "-"),
    meta,
    callees: (tool, served) => (component ? calleesOf(tool, served, names) : new Map()),
    reader(tool, callees) {
      const settings = settingsOf(tool);
      return ({ caller, params: { uri } }) => {
        const usable = Array.from(usableCallees(callees, caller), ([name, each]) => [name, forPage(each)] as const);
        const text = (write ??= pageWriter(bundle, ui.csp))({ ...settings, calls: Object.fromEntries(usable) });
        return { contents: [{ uri, mimeType: VIEW_MIME_TYPE, text, _meta: meta }] };
      };
    },
  };
  declareExtension(context);
  return { component: (tool) => withView(tool, view) };
}

/** The built-in views take their formats from the schema, and so need no types. */
const AS_JSON = { signature: undefined, resultSignature: { parameters: [], returns: { kind: "any" } } as Signature };

/** The toolchain puts the bundle on the function or, where it found the call from the stack, on the signature. */
function bundleOf(component: Function & { bundle?: ViewBundle }, { signature }: ToolInfo): ViewBundle {
  const bundle = component.bundle ?? signature?.view;
  if (!bundle) throw new Error(NOT_BUNDLED);
  return bundle;
}

/** With `text`, a result's data is only in its structured content. */
function requireData({ options: { text, input, output } }: ToolInfo, type: ResultType): void {
  const isObject = typeof type === "object" && !type.wrapped;
  if (text && (output === false || (!output && !isObject && (input || type === "any"))))
    throw new Error(
      "With `text` and no output schema, its view would get no data. Remove `text`, or give it `output`.",
    );
}

function declareExtension(context: ExtensionContext): void {
  if (declaring.has(context)) return;
  declaring.add(context);
  const upward = (each: ExtensionContext) => {
    each.declareCapability(UI_EXTENSION, { mimeTypes: [VIEW_MIME_TYPE] });
    each.parents.forEach(upward);
  };
  upward(context);
  context.on("mount", () => upward(context));
}

function forPage(tool: Tool): TypedTool {
  const typed = typedTool(tool);
  return {
    ...typed,
    signature: typed.signature && typesOf(typed.signature),
    resultSignature: typesOf({ ...typed.resultSignature, parameters: [], overloads: undefined }),
  };
}

/** A signature's types, with nothing about the source. A browser has no `Buffer`, so it gets plain bytes. */
function typesOf({ parameters, overloads, returns, definitions, content, structured }: Signature): Signature {
  const isLeftOut = (key: string, value: unknown) =>
    (key === "description" && typeof value === "string") ||
    (key === "validators" && Array.isArray(value)) ||
    (key === "buffer" && value === true);
  const types = { parameters, overloads, returns, definitions, content, structured };
  return JSON.parse(JSON.stringify(types, (key, value) => (isLeftOut(key, value) ? undefined : value))) as Signature;
}
