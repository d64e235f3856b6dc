import { expect, test } from "vitest";
import { TransientMap } from "./transient-map.js";

test("keeps its entries, in order, while thousands come and go", () => {
  const map = new TransientMap<number, string>();
  for (let n = 0; n < 5000; n++) {
    map.set(n, `#${n}`);
    if (n % 1000 !== 0) expect([map.delete(n), map.delete(n), map.has(n)]).toEqual([true, false, false]);
  }
  expect([...map.values()]).toEqual(["#0", "#1000", "#2000", "#3000", "#4000"]);
});

test("can be emptied while it is iterated", () => {
  const map = new TransientMap<number, true>();
  for (let n = 0; n < 5000; n++) map.set(n, true);
  for (const key of map.keys()) map.delete(key);
  expect(map.size).toBe(0);
});
