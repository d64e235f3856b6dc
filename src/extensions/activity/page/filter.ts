/** The words of a name or a sentence, in lower case, with a space between each two: "getHTTPOrder" is "get http order". */
function wordsOf(text: string): string {
  return text
    .replaceAll(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu, " ")
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .join(" ")
    .toLowerCase();
}

/** The items that hold every word of `query` in their name or in `about`, with the closest names first. */
export function filterItems<Item extends { name: string; about?: string }>(items: Item[], query: string): Item[] {
  const typed = query.trim();
  if (!typed) return items;
  const words = (wordsOf(typed) || typed).split(" ");
  const joined = words.join("");
  /** Lower is closer, and -1 is no match. */
  function rankOf({ name, about = "" }: Item): number {
    const nameWords = wordsOf(name);
    const nameJoined = nameWords.replaceAll(" ", "");
    if (name === typed) return 0;
    if (nameJoined === joined) return 1;
    if (words.every((word) => ` ${nameWords}`.includes(` ${word}`))) return 2;
    const missing = words.filter((word) => !nameJoined.includes(word) && !name.includes(word));
    return missing.every((word) => about.toLowerCase().includes(word)) ? 3 + missing.length : -1;
  }
  return items
    .map((item) => ({ item, rank: rankOf(item) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.item.name.length - b.item.name.length)
    .map(({ item }) => item);
}
