// Times each feature through each interface, on small and large inputs. See docs/benchmarks.md.
import { Command } from "commander";
import { linkCheckout } from "../harness/install.mjs";
import { figure, table } from "../harness/report.mjs";
import { large, small } from "./cases.mjs";
import { growth, largeCostMs, repeat, SERVER_WARM_UP, smallCostUs } from "./measure.mjs";
import { servers, stopAll } from "./servers.mjs";
import { targetsTable } from "./targets.mjs";
import { toolchainTable } from "./toolchain.mjs";

const program = new Command("npm run bench:wide --")
  .argument("[tables...]", "targets, small, large, toolchain", ["targets", "small", "large", "toolchain"])
  .option("--case <texts...>", "only the cases whose names hold one of these", [""])
  .option("--interface <names...>", "only these columns of the small and large tables", Object.keys(servers.main))
  .option("--profile", "print the hottest functions of each small or large case that has a process of its own")
  .parse();
const { case: texts, interface: ways, profile } = program.opts();
const isSelected = (name) => texts.some((text) => name.toLowerCase().includes(text.toLowerCase()));
const selected = (cases) => Object.entries(cases).filter(([name]) => isSelected(name));

/** Opens one server through one interface, if it has that, and gives `use` a way to time cases on it. */
function through(way, serverName, use) {
  return servers[serverName][way]?.(async (server) => {
    const timed = async (name, measuring) => {
      const value = await measuring;
      if (server.startProfile) console.error(`${name}, ${way}\n\n${await server.hottestFunctions()}\n`);
      return value;
    };
    return use(server, timed);
  }, profile);
}

/** Calls `use` with each server that `rows` need, opened through each of `chosenWays`, and with that server's rows. */
async function onEachServer(rows, chosenWays, use) {
  for (const serverName of new Set(rows.map((row) => row.server))) {
    const own = rows.filter((row) => row.server === serverName);
    for (const way of chosenWays) await through(way, serverName, (server, timed) => use({ own, way, server, timed }));
  }
}

const firstRequestOf = (serverName) => Object.values(small).find((each) => each.server === serverName).run;
const rowsOf = (cases) => selected(cases).map(([name, each]) => ({ name, ...each, costs: {} }));
const runsOf = ({ size, create }) => ({ tenth: create(size / 10), full: create(size) });
const cellsOf = ({ name, costs }) => [name, ...ways.map((way) => figure(costs[way]))];

const tables = {
  targets: () => targetsTable(isSelected),
  async small() {
    const rows = rowsOf(small);
    await onEachServer(rows, ways, async ({ own, way, server, timed }) => {
      await repeat(firstRequestOf(own[0].server), server, SERVER_WARM_UP);
      for (const { name, run, costs } of own) costs[way] = await timed(name, smallCostUs(run, server));
    });
    return rows.length > 0 && table(["CPU µs", ...ways], rows.map(cellsOf));
  },
  async large() {
    const rows = rowsOf(large);
    // On stdio each case has a fresh process, so that the peak memory is its own.
    for (const row of ways.includes("stdio") ? rows : []) {
      row.growth = await through("stdio", row.server, (server, timed) =>
        timed(row.name, growth(runsOf(row), server, firstRequestOf(row.server))),
      );
      row.costs.stdio = row.growth?.ms;
    }
    const others = ways.filter((way) => way !== "stdio");
    await onEachServer(rows, others, async ({ own, way, server, timed }) => {
      for (const row of own) row.costs[way] = await timed(row.name, largeCostMs(runsOf(row), server));
    });
    const lines = rows.map(({ growth: grown, ...row }) => [
      ...cellsOf(row),
      figure(grown?.tenthMs),
      grown ? `${figure(grown.tenthMb)} / ${figure(grown.mb)}` : "",
    ]);
    return rows.length > 0 && table(["CPU ms", ...ways, "stdio, at a tenth", "Added MB, tenth / full"], lines);
  },
  toolchain: () => toolchainTable(isSelected),
};

const [names] = program.processedArgs;
for (const name of names) if (!Object.hasOwn(tables, name)) program.error(`There is no table "${name}". See --help.`);
for (const way of ways)
  if (!Object.hasOwn(servers.main, way)) program.error(`There is no interface "${way}". See --help.`);

linkCheckout();
let printed = 0;
try {
  for (const name of names) {
    const text = await tables[name]();
    if (text && ++printed) console.log(`${text}\n`);
  }
} finally {
  await stopAll();
}
if (printed === 0) program.error("No case has such a name.");
