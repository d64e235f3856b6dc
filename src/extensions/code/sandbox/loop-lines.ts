/** QuickJS notes no line for a loop, so it would put an interruption there on the last line that it did note. */
import { parse } from "sucrase/dist/esm/parser/index.js";
import { TokenType } from "sucrase/dist/esm/parser/tokenizer/types.js";

/** It reads a property, for which the engine notes a line, and can stand before a loop wherever a loop can stand. */
const MARK = 'if ("".length); else ';

const LOOPS = new Set([TokenType._for, TokenType._while, TokenType._do]);
const OPENING = new Set([TokenType.braceL, TokenType.dollarBraceL]);
const BEFORE_LABEL = new Set([TokenType.semi, TokenType.braceL, TokenType.braceR, TokenType.parenR]);

/** JavaScript that does the same as `code`, on the same lines, and in which the engine knows the line of each loop. */
export function withLoopLines(code: string): string {
  const { tokens } = parse(code, false, false, false);
  const typeAt = (index: number) => tokens[index]?.type ?? TokenType.eof;
  const starts: number[] = [];
  /** For each open brace, whether it begins the body of a `do`. */
  const braces: boolean[] = [];
  let isAfterDoBody = false;
  for (const [index, { type, start }] of tokens.entries()) {
    // Without braces, the `while` that ends a `do` cannot be told from one that begins a loop.
    if (type === TokenType._do && typeAt(index + 1) !== TokenType.braceL) return code;
    if (LOOPS.has(type) && !isAfterDoBody) {
      // Nothing may come between a label and its loop.
      if (typeAt(index - 1) !== TokenType.colon) starts.push(start);
      else if (typeAt(index - 2) === TokenType.name && BEFORE_LABEL.has(typeAt(index - 3)))
        starts.push(tokens[index - 2]!.start);
    }
    if (OPENING.has(type)) braces.push(typeAt(index - 1) === TokenType._do);
    isAfterDoBody = type === TokenType.braceR && braces.pop() === true;
  }
  return [0, ...starts].map((start, index) => code.slice(start, starts[index])).join(MARK);
}
