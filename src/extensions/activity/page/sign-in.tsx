import { useEffect, useRef } from "preact/hooks";
import type { Link } from "./use-activity.js";

interface Props {
  link: Extract<Link, { state: "locked" }>;
  onToken(token: string): void;
}

export function SignIn({ link: { reason, isChecking }, onToken }: Props) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current!.focus(), []);
  function submit(event: Event): void {
    event.preventDefault();
    onToken(input.current!.value.trim().replace(/^Bearer\s+/i, ""));
  }
  return (
    <form class="card centre" onSubmit={submit}>
      <h1>Activity</h1>
      <div class="field">
        <label for="token">Access token</label>
        <input ref={input} id="token" type="password" autocomplete="off" required pattern="[ -~]+" />
        <small>It is sent only to this server, and forgotten when you leave the page.</small>
      </div>
      {isChecking && (
        <p class="muted" role="status">
          Checking the token…
        </p>
      )}
      {reason && (
        <p class="bad" role="alert">
          {reason}
        </p>
      )}
      <button class="primary">Show activity</button>
    </form>
  );
}
