/** What a view knows of its host, and can ask of it. */
import { type App, applyDocumentTheme, applyHostStyleVariables } from "@modelcontextprotocol/ext-apps";
import type { ViewHost } from "../index.js";

/** Gives the document the host's theme, language and room. The host's fonts would need an origin that is not declared. */
export function followHost(app: App): void {
  const { theme, styles, locale, containerDimensions: room = {} } = app.getHostContext() ?? {};
  const root = document.documentElement;
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
  root.lang = locale ?? navigator.language;
  const { height, maxHeight } = room as { height?: number; maxHeight?: number };
  root.dataset.height = height ? "fixed" : "flexible";
  root.style.setProperty("--max-height", (height ?? maxHeight) ? `${height ?? maxHeight}px` : null);
}

export function hostOf(app: App): ViewHost {
  const { theme, locale, timeZone } = app.getHostContext() ?? {};
  const asBlocks = (text: string) => [{ type: "text" as const, text }];
  return {
    theme: theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"),
    locale: isKnown(locale, {}) ? locale : undefined,
    timeZone: isKnown(undefined, { timeZone }) ? timeZone : undefined,
    openLink: (url) => granted(app.openLink({ url: String(url) }), "open the link"),
    sendMessage: (text) => granted(app.sendMessage({ role: "user", content: asBlocks(text) }), "send the message"),
    async updateModelContext(text) {
      await app.updateModelContext({ content: asBlocks(text) });
    },
  };
}

/** `Intl` throws on a name that this browser does not know, and would do so in every view. */
function isKnown(locale: string | undefined, options: Intl.DateTimeFormatOptions): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat(locale, options));
  } catch {
    return false;
  }
}

async function granted(request: Promise<{ isError?: boolean }>, action: string): Promise<void> {
  if ((await request).isError) throw new Error(`The host did not ${action}.`);
}
