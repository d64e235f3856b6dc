import { moment } from "./format.js";
import type { Activity, Link } from "./use-activity.js";

export function TopBar({ activity: { overview, now }, link }: { activity: Activity; link: Link }) {
  const { name, version, development } = overview;
  const [tone, status] = statusOf(link, development?.fault);
  const loaded = development?.loadedAt && `Loaded at ${moment(development.loadedAt)}`;
  const stale = `${link.state === "lost" ? link.reason : ""} Shown as of ${moment(now)}.`;
  return (
    <header class="top">
      <strong>{name}</strong>
      <span class="muted">{version}</span>
      <code class="muted">{development?.endpoint}</code>
      <span class="muted end">{link.state === "live" ? loaded : stale}</span>
      <span class={`badge ${tone}`} aria-live="polite">
        {status}
      </span>
    </header>
  );
}

function statusOf({ state }: Link, fault: string | undefined): [tone: string, status: string] {
  if (state === "late") return ["warning", "Waiting for the server"];
  if (state !== "live") return ["error", "Not connected"];
  return fault ? ["warning", "Fault"] : ["ok", "Live"];
}
