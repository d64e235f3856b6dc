import fc from "fast-check";

/** FUZZ_SEED and FUZZ_RUNS turn the short run into a search. */
export const settings = (runs) => ({
  seed: Number(process.env.FUZZ_SEED ?? 2026),
  numRuns: runs * Number(process.env.FUZZ_RUNS ?? 1),
});

// oxfmt-ignore
const PIECES = [
  "", "/", "..", ".", "@", ":", "#", "?", "&", "=", ";", " ", "\\", "%", "%00", "\r\n", "\n", "<x-tag>", '"', "'", "$&", "\ud800",
  "\u202e", "__proto__", "constructor", "other.example",
];

/** Short text that means something to a URL, a header, a page or an object. */
export const noise = fc.oneof(fc.constantFrom(...PIECES), fc.string({ unit: "binary", maxLength: 12 }));

/** `good`, changed somewhere inside or at its end. */
export function spliced(good: string) {
  const place = fc.oneof(
    fc.nat(good.length),
    fc.nat(2).map((back) => Math.max(good.length - back, 0)),
  );
  const added = fc.oneof(noise, fc.stringMatching(/^\w$/));
  return fc
    .tuple(place, fc.nat(3), added)
    .map(([at, removed, text]) => good.slice(0, at) + text + good.slice(at + removed));
}

/** `fields` with one of them left out, replaced, or changed somewhere inside. */
export function spoilt(fields: Record<string, string>) {
  return fc.constantFrom(...Object.keys(fields)).chain((name) => {
    const changed = spliced(fields[name]);
    return fc.oneof(fc.constant(undefined), noise, changed, changed).map((value) => ({ ...fields, [name]: value }));
  });
}
