import os from "node:os";
import { defineConfig } from "vitest/config";

/** These start many processes or a database, or need more than npm. `npm run test:system` runs them. */
export const SYSTEM_TESTS = ["test/system/**/*.test.ts", "examples/drizzle/*.test.ts"];

/** What the system suite has too. */
export const shared = {
  testTimeout: 60_000,
  hookTimeout: 120_000,
  silent: "passed-only" as const,
  // Tests load the built package as users do, without Vitest's transform.
  server: { deps: { external: [/\/dist\//] } },
};

export default defineConfig({
  test: {
    ...shared,
    include: ["src/**/*.test.ts", "test/**/*.test.ts", "examples/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...SYSTEM_TESTS],
    globalSetup: "test/support/fill-cache.ts",
    // Many tests wait for a timer or another process. The default would be one worker on two cores.
    maxWorkers: Math.min(os.availableParallelism() + 1, 12),
    // Starting a process for each file would take longer than most of them run.
    isolate: false,
    setupFiles: "test/support/reset-worker.ts",
  },
});
