/** A caller who loses a right while a call or a task of theirs is open. */
import { type Context, Server } from "plainmcp";
import { bearer } from "plainmcp/auth";
import { codeMode } from "plainmcp/code";
import { listen } from "plainmcp/node";
import { asTools, toolSearch } from "plainmcp/providers";
import { expect, test, vi } from "vitest";
import { newServer } from "./providers/support.js";
import { onDisk } from "./support/state.js";
import { ASKABLE, httpClient, LEGACY, messagesOf, MODERN, nextOf, request } from "./support/wire.js";

const isStaff = (auth) => auth.claims.isStaff;
const WITH_TASKS = { extensions: { "io.modelcontextprotocol/tasks": {} } };
const ACCEPT = { action: "accept", content: {} };

async function served(build, capabilities: object = ASKABLE, revision = MODERN, place = onDisk()) {
  const user = { isStaff: true };
  const auth = bearer(() => ({ subject: "ana", claims: { ...user }, scopes: user.isStaff ? ["staff"] : [] }));
  const server = build(newServer({ auth, store: place.open() }));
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
  server.remove(name);
  expect((await get(taskId)).error?.message).toContain(words);
  expect((await get(other)).result.taskId).toBe(other);
  user.isStaff = true;
  expect(JSON.stringify(await get(taskId))).toContain("SECRET");
});

async function finishedTask(client, name: string) {
  const { taskId } = (await client.request("tools/call", { name })).result;
  await vi.waitUntil(async () => (await client.request("tasks/get", { taskId })).result.status === "completed", 10_000);
  return { taskId };
}

test.each(["disable", "remove"])(
  "a parent hides a task by its tool's name after a mounted server's %s",
  async (verb) => {
    const inner = reports();
    const byName = {
      install: (_, context) => context.hide(({ name }, { auth }) => name === "a_b_report" && !isStaff(auth)),
    };
    const middle = new Server({ name: "middle" }).mount(inner, { prefix: "b" });
    const { user, client } = await served((server) => server.mount(middle, { prefix: "a" }).use(byName), WITH_TASKS);
    const task = await finishedTask(client, "a_b_report");

    await inner[verb]("report").ready();

    expect(JSON.stringify(await client.request("tasks/get", task))).toContain("SECRET");
    user.isStaff = false;
    expect((await client.request("tasks/get", task)).error?.message).toContain("no task");
  },
);

test("a task stays hidden by its tool's tags on a later version of the server, which lacks the tool", async () => {
  const place = onDisk();
  const task = await finishedTask((await served(reports, WITH_TASKS, MODERN, place)).client, "report");
  const later = (server: Server) => server.tool(report, { name: "open", task: true }).use(hiding);
  const { user, client } = await served(later, WITH_TASKS, MODERN, place);

  expect(JSON.stringify(await client.request("tasks/get", task))).toContain("SECRET");
  user.isStaff = false;
  expect((await client.request("tasks/get", task)).error?.message).toContain("no task");
});

function guarded(server: Server, options) {
  const ask = async (ctx: Context) => ((await ctx.confirm("Go on?")) ? "SECRET" : "no");
  const peek = async (ctx: Context) => JSON.stringify(await ctx.readResource("ops://keys"));
  server.tool(ask, { ...options, readOnly: true }).tool(peek);
  return server.resource("ops://keys", ask, options).prompt(ask, options);
}

const ROUTES = [
  ["call_tool", { name: "ask" }, toolSearch],
  ["read_resource", { uri: "ops://keys" }, asTools],
  ["get_prompt", { name: "ask" }, asTools],
  ["run_code", { code: "return await tools.ask({})" }, codeMode],
  ["peek", {}, asTools],
] as const;

test.each(
  ROUTES.flatMap((route) => [{ allow: isStaff }, { scopes: ["staff"] }].map((rule) => [...route, rule] as const)),
)("an answer through %s is refused once the right is lost (%#)", async (name, args, extension, rule) => {
  const { user, client } = await served((server) => guarded(server, rule).use(extension()));
  const params = { name, arguments: args };
  const { requestState, inputRequests } = (await client.request("tools/call", params)).result;
  const inputResponses = { [Object.keys(inputRequests)[0]]: ACCEPT };
  const retry = () => client.request("tools/call", { ...params, requestState, inputResponses });

  user.isStaff = false;
  expect((await retry()).error?.message).toMatch(/Unknown|No resource|scopes/);
  user.isStaff = true;
  expect(JSON.stringify(await retry())).toContain("SECRET");
});

test.each([true, false])(
  "on a revision with sessions, an answer counts only while the right lasts (%s)",
  async (lasts) => {
    const { user, client } = await served((server) => guarded(server, { allow: isStaff }), ASKABLE, LEGACY);
    const messages = messagesOf(await client.send(request("tools/call", { name: "ask" })));
    const { id } = await nextOf(messages);
    user.isStaff = lasts;
    await client.send({ jsonrpc: "2.0", id, result: ACCEPT });
    expect(JSON.stringify(await nextOf(messages))).toContain(lasts ? "SECRET" : "Unknown tool");
  },
);
