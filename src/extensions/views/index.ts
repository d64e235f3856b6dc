/** `plainmcp/view`: what a view's own code imports. It runs in the browser. */
import type { CallValue, Received, SentArguments, Unwrapped } from "../../client/typed/types.js";
import type { AnyFunction, ContentBlock, ParametersOf, ResultOf } from "../../index.js";

export { provided } from "../../client/typed/types.js";

/**
 * The props of a view's component.
 * @template Fn The function whose result it shows.
 * @template Tools The functions that it calls, by the names of their tools.
 * @example
 * export default function SeatMap({ result, call }: ViewProps<typeof seatMap, { book: typeof book }>) {
 *   return result.seats.map((seat) => <button onClick={() => call("book", seat.id)}>{seat.id}</button>);
 * }
 */
export interface ViewProps<Fn extends AnyFunction, Tools = unknown> {
  /** What the function returned, as its type has cut it. A `Date`, `URL`, `bigint`, `Map` or `Set` arrives as one. */
  result: ViewValue<Fn>;
  /** The arguments that the tool was called with, as JSON. */
  args: Record<string, unknown>;
  /** The result's text, images and other blocks. */
  content: ContentBlock[];
  call: ViewCall<Tools>;
  host: ViewHost;
}

/** What a view gets for a function's result. For a `ToolResult<T>`, that is the `T`. */
export type ViewValue<Fn> = unknown extends ResultOf<Fn> ? ResultOf<Fn> : Received<ResultOf<Fn>>;

/** What `call` gives for a function's result. Content, or a `ToolResult`, gives the whole MCP result. */
export type CallResult<Fn> = Fn extends (...args: never[]) => infer Value
  ? CallValue<Unwrapped<Awaited<Value>>>
  : never;

/**
 * Calls a tool of the view's server with its function's arguments, and gives the function's value. A failed call
 * rejects with the message that a model would get. The name must stand in the view's code as a string.
 * @example
 * const booking = await call<typeof book>("book", "12A");
 */
export interface ViewCall<Tools = unknown> {
  <Name extends keyof Tools & string>(
    name: Name,
    ...args: SentArguments<ParametersOf<Tools[Name]>>
  ): Promise<CallResult<Tools[Name]>>;
  <Fn extends AnyFunction = never>(
    name: [Fn] extends [never] ? never : string,
    ...args: SentArguments<ParametersOf<Fn>>
  ): Promise<CallResult<Fn>>;
}

/** The chat that shows a view. The component is rendered again when any of this changes. */
export interface ViewHost {
  theme: "light" | "dark";
  /** Such as `"en-GB"`, if the host says. */
  locale: string | undefined;
  /** Such as `"Europe/Oslo"`, if the host says. */
  timeZone: string | undefined;
  /** Asks the host to open a page, which a view's own links cannot. */
  openLink(this: void, url: string | URL): Promise<void>;
  /** Sends a message in the chat, as if the user had typed it. */
  sendMessage(this: void, text: string): Promise<void>;
  /** Tells the model what the user has done in the view. It replaces the last such text, and starts no reply. */
  updateModelContext(this: void, text: string): Promise<void>;
}
