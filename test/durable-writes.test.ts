// What `once` and tasks write, and that a write which has resolved is in the file, whichever thread committed it.
import { spawnSync } from "node:child_process";
import { embeddedStore } from "plainmcp/node";
import { expect, test } from "vitest";
import { ROOT } from "./support/process.js";
import { eventually, gate, onDisk, tempFolder } from "./support/state.js";
import { clientOf, studio } from "./support/task-scenarios.js";

/** A store that notes each finished write to a task or its call. */
function watchedStore() {
  const store = onDisk().open();
  const writes = [];
  async function swap(key, expected, value, ttlMs) {
    const swapped = await store.swap(key, expected, value, ttlMs);
    const { status, runs } = JSON.parse(value ?? "{}");
    if (key.startsWith("task:")) writes.push(`${status}, run ${runs}`);
    if (key.startsWith("task-call:")) writes.push(value === undefined ? "call removed" : "call");
    return swapped;
  }
  return { store: { ...store, swap }, writes };
}

test.each([
  ["render", ["working, run 1", "the function", "completed, run 1"]],
  ["renderAgain", ["call", "working, run 1", "the function", "completed, run 1", "call removed"]],
])("the task of %s is stored as claimed, before it runs, when a worker is free", async (name, expected) => {
  const { store, writes } = watchedStore();
  const client = await clientOf(studio({ store }, async () => void writes.push("the function")).server);

  await client.until((await client.call(name)).taskId, "completed");

  await eventually(() => expect(writes).toEqual(expected));
});

test("a task that has to wait is stored with its call, and counts against the limit of the queue", async () => {
  const { store, writes } = watchedStore();
  const { open, opened } = gate();
  const limits = { maxRunningTasks: 1, maxQueuedTasks: 1 };
  const client = await clientOf(studio({ store, limits }, () => opened).server);

  const [, waiting, refused] = [await client.call(), await client.call(), await client.call()];

  expect(writes).toEqual(["working, run 1", "call", "working, run 0"]);
  expect(refused.content[0].text).toContain("Too many tasks are waiting");
  open();
  await client.until(waiting.taskId, "completed");
});

/** Runs `code` once a store has made enough small writes to commit the next on the main thread, if the disk is quick. */
function afterManyWrites(folder, code, limit = "unlimited") {
  const program = `import { embeddedStore } from "plainmcp/node";
    const store = embeddedStore(process.argv[1]);
    for (let count = 0; count < 40; count++) await store.increment("count", 600_000);
    ${code}`;
  const node = [process.execPath, "--input-type=module", "--eval", program, folder];
  return spawnSync("sh", ["-c", `ulimit -f ${limit}; exec "$@"`, "sh", ...node], { cwd: ROOT, encoding: "utf8" });
}

test.skipIf(process.platform === "win32")("a write outlasts a kill that follows it at once", async () => {
  const folder = tempFolder();
  const killed = `await store.swap("last", undefined, "kept"); process.kill(process.pid, "SIGKILL");`;
  expect(afterManyWrites(folder, killed).signal).toBe("SIGKILL");

  const store = embeddedStore(folder);
  expect([await store.get("count"), await store.get("last")]).toEqual(["40", "kept"]);
  await store.close();
});

test.skipIf(process.platform === "win32")("a small write that finds the disk full is refused, and not stored", () => {
  const code = `let key = 0;
    while (await store.swap(String(++key), undefined, "x".repeat(30_000)).catch(() => false));
    console.log(key > 1, await store.get(String(key)), (await store.get(String(key - 1))).length);
    await store.close();`;
  expect(afterManyWrites(tempFolder(), code, "1000")).toMatchObject({ status: 0, stdout: "true undefined 30000\n" });
});
