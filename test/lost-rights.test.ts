/** A caller who loses a right while a call or a task of theirs is open. */
import { Server } from "plainmcp";
import { bearer } from "plainmcp/auth";
import { listen } from "plainmcp/node";
import { expect, test, vi } from "vitest";
import { newServer } from "./providers/support.js";
import { onDisk } from "./support/state.js";
import { ASKABLE, httpClient, MODERN } from "./support/wire.js";

const isStaff = (auth) => auth.claims.isStaff;
const WITH_TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} } };

async function served(build, capabilities: object = ASKABLE, revision = MODERN) {
  const user = { isStaff: true };
  const auth = bearer(() => ({ subject: "ana", claims: { ...user }, scopes: user.isStaff ? ["staff"] : [] }));
  const server = build(newServer({ auth, store: onDisk().open() }));
  const url = await listen(server, { port: 0 });
  return {
    user,
    server,
    client: await httpClient(url, revision, { capabilities, headers: { authorization: "Bearer a" } }),
  };
}

const report = () => "SECRET";
const reports = (server: Server = new Server({ name: "reports" })) =>
  server.tool(report, { task: true, tags: ["staff"] }).tool(report, { name: "open", task: true });
const hiding = {
  install: (_, context) => context.hide(({ tags }, { auth }) => tags.includes("staff") && !isStaff(auth)),
};
const scoping = {
  install: (_, context) =>
    context.transform((each) => (each.tags.includes("staff") ? { ...each, scopes: ["staff"] } : each)),
};

test.each([
  ["its server hides it", (server) => reports(server).use(hiding), "report", "no task"],
  [
    "it is hidden and reshaped",
    (server) => reports(server).reshape("report", { name: "a" }).use(hiding),
    "a",
    "no task",
  ],
  ["a mounted server hides it", (server) => server.mount(reports().use(hiding)), "report", "no task"],
  ["a parent hides it", (server) => server.mount(reports(), { prefix: "r" }).use(hiding), "r_report", "no task"],
  ["a transform adds a scope", (server) => server.mount(reports()).use(scoping), "report", "scopes: staff"],
])("a task is out of its owner's reach once %s", async (_, build, name, words) => {
  const { user, server, client } = await served(build, WITH_TASKS);
  const start = async (tool) => (await client.request("tools/call", { name: tool })).result.taskId;
  const [taskId, other] = [await start(name), await start(name === "r_report" ? "r_open" : "open")];
  const get = (id) => client.request("tasks/get", { taskId: id });
  await vi.waitUntil(async () => (await get(taskId)).result.status === "completed", 10_000);

  user.isStaff = false;
  for (const method of ["tasks/get", "tasks/cancel", "tasks/update"])
    expect((await client.request(method, { taskId, inputResponses: {} })).error?.message).toContain(words);
  expect((await get(other)).result.taskId).toBe(other);
  server.disable(name);
  expect((await get(taskId)).error?.message).toContain(words);
  user.isStaff = true;
  expect(JSON.stringify(await get(taskId))).toContain("SECRET");
});
