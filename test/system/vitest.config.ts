import os from "node:os";
import { defineConfig } from "vitest/config";
import { shared, SYSTEM_TESTS } from "../../vitest.config.js";

export default defineConfig({
  test: {
    ...shared,
    globalSetup: "test/support/fill-cache.ts",
    include: SYSTEM_TESTS,
    exclude: ["**/node_modules/**"],
    // Most of these keep a core busy, and some measure time.
    maxWorkers: os.availableParallelism(),
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
