import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { proxy } from "plainmcp/providers";
import { textOf } from "plainmcp/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { startHttp } from "../support/issuer.js";
import { LEGACY, MODERN } from "../support/wire.js";
import { text, tool, upstreamOf } from "./proxy-support.js";
import { clientOf, newServer, toolNames, until } from "./support.js";

const warnings = (gateway) => gateway.log.flatMap(({ level, message }) => (level === "warning" ? message : []));

describe.each([MODERN, LEGACY])("an upstream of %s", (revision) => {
  test("loses only its malformed entries, and the log names each", async () => {
    const malformed = [
      tool("noSchema", { inputSchema: undefined }),
      tool("list", { inputSchema: { type: "array" } }),
      tool("required", { inputSchema: { type: "object", required: true } }),
      tool("dialect", { inputSchema: { type: "object", $schema: 7 } }),
      tool("output", { outputSchema: "none" }),
      tool("outputDialect", { outputSchema: { type: "object", $schema: 7 } }),
      tool(""),
      tool("hint", { annotations: { readOnlyHint: "yes" } }),
      tool("task", { execution: { taskSupport: "required" } }),
    ];
    const tools = [
      tool("first"),
      ...malformed,
      null,
      tool("scalar", { outputSchema: { type: "number" } }),
      tool("last", { description: null, inputSchema: { type: "object", properties: null, required: null } }),
    ];
    const { url } = await upstreamOf(revision, {
      "tools/list": { tools },
      "prompts/list": { prompts: [{ name: 1 }, { name: "p" }] },
    });
    const gateway = newServer().mount(proxy({ url }));
    const client = await clientOf(gateway);
    expect(await toolNames(client)).toEqual(revision === MODERN ? ["first", "scalar", "last"] : ["first", "last"]);
    expect((await client.listPrompts()).prompts).toEqual([{ name: "p" }]);
    for (const { name } of malformed)
      expect(warnings(gateway)).toContainEqual(expect.stringContaining(`"${name}" is left out`));
  });

  test.each([new Error("No database"), { prompts: "none" }, (response) => response.writeHead(500).end()])(
    "serves its tools while another list fails (%#)",
    async (failure) => {
      const results = { "tools/list": { tools: [tool("a")] }, "prompts/list": failure };
      const gateway = newServer().mount(proxy({ url: (await upstreamOf(revision, results)).url }));
      const client = await clientOf(gateway);
      expect(await toolNames(client)).toEqual(["a"]);
      results["prompts/list"] = { prompts: [{ name: "p" }] };
      await until(async () => (await client.listPrompts(undefined, { cacheMode: "bypass" })).prompts.length === 1);
      expect(warnings(gateway)).toEqual([expect.stringContaining("prompts cannot be listed")]);
    },
  );

  test("may list a URI twice", async () => {
    const resources = ["a", "b"].map((name) => ({ name, uri: "notes://1" }));
    const { url } = await upstreamOf(revision, { "resources/list": { resources } });
    expect((await (await clientOf(newServer().mount(proxy({ url })))).listResources()).resources).toHaveLength(1);
  });

  test("gets a call's own `_meta`, and not the protocol's", async () => {
    const { url, seen } = await upstreamOf(revision, { "tools/list": { tools: [tool("a")] } });
    const client = await clientOf(newServer().mount(proxy({ url })));
    const own = { "example.com/locale": "fr", baggage: "a=b", nested: { a: [1] }, "com.example.mcp/x": 1 };
    const reserved = { "io.modelcontextprotocol/related-task": { taskId: "theirs" }, "dev.mcp/x": "theirs" };
    await client.callTool({ name: "a", _meta: { ...own, ...reserved } });
    const { _meta } = seen.find(({ method }) => method === "tools/call").params;
    expect(_meta).toMatchObject(own);
    expect(JSON.stringify(_meta)).not.toContain("theirs");
  });
});

