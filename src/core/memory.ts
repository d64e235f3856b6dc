/** The one budget for all that this process holds for clients: bodies, arguments, and replies that are not yet read. */
import { busy, ErrorCode, ProtocolError } from "../protocol/errors.js";
import type { Limits } from "../protocol/limits.js";
import { type Holder, Shares } from "./shares.js";

const MIB = 1024 * 1024;
/** Shares can take the total to twice the limit, and the rest of the heap is for the program itself. */
const SHARE_OF_HEAP = 0.3;
/** The memory of a Cloudflare Worker, where the heap's limit cannot be asked for. */
const SMALLEST_HEAP = 128 * MIB;

/** A body or a reply below this size is not worth counting. Sockets bound how many there can be. */
export const COUNTED_FROM_BYTES = 64 * 1024;

/** Servers in one process share one heap, and so this. */
export const memory = new Shares();

let defaultLimit: number | undefined;

function limitOf({ maxHeldBytes }: Limits): number {
  if (maxHeldBytes !== undefined) return maxHeldBytes;
  const heap = () => globalThis.process?.getBuiltinModule?.("node:v8")?.getHeapStatistics().heap_size_limit;
  return (defaultLimit ??= Math.floor(Math.max(heap() ?? 0, SMALLEST_HEAP) * SHARE_OF_HEAP));
}

/** Why `holder` cannot be given `bytes` more, if it cannot. Nothing is counted: `memory.take` does that. */
export function noRoom(holder: Holder, bytes: number, limits: Limits): ProtocolError | undefined {
  // Most servers never get past this, and so never load node:v8.
  if (memory.total + bytes <= (limits.maxHeldBytes ?? SMALLEST_HEAP * SHARE_OF_HEAP)) return undefined;
  const limit = limitOf(limits);
  if (memory.hasRoom(holder, bytes, limit)) return undefined;
  if (bytes <= limit) return busy("The server holds too much for its callers. This did not run; try again shortly.");
  const message =
    `The message would take about ${Math.ceil(bytes / MIB)} MiB of memory, and the limit is ` +
    `${Math.floor(limit / MIB)} MiB. Send fewer values at a time.`;
  return new ProtocolError(ErrorCode.invalidRequest, message, { status: 413 });
}

/** The length of the large results that have been encoded since a reply was last counted. */
export const uncounted = { characters: 0 };

/**
 * Counts a large reply until the returned function is called, or gives nothing if its caller is already past the limit.
 * So one reply may take a caller past it, and that caller's next calls are refused before they run.
 */
export function holdReply(holder: Holder, text: string, limits: Limits): (() => void) | undefined {
  uncounted.characters = 0;
  return noRoom(holder, 0, limits) ? undefined : memory.take(holder, text.length * 2);
}
