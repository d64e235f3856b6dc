import type { Call, Channel } from "./call.js";

/** The same call, with another way to put its questions: to watch them, or to answer some itself. */
export function withAsk(call: Call, ask: Channel["ask"]): Call {
  const { channel } = call;
  return {
    ...call,
    channel: {
      signal: channel.signal,
      abort: (reason) => channel.abort(reason),
      progress: (...report) => channel.progress(...report),
      log: (level, data) => channel.log(level, data),
      guardAnswers: (key, check) => channel.guardAnswers?.(key, check),
      ask,
    },
  };
}
