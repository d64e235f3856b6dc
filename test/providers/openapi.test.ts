import path from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { openapi } from "plainmcp/providers";
import { textOf } from "plainmcp/testing";
import { describe, expect, test } from "vitest";
import { bodyOf, describing, object, parameter, ref, serving, single, STRING } from "./openapi-support.js";
import { clientOf, folderOf, json, mockApi, newServer, toolNames, until } from "./support.js";

describe("reading", () => {
  const YAML = `openapi: 3.1.0
info: { title: Pets, version: "1" }
x-shared: &shared
  in: query
  schema: { $ref: "parts/sch%C3%A9mas.yaml#/Day" }
paths:
  /pets:
    get: # a comment
      operationId: op
      description: |
        One.
        Two.
      parameters:
        - { <<: *shared, name: born }
`;
  const PARTS = "Day: { $ref: '#/Text' }\nText: { type: string, default: 2020-01-02 }\n";
  const expected = {
    description: "One.\nTwo.",
    inputSchema: { properties: { born: { type: "string", default: "2020-01-02" } } },
  };
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const firstTool = async (spec, options = {}) =>
    (await openapi(spec, { baseUrl: "http://127.0.0.1", ...options })).components()[0].define();

  test("YAML in several files, with a BOM and CRLF, by path or file URL", async () => {
    const file = path.join(
      folderOf({ "a #1 100%/api.yaml": windows(YAML), "a #1 100%/parts/schémas.yaml": windows(PARTS) }),
      "a #1 100%/api.yaml",
    );
    for (const spec of [file, path.relative(".", file), pathToFileURL(file)])
      expect(await firstTool(spec)).toMatchObject(expected);
  });

  test("JSON from a URL, which is also the base of a relative server", async () => {
    const spec = { ...single({}), servers: [{ url: "/{version}", variables: { version: { default: "v2" } } }] };
    const api = await mockApi(({ url }, response) =>
      response.end(url.startsWith("/spec") ? windows(JSON.stringify(spec, null, 2)) : "ok"),
    );
    const client = await clientOf(newServer().mount(await openapi(`${api.url}/spec?key=a%20b`)));
    expect([textOf(await client.callTool("op")), api.requests[1].url]).toEqual(["ok", "/v2/things"]);
  });

  test("a remote $ref is fetched only when asked for", async () => {
    const { url, requests } = await mockApi((_, response) => response.end(PARTS));
    const spec = YAML.replace("parts/", `${url}/`) + "  /other: { get: { operationId: other } }\n";
    const file = path.join(folderOf({ "api.yaml": spec }), "api.yaml");
    const { skipped } = await openapi(file, { baseUrl: url });
    expect([skipped, requests]).toEqual([[{ id: "op", reason: expect.stringContaining("remoteRefs: true") }], []]);
    expect(await firstTool(file, { remoteRefs: true })).toMatchObject(expected);
  });

  test("a description from the web, or an object, cannot read a file", async () => {
    const target = pathToFileURL(path.join(folderOf({ "parts.yaml": PARTS }), "parts.yaml"));
    const spec = single({ requestBody: bodyOf({ $ref: `${target.href}#/Text` }) });
    const { url } = await mockApi((_, response) => json(response, spec));
    for (const source of [url, spec])
      await expect(firstTool(source, { remoteRefs: true })).rejects.toThrow(/op: .* leads to a file/);
  });

  test.each([
    ["api.yaml", "openapi: 3.1.0\npaths:\n  a: [1\nb: 2", /api\.yaml cannot be read: .*\(4:1\)/s],
    ["api.json", '{\n  "openapi": "3.1.0"\n  "paths": {}\n}', /api\.json cannot be read: .*\(3:3\)/s],
    ["api.yaml", "", /api\.yaml cannot be read/],
    ["api.yaml", "just words", /api\.yaml/],
    ["other.yaml", "", /api\.yaml cannot be read: .*ENOENT/s],
    ["api.yaml", YAML, /schémas\.yaml cannot be read/],
  ])("locates the fault in %s: %j", async (name, text, message) => {
    await expect(firstTool(path.join(folderOf({ [name]: text }), name.replace("other", "api")))).rejects.toThrow(
      message,
    );
  });

  test.each([
    [{ swagger: "2.0" }, "#/swagger marks Swagger 2"],
    [{ openapi: "4.0.0" }, "#/openapi must be"],
    [[], "# must be an object"],
    [describing({ things: {} }), '#/paths/things must begin with "/"'],
    [single({ parameters: {} }), "#/paths/~1things/post/parameters must be a list"],
    [single({ parameters: [parameter("a", "pth")] }), "#/paths/~1things/post/parameters/0/in must be one of path,"],
    [single({ requestBody: bodyOf(ref("Pet")) }), 'schema/$ref points at "#/components/schemas/Pet", which does not'],
    [
      single({ requestBody: bodyOf(ref("A")) }, { schemas: { A: object({ a: { type: "text" } }) } }),
      "#/components/schemas/A/properties/a/type must",
    ],
    [
      single({ requestBody: bodyOf(ref("A")) }, { schemas: { A: ref("A") } }),
      "#/components/schemas/A is a $ref that leads back",
    ],
    [single({}, { at: "/things/{id}" }), "#/paths/~1things~1{id}/post has no parameter for {id}"],
  ])("locates fault %#", async (spec, message) => {
    await expect(firstTool(spec)).rejects.toThrow(message);
  });

  test("a server variable with no default is not guessed", async () => {
    const spec = { ...single({}), servers: [{ url: "https://{tenant}.example.com" }] };
    await expect(openapi(spec)).rejects.toThrow("#/servers/0/variables/tenant/default is missing");
  });

  test.each([{ maxResponseBytes: "4mb" }, { timeoutMs: NaN }, { maxNameLength: 3 }])("refuses %o", async (options) => {
    await expect(openapi(single({}), options as never)).rejects.toThrow(
      `${Object.keys(options)[0]}\` must be a number`,
    );
  });

  test("asks for a base URL when the description has none", async () => {
    await expect(openapi(single({}))).rejects.toThrow("#/servers gives no http or https address. Set `baseUrl`.");
  });
});

