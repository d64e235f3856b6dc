/** Forms and calls are kept outside the components, so that they outlast a visit to another pane. */
import { useLayoutEffect, useReducer } from "preact/hooks";

const listeners = new Set<() => void>();

/** Says that a form or a call has changed. */
export function changed(): void {
  for (const listener of listeners) listener();
}

/** Draws the component again after each `changed`. */
export function useUpdates(): void {
  const [, update] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => {
    listeners.add(update);
    return () => void listeners.delete(update);
  }, []);
}
