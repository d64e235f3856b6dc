/** Measures JSON text before it is parsed, since parsing builds every level and every value in memory. */

const QUOTE = 0x22;
const BACKSLASH = 0x5c;

// What V8 needs for each part, once as it is parsed and once more as a function's argument. `{}` has only two
// characters, so a message's length alone can understate its weight fiftyfold.
const CHARACTER_BYTES = 2;
export const CONTAINER_BYTES = 128;
export const VALUE_BYTES = 24;
const KEY_BYTES = 16;

/** About how many bytes of memory the values in `text` will take, or Infinity if they nest deeper than `maxDepth`. */
export function weighJson(text: string, maxDepth = Infinity): number {
  let weight = text.length * CHARACTER_BYTES;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === 0x2c) weight += VALUE_BYTES;
    else if (code <= 0x39) continue;
    else if (code === 0x3a) weight += KEY_BYTES;
    else if (code === 0x7d || code === 0x5d) depth--;
    else if (code === 0x7b || code === 0x5b) {
      if (++depth > maxDepth) return Infinity;
      weight += CONTAINER_BYTES;
    }
  }
  return weight;
}

/** Whether JSON text nests too deeply. Ask before parsing it. */
export function nestsDeeperThan(text: string, limit: number): boolean {
  return weighJson(text, limit) === Infinity;
}

/** Where the JSON string that opens at `start` is closed. */
export function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