describe("operations", () => {
  const long = "a-very-long-name/".repeat(4);
  const spec = describing({
    "/a": {
      get: { operationId: "repos/get", tags: ["repos"] },
      put: { operationId: `${long}one` },
      patch: { operationId: `${long}two` },
      post: { operationId: "xml", requestBody: bodyOf(object({ a: STRING }), "application/xml") },
      delete: { operationId: "repos.get" },
    },
    "/b/{id}": { parameters: [parameter("id", "path")], delete: {} },
  });

  test("are named by their ids, and reported by name when they cannot be served", async () => {
    const { client, server } = await serving(spec);
    const { tools } = await client.listTools();
    const cut = expect.stringMatching(/^(a-very-long-name_){3}a-very_\w{6}$/);
    expect(tools.map(({ name, annotations }) => [name, annotations])).toEqual([
      ["repos_get", { readOnlyHint: true, destructiveHint: false, idempotentHint: true }],
      [cut, { readOnlyHint: false, destructiveHint: true, idempotentHint: true }],
      [cut, { readOnlyHint: false, destructiveHint: true, idempotentHint: false }],
      ["delete_b_id", { readOnlyHint: false, destructiveHint: true, idempotentHint: true }],
    ]);
    expect(server.log.map(({ message }) => message)).toEqual([
      'The operation "xml" is not served. Its body can only be sent as application/xml.',
      'The operation "repos.get" is not served. Its name "repos_get" is taken by GET /a.',
    ]);
  });

  test("are cut to fit under a prefix, and can be called", async () => {
    const api = await mockApi();
    const paths = Object.fromEntries(
      ["a", "b"].map((end) => [`/${end}`, { get: { operationId: "x".repeat(63) + end } }]),
    );
    const provider = await openapi({ openapi: "3.1.0", paths }, { baseUrl: api.url });
    const client = await clientOf(newServer().mount(provider, { prefix: "github" }));
    for (const name of await toolNames(client)) {
      expect(name).toMatch(/^github_x{50}_\w{6}$/);
      await client.callTool(name);
    }
    expect(api.requests.map(({ url }) => url).toSorted()).toEqual(["/a", "/b"]);
  });

  test("are picked by `include`, and by their tags", async () => {
    expect(await toolNames((await serving(spec, { include: ["repos/get"] })).client)).toEqual(["repos_get"]);
    const { server, client } = await serving(spec, { include: ({ method }) => method !== "DELETE", maxNameLength: 20 });
    server.disable({ tag: "repos" });
    expect((await toolNames(client)).map((name) => name.length)).toEqual([20, 20]);
    await expect(serving(spec, { include: ["repos/got"] })).rejects.toThrow("does not have:\n  repos/got");
  });
});

