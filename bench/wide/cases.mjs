// What is asked of the servers. A case makes its input once, and gives the function that runs and checks it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const times = (length, create) => Array.from({ length }, (_, n) => create(n));

function tool(name, args, check) {
  return async (request) => check(await request("tools/call", { name, arguments: args }));
}

const gives = (result) => (answer) => assert.deepEqual(answer.structuredContent, { result });
const adds = (name) => tool(name, { a: 2, b: 3 }, gives(5));
const echoes = (text) => tool("echoText", { text }, gives(text));

function read(uri, check) {
  return async (request) => check((await request("resources/read", { uri })).contents[0].text);
}

function checkRows(rows, count) {
  const last = count - 1;
  const placed = new Date(1_700_000_000_000 + last * 61_000).toISOString();
  assert.equal(rows.length, count);
  assert.deepEqual(rows[last], {
    id: last,
    customer: `Customer ${last % 977}`,
    placed,
    total: last / 7,
    status: "paid",
  });
}

const givesRows = (count) => (answer) => checkRows(answer.structuredContent.result, count);
const lists = (name) => (count) => tool(name, { count }, givesRows(count));

function prompt(sku) {
  return async (request) => {
    const { messages } = await request("prompts/get", { name: "review", arguments: { sku, tone: "kind" } });
    assert.equal(messages[0].content.text, `Write a kind review of ${sku}.`);
  };
}

async function question(request) {
  const params = { name: "askFirst", arguments: { amount: 5 } };
  let answer = await request("tools/call", params);
  // The test client answers by itself.
  if (answer.inputRequests) {
    const inputResponses = { [Object.keys(answer.inputRequests)[0]]: { action: "accept", content: {} } };
    answer = await request("tools/call", { ...params, requestState: answer.requestState, inputResponses });
  }
  gives(5)(answer);
}

const withNewKey = (name, args, check) => (request) =>
  tool(name, { ...args, idempotencyKey: crypto.randomUUID() }, check)(request);

/** Starts a task, and polls it to its end. The test client has no tasks, and gets an ordinary call. */
function task(name, args, check, pollMs) {
  return async (request) => {
    let answer = await request("tools/call", { name, arguments: args });
    while (answer.status === "working") {
      await sleep(pollMs);
      answer = await request("tasks/get", { taskId: answer.taskId });
    }
    check(answer.result ?? answer);
  };
}

function filterOf(leaves, depth = 0) {
  if (leaves === 1) return { field: "total", is: [7, "seven", null][depth % 3] };
  const parts = times(10, () => filterOf(leaves / 10, depth + 1));
  return [{ all: parts }, { any: parts }, { not: { any: parts } }][depth % 3];
}

const checksText = (expected) => (answer) => assert.equal(answer.content[0].text, expected);

/** Numbers below a bound that look random, and are the same in every run. */
function seeded() {
  let state = 1;
  return (bound) => (state = (state * 48_271) % 2_147_483_647) % bound;
}

/** Sends bookings to a tool that adds up their nights. */
const sumsNights = (name) => (count) => {
  const below = seeded();
  const hex = (length) => times(length, () => below(16).toString(16)).join("");
  const bookings = times(count, () => ({
    id: `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`,
    guest: { name: `${["Zoë", "Ada", "Bo"][below(3)]} ${hex(9)}`, email: `${hex(3 + below(12))}@example.com` },
    nights: 1 + below(30),
    board: ["none", "half", "full"][below(3)],
    ...(below(4) === 0 && { note: 'Arrives "late".' }),
  }));
  return tool(name, { bookings }, gives(bookings.reduce((total, { nights }) => total + nights, 0)));
};

function reshaped(limit) {
  return tool("reshaped", { limit }, ({ structuredContent: { result } }) => {
    assert.equal(result.length, limit);
    assert.deepEqual(result.at(-1), { id: limit - 1, customer: `Customer ${(limit - 1) % 977}` });
  });
}

const script = (code, expected) => tool("run_code", { code }, checksText(expected));
const openRows = (count) =>
  times(count, (id) => ({ id, customer: "Ada", placed: "2026-03-01T09:30:00Z", total: id / 7, status: "open" }));
const countsRows = (count) => tool("countRows", { rows: openRows(count) }, gives(count));
const onceRows = (count) => withNewKey("listRowsOnce", { count }, givesRows(count));

const readsRows = (count) => read(`shop://rows/${count}`, (text) => checkRows(JSON.parse(text), count));

/** Compares as JSON, which for a long list is much quicker. */
const givesJson = (value) => {
  const json = JSON.stringify(value);
  return (answer) => assert.ok(JSON.stringify(answer.structuredContent) === json, "The answer differs from the input.");
};

function echoesRows(count) {
  const rows = openRows(count).map(({ id, customer, total, status, placed }) => ({
    id,
    customer,
    total,
    status,
    placed,
  }));
  return tool("echoRows", { rows }, givesJson({ result: rows }));
}

function echoesEvents(count) {
  const kindOf = (n) => `kind${String(n % 50).padStart(2, "0")}`;
  const events = times(count, (at) => ({ kind: kindOf(at), at, [`${kindOf(at)}Detail`]: "text" }));
  return tool("echoEvents", { events }, givesJson({ result: events }));
}

function echoesFilter(leaves) {
  const filter = filterOf(leaves);
  return tool("echoFilter", { filter }, givesJson({ filter }));
}

