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
  function rankOf({ name, about = "" }: Item): number {
    const nameWords = wordsOf(name);
    const nameJoined = nameWords.replaceAll(" ", "");
    const isInName = (word: string) => nameJoined.includes(word) || name.includes(word);
    const ranks = [
      () => name === typed,
      () => nameJoined === joined,
      () => words.every((word) => ` ${nameWords} `.includes(` ${word} `)),
      () => words.every((word) => ` ${nameWords}`.includes(` ${word}`)),
      () => words.every(isInName),
      () => words.every((word) => isInName(word) || about.toLowerCase().includes(word)),
    ];
    return ranks.findIndex((holds) => holds());
  }
  return items
    .map((item) => ({ item, rank: rankOf(item) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.item.name.length - b.item.name.length)
    .map(({ item }) => item);
}