describe("parameters", () => {
  const values = ["blue", ["blue", "black"], { R: 100, G: 200 }];
  test.each([
    ["path", "simple", false, "blue", "blue,black", "R,100,G,200"],
    ["path", "simple", true, "blue", "blue,black", "R=100,G=200"],
    ["path", "label", false, ".blue", ".blue,black", ".R,100,G,200"],
    ["path", "label", true, ".blue", ".blue.black", ".R=100.G=200"],
    ["path", "matrix", false, ";c=blue", ";c=blue,black", ";c=R,100,G,200"],
    ["path", "matrix", true, ";c=blue", ";c=blue;c=black", ";R=100;G=200"],
    ["query", undefined, undefined, "?c=blue", "?c=blue&c=black", "?R=100&G=200"],
    ["query", "form", false, "?c=blue", "?c=blue,black", "?c=R,100,G,200"],
    ["query", "spaceDelimited", false, "?c=blue", "?c=blue%20black", "?c=R%20100%20G%20200"],
    ["query", "pipeDelimited", false, "?c=blue", "?c=blue%7Cblack", "?c=R%7C100%7CG%7C200"],
    ["query", "deepObject", true, "?c=blue", "?c%5B0%5D=blue&c%5B1%5D=black", "?c%5BR%5D=100&c%5BG%5D=200"],
  ])("in the %s, %s, exploded: %s", async (place, style, explode, ...expected) => {
    const parameters = [{ name: "c", in: place, style, explode, schema: {} }];
    const { sent } = await serving(single({ parameters }, { at: place === "path" ? "/{c}" : "/" }));
    for (const [at, c] of values.entries()) expect((await sent({ c })).url).toBe(`/v1/${expected[at] as string}`);
  });

  test("that clash, or that clients would refuse, get other names", async () => {
    const parameters = [
      parameter("id", "path"),
      parameter("id", "query"),
      parameter("$filter", "query"),
      { name: "where", in: "query", content: { "application/json": { schema: { type: "object" } } } },
      parameter("X-Trace", "header"),
      parameter("theme", "cookie"),
    ];
    const { sent } = await serving(
      single({ parameters, requestBody: bodyOf(object({ id: STRING })) }, { at: "/{id}" }),
    );
    const request = await sent({
      id: "1",
      id_query: "2",
      filter: "a b",
      where: { a: 1 },
      "X-Trace": "t",
      theme: "a; b=c",
      body: { id: "3" },
    });
    expect(request).toMatchObject({
      url: "/v1/1?id=2&$filter=a%20b&where=%7B%22a%22%3A1%7D",
      headers: { "x-trace": "t", cookie: "theme=a%3B%20b%3Dc" },
      body: Buffer.from('{"id":"3"}'),
    });
  });

  test("that the base URL sets are not asked for", async () => {
    const api = await mockApi();
    const spec = single({ parameters: [parameter("key", "query", { required: true })] });
    const client = await clientOf(newServer().mount(await openapi(spec, { baseUrl: `${api.url}?key=secret` })));
    await client.callTool("op");
    expect(api.requests).toMatchObject([{ url: "/things?key=secret" }]);
  });

  test("take a 64-bit id as digits, and never send a rounded one", async () => {
    const schema = { type: "integer", minimum: 0 };
    const operation = { parameters: [parameter("id", "path", { schema })], requestBody: bodyOf(object({ to: {} })) };
    const { call, sent, requests } = await serving(single(operation, { at: "/things/{id}" }));
    expect(textOf(await call({ id: 2 ** 60 }))).toContain("id is too large");
    expect(textOf(await call({ id: 1, to: [2 ** 53] }))).toContain("to.0 is too large");
    expect(await call({ id: "-1234567890123456789" })).toMatchObject({ isError: true });
    expect(requests).toEqual([]);
    expect((await sent({ id: "1234567890123456789" })).url).toBe("/v1/things/1234567890123456789");
  });

  test("are checked and repaired as the server says", async () => {
    const spec = single({
      parameters: [parameter("page", "query", { schema: { type: "integer", minimum: 0, exclusiveMinimum: true } })],
    });
    const { sent, call, url, requests } = await serving(spec);
    expect((await sent({ page: "2", toolCallId: "x" })).url).toBe("/v1/things?page=2");
    expect((await sent({ page: null })).url).toBe("/v1/things");
    expect(textOf(await call({ page: 0 }))).toContain("page must be greater than 0");
    expect(textOf(await call({ pages: 1 }))).toContain("did you mean page?");
    const strict = await clientOf(
      newServer({ strictInputValidation: true }).mount(await openapi(spec, { baseUrl: url })),
    );
    expect([(await strict.callTool("op", { page: "2" })).isError, requests.length]).toEqual([true, 2]);
  });
});

