/** The types of a tool's call, as those of its function give them. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import type { AnyFunction, Audio, Context, Image, ResourceLink, ToolResult } from "../../index.js";

/**
 * Stands for a parameter, or a key of a destructured one, that the server fills by name. Nothing is sent for it.
 * @example
 * await client.call(cancelOrder, provided, provided, "A-1001"); // cancelOrder(db, actor, orderId)
 */
export const provided = Symbol.for("plainmcp.provided") as never;

/** A function's parameters without those of type `Context` and `AbortSignal`. */
export type SentArguments<All extends unknown[]> = All extends []
  ? []
  : All extends [infer First, ...infer Rest]
    ? IsInjected<First> extends true
      ? SentArguments<Rest>
      : [First, ...SentArguments<Rest>]
    : number extends All["length"]
      ? All
      : All extends [(infer First)?, ...infer Rest]
        ? IsInjected<First> extends true
          ? SentArguments<Rest>
          : [First?, ...SentArguments<Rest>]
        : All;

export type IsInjected<Value> = 0 extends 1 & Value
  ? false
  : [NonNullable<Value>] extends [Context | AbortSignal]
    ? true
    : false;

/** What a function's return value stands for: a neverthrow `Result`'s value, or a generator's result or else its yields. */
export type Unwrapped<Value> = 0 extends 1 & Value
  ? Value
  : Value extends { isErr(): boolean; _unsafeUnwrap(): infer Inner }
    ? Inner
    : Value extends Iterator<infer Item, infer Last> | AsyncIterator<infer Item, infer Last>
      ? unknown extends Last
        ? Item[]
        : [Last] extends [void]
          ? Item[]
          : Last
      : Value;

/** What `client.call` gives for a function's result. Content gives the whole MCP result, and raw bytes their text. */
export type CallValue<Value> = 0 extends 1 & Value
  ? Value
  : [
        Extract<
          Value extends readonly (infer Item)[] ? Item : Value,
          Image | Audio | File | ResourceLink | ToolResult<unknown>
        >,
      ] extends [never]
    ? [Value] extends [never]
      ? never
      : [Value] extends [Uint8Array]
        ? "__plainmcp" extends keyof Value
          ? Value
          : string
        : Received<Value>
    : CallToolResult;

/** A value after its trip: it has no methods, and one with a `toJSON` is what that returned. */
export type Received<Value> = Value extends string | number | boolean | bigint | Date | URL | Uint8Array
  ? Value
  : Value extends { toJSON(): infer Json }
    ? Json
    : Value extends ReadonlyMap<infer Key, infer Inner>
      ? Map<Key, Received<Inner>>
      : Value extends ReadonlySet<infer Item>
        ? Set<Received<Item>>
        : Value extends readonly unknown[]
          ? { [Index in keyof Value]: Received<Value[Index]> }
          : Value extends object
            ? { [Key in keyof Value as IsMethod<Value[Key]> extends true ? never : Key]: Received<Value[Key]> }
            : Value;

export type IsMethod<Value> = 0 extends 1 & Value ? false : [Value] extends [AnyFunction] ? true : false;
