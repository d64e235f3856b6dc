import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { excerpt } from "./excerpt.js";
import { Recorder } from "./recorder.js";

const OVERVIEW = { name: "shop", version: "1", tools: [], recordsValues: true };
const call = (fields = {}, key = 0) => ({
  kind: "call",
  key,
  call: { tool: "quote", startedAt: Date.now(), durationMs: 1, outcome: "ok", ...fields },
});
const reportOf = (recorder, query = {}, overview = OVERVIEW) => recorder.report(new URLSearchParams(query), overview);

afterEach(() => void vi.useRealTimers());

test("percentiles are within 5% of the exact ones", () => {
  const durations = fc.array(fc.double({ min: 0.001, max: 3_000_000, noNaN: true }), {
    minLength: 1,
    maxLength: 300,
    size: "max",
  });
  const property = fc.property(durations, (all) => {
    const recorder = new Recorder();
    for (const durationMs of all) recorder.add(call({ durationMs }));
    const sorted = all.toSorted((a, b) => a - b);
    for (const percent of [50, 95, 99]) {
      const exact = sorted[Math.ceil((all.length * percent) / 100) - 1];
      expect(Math.abs(reportOf(recorder).total[`p${percent}`] / exact - 1)).toBeLessThan(0.05);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a plot holds each stretch of its range, and nothing from a lap before", () => {
  vi.useFakeTimers({ now: 1_800_000_000_000 });
  const recorder = new Recorder();
  const busy = (query) => reportOf(recorder, query).points.filter(({ calls }) => calls > 0);
  recorder.add(call({ durationMs: 4 }));
  recorder.add(call({ durationMs: 8, outcome: "exception" }));
  vi.advanceTimersByTime(20_000);
  recorder.add(call({ tool: "other", outcome: "cancelled" }));

  expect(busy({})).toMatchObject([
    { at: 1_800_000_000_000, calls: 2, errors: 1, p99: 8 },
    { at: 1_800_000_020_000, calls: 1, errors: 0, p99: 1 },
  ]);
  expect(busy({ tool: "other" })).toHaveLength(1);
  vi.advanceTimersByTime(290_000);
  expect(busy({})).toMatchObject([{ calls: 1 }]);
  vi.advanceTimersByTime(600_000);
  expect(busy({})).toEqual([]);
  expect(busy({ range: "1h" })).toMatchObject([{ calls: 3 }]);
  expect(busy({ range: "constructor", tool: "absent" })).toEqual([]);
});

test("a cursor gets only what is new, and another process's gets everything", () => {
  const recorder = new Recorder();
  recorder.add(call());
  const { cursor } = reportOf(recorder);
  recorder.add(call({ tool: "other" }));

  expect(reportOf(recorder, { cursor })).toMatchObject({
    fresh: false,
    overview: undefined,
    calls: [{ id: 2 }],
    tools: [{ name: "other" }],
  });
  expect(reportOf(recorder, { cursor }, { ...OVERVIEW }).overview).toEqual(OVERVIEW);
  expect(reportOf(recorder, { cursor: "elsewhere.2.1" })).toMatchObject({ fresh: true, calls: [{ id: 1 }, { id: 2 }] });
});

test("the history is bounded by count and by size, and the figures go on", () => {
  for (const [limits, kept] of [
    [{ maxCalls: 3 }, 3],
    [{ maxBytes: 100_000 }, 4],
    [{ maxCalls: 0 }, 0],
  ]) {
    const recorder = new Recorder(limits);
    for (let made = 0; made < 50; made++) recorder.add(call({ values: "x".repeat(10_000) }));
    const { calls, dropped, total } = reportOf(recorder);
    expect([calls.length, dropped.other, total.calls]).toEqual([kept, 50 - kept, 50]);
  }
});

test("a flood of failures, of successes or of open calls leaves the others their share", () => {
  const kinds = [{ outcome: "error" }, { outcome: "ok" }, { outcome: "running", durationMs: undefined }];
  for (const limits of [{ maxCalls: 100 }, { maxBytes: 60_000 }]) {
    for (const flood of kinds) {
      const recorder = new Recorder(limits);
      let key = 0;
      for (const kind of [...kinds, flood]) for (let made = 0; made < 200; made++) recorder.add(call(kind, ++key));
      const { calls } = reportOf(recorder);
      const kept = kinds.map(({ outcome }) => calls.filter((each) => each.outcome === outcome).length);
      expect(kept).toEqual([60, 20, 20].map((share) => expect.closeTo(share, -0.5)));
    }
  }
});

test("tools that come and go push out the idlest", () => {
  const recorder = new Recorder();
  for (let made = 0; made < 5010; made++) for (const tool of [`tool${made}`, "steady"]) recorder.add(call({ tool }));
  const { tools } = reportOf(recorder);
  expect(tools).toHaveLength(5000);
  expect(tools.find(({ name }) => name === "steady").calls).toBe(5010);
});

test("an excerpt of a small value is the value, and of any other is small", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 3 }), (value) => JSON.stringify(excerpt(value)) === JSON.stringify(value)),
    { seed: 1 },
  );
  const cycle = { self: {} };
  cycle.self = cycle;
  const long = "x".repeat(1_000_000);
  for (const large of [
    long,
    { [long]: 1 },
    Array(100_000).fill(-1.2345678901234567e-100),
    Array(5000).fill([[], long]),
    cycle,
  ]) {
    expect(JSON.stringify(excerpt(large)).length).toBeLessThan(30_000);
    expect(JSON.stringify(excerpt(large))).toContain("…");
  }
});

test("no member of an excerpt pushes out another", () => {
  const long = "x".repeat(20_000);
  const copy = excerpt({
    a: long,
    rows: Array(5000).fill("row"),
    b: { c: long, d: 4 },
    list: [long, "last"],
    e: "five",
  });
  expect(copy).toMatchObject({
    a: expect.stringMatching(/^x{1000,}…$/),
    b: { d: 4 },
    list: [expect.any(String), "last"],
    e: "five",
  });
  expect(Object.keys(copy)).toEqual(["a", "rows", "b", "list", "e"]);
});
