import type { MaybePromise } from "../../protocol/maybe-async.js";
import type { CustomSchema } from "../../schema/custom.js";
import type { Audio, Image, ResourceLink, ToolResult } from "./content.js";
import type { ComponentOptions } from "./options.js";
import type { View } from "./view-options.js";

/**
 * An extension adds an option of its own by augmenting this interface.
 * @template Args The function's parameters.
 * @template Value The value that its result stands for.
 */
export interface ToolOptions<Args extends unknown[] = never[], Value = never> extends ComponentOptions {
  /** It changes nothing. */
  readOnly?: boolean;
  /** It may delete or overwrite. */
  destructive?: boolean;
  /** Calling it again with the same arguments has no further effect. */
  idempotent?: boolean;
  /** It reaches beyond this system, as a web search does. */
  openWorld?: boolean;
  /** A Standard Schema or JSON Schema for all the arguments. The first parameter gets what it parses. */
  input?: CustomSchema;
  /** A Standard Schema or JSON Schema in place of the return type. `false` advertises none, and still cuts the result. */
  output?: CustomSchema | false;
  /**
   * Writes the text block, in place of the JSON. It gets the result as its type has cut it.
   * @example
   * server.tool(listOrders, { text: (orders) => orders.map((order) => order.id).join("\n") });
   */
  text?(this: void, result: Value): string;
  /** Puts the properties of this object parameter at the top level of the arguments. `true` is for the only such parameter. */
  spread?: string | boolean;
  /** Runs it at most once for each key, and gives duplicates its result. `true` adds an `idempotencyKey` argument. */
  once?: boolean | OnceOptions<Args>;
  /** Runs it in the background for clients that have the tasks extension. For others it is an ordinary call. */
  task?: boolean | TaskOptions<Args>;
  /**
   * Shows the result in the chat, as a table, a chart or a component of your own. Other clients get the ordinary result.
   * @example
   * server.tool(sales, { view: { chart: "line", x: "day", y: "total" } });
   * server.tool(seatMap, { view: () => import("./seat-map.js") });
   */
  view?: View<Value> | false;
  /** Who may call it: the model, the server's views, or by default both. `["app"]` keeps it from the model. */
  visibility?: readonly ("model" | "app")[];
}

/** The value that a function's return type stands for: what is inside a promise, a `Result`, a generator or a `ToolResult`. */
export type ResultValue<Returned> = unknown extends Returned
  ? Returned
  : Returned extends PromiseLike<infer Value> | ToolResult<infer Value>
    ? ResultValue<Value>
    : Returned extends { _unsafeUnwrapErr: unknown }
      ? ResultValue<Returned[keyof Returned & "value"]>
      : Returned extends AsyncIterator<infer Item, infer Value, never>
        ? GeneratorValue<Item, Value>
        : Returned extends AsyncIterable<infer Item>
          ? Item[]
          : Returned extends Iterator<infer Item, infer Value, never>
            ? GeneratorValue<Item, Value>
            : "stack" extends keyof Returned
              ? Exclude<Returned, Error>
              : Exclude<Returned, Image | Audio | File | ResourceLink>;

/** What a generator returns or, if that is nothing, the list of its yields. */
export type GeneratorValue<Item, Value> = unknown extends Value
  ? Item[]
  : [Value] extends [void]
    ? Item[]
    : ResultValue<Value>;

export interface OnceOptions<Args extends unknown[] = never[]> {
  /** Makes the key, which holds for all callers, from the function's own parameters. Without it, as `once: true`. */
  key?(...args: Args): MaybePromise<string | number | bigint>;
  /** How long a result is kept for later duplicates. Default seven days. */
  ttlMs?: number;
}

export interface TaskOptions<Args extends unknown[] = never[]> {
  /** Refuse a client that does not have the tasks extension, instead of making it wait. */
  required?: boolean;
  /**
   * Runs within the request, before there is a task, to refuse the call or to ask the user. A question that it asks
   * with a `key` is not put again when the function asks it.
   */
  before?(...args: Args): unknown;
}
