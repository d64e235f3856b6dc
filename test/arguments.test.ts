import { type Email, Server } from "plainmcp";
import { connect, textOf } from "plainmcp/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";

const ROUNDED = JSON.parse("9007199254740993");

const server = new Server({ name: "arguments", logger: () => {} })
  .tools({
    byId: (id: number) => id,
    either: (id: number | string) => id,
    untyped: (data: unknown) => data,
    open: (data: Record<string, unknown>) => data,
    search: (
      filter: { active?: boolean; limit?: number | null; since?: Date; tags?: string[]; state?: "open" | "shut" } = {},
      name?: string,
      email?: Email,
      page = 1,
    ) => ({ filter, name, email, page }),
  })
  .tool((input) => input, {
    name: "ownSchema",
    input: z.object({ id: z.number().optional(), name: z.string().optional(), state: z.enum(["open"]).optional() }),
  })
  .resource("rows://{id}", (id: number) => ({ id }), { name: "row" })
  .prompt((id: number = 5) => `Row ${id}`, { name: "describe" });

describe("whole numbers", () => {
  test.each([
    ["byId", { id: ROUNDED }, "id"],
    ["byId", { id: -ROUNDED }, "id"],
    ["byId", { id: "9007199254740993" }, "id"],
    ["byId", { id: JSON.parse("123456789012345678901234567") }, "id"],
    ["either", { id: ROUNDED }, "id"],
    ["untyped", { data: { ids: [1, ROUNDED] } }, "data.ids[1]"],
    ["open", { data: { id: ROUNDED } }, "data.id"],
    ["ownSchema", { id: ROUNDED }, "id"],
  ])("%s refuses %j", async (name, args, path) => {
    await using client = await connect(server);
    const result = await client.callTool(name, args);
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain(`- ${path} must be`);
    expect(textOf(result)).toContain("within ±9007199254740991");
  });

  test("templates and prompts refuse one too", async () => {
    await using client = await connect(server);
    await expect(client.readResource({ uri: "rows://9007199254740993" })).rejects.toThrow("within ±");
    const prompt = client.getPrompt({ name: "describe", arguments: { id: "9007199254740993" } });
    await expect(prompt).rejects.toThrow("within ±");
  });

  /** No client sends these as numbers, since they would be rounded before they were written. */
  async function untypedResultFor(json) {
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"untyped","arguments":{"data":${json}}}}`;
    const headers = { "content-type": "application/json", "mcp-protocol-version": "2025-11-25" };
    const response = await server.fetch(new Request("http://localhost/mcp", { method: "POST", headers, body }));
    return (await response.json()).result;
  }

  test.each([
    ["1000000000000000000001", "data"],
    ["-60221407600000000000000001", "data"],
    [String.raw`{"a\"":"\\","ids":[1,1000000000000000000001]}`, "data.ids[1]"],
  ])("%s is refused, though it would round to a short number", async (json, path) => {
    expect(textOf(await untypedResultFor(json))).toContain(`- ${path} must be within ±`);
  });

  test.each([
    "602214076000000000000000",
    "0.1000000000000000000001",
    "1e-0000000000000000000001",
    String.raw`["\" 1000000000000000000001", "x", "1000000000000000000001"]`,
  ])("%s is taken as it is", async (json) => {
    expect(JSON.parse(textOf(await untypedResultFor(json)))).toEqual(JSON.parse(json));
  });

  test.each([Number.MAX_SAFE_INTEGER, 6.02214076e23, -1e300])("%d is taken", async (id) => {
    await using client = await connect(server);
    expect((await client.callTool("byId", { id })).structuredContent).toEqual({ result: id });
  });
});

describe("what clients add", () => {
  test('"" leaves out an optional value that cannot be empty text', async () => {
    await using client = await connect(server);
    const filter = { active: "", limit: "", since: "", tags: "", state: "" };
    const result = await client.callTool("search", { filter, name: "", page: "", wait_for_previous: true });
    expect(result.structuredContent).toEqual({ filter: {}, name: "", page: 1 });
    const own = await client.callTool("ownSchema", { id: "", name: "", state: "", wait_for_previous: false });
    expect(own.structuredContent).toEqual({ name: "" });
    const { messages } = await client.getPrompt({ name: "describe", arguments: { id: "" } });
    expect(messages[0].content.text).toBe("Row 5");
  });

  test('"" is still refused for a required value, or a string that it does not fit', async () => {
    await using client = await connect(server);
    expect(textOf(await client.callTool("byId", { id: "" }))).toContain("id must be a number");
    expect(textOf(await client.callTool("search", { email: "" }))).toContain("email must be");
  });
});

test("an argument name that model APIs refuse stops start-up, unless it is nested", async () => {
  const page = ({ $skip }: { $skip: number }) => $skip;
  const input = { type: "object", properties: { "@type": { type: "string" } } };
  await expect(new Server({ name: "a" }).tool(page).ready()).rejects.toThrow(/test\.ts:\d+: .*`\$skip`.*Rename it/);
  await expect(new Server({ name: "a" }).tool(page, { input }).ready()).rejects.toThrow("`@type`");
  const nested = (query: { $skip: number }) => query.$skip;
  await using client = await connect(new Server({ name: "a" }).tool(nested));
  expect(textOf(await client.callTool("nested", { query: { $skip: 2 } }))).toBe("2");
});
