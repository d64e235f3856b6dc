import { useEffect, useMemo, useState } from "preact/hooks";

const KINDS = ["tool", "resource", "template", "prompt"] as const;

/** What the main pane shows. */
export interface Selection {
  kind: (typeof KINDS)[number];
  /** A name, a URI or a URI template. */
  name: string;
}

/** With no name, it leads to the overview. */
export function linkTo(name: string | undefined, kind: Selection["kind"] = "tool"): string {
  return name === undefined ? "#" : `#${new URLSearchParams({ [kind]: name })}`;
}

/** What the address names, if anything. It is the same object until the address changes. */
export function useSelection(): Selection | undefined {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    addEventListener("hashchange", () => setHash(location.hash));
    // It may have changed before this effect ran.
    setHash(location.hash);
  }, []);
  return useMemo(() => {
    const query = new URLSearchParams(hash.slice(1));
    const kind = KINDS.find((each) => query.has(each));
    return kind && { kind, name: query.get(kind)! };
  }, [hash]);
}

/** Relative to the page, so that it holds behind a proxy that adds a prefix. */
export function urlOf(resource: string): string {
  return `${location.pathname.replace(/\/$/, "")}/${resource}`;
}
