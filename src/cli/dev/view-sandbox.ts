/**
 * The document in which the page shows a view, under the policy that the view's resource declares.
 * See https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx#sandbox-proxy.
 */

/** Asks the page for the view's HTML, and replaces itself with that. The build defines it. */
declare const VIEW_SANDBOX_SCRIPT: string;

/** A source of a policy, with nothing that could end it or make it a keyword. */
const SOURCE = /^[\w.*:/%~@+=[\]-]+$/;

/** The query has one parameter for each domain, under the name of its list in the resource's `_meta.ui.csp`. */
export function viewSandbox({ url }: Request): Response {
  const query = new URL(url).searchParams;
  const invalid = [...query].find(([, domain]) => !SOURCE.test(domain));
  if (invalid) {
    const problem = `The view's csp.${invalid[0]} holds ${JSON.stringify(invalid[1])}, which is not an origin.`;
    return new Response(problem, { status: 400, headers: { "x-content-type-options": "nosniff" } });
  }
  const allow = (list: string, ...always: string[]) => [...always, ...query.getAll(list)].join(" ") || "'none'";
  // The specification also allows 'self', which here would be the development server.
  const policy = [
    "default-src 'none'",
    `script-src ${allow("resourceDomains", "'unsafe-inline'")}`,
    `style-src ${allow("resourceDomains", "'unsafe-inline'")}`,
    `img-src ${allow("resourceDomains", "data:")}`,
    `media-src ${allow("resourceDomains", "data:")}`,
    `font-src ${allow("resourceDomains")}`,
    `connect-src ${allow("connectDomains")}`,
    `frame-src ${allow("frameDomains")}`,
    `base-uri ${allow("baseUriDomains")}`,
    "form-action 'none'",
    "frame-ancestors 'self'",
    // Without `allow-same-origin` its origin is opaque, so the page and the page's routes are closed to it.
    "sandbox allow-scripts allow-forms",
  ].join("; ");
  const headers = { "content-type": "text/html; charset=utf-8", "content-security-policy": policy };
  return new Response(`<!doctype html><script>${VIEW_SANDBOX_SCRIPT}</script>`, { headers });
}
