/** A key as a heading: `placedAt` and `placed_at` are "Placed at", and `orderId` is "Order ID". */
export function headingOf(key: string): string {
  const words = key
    .replaceAll(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, " ")
    .split(/[\s_]+/)
    .filter(Boolean)
    .map((word) => {
      if (/^(?:id|url|uri|uuid|sku)$/i.test(word)) return word.toUpperCase();
      return /^\p{Lu}\P{Lu}*$/u.test(word) ? word.toLowerCase() : word;
    });
  return words.join(" ").replace(/^./u, (first) => first.toUpperCase()) || key;
}

/** A short doc comment is the heading if it has the key's words, as "Total in EUR" has. Otherwise it follows them. */
export function documentedHeading(key: string, comment: string): string {
  const heading = headingOf(key);
  const words = new Set(comment.toLowerCase().match(/[\p{L}\d]+/gu));
  const isWhole = heading.split(" ").every((word) => words.has(word.toLowerCase()));
  return isWhole ? comment : `${heading} (${comment})`;
}
