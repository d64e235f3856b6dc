import { useEffect, useId, useState } from "preact/hooks";

const TYPING_PAUSE_MS = 100;

/** What the server suggests for an argument, or why it suggests nothing. */
export type Suggest = (
  name: string,
  typed: string,
  signal: AbortSignal,
) => Promise<{ values: string[]; error?: string }>;

/**
 * Lists suggestions below a text control. A `datalist` would hide the suggestions that do not hold what was typed.
 * @returns The control's attributes, and the list to put after it.
 */
export function useSuggestions(
  suggest: Suggest | undefined,
  name: string,
  text: string,
  pick: (value: string) => void,
) {
  const id = useId();
  const [isFocused, setFocused] = useState(false);
  const [closedAt, setClosedAt] = useState<string | undefined>(undefined);
  const [found, setFound] = useState<Awaited<ReturnType<Suggest>>>({ values: [] });
  const [active, setActive] = useState(-1);
  const isWanted = suggest !== undefined && isFocused && closedAt !== text;

  useEffect(() => {
    setActive(-1);
    if (!isWanted) return;
    const outdated = new AbortController();
    const ask = () => suggest(name, text, outdated.signal).then((given) => outdated.signal.aborted || setFound(given));
    const timer = setTimeout(() => void ask(), TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      outdated.abort();
    };
  }, [isWanted, text]);
  useEffect(() => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [active]);

  if (!suggest) return { attributes: {}, list: null };
  const values = isWanted ? found.values : [];
  const isOpen = values.some((value) => value !== text);
  const close = (at: string | undefined) => {
    setClosedAt(at);
    setFound({ values: [] });
  };
  const choose = (value: string) => {
    close(value);
    pick(value);
  };

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!isOpen) return step === 1 ? setClosedAt(undefined) : undefined;
    if (step) setActive((step > 0 ? active + 1 : Math.max(active, 0) - 1 + values.length) % values.length);
    else if (event.key === "Enter" && values[active] !== undefined) choose(values[active]);
    else if (event.key === "Escape" || event.key === "Enter") return close(text);
    else return;
    event.preventDefault();
  }

  const attributes = {
    "aria-autocomplete": "list" as const,
    "aria-controls": id,
    "aria-activedescendant": isOpen && active >= 0 ? `${id}-${active}` : undefined,
    onKeyDown,
    onFocus: () => setFocused(true),
    onBlur() {
      setFocused(false);
      close(undefined);
    },
  };
  const list = isOpen ? (
    // The control keeps the focus while the pointer picks.
    <ul id={id} role="listbox" aria-label="Suggestions" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
      {values.map((value, index) => (
        <li id={`${id}-${index}`} role="option" aria-selected={index === active} onClick={() => choose(value)}>
          {value}
        </li>
      ))}
    </ul>
  ) : (
    isWanted && found.error && <small class="bad">No suggestions: {found.error}</small>
  );
  return { attributes, list };
}
