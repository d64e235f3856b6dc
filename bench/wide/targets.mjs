// The figures that have a target. Each is timed beside what it is compared with.
import { percentile } from "../harness/measure.mjs";
import { figure, table } from "../harness/report.mjs";
import { large, small } from "./cases.mjs";
import { repeat, SERVER_WARM_UP, sideBySide } from "./measure.mjs";
import { servers } from "./servers.mjs";

const verdict = (isMet) => (isMet ? "met" : "**missed**");
const withBoth = (one, other, use) => one((first) => other((second) => use(first, second)));

/** The cells after a row's name. A `limit` of `undefined` is a row with no target. */
function compared([base, ours], limit, what, unit = 1) {
  const target = limit ? `within ${limit}x of ${what}: ${verdict(ours.ratio <= limit)}` : `beside ${what}`;
  return [figure(ours.us / unit), figure(base.us / unit), `${ours.ratio.toFixed(2)}x`, target];
}

/** Both cases on the same server. */
const besideCase = (name, baseName, limit, requests) => [
  `${name}, stdio (CPU µs)`,
  () =>
    servers.main.stdio(async (server) => {
      await repeat(small[baseName].run, server, SERVER_WARM_UP);
      const contenders = [
        [small[baseName].run, server, 1000],
        [small[name].run, server, requests],
      ];
      return compared(await sideBySide(contenders, { warmUp: 15, rounds: 21 }), limit, "a plain call");
    }),
];

const besideBare = (name, way) => [
  `${name}, ${way} (CPU ms)`,
  () =>
    withBoth(servers.bare[way], servers.plain[way], async (...both) => {
      const run = large[name].create(large[name].size);
      const contenders = both.map((server) => [run, server, 1]);
      return compared(await sideBySide(contenders, { warmUp: 1, rounds: 5 }), 1.3, "a bare responder", 1000);
    }),
];

function besideFlushes() {
  return withBoth(servers.bare.stdio, servers.main.stdio, async (...both) => {
    const contenders = both.map((server) => [small["`once`, new key"].run, server, 200]);
    return compared(await sideBySide(contenders, { warmUp: 12, rounds: 9 }), undefined, "two bare flushed writes");
  });
}

function signInToken() {
  return withBoth(servers.plain.HTTP, servers.signedIn.HTTP, async (...both) => {
    const contenders = both.map((server) => [small.tool.run, server, 500]);
    return compared(await sideBySide(contenders, { warmUp: 20, rounds: 15 }), 1.1, "a plain call");
  });
}

function warmScript() {
  return servers.scripts.stdio(async ({ request }) => {
    const times = [];
    while (times.length < 1000) {
      const startedAt = performance.now();
      await small["code mode, one call"].run(request);
      times.push(performance.now() - startedAt);
    }
    const ms = percentile(times.slice(500), 0.5);
    return [figure(ms), "", "", `under 3 ms: ${verdict(ms < 3)}`];
  });
}

const rows = [
  besideCase("`once`, new key", "tool", 10, 200),
  ["`once`, new key, against the disk, stdio (CPU µs)", besideFlushes],
  besideCase("task, with polls", "tool", 20, 100),
  besideCase("two provided values", "tool", 1.1, 1000),
  besideCase("two provided values, one async", "async tool", 1.1, 1000),
  besideCase("two provided values, async and generator", "async tool", 1.1, 1000),
  ["`signIn` token, HTTP (CPU µs)", signInToken],
  ["code mode, one call, stdio (wall ms)", warmScript],
  ...Object.keys(large)
    .filter((name) => large[name].hasBare)
    .flatMap((name) => ["stdio", "HTTP"].map((way) => besideBare(name, way))),
];

export async function targetsTable(isSelected) {
  const lines = [];
  for (const [name, measure] of rows) if (isSelected(name)) lines.push([name, ...(await measure())]);
  return lines.length > 0 && table(["Case", "plainmcp", "Beside", "Ratio", "Target"], lines);
}
