// What a server has used, read from Linux's /proc so that nothing is added to the process under test.
import fs from "node:fs";

const msPerTick = 10;

/** Processes and threads may end while they are being read. */
function unlessGone(look, nothing) {
  try {
    return look();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return nothing;
    throw error;
  }
}

const read = (path) => unlessGone(() => fs.readFileSync(`/proc/${path}`, "latin1"), "");
const threadsOf = (pid) => unlessGone(() => fs.readdirSync(`/proc/${pid}/task`), []);

/** A process and its living descendants. Fields are numbered as in proc_pid_stat(5). */
function family(root) {
  const processes = fs
    .readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map((name) => {
      const stat = read(`${name}/stat`);
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const field = (n) => Number(fields[n - 3]);
      return { pid: Number(name), parent: field(4), reapedMs: (field(16) + field(17)) * msPerTick };
    });
  const found = processes.filter(({ pid }) => pid === root);
  for (const { pid } of found) found.push(...processes.filter(({ parent }) => parent === pid));
  return found;
}

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** CPU time, user and system, of every thread of one process. The scheduler counts it in nanoseconds. */
export function ownCpuMs(pid) {
  return sum(threadsOf(pid), (thread) => Number(read(`${pid}/task/${thread}/schedstat`).split(" ")[0]) / 1e6);
}

/** The same, children included. */
export function cpuMs(root) {
  return sum(family(root), ({ pid, reapedMs }) => ownCpuMs(pid) + reapedMs);
}

/** Peak resident memory, children included. */
export function peakMb(root) {
  return sum(family(root), ({ pid }) => Number(/VmHWM:\s*(\d+)/.exec(read(`${pid}/status`))?.[1] ?? 0) / 1024);
}