test("the restricted profile reaches proxied tools", async () => {
  const inputSchema = {
    $schema: "http://json-schema.org/draft-07/schema#",
    type: "object",
    properties: { path: { $ref: "#/definitions/Path" }, region: { type: "string", "x-mcp-header": "Region" } },
    additionalProperties: false,
    definitions: { Path: { type: ["string", "null"], pattern: "^(?!tmp)" } },
  };
  const outputSchema = { type: "object", properties: { size: { type: ["integer", "null"] } } };
  const { url, seen } = await upstreamOf(MODERN, {
    "tools/list": { tools: [tool("a", { inputSchema, outputSchema })] },
    "tools/call": { content: [], structuredContent: { size: null } },
  });
  const client = await clientOf(newServer({ schemaProfile: "restricted" }).mount(proxy({ url })));
  const [listed] = (await client.listTools()).tools;
  expect([listed.inputSchema, listed.outputSchema]).toEqual([
    {
      type: "object",
      properties: {
        path: { type: "string", description: "Must match the pattern ^(?!tmp)" },
        region: inputSchema.properties.region,
      },
    },
    { type: "object", properties: { size: { anyOf: [{ type: "integer" }, { type: "null" }] } } },
  ]);
  await client.callTool("a", { region: "eu" });
  expect(seen.at(-1).headers["mcp-param-region"]).toBe("eu");
});

/** A server on the official SDK, in this process, with one session. */
async function sdkUpstream(server) {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await server.connect(transport);
  const site = await startHttp((request, response) => void transport.handleRequest(request, response));
  onTestFinished(() => site[Symbol.dispose]());
  return site.origin;
}

test("a tool that runs only as a task is called as one, and cancelled with its call", async () => {
  const taskStore = new InMemoryTaskStore();
  onTestFinished(() => taskStore.cleanup());
  const capabilities = { tasks: { cancel: {}, requests: { tools: { call: {} } } } };
  const upstream = new McpServer({ name: "sdk", version: "1" }, { capabilities, taskStore });
  upstream.experimental.tasks.registerToolTask(
    "bake",
    { inputSchema: { dish: z.string() } },
    {
      async createTask({ dish }, extra) {
        const task = await extra.taskStore.createTask({ pollInterval: 10 });
        const result = { ...text(`${dish} is baked`), isError: dish === "ice" };
        if (dish !== "stone")
          setTimeout(
            () => void taskStore.storeTaskResult(task.taskId, dish === "ice" ? "failed" : "completed", result),
            20,
          );
        return { task };
      },
      getTask: (_, extra) => extra.taskStore.getTask(extra.taskId),
      getTaskResult: (_, extra) => extra.taskStore.getTaskResult(extra.taskId) as never,
    },
  );
  const client = await clientOf(newServer().mount(proxy({ url: await sdkUpstream(upstream) })));
  const baked = await client.callTool("bake", { dish: "pie" });
  expect([textOf(baked), JSON.stringify(baked).includes("related-task")]).toEqual(["pie is baked", false]);
  expect((await client.callTool("bake", { dish: "ice" })).isError).toBe(true);
  expect((await client.callTool("bake", {})).isError).toBe(true);

  const cancel = new AbortController();
  void client.callTool("bake", { dish: "stone" }, { signal: cancel.signal }).catch(() => {});
  await until(() => taskStore.getAllTasks().length === 3);
  cancel.abort();
  await until(() => taskStore.getAllTasks().at(-1)!.status === "cancelled");
});