function sumsInScript(count) {
  const code = `const rows = await tools.listRows({ count: ${count} }); return rows.reduce((sum, row) => sum + row.id, 0);`;
  return script(code, String((count * (count - 1)) / 2));
}

/** The cases of one of the servers of servers.mjs. */
const on = (server, cases, describe = (run) => ({ run })) =>
  Object.fromEntries(Object.entries(cases).map(([name, each]) => [name, { server, ...describe(each) }]));

const newKey = withNewKey("addOnce", { a: 2, b: 3 }, gives(5));
const duplicate = tool("addOnce", { a: 2, b: 3, idempotencyKey: "same" }, gives(5));
const smallTask = task("addAsTask", { a: 2, b: 3 }, gives(5), 2);

export const small = {
  ...on("main", {
    tool: adds("add"),
    "async tool": adds("addLater"),
    resource: read("shop://label", (text) => assert.equal(text, "A label")),
    template: read("shop://items/tea", (text) => assert.equal(text, "Label of item tea")),
    prompt: prompt("SKU-1"),
    "question, both trips": question,
    "tool with scopes": adds("addScoped"),
    mount: adds("mounted_add"),
    "rate limit and size guard": adds("guarded_add"),
    "`once`, new key": newKey,
    "`once`, duplicate": duplicate,
    "task, with polls": smallTask,
    "proxy over HTTP": adds("proxied_add"),
    OpenAPI: adds("api_add"),
    "a booking, Zod": sumsNights("nightsInZod")(1),
    "a booking, Valibot": sumsNights("nightsInValibot")(1),
    "a booking, class-validator": sumsNights("nightsInClasses")(1),
    "a booking, tRPC with Zod": sumsNights("trpc_nights")(1),
    "two provided values": adds("addWithSync"),
    "two provided values, one async": adds("addWithAsync"),
    "two provided values, async and generator": adds("addWithGenerator"),
    "`reshape`, one row": reshaped(1),
    "tool with a view, one row": lists("showRows")(1),
    "a view's page": read("ui://wide/showRows", (text) => assert.match(text, /^<!doctype html>[^]*<script/i)),
  }),
  ...on("signedIn", { "`signIn` token": adds("add") }),
  ...on("scripts", { "code mode, one call": script("return await tools.add({ a: 2, b: 3 });", "5") }),
  ...on("nest", { "NestJS, guard and interceptor": adds("add") }),
  ...on("next", { "Next.js": adds("add") }),
  ...on("cluster", {
    "Redis Cluster, rate limit": adds("guarded_add"),
    "Redis Cluster, `once`, new key": newKey,
    "Redis Cluster, `once`, duplicate": duplicate,
    "Redis Cluster, task, with polls": smallTask,
  }),
};

const HAS_BARE = true;
const sized = ([size, create, hasBare]) => ({ size, create, hasBare });

/** Each is run at its size, and at a tenth of it. Those that bare.mjs also answers have a target. */
export const large = {
  ...on(
    "main",
    {
      "10 MB string, in and out": [1e7, (size) => echoes("A line of text.\n".repeat(size / 16)), HAS_BARE],
      "10 MB of non-ASCII text, in and out": [1e7, (size) => echoes("Größe 大小 📦. ".repeat(size / 21)), HAS_BARE],
      "10 MB prompt argument": [1e7, (size) => prompt("x".repeat(size))],
      "100,000 rows in and out": [1e5, echoesRows, HAS_BARE],
      "100,000 rows in": [1e5, countsRows, HAS_BARE],
      "100,000 rows out": [1e5, lists("listRows"), HAS_BARE],
      "100,000 rows, rate limit and size guard": [1e5, lists("guarded_listRows")],
      "100,000 rows, `once`": [1e5, onceRows],
      "100,000 rows, task": [1e5, (count) => task("listRowsAsTask", { count }, givesRows(count), 100)],
      "100,000 rows, proxy": [1e5, lists("proxied_listRows")],
      "100,000 rows, OpenAPI": [1e5, lists("api_listRows")],
      "100,000 rows, `reshape`": [1e5, reshaped],
      "100,000 rows, tool with a view": [1e5, lists("showRows")],
      "100,000 rows as a resource": [1e5, readsRows],
      "100,000 of a 50-branch union, in and out": [1e5, echoesEvents],
      "100,000 leaves of a recursive union, in and out": [1e5, echoesFilter],
      "20,000 bookings in, Zod": [2e4, sumsNights("nightsInZod")],
      "20,000 bookings in, Valibot": [2e4, sumsNights("nightsInValibot")],
      "20,000 bookings in, class-validator": [2e4, sumsNights("nightsInClasses")],
      "20,000 bookings in, tRPC with Zod": [2e4, sumsNights("trpc_nights")],
    },
    sized,
  ),
  ...on("signedIn", { "100,000 rows out, `signIn` token": [1e5, lists("listRows")] }, sized),
  ...on("scripts", { "20,000 rows into a script, code mode": [2e4, sumsInScript] }, sized),
  ...on(
    "nest",
    { "100,000 rows out, NestJS": [1e5, lists("listRows")], "100,000 rows in, NestJS": [1e5, countsRows] },
    sized,
  ),
  ...on(
    "next",
    { "100,000 rows out, Next.js": [1e5, lists("listRows")], "100,000 rows in, Next.js": [1e5, countsRows] },
    sized,
  ),
  ...on("cluster", { "100,000 rows, `once`, Redis Cluster": [1e5, onceRows] }, sized),
};
