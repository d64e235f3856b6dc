/** A view's page: one document that needs nothing from the network. */
import type { ViewBundle } from "../../index.js";
import type { Csp } from "./option.js";
import { type PageSettings, settingsElement } from "./settings.js";

/** The part of every page that talks to the host, and the table and the chart. The build defines them. */
declare const VIEW_FRAME: string;
declare const VIEW_BUILT_INS: string;

export const builtInBundle = () => JSON.parse(VIEW_BUILT_INS) as ViewBundle;

/** Gives the function that writes the page for each reader. */
export function pageWriter(view: ViewBundle, csp: Csp): (settings: PageSettings) => string {
  const bundles = [JSON.parse(VIEW_FRAME) as ViewBundle, view];
  const head = [
    '<!doctype html><html><head><meta charset="utf-8"><title>View</title>',
    `<meta http-equiv="Content-Security-Policy" content="${policyOf(csp)}">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1">',
  ].join("");
  const rest = [
    ...bundles.map(({ style }) => `<style>${style}</style>`),
    '</head><body><p id="plainmcp-status" role="status"></p><div id="root"></div>',
    ...bundles.map(({ script }) => `<script type="module">${inlineScript(script)}</script>`),
    "</body></html>",
  ].join("");
  return (settings) => head + settingsElement(settings) + rest;
}

/** The host makes such a policy from the resource's `_meta`. This one holds even where a host's own is looser. */
function policyOf({ connectDomains, resourceDomains, frameDomains }: Csp): string {
  const embedded = ["data:", "blob:", ...resourceDomains];
  const sources = {
    "default-src": [],
    "script-src": ["'unsafe-inline'", ...resourceDomains],
    "style-src": ["'unsafe-inline'", ...resourceDomains],
    "img-src": embedded,
    "font-src": embedded,
    "media-src": embedded,
    "connect-src": connectDomains,
    "frame-src": frameDomains,
    "base-uri": [],
    "form-action": [],
  };
  return Object.entries(sources)
    .map(([directive, allowed]) => `${directive} ${allowed.join(" ") || "'none'"}`)
    .join("; ");
}

/**
 * esbuild escapes `</script`. After a `<!--`, an opening tag too would make the parser miss the script's end:
 * https://html.spec.whatwg.org/multipage/scripting.html#restrictions-for-contents-of-script-elements
 */
function inlineScript(script: string): string {
  return script.replaceAll(/<(s)(?=cript[\s/>])/gi, (_, letter) => (letter === "s" ? "<\\u0073" : "<\\u0053"));
}
