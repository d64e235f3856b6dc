// Measures plainmcp beside its peers. See docs/benchmarks.md for the method.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { legacy } from "./harness/client.mjs";
import { install } from "./harness/install.mjs";
import { startIssuer } from "./harness/issuer.mjs";
import { measure } from "./harness/measure.mjs";
import { topFunctions } from "./harness/profile.mjs";
import { cacheDir, commandFor, prepare } from "./harness/programs.mjs";
import { label, report } from "./harness/report.mjs";
import { createWorkloads } from "./harness/workloads.mjs";
import { rows, trialsOf } from "./rows.mjs";

const paces = {
  full: { rounds: 3, minWarmUpMs: 400, maxWarmUpMs: 1800, warmUpRequests: 30_000, timedMs: 600, sessions: 10_000 },
  quick: { rounds: 1, minWarmUpMs: 300, maxWarmUpMs: 1000, warmUpRequests: 20_000, timedMs: 400, sessions: 500 },
};

const program = new Command("npm run bench --")
  .argument("[rows...]", `row names, or parts of them: ${rows.map((row) => row.name).join(", ")}`)
  .option("--only <contenders>", "a comma-separated list, such as plainmcp,floor", (list) => list.split(","))
  .option("--quick", "one short sample of each contender")
  .option("--rounds <count>", "how many samples of each contender to take", Number)
  .option("--profile", "profile plainmcp in each row, in place of comparing it")
  .parse();
const options = program.opts();

function selectRows(filter) {
  const exact = rows.filter((row) => row.name === filter);
  const found = exact.length > 0 ? exact : rows.filter((row) => row.name.includes(filter));
  return found.length > 0 ? found : program.error(`No row matches "${filter}". See --help.`);
}

function checkContenders(names) {
  const known = new Set(rows.flatMap(trialsOf).map((trial) => trial.name));
  const unknown = names.find((name) => !known.has(name));
  if (unknown !== undefined) program.error(`No contender is named "${unknown}". Choose from ${[...known].join(", ")}.`);
}

const keyOf = (trial) => JSON.stringify(Object.entries(trial).sort(([a], [b]) => a.localeCompare(b)));

/** A built file saves its compiled code when it exits, which a server that is measured never gets to do. */
function warmBuiltFile(trial) {
  const { args, cwd, env } = commandFor(trial);
  const params = { protocolVersion: legacy, capabilities: {}, clientInfo: { name: "bench", version: "1.0.0" } };
  const requests = [{ method: "initialize", params }, { method: "tools/list" }];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  execFileSync(process.execPath, args, { cwd, env: { ...process.env, ...env }, input });
}

/** Starts a server that keeps a cache, so that its next start finds it warm. */
async function warmCaches(trial, setup) {
  if (trial.name === "plainmcp" && trial.form === "bundle") return warmBuiltFile(trial);
  const compiles = trial.form === "tsx" || (trial.name === "plainmcp" && !trial.form);
  const pace = { ...setup.pace, maxWarmUpMs: 0, timedMs: 0, sessions: 1 };
  if (compiles) await measure(trial, { ...setup, pace, profile: undefined });
}

/** Each round samples every trial once, so that a slow spell of the machine falls on all contenders alike. */
async function compare(selected, setup) {
  const results = new Map();
  for (const row of selected) {
    const trials = trialsOf(row).filter((trial) => options.only?.includes(trial.name) ?? true);
    for (const trial of trials) if (!results.has(keyOf(trial))) results.set(keyOf(trial), { row, trial, samples: [] });
  }
  for (let round = 1; round <= setup.pace.rounds; round++) {
    console.error(`Round ${round} of ${setup.pace.rounds}: ${results.size} servers`);
    for (const result of results.values()) if (!result.error) await addSample(result, setup);
  }
  console.log(report(selected, (trial) => results.get(keyOf(trial))));
}

async function addSample(result, setup) {
  try {
    if (result.samples.length === 0) await warmCaches(result.trial, setup);
    result.samples.push(await measure(result.trial, setup));
  } catch (error) {
    result.error = error;
    process.exitCode = 1;
    console.error(`${result.row.name}, ${label(result.trial)} failed: ${error.message}`);
  }
}

async function profileRow({ name, ours }, setup) {
  await warmCaches(ours, setup);
  const { profile } = await measure(ours, { ...setup, pace: { ...setup.pace, timedMs: 3000 }, profile: true });
  const file = path.join(cacheDir, `${name}.cpuprofile`);
  fs.writeFileSync(file, JSON.stringify(profile));
  console.log(`${name}: ${file}\n\n${topFunctions(profile)}\n`);
}

if (process.platform !== "linux") program.error("The benchmark reads CPU time from /proc, so it needs Linux.");
const selected = program.args.length > 0 ? [...new Set(program.args.flatMap(selectRows))] : rows;
checkContenders(options.only ?? []);
const pace = options.quick ? paces.quick : paces.full;
const rounds = options.rounds ?? pace.rounds;
if (!Number.isInteger(rounds) || rounds < 1) program.error("--rounds takes a whole number of 1 or more.");
install();
const setup = {
  workloads: createWorkloads(await prepare()),
  issuer: await startIssuer(),
  pace: { ...pace, rounds },
};
if (options.profile) for (const row of selected) await profileRow(row, setup);
else await compare(selected, setup);