describe("arguments stay data", () => {
  const parameters = [
    parameter("id", "path"),
    parameter("q", "query"),
    parameter("filter", "query", { schema: { type: "object" } }),
    ...["X-Note", "Host", "Authorization", "X-Key", "X-HTTP-Method-Override"].map((name) => parameter(name, "header")),
  ];
  const spec = single({ parameters }, { at: "/{id}/end" });

  test("any text arrives as itself, or is refused", async () => {
    const { call, requests } = await serving(spec);
    const pieces = fc.constantFrom(..."./\\?#&=@:;% aé\r\n", "..", "%2e", "%2F", "\ud800");
    for (const text of fc.sample(fc.string({ unit: pieces, maxLength: 5 }), { seed: 1, numRuns: 200 })) {
      const before = requests.length;
      const result = await call({ id: text, q: text });
      const url = result.isError ? undefined : requests[before].url;
      expect(requests.length - before).toBe(url ? 1 : 0);
      if (url) expect(url).toBe(`/v1/${encodeURIComponent(text)}/end?q=${encodeURIComponent(text)}`);
      else expect(textOf(result)).toMatch(/part of a path|well-formed/);
    }
    expect(requests.length).toBeGreaterThan(100);
  });

  test("none climbs the path, adds a header or stands in for another", async () => {
    const { call, requests, schema } = await serving(spec, { headers: { "x-key": "ours" } });
    expect(Object.keys((await schema()).properties!)).toEqual(["id", "q", "filter", "X-Note"]);
    const climbing = ["", ".", "..", "../a", "a/..", "a\\..\\b", "%2e%2e", "..;"].map((id) => ({ id }));
    for (const args of [...climbing, { "X-Note": "a\r\nX-Admin: 1" }, { "X-Key": "theirs" }, { filter: { q: "1" } }])
      expect(await call({ id: "1", ...args })).toMatchObject({ isError: true });
    expect(requests).toEqual([]);
  });
});

