// How a case is timed. `server` is what an interface gives: a way to make requests, and the CPU time that they took.
import { percentile } from "../harness/measure.mjs";

/** A phase ends after this many requests, or sooner once the server has spent this much CPU time on them. */
export const SERVER_WARM_UP = { requests: 10_000, ms: 3000 };
const CASE_WARM_UP = { requests: 3000, ms: 600 };
const TIMED = { requests: 1500, ms: 150 };
const BATCH = 100;

/** Gives the CPU time of one request, in microseconds. */
export async function repeat(run, { request, cpuMs }, { requests, ms = Infinity }) {
  const before = cpuMs();
  let done = 0;
  let used = 0;
  for (; done < requests && used < ms; used = cpuMs() - before) {
    for (const end = Math.min(done + BATCH, requests); done < end; done++) await run(request);
  }
  return (used * 1000) / done;
}

export async function smallCostUs(run, server) {
  await repeat(run, server, CASE_WARM_UP);
  await server.startProfile?.();
  return repeat(run, server, TIMED);
}

/** The mean of two requests at the full size, after one at a tenth of it. */
export async function largeCostMs({ tenth, full }, server) {
  await tenth(server.request);
  await server.startProfile?.();
  return (await repeat(full, server, { requests: 2 })) / 1000;
}

/** As `largeCostMs`, in a fresh process, with the time at a tenth and the rise of the peak memory at each size. */
export async function growth(runs, server, firstRequest) {
  await firstRequest(server.request);
  const idleMb = server.peakMb();
  await runs.tenth(server.request);
  const tenthMb = server.peakMb() - idleMb;
  const tenthMs = (await repeat(runs.tenth, server, { requests: 3 })) / 1000;
  await server.startProfile?.();
  await runs.full(server.request);
  const mb = server.peakMb() - idleMb;
  return { ms: (await repeat(runs.full, server, { requests: 2 })) / 1000, tenthMs, mb, tenthMb };
}

/**
 * Times several `[run, server, requests]` in turn, round after round, so that a busy machine slows all alike. Gives the
 * median CPU time of each in microseconds, and its median ratio to the first. The first `warmUp` rounds do not count.
 */
export async function sideBySide(contenders, { warmUp, rounds }) {
  const counted = [];
  for (let round = -warmUp; round < rounds; round++) {
    const costs = [];
    for (const [run, server, requests] of contenders) costs.push(await repeat(run, server, { requests }));
    if (round >= 0) counted.push(costs);
  }
  const median = (value) => percentile(counted.map(value), 0.5);
  return contenders.map((_, index) => ({
    us: median((costs) => costs[index]),
    ratio: median((costs) => costs[index] / costs[0]),
  }));
}
