import os from "node:os";
import { defineConfig } from "vitest/config";
import { shared } from "../../vitest.config.js";

export default defineConfig({
  test: {
    ...shared,
    globalSetup: "test/support/fill-cache.ts",
    include: ["test/system/**/*.test.ts"],
    exclude: ["**/node_modules/**"],
    // Most of these keep a core busy, and some measure time.
    maxWorkers: os.availableParallelism(),
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