describe("bodies", () => {
  test("an object's properties stand beside the parameters, less the read-only ones", async () => {
    const schemas = {
      Id: { type: "integer", readOnly: true },
      Base: object({ id: ref("Id"), name: STRING }),
      Pet: {
        allOf: [ref("Base"), object({ kind: { type: "string", enum: ["cat"], nullable: true } }, ["id", "name"])],
      },
    };
    const { schema, sent } = await serving(single({ requestBody: bodyOf(ref("Pet")) }, { schemas }));
    expect(await schema()).toEqual(
      object({ name: STRING, kind: { anyOf: [{ ...STRING, enum: ["cat"] }, { type: "null" }] } }, ["name"]),
    );
    const { body, headers } = await sent({ name: "Tom", kind: null });
    expect([String(body), headers["content-type"]]).toEqual(['{"name":"Tom","kind":null}', "application/json"]);
  });

  test("3.1's keywords, and overlapping branches", async () => {
    const properties = {
      a: { type: ["string", "null"], pattern: "\\_" },
      b: { ...ref("Count"), description: "Ours." },
      c: { oneOf: [object({ x: STRING }), object({ y: STRING })] },
      d: { const: 1 },
    };
    const schemas = { Count: { type: "integer", description: "Theirs." } };
    const { schema, sent, call } = await serving(
      single({ requestBody: bodyOf(object(properties)) }, { schemas, version: "3.1.0" }),
    );
    expect((await schema()).properties).toMatchObject({
      b: { type: "integer", description: "Ours." },
      d: { enum: [1] },
    });
    expect(String((await sent({ a: null, c: { x: "1" } })).body)).toBe('{"a":null,"c":{"x":"1"}}');
    expect((await call({ a: [] })).isError).toBe(true);
  });

  test("a recursive schema is checked at every depth, also when it comes as a cycle of objects", async () => {
    const cycle = object({ name: STRING }, ["name"]);
    cycle.properties.children = { type: "array", items: cycle };
    const Tree = object({ name: STRING, children: { type: "array", items: ref("Tree") } }, ["name"]);
    for (const root of [ref("Tree"), cycle]) {
      const { call } = await serving(single({ requestBody: bodyOf(root) }, { schemas: { Tree } }));
      const tree = (leaf) => ({ name: "a", children: [{ name: "b", children: [leaf] }] });
      expect(textOf(await call(tree({ name: "c" })))).toBe("{}");
      expect(textOf(await call(tree({})))).toContain("children[0].children[0].name is required");
    }
  });

  test("a schema that doubles at each level stays small", async () => {
    const schemas = Object.fromEntries(
      Array.from({ length: 40 }, (_, at) => [`L${at}`, object({ a: ref(`L${at + 1}`), b: ref(`L${at + 1}`) })]),
    );
    const { schema, call } = await serving(
      single({ requestBody: bodyOf(ref("L0")) }, { schemas: { ...schemas, L40: STRING } }),
    );
    expect(JSON.stringify(await schema()).length).toBeLessThan(20_000);
    expect([(await call({ b: { a: {} } })).isError, (await call({ b: { b: 1 } })).isError]).toEqual([undefined, true]);
  });

  test("forms", async () => {
    const schema = object({ name: STRING, tags: { type: "array" }, meta: { type: "object" } });
    const content = { "application/x-www-form-urlencoded": { schema, encoding: { meta: { style: "deepObject" } } } };
    const { sent } = await serving(single({ requestBody: { content } }));
    expect(String((await sent({ name: "a&b", tags: [1, 2], meta: { k: "v" } })).body)).toBe(
      "name=a%26b&tags=1&tags=2&meta%5Bk%5D=v",
    );
    expect((await sent({})).headers["content-type"]).toBeUndefined();
  });

  test("multipart forms with files", async () => {
    const schema = object({ note: STRING, photos: { type: "array", items: { type: "string", format: "binary" } } });
    const { sent, call } = await serving(single({ requestBody: bodyOf(schema, "multipart/form-data") }));
    const photos = [{ filename: 'a"\r\n.png', mimeType: "image/png", base64: "AP8=" }, { text: "é" }];
    const { body, headers } = await sent({ note: "n", photos });
    const form = await new Response(body, { headers: { "content-type": headers["content-type"]! } }).formData();
    const files = (form.getAll("photos") as File[]).map(async (file) => [
      file.type,
      ...new Uint8Array(await file.arrayBuffer()),
    ]);
    expect([form.get("note"), await Promise.all(files)]).toEqual([
      "n",
      [
        ["image/png", 0, 255],
        ["application/octet-stream", 195, 169],
      ],
    ]);
    expect(textOf(await call({ photos: [{ base64: "?" }] }))).toContain("must be standard base64");
  });

  test.each([
    ["text/plain", STRING, "# Hi", "# Hi"],
    ["application/octet-stream", { type: "string", format: "binary" }, { base64: "aGk=" }, "hi"],
    ["application/json", { type: "array" }, [1], "[1]"],
    ["application/merge-patch+json", { type: "object" }, { any: 1 }, '{"any":1}'],
  ])("a whole body of %s", async (type, schema, body, expected) => {
    const request = await (await serving(single({ requestBody: bodyOf(schema, type) }))).sent({ body });
    expect([request.headers["content-type"], String(request.body)]).toEqual([type, expected]);
  });
});

