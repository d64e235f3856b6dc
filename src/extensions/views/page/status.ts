/** The line above a view, which says why there is nothing to see or what went wrong. */
const element = document.getElementById("plainmcp-status")!;

export function showStatus(kind: "waiting" | "cancelled" | "failed", text: string): void {
  element.dataset.kind = kind;
  element.role = kind === "failed" ? "alert" : "status";
  element.textContent = text;
}

export function clearStatus(): void {
  delete element.dataset.kind;
  element.textContent = "";
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** The option of `csp` that would allow what each directive blocks. */
function optionFor(directive: string): string {
  if (directive === "connect-src") return "connectDomains";
  return directive === "frame-src" ? "frameDomains" : "resourceDomains";
}

/** Reports whatever the view throws, in rendering or later. */
export function watchForErrors(report: (text: string) => void): void {
  // An event without an error is the browser's own notice, such as that of a ResizeObserver's loop.
  addEventListener("error", ({ error }) => error !== null && report(`The view failed: ${messageOf(error)}`));
  addEventListener("unhandledrejection", ({ reason }) => report(`The view failed: ${messageOf(reason)}`));
}

/** Reports each origin that the page's policy blocks. */
export function watchForBlocked(report: (text: string) => void): void {
  addEventListener("securitypolicyviolation", ({ blockedURI, effectiveDirective }) => {
    if (!/^(?:https?|wss?):/.test(blockedURI)) return;
    const { origin } = new URL(blockedURI);
    report(`The view may not reach ${origin}. Its \`csp.${optionFor(effectiveDirective)}\` must name that origin.`);
  });
}
