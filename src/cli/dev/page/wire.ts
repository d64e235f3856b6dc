import { urlOf } from "../../../extensions/activity/page/navigation.js";
import type { JsonObject } from "../../../protocol/messages.js";
import type { PageRequest } from "../page-messages.js";

export type Caller = Pick<PageRequest, "auth" | "acceptsTasks">;

/** A JSON-RPC response. An error of the page's own has no code. */
export interface Reply {
  result?: JsonObject;
  error?: { code?: number; message: string; data?: unknown };
}

interface SendOptions {
  signal?: AbortSignal;
  onNotification?(method: string, params: JsonObject): void;
}

/** It never rejects: a request that fails on its way gives an error as its reply. */
export async function send(
  method: string,
  params: JsonObject,
  caller: Caller,
  options: SendOptions = {},
): Promise<Reply> {
  const { signal, onNotification } = options;
  const request: PageRequest = { method, params, ...caller };
  const headers = { "content-type": "application/json" };
  try {
    const response = await fetch(urlOf("request"), { method: "POST", headers, body: JSON.stringify(request), signal });
    if (!response.ok) return { error: { message: await response.text() } };
    for await (const lines of linesOf(response)) {
      for (const line of lines) {
        const message = JSON.parse(line) as Reply & { method?: string; params: JsonObject };
        if (message.method === undefined) return { result: message.result, error: message.error };
        onNotification?.(message.method, message.params);
      }
    }
  } catch {
    // The same as a reply that ends early.
  }
  return { error: { message: "plainmcp dev did not answer." } };
}

/** The lines that have come together are given together, so that the page is drawn once for all of them. */
async function* linesOf(response: Response): AsyncGenerator<string[]> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    yield lines;
  }
}
