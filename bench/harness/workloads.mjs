// The requests of each row, and what makes an answer right. Drivers cycle through the cases.
import assert from "node:assert/strict";

const cases = (length, create) => Array.from({ length }, (_, n) => create(n));

function toolCase(name, args, structured, value = structured) {
  return {
    params: { name, arguments: args },
    check({ content, structuredContent }) {
      assert.deepEqual(structuredContent, structured);
      assert.deepEqual(JSON.parse(content[0].text), value);
    },
  };
}

function searchCase(service, offset) {
  const filter = { categories: ["books", "toys"], price: { min: 1, max: 500 }, inStock: true };
  const query = { text: "product", filter, page: { offset, limit: 100 } };
  return toolCase("search", { query }, service.search(query));
}

function checkList({ tools, nextCursor }) {
  assert.equal(nextCursor, undefined);
  assert.equal(new Set(tools.map((tool) => tool.name)).size, 200);
  assert.ok(tools.every((tool) => tool.description && tool.inputSchema.properties && tool.outputSchema));
  const { inputSchema } = tools.find((tool) => tool.name === "findInLedger7");
  assert.deepEqual(inputSchema.required, ["owner7", "state"]);
  assert.equal(inputSchema.properties.limit.maximum, 100);
}

function readCase(service, n) {
  const uri = `shop://shelves/${n * 10 + 5}/items/item${n}`;
  return {
    params: { uri },
    check: ({ contents }) =>
      assert.deepEqual([contents[0].uri, contents[0].text], [uri, service.readLabel(`item${n}`)]),
  };
}

function promptCase(service, n) {
  const content = { type: "text", text: service.review(`SKU-${n}`, "kind") };
  return {
    params: { name: "review", arguments: { sku: `SKU-${n}`, tone: "kind" } },
    check: ({ messages }) => assert.deepEqual(messages, [{ role: "user", content }]),
  };
}

export const addWorkload = {
  method: "tools/call",
  cases: cases(100, (a) => toolCase("add", { a, b: 0.5 }, { result: a + 0.5 }, a + 0.5)),
};

export function createWorkloads(service) {
  return {
    add: addWorkload,
    // An API's whole answer is the text.
    apiAdd: { method: "tools/call", cases: cases(100, (a) => toolCase("add", { a, b: 0.5 }, { result: a + 0.5 })) },
    search: { method: "tools/call", cases: cases(10, (offset) => searchCase(service, offset)) },
    list: { method: "tools/list", cases: [{ params: {}, check: checkList }] },
    // Spread evenly over the templates, so that a linear scan pays its average cost.
    read: { method: "resources/read", cases: cases(100, (n) => readCase(service, n)) },
    prompt: { method: "prompts/get", cases: cases(100, (n) => promptCase(service, n)) },
  };
}
