/** The types of a tool's `view` option. The code that serves views is in extensions/views. */
import type { JsonObject } from "../../protocol/messages.js";

/**
 * What a host that has MCP Apps shows for a tool's result.
 * @template Value The value that the function's result stands for.
 */
export type View<Value = never> = "table" | ChartView<Value> | ViewImport | ComponentView;

/** A chart of the result's rows. */
export interface ChartView<Value = never> {
  chart: "line" | "bar";
  /** The key of the values along the bottom: dates, numbers or labels. */
  x: RowKey<Value, unknown>;
  /** The key of the numbers to plot, or one key for each series. */
  y: RowKey<Value, number | bigint> | readonly RowKey<Value, number | bigint>[];
}

/** `() => import("./x.js")`, written in place. The module's default export is a React or Preact component. */
export type ViewImport = () => Promise<{ default: unknown }>;

/** A component, with what it asks of its host. */
export interface ComponentView {
  /** Tells the compiler what this is. It has no value. */
  readonly __plainmcp?: "ComponentView";
  component: ViewImport;
  /** The origins that it may reach, such as `"https://*.example.com"`. By default it reaches none. */
  csp?: {
    /** For `fetch` and WebSockets. */
    connectDomains?: readonly string[];
    /** For images, fonts, media, styles and scripts. */
    resourceDomains?: readonly string[];
    /** For frames inside it. */
    frameDomains?: readonly string[];
  };
  /** The browser's features that it would use, such as `{ clipboardWrite: {} }`. A host may refuse them. */
  permissions?: { [Feature in "camera" | "microphone" | "geolocation" | "clipboardWrite"]?: JsonObject };
  /** Whether the host should draw a border and a background around it. Default true. */
  prefersBorder?: boolean;
}

/** The items of a list, or those of the lists among an object's members. */
export type RowOf<Value> =
  Value extends Iterable<infer Row>
    ? Row
    : {
        [Key in keyof Value]-?: NonNullable<Value[Key]> extends Iterable<infer Row extends object> ? Row : never;
      }[keyof Value];

/** The keys of a result's rows whose values may be a `Kind`. Where the rows have no known type, it is any string. */
export type RowKey<Value, Kind> =
  // Through `infer`, so that the options for one result type still assign to those for a narrower one.
  [Value] extends [infer Known]
    ? [Known] extends [never]
      ? string
      : unknown extends Known
        ? string
        : KeyOfKind<RowOf<NonNullable<Known>>, Kind>
    : never;

export type KeyOfKind<Row, Kind> = unknown extends Row
  ? string
  : Row extends unknown
    ? {
        [Key in keyof Row & string]-?: unknown extends Row[Key]
          ? Key
          : NonNullable<Row[Key]> extends Kind
            ? Key
            : never;
      }[keyof Row & string]
    : never;
