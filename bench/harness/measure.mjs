// One sample of one trial, from a fresh process.
import assert from "node:assert/strict";
import { initialize, openClient } from "./client.mjs";
import { commandFor } from "./programs.mjs";
import { withServer } from "./server-process.mjs";
import { signIn } from "./sign-in.mjs";
import { cpuMs, ownCpuMs, peakMb } from "./usage.mjs";

/** The value below which the given share of `values` lies. */
export const percentile = (values, share) => Float64Array.from(values).sort()[Math.floor(values.length * share)];

/** Keeps `inFlight` requests going for `ms`, and returns the latency of each in milliseconds. */
async function drive(call, inFlight, ms) {
  const latencies = [];
  const startedAt = performance.now();
  async function lane() {
    let now = performance.now();
    do {
      const sentAt = now;
      await call();
      now = performance.now();
      latencies.push(now - sentAt);
    } while (now - startedAt < ms);
  }
  await Promise.all(Array.from({ length: inFlight }, lane));
  return latencies;
}

/** Counted in requests and in the server's CPU time, so that a busy machine does not cut it short. */
async function warmUp(usedMs, call, inFlight, { minWarmUpMs, maxWarmUpMs, warmUpRequests }) {
  // Some servers leave work for their first request, which should not use up the warm-up.
  await call();
  const before = usedMs();
  let requests = 0;
  while (usedMs() - before < (requests < warmUpRequests ? maxWarmUpMs : minWarmUpMs)) {
    requests += (await drive(call, inFlight, 150)).length;
  }
}

async function load(server, trial, { workloads, pace, issuer, profile }) {
  if (trial.token) {
    await assert.rejects(initialize(server.channel), /401/, "The server let in a request without a token.");
    server.channel.headers.authorization = `Bearer ${await (trial.token === "jwt" ? issuer.sign : signIn)(server.url)}`;
  }
  // A gateway's child process is its upstream, which is not counted.
  const usedMs = () => (trial.upstream ? ownCpuMs : cpuMs)(server.pid);
  const call = await openClient(server.channel, workloads[trial.workload], trial.revision);
  await warmUp(usedMs, call, trial.inFlight, { ...pace, maxWarmUpMs: pace.maxWarmUpMs * (trial.warmUpFactor ?? 1) });
  if (profile) await server.ask("profile");

  const before = usedMs();
  const latencies = await drive(call, trial.inFlight, pace.timedMs);
  return {
    cpuUs: ((usedMs() - before) * 1000) / latencies.length,
    p50Us: percentile(latencies, 0.5) * 1000,
    p99Us: percentile(latencies, 0.99) * 1000,
    peakMb: peakMb(server.pid),
  };
}

async function start(server, trial, { workloads }) {
  const list = await openClient(server.channel, workloads.list, trial.revision);
  await list();
  return { wallMs: performance.now() - server.startedAt, cpuMs: cpuMs(server.pid), peakMb: peakMb(server.pid) };
}

async function sessions(server, trial, { pace }) {
  async function openSessions() {
    for (let n = 0; n < pace.sessions; n++) await initialize(server.channel, trial.revision);
    return server.ask("heapBytes");
  }
  // The first batch pays for compiled code and whatever else is allocated once.
  const before = await openSessions();
  return { sessionKb: Math.max((await openSessions()) - before, 0) / 1024 / pace.sessions };
}

const kinds = { load, start, sessions };

/** A gateway's upstream on HTTP is a fresh process too. One on stdio is started by the gateway. */
export function measure(trial, setup) {
  if (!trial.upstream) return measureServer(trial, setup);
  const upstream = { ...trial.upstream, ...commandFor(trial.upstream), inFlight: 1 };
  if (upstream.transport === "stdio") return measureServer(trial, setup, { BENCH_UPSTREAM_FILE: upstream.args[0] });
  return withServer(upstream, ({ url }) => measureServer(trial, setup, { BENCH_UPSTREAM_URL: url }));
}

function measureServer(trial, setup, upstreamEnv) {
  const { profile, issuer } = setup;
  const weighed = trial.kind === "sessions";
  const command = commandFor(trial);
  const env = {
    ...command.env,
    ...upstreamEnv,
    BENCH_ISSUER: issuer.url,
    BENCH_SESSIONS: weighed ? "1" : undefined,
    BENCH_PROFILE: profile,
  };
  return withServer({ ...trial, ...command, env, probed: profile || weighed }, async (server) => {
    server.channel.headers.accept = trial.accept ?? "application/json, text/event-stream";
    const sample = await kinds[trial.kind](server, trial, setup);
    return profile ? { ...sample, profile: await server.ask("profile") } : sample;
  });
}