describe("responses", () => {
  const answering = (status, headers, body?, options = {}) =>
    serving(single({}), options, (_, response) => response.writeHead(status, headers).end(body));
  const JSON_TYPE = { "content-type": "application/json" };

  test.each([
    [
      200,
      JSON_TYPE,
      '{\r\n  "a": "b c"\r\n}\n',
      { content: [{ text: '{"a": "b c"}' }], structuredContent: { a: "b c" } },
    ],
    [200, JSON_TYPE, "[9007199254740993]", { content: [{ text: "[9007199254740993]" }] }],
    [200, JSON_TYPE, "{oops", { content: [{ text: "{oops" }] }],
    [200, { "content-type": "text/plain; charset=latin1" }, Buffer.from([233]), { content: [{ text: "é" }] }],
    [200, { "content-type": "image/png" }, "hi", { content: [{ type: "image", data: "aGk=" }] }],
    [200, {}, Buffer.from([255]), { content: [{ resource: { blob: "/w==" } }] }],
    [204, {}, undefined, { content: [{ text: "HTTP 204" }] }],
    [
      429,
      { "retry-after": "3" },
      "Slow",
      { isError: true, content: [{ text: "The API answered HTTP 429. Retry after 3 seconds.\nSlow" }] },
    ],
    [500, {}, "at db.js:1", { isError: true, content: [{ text: "The API answered HTTP 500." }] }],
  ])("%s %j", async (status, headers, body, expected) => {
    expect(await (await answering(status, headers, body)).call()).toMatchObject(expected);
  });

  test("are bounded after decompression", async () => {
    const { call } = await answering(200, { "content-encoding": "gzip" }, gzipSync("a".repeat(50_000)), {
      maxResponseBytes: 1000,
    });
    expect(textOf(await call())).toContain("HTTP 200 with more than 1000 bytes");
  });

  test.each([200, 401, 500])("never hold the configured headers (%s)", async (status) => {
    const headers = ({ local }) => ({ authorization: `Bearer s3cret/${local}`, "x-api-version": "2022-11-28" });
    const echo = (request, response) =>
      json(response, { ...request.headers, token: request.headers.authorization.slice(7) }, status);
    const { call, server, requests } = await serving(single({}), { headers }, echo);
    const seen = JSON.stringify([await call(), server.log]);
    expect(requests[0].headers.authorization).toBe("Bearer s3cret/true");
    expect(seen).toContain("2022-11-28");
    expect(seen).not.toContain("s3cret");
  });

  test.each([
    ["as .NET escapes it", { "x-api-key": "ab+cd/ef==" }, '"ab\\u002Bcd/ef=="', '"[redacted]"'],
    ["as Gson and PHP escape it", { "x-api-key": "ab+cd/ef==" }, '"ab+cd\\/ef\\u003d\\u003d"', '"[redacted]"'],
    ["in a URL", { "x-api-key": "ab+cd/ef==" }, "?k=ab%2bcd/ef%3D%3D&", "?k=[redacted]&"],
    ["in HTML", { "x-api-key": "ab+cd&ef==" }, "<b>ab&#x2B;cd&amp;ef&#61;=</b>", "<b>[redacted]</b>"],
    ["that holds another", { "x-id": "abcdef", "x-api-key": "abcdef-ghijkl" }, "abcdef-ghijkl", "[redacted]"],
    ["that is short", { "x-api-key": "k3y", "x-team": "red" }, "k3y, k3ys, red", "[redacted], k3ys, red"],
    [
      "decoded from Basic",
      { authorization: `Basic ${btoa("annabel:hunter2")}` },
      "annabel hunter2",
      "annabel [redacted]",
    ],
    ["that is Basic's user", { authorization: `Basic ${btoa("sk_live_1:")}` }, "No sk_live_1", "No [redacted]"],
  ])("never hold a credential %s", async (_, headers, body, expected) => {
    const { call } = await serving(single({}), { headers }, (_request, response) => response.end(body));
    expect(textOf(await call())).toBe(expected);
  });

  test("redirects are followed only within the origin", async () => {
    const elsewhere = await mockApi();
    const hops = {
      "/v1/things": [307, "/moved"],
      "/moved": [303, "/result"],
      "/result": [302, `${elsewhere.url}/file`],
    };
    const redirect = ({ url }, response) => response.writeHead(hops[url][0], { location: hops[url][1] }).end();
    const { call, requests } = await serving(single({}), { headers: { "x-key": "s3cret" } }, redirect);
    expect(textOf(await call())).toBe(`HTTP 302: the API redirects to ${elsewhere.url}/file, which was not followed.`);
    expect([requests.map(({ method }) => method), elsewhere.requests]).toEqual([["POST", "POST", "GET"], []]);
    const loop = await answering(307, { location: "/v1/things" });
    expect([(await loop.call()).isError, loop.requests.length]).toEqual([true, 6]);
  });

  test("a timeout, a cancellation and a broken connection each end the request", async () => {
    let closed = 0;
    const stall = (_, response) => response.on("close", () => closed++).write("{");
    const slow = await serving(single({}), { timeoutMs: 50 }, stall);
    expect(textOf(await slow.call())).toContain("timed out after 50 ms. It may still have taken effect");

    const { client, requests } = await serving(single({}), {}, stall);
    const cancel = new AbortController();
    void client.callTool("op", {}, { signal: cancel.signal }).catch(() => {});
    await until(() => requests.length === 1);
    cancel.abort();
    await until(() => closed === slow.requests.length + 1);

    const broken = await serving(single({}), {}, ({ socket }) => socket.destroy());
    expect([textOf(await broken.call()), broken.requests.length]).toEqual([
      expect.stringContaining("no complete answer"),
      1,
    ]);
  });
});
