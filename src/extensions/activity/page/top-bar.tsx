import type { Overview } from "../report.js";
import { time } from "./format.js";

export function TopBar({ overview: { name, version, development }, isLive }: { overview: Overview; isLive: boolean }) {
  const [tone, status] = !isLive
    ? ["error", "Not connected"]
    : development?.fault
      ? ["warning", "Fault"]
      : ["ok", "Live"];
  return (
    <header class="top">
      <strong>{name}</strong>
      <span class="muted">{version}</span>
      <code class="muted">{development?.endpoint}</code>
      <span class="muted end">{development?.loadedAt && `Loaded at ${time(development.loadedAt)}`}</span>
      <span class={`badge ${tone}`} aria-live="polite">
        {status}
      </span>
    </header>
  );
}
