import type { Abort, Fetch, HttpRequest, ResponseListener } from "./messages.js";

export function sendByFetch(fetch: Fetch, { url, ...init }: HttpRequest, listener: ResponseListener): Abort {
  const controller = new AbortController();
  async function receive(): Promise<void> {
    const { status, headers, body } = await fetch(url, { ...init, signal: controller.signal, redirect: "manual" });
    listener.onHead({ status, url, header: (name) => headers.get(name) ?? undefined });
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      // A user's own `fetch` may ignore the signal.
      controller.signal.throwIfAborted();
      listener.onData(chunk);
    }
  }
  receive().then(
    () => listener.onEnd(),
    (error) => listener.onError(error),
  );
  return () => controller.abort();
}
