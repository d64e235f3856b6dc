/** Runs in a view's frame before the view: it asks the page for the HTML, and replaces its own document with that. */

function notify(method: string, params: object): void {
  parent.postMessage({ jsonrpc: "2.0", method, params }, "*");
}

function logError(data: string): void {
  notify("notifications/message", { level: "error", data });
}

addEventListener("message", ({ source, data }: MessageEvent<{ method?: string; params: { html: string } }>) => {
  if (source !== parent || data.method !== "ui/notifications/sandbox-resource-ready") return;
  // The new document keeps this one's policy. Opening it removes every listener, and so comes first.
  document.open();
  addEventListener("error", ({ message }) => logError(message));
  addEventListener("unhandledrejection", ({ reason }) => logError(`Uncaught ${String(reason)}`));
  addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective }) => {
    // Zod, which the official SDK uses, tries `eval` only to learn whether it may. A real use of it throws.
    if (blockedURI !== "eval") logError(`The policy's ${effectiveDirective} blocked ${blockedURI}`);
  });
  document.write(data.params.html);
  document.close();
});

notify("ui/notifications/sandbox-proxy-ready", {});
