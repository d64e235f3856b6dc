import { endOfString } from "./weight.js";

/** Only text that matches this needs marking. V8 skips eight times faster when the first digits are spelt out. */
export const MANY_DIGITS = /\d\d\d\d\d\d\d\d\d{14}/;
/** From 10²¹ up, with more than the twelve significant digits that a quantity such as 6.02214076e23 may have. */
const LONG_INTEGER = /(?<![\d.]|[eE][+-]?)(?=\d{22})\d{12}0*[1-9]\d*(?![\d.eE])/g;

/**
 * Rewrites JSON text so that an integer of 22 digits or more that would lose digits reads as Infinity, which no argument
 * may be. Once parsed, 1000000000000000000001 could not be told from 1e21. Shorter ones are known by their size.
 */
export function markLongIntegers(text: string): string {
  let quote = text.indexOf('"');
  let stringEnd = -1;
  return text.replace(LONG_INTEGER, (digits, at: number) => {
    for (; quote >= 0 && quote < at; quote = text.indexOf('"', stringEnd + 1)) stringEnd = endOfString(text, quote);
    return at < stringEnd || digits[0] === "0" ? digits : "1e999";
  });
}
