import { once } from "node:events";
import { onTestFinished, vi } from "vitest";
import { Project } from "../toolchain/project.js";
import { CLI, startNode } from "./process.js";

/** Retries `check` until it stops throwing. */
export function eventually(check) {
  return vi.waitFor(check, { timeout: 50_000, interval: 25 });
}

/** Runs `plainmcp dev server.ts` in a new folder of these files, until the test ends, or `endWhen` calls back. */
export async function startDev(files, flags: string[] = [], options = {}, endWhen = onTestFinished) {
  const project = new Project(files, ["plainmcp"], endWhen);
  const started = startNode([CLI, "dev", "server.ts", "--port", "0", ...flags], {
    ...options,
    cwd: project.root,
    env: { ...process.env, PLAINMCP_CACHE_DIR: project.cache, XDG_STATE_HOME: project.path(".state") },
  });
  endWhen(async () => {
    started.child.kill("SIGTERM");
    await started.exited;
  });
  const outcomes = () =>
    started.stderr().match(/^(Loaded .* ms|Still serving .*|Waiting for a save)\.$/gm)?.length ?? 0;
  const [, url, page] = await started.logged(/MCP: +(\S+)\nPage: (\S+)\n/);
  await eventually(() => assert(outcomes() > 0));
  return {
    ...started,
    project,
    url,
    page,
    report: async () => (await fetch(`${page}/data`)).json(),
    /** Writes files, or runs a function that does, and resolves when that has been loaded or refused. */
    async save(change) {
      const before = outcomes();
      if (typeof change === "function") change();
      else project.write(change);
      while (outcomes() === before) await once(started.child.stderr, "data");
    },
  };
}

function assert(holds) {
  if (!holds) throw new Error("Not yet");
}
