import { useMemo, useState } from "preact/hooks";
import type { ToolFigures } from "../report.js";
import { filterItems } from "./filter.js";
import { count, plural } from "./format.js";
import { linkTo, type Selection } from "./navigation.js";
import { Empty, useFirst } from "./parts.js";

const HEADINGS = { tool: "Tools", resource: "Resources", template: "Templates", prompt: "Prompts" };

export interface SidebarItem extends Selection {
  /** More text for the filter to search, such as its description. */
  about?: string;
  findings?: number;
}

interface Props {
  items: SidebarItem[];
  figures: Map<string, ToolFigures>;
  selected: Selection | undefined;
}

export function Sidebar({ items, figures, selected }: Props) {
  const [filter, setFilter] = useState("");
  const matching = useMemo(() => filterItems(items, filter), [items, filter]);
  const [best] = matching;
  const kinds = [...new Set(matching.map(({ kind }) => kind))];
  const hasOnlyTools = items.every(({ kind }) => kind === "tool");
  return (
    <nav aria-label="Server" onKeyDown={moveFocus}>
      <a class="home" href={linkTo(undefined)} aria-current={selected === undefined ? "page" : undefined}>
        Overview
      </a>
      <input
        type="search"
        aria-label="Filter"
        aria-keyshortcuts="/"
        placeholder={`Filter ${plural(items.length, hasOnlyTools ? "tool" : "item")}`}
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
        onKeyDown={({ key }) => key === "Enter" && best && location.assign(linkTo(best.name, best.kind))}
      />
      <div class="list">
        {!best && <Empty>{filter.trim() ? "Nothing matches." : "No tools."}</Empty>}
        {kinds.map((kind) => (
          <Group
            key={kind}
            heading={hasOnlyTools ? undefined : HEADINGS[kind]}
            items={matching.filter((item) => item.kind === kind)}
            figures={figures}
            selected={selected}
          />
        ))}
      </div>
    </nav>
  );
}

/** The items of one kind. They are one stop for Tab, and the arrow keys move among them. */
function Group({ heading, items, figures, selected }: Props & { heading: string | undefined }) {
  // A long list of one kind must leave the other kinds within reach.
  const [shown, more] = useFirst(items, heading ? 50 : 200);
  const current = shown.find(({ kind, name }) => kind === selected?.kind && name === selected.name);
  return (
    <>
      {heading && <h3>{heading}</h3>}
      {shown.map((item) => (
        <a
          key={item.name}
          href={linkTo(item.name, item.kind)}
          tabIndex={item === (current ?? shown[0]) ? 0 : -1}
          aria-current={item === current ? "page" : undefined}
        >
          <span class="name">{item.name.split(/(?<=\/)/).map((part, index) => [index > 0 && <wbr />, part])}</span>
          {!!item.findings && <span class="flag" role="img" aria-label={plural(item.findings, "finding")} />}
          {item.kind === "tool" && figures.has(item.name) && (
            <span class="muted">{count(figures.get(item.name)!.calls)}</span>
          )}
        </a>
      ))}
      {more}
    </>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("a, input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}
