// Every member of a list's entry is given every wrong kind of value in turn. No such entry may cost a client the others.
import { proxy } from "plainmcp/providers";
import { describe, expect, test } from "vitest";
import { LEGACY, MODERN } from "../support/wire.js";
import { tool, upstreamOf } from "./proxy-support.js";
import { clientOf, newServer } from "./support.js";

const SCHEMA = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: { a: { type: "string", pattern: "a", "x-mcp-header": "A" }, b: { $ref: "#/$defs/b" } },
  required: ["a"],
  $defs: { b: { anyOf: [{ type: "array", items: { enum: [1] } }] } },
};
const COMMON = {
  title: "T",
  description: "D",
  icons: [{ src: "data:image/png;base64,", mimeType: "image/png", sizes: ["any"], theme: "dark" }],
  _meta: { ui: { resourceUri: "ui://a", visibility: ["model"] } },
};
const ANNOTATIONS = { audience: ["user"], priority: 1, lastModified: "2030-01-01T00:00:00Z" };
const WRONG = [null, true, 7, "", "(", [], [null], {}];

/** A copy of `value` for each place in it and each wrong value. */
function spoiled(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) =>
    [...WRONG, ...spoiled(member)].map((wrong) => Object.assign(structuredClone(value), { [key]: wrong })),
  );
}

const listOf = (whole, identity) => [
  identity("first"),
  ...spoiled({ ...COMMON, ...whole }).map((entry, n) => ({ ...identity(`n${n}`), ...entry })),
  ...WRONG,
  identity("last"),
];

const LISTS = {
  "tools/list": {
    tools: listOf(
      {
        inputSchema: SCHEMA,
        outputSchema: SCHEMA,
        annotations: { title: "T", readOnlyHint: true },
        execution: { taskSupport: "optional" },
      },
      (name) => tool(name),
    ),
  },
  "prompts/list": {
    prompts: listOf({ arguments: [{ name: "a", description: "D", required: true }] }, (name) => ({ name })),
  },
  "resources/list": {
    resources: listOf({ mimeType: "a/b", size: 1, annotations: ANNOTATIONS }, (name) => ({ name, uri: `a://${name}` })),
  },
  "resources/templates/list": {
    resourceTemplates: listOf({ annotations: ANNOTATIONS }, (name) => ({ name, uriTemplate: `a://${name}/{b}` })),
  },
};

describe.each([LEGACY, MODERN])("an upstream of %s", (theirs) => {
  test.each(["standard", "restricted"])("keeps its sound entries, under the %s profile", async (profile) => {
    const { url } = await upstreamOf(theirs, LISTS);
    const gateway = newServer(profile === "restricted" ? { schemaProfile: profile } : {}).mount(proxy({ url }));
    for (const revision of [LEGACY, MODERN]) {
      const client = await clientOf(gateway, { revision });
      const lists = [
        (await client.listTools()).tools,
        (await client.listPrompts()).prompts,
        (await client.listResources()).resources,
        (await client.listResourceTemplates()).resourceTemplates,
      ];
      const why = gateway.log.find(({ message }) => message.includes("cannot be listed"))?.message;
      for (const list of lists)
        expect(
          list.map(({ name }) => name),
          why,
        ).toEqual(expect.arrayContaining(["first", "last"]));
    }
  });
});
