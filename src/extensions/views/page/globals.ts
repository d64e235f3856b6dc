import type { ViewProps } from "../index.js";
import type { PageSettings } from "../settings.js";

export type Props = Omit<ViewProps<() => unknown>, "call"> & {
  call(name: string, ...args: unknown[]): Promise<unknown>;
};

export type Render = (props: Props) => void;

declare global {
  /** The frame's script defines it, and the view's script calls it once with the way to render the view. */
  var plainmcpView: (mount: (root: HTMLElement, settings: PageSettings) => Render) => void;
}
