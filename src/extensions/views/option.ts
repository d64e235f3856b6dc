/** Checks a tool's `view` option. */
import type { ChartView, ComponentView, ToolOptions } from "../../index.js";
import { checkOptions, isJsonObject, type JsonObject } from "../../toolkit.js";
import type { ChartSettings } from "./settings.js";

export type Csp = Required<NonNullable<ComponentView["csp"]>>;

export interface ViewSettings {
  chart?: ChartSettings;
  component?: ComponentView["component"];
  /** The resource's `_meta.ui`. */
  ui: { csp: Csp; permissions?: JsonObject | undefined; prefersBorder: boolean };
}

const NO_ORIGINS: Csp = { connectDomains: [], resourceDomains: [], frameDomains: [] };
const BUILT_IN = { csp: NO_ORIGINS, prefersBorder: true };
/** Nothing that could end a source or a directive in the policy that is made of these. */
const ORIGIN = /^(?:https?|wss?):\/\/(?:\*\.)?[a-z\d-]+(?:\.[a-z\d-]+)*(?::(?:\d+|\*))?$/i;

export function readViewOption(view: ToolOptions["view"]): ViewSettings {
  if (view === "table") return { ui: BUILT_IN };
  if (typeof view === "function") return ofComponent({ component: view });
  if (isJsonObject(view) && "chart" in view) return ofChart(view as ChartView);
  if (isJsonObject(view) && typeof view.component === "function") return ofComponent(view as ComponentView);
  throw new Error('`view` must be "table", { chart, x, y }, () => import("./file.js") or { component }.');
}

function ofChart(view: ChartView): ViewSettings {
  checkOptions("Its chart", view, ["chart", "x", "y"]);
  const { chart: kind, x } = view;
  const y = [view.y].flat();
  if (kind !== "line" && kind !== "bar") throw new Error('`chart` must be "line" or "bar".');
  if (y.length === 0 || ![x, ...y].every((key) => typeof key === "string"))
    throw new Error("Its chart needs `x`, a key of the result's rows, and `y`, a key or a list of them.");
  return { chart: { kind, x, y }, ui: BUILT_IN };
}

function ofComponent(view: ComponentView): ViewSettings {
  checkOptions("Its `view`", view, ["component", "csp", "permissions", "prefersBorder"]);
  const { component, permissions, prefersBorder = true } = view;
  checkOptions("`csp`", view.csp, ["connectDomains", "resourceDomains", "frameDomains"]);
  checkOptions("`permissions`", permissions, ["camera", "microphone", "geolocation", "clipboardWrite"]);
  if (!Object.values(permissions ?? {}).every(isJsonObject))
    throw new Error("Each of `permissions` must be `{}`. Leave out those that the view does not need.");
  if (typeof prefersBorder !== "boolean") throw new Error("`prefersBorder` must be true or false.");
  const { connectDomains = [], resourceDomains = [], frameDomains = [] } = view.csp ?? {};
  const csp = { connectDomains, resourceDomains, frameDomains };
  for (const [key, origins] of Object.entries(csp)) {
    if (!Array.isArray(origins)) throw new Error(`\`csp.${key}\` must be a list of origins.`);
    const wrong = origins.filter((origin) => typeof origin !== "string" || !ORIGIN.test(origin));
    if (wrong.length > 0) {
      const remedy = 'Write a scheme and a host, with no path, as in "https://*.example.com".';
      throw new Error(`\`csp.${key}\` has ${JSON.stringify(wrong[0])}, which is no origin. ${remedy}`);
    }
  }
  return { component, ui: { csp, permissions, prefersBorder } };
}
