// Test files share a process. This runs before each, so that none meets another's modules, clock or stubs.
import { vi } from "vitest";

vi.resetModules();
vi.useRealTimers();
vi.restoreAllMocks();
vi.unstubAllEnvs();
vi.unstubAllGlobals();
