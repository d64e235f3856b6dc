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

const tables = {
  targets: () => targetsTable(isSelected),
  async small() {
    const rows = selected(small).map(([name, each]) => ({ name, ...each, costs: {} }));
    for (const serverName of new Set(rows.map((row) => row.server))) {
      const own = rows.filter((row) => row.server === serverName);
      for (const way of ways) {
        await through(way, serverName, async (server, timed) => {
          await repeat(serverName === "main" ? small.tool.run : own[0].run, server, SERVER_WARM_UP);
          for (const { name, run, costs } of own) costs[way] = await timed(name, smallCostUs(run, server));
        });
      }
    }
    const lines = rows.map(({ name, costs }) => [name, ...ways.map((way) => figure(costs[way]))]);
    return lines.length > 0 && table(["CPU µs", ...ways], lines);
  },
  async large() {
    const lines = [];
    for (const [name, { server: serverName, size, create }] of selected(large)) {
      const runs = { tenth: create(size / 10), full: create(size) };
      const firstRequest = Object.values(small).find((each) => each.server === serverName).run;
      const costs = {};
      for (const way of ways) {
        costs[way] = await through(way, serverName, async (server, timed) =>
          way === "stdio"
            ? timed(name, growth(runs, server, firstRequest))
            : { ms: await timed(name, largeCostMs(runs, server)) },
        );
      }
      const { tenthMs, tenthMb, mb } = costs.stdio ?? {};
      const memory = costs.stdio ? `${figure(tenthMb)} / ${figure(mb)}` : "";
      lines.push([name, ...ways.map((way) => figure(costs[way]?.ms)), figure(tenthMs), memory]);
    }
    return lines.length > 0 && table(["CPU ms", ...ways, "stdio, at a tenth", "Added MB, tenth / full"], lines);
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