describe("async context", () => {
  const tenant = new AsyncLocalStorage<string>();
  const headers = () => ({ "x-tenant": tenant.getStore() ?? "none" });

  /** A gateway that runs each call as the tenant in its arguments, and notes in whose context it reaches the caller. */
  function gatewayTo(address) {
    const heard: string[] = [];
    const gateway = newServer({ logger: () => void heard.push(`logger ${tenant.getStore()}`) }).mount(proxy(address));
    gateway.use((call, next) => {
      const { who } = (call.params.arguments ?? {}) as { who?: string };
      const noting =
        (name) =>
        (...args) => (heard.push(`${name} ${who} ${tenant.getStore()}`), call.channel[name](...args));
      const channel = {
        signal: call.channel.signal,
        abort: noting("abort"),
        progress: noting("progress"),
        log: noting("log"),
        ask: noting("ask"),
      };
      return who ? tenant.run(who, () => next({ ...call, channel })) : next(call);
    });
    return Object.assign(gateway, { heard });
  }

  test("a call's requests have its own, and a reconnection or a list has none", async () => {
    const results = { "tools/list": { tools: [tool("a")] } };
    const { url, seen } = await upstreamOf(LEGACY, results);
    const gateway = gatewayTo({ url, headers });
    const client = await clientOf(gateway, { revision: LEGACY });
    const count = (wanted) => seen.filter(({ method }) => method === wanted).length;

    // A broken call makes the proxy read the lists. They break too, so the next call reconnects.
    results["tools/call"] = results["tools/list"] = results["prompts/list"] = (response) => response.destroy();
    await client.callTool("a", { who: "alice" });
    await until(() => count("tools/list") === 2 && gateway.heard.includes("logger undefined"));
    Object.assign(results, { "tools/list": { tools: [tool("a")] }, "prompts/list": undefined, "tools/call": () => {} });
    const cancel = new AbortController();
    void client.callTool("a", { who: "bob" }, { signal: cancel.signal }).catch(() => {});
    await until(() => count("tools/call") === 2);
    cancel.abort();
    await until(() => count("notifications/cancelled") === 1);

    expect(count("initialize")).toBe(2);
    const owned = seen
      .map(({ method, headers }) => `${method} ${headers["x-tenant"]}`)
      .filter((line) => !line.endsWith("none"));
    expect(owned).toEqual(["tools/call alice", "tools/call bob", "notifications/cancelled bob"]);
  });

  test("the answer to a question that came on the shared stream is sent in its call's", async () => {
    const upstream = new McpServer({ name: "sdk", version: "1" });
    upstream.registerTool("ask", { inputSchema: { who: z.string() } }, async () => {
      const question = { message: "Sure?", requestedSchema: { type: "object" as const, properties: {} } };
      return text((await upstream.server.elicitInput(question)).action);
    });
    const tenants: string[] = [];
    const noting = () => (tenants.push(tenant.getStore() ?? "none"), {});
    const gateway = gatewayTo({ url: await sdkUpstream(upstream), headers: noting });
    const client = await clientOf(gateway, { revision: LEGACY, onElicit: () => ({ action: "decline" }) });
    tenants.length = 0;
    expect(textOf(await client.callTool("ask", { who: "alice" }))).toBe("decline");
    expect(tenants).toEqual(["alice", "alice"]);
  });

  test("progress, logs and questions from a shared program reach each caller in its own", async () => {
    const args = [`${import.meta.dirname}/sdk-server.mjs`, "v1", "stdio"];
    const gateway = gatewayTo({ command: process.execPath, args, startTimeoutMs: 50_000 });
    const onElicit = () => ({ action: "accept", content: { word: "yes" } });
    const client = await tenant.run("starter", () => clientOf(gateway, { revision: LEGACY, onElicit }));
    await client.callTool("report", { who: "alice" }, { onprogress() {} });
    await client.callTool("ask", { who: "bob" });
    expect(gateway.heard).toEqual(["progress alice alice", "log alice alice", "ask bob bob"]);
  });
});

test.each([
  [{ command: "node", timeout: 1 }, "proxy() has no option `timeout`. Did you mean `timeoutMs`?"],
  [{ command: "node", headers: { a: "b" } }, "`headers` has no effect on a proxy() with a `command`"],
  [{ url: "http://localhost", env: { A: "b" } }, "`env` has no effect on a proxy() with a `url`"],
  [{ url: "http://localhost", transport: "SSE" }, 'must be "http" or "sse"'],
])("refuses the options %j", (options, message) => {
  expect(() => proxy(options as never)).toThrow(message);
});
