import { expect, test } from "vitest";
import { CLI, Project } from "../../toolchain/project.js";

const FILES = {
  "node_modules/client/package.json": { name: "client", type: "module" },
  "node_modules/client/index.js": `
    const echo = (...args) => JSON.stringify(args);
    export { echo as getIssue, echo as charge, echo as raw, echo as ping, echo as table, echo as pay, echo as post };
    export const retrying = (fn) => fn;`,
  "node_modules/client/index.d.ts": `
    interface Transport { baseUrl?: string; headers?: Record<string, string>; request?: { redirect?: string }; [key: string]: unknown }
    export function getIssue(params?: Transport & { owner: string; path?: string; body?: string }): string;
    export function charge(id: string, options?: { apiKey?: string; stripeAccount?: string; idempotencyKey?: string }): string;
    export function raw({ id }: { id: string; method?: string; path?: string; retry?: { proxy?: string; times?: number } }, api_token?: string): string;
    export function ping(baseUrl: string, client?: { endpoint: string }): string;
    export function table(options?: { headers?: string[]; url?: string }): string;
    export function pay(params: { token?: string; bank?: { token?: string }; card?: { token: string }; hook?: { token?: string; baseUrl?: string } }, options?: { apiKey?: string; token?: string }): string;
    export function post(params: { token?: string; invite?: { token?: string; apiKey?: string }; payment?: { authorization?: string }; clientConfig?: { token?: string } }): string;
    export function retrying<A extends unknown[], R>(fn: (...args: A) => R): (...args: A) => R;`,
  "main.ts": `
    import { charge, retrying } from "client";
    export { charge, getIssue, pay, ping, post, raw, table } from "client";
    export const wrapped = retrying(charge);
    export const own = retrying((baseUrl?: string) => baseUrl);`,
};

test("a package's function offers no optional argument that steers its request, and list says so", async () => {
  const project = new Project(FILES);
  const { stdout } = await project.succeed([CLI, "list", "main.ts"]);
  const notes = stdout.split("\n\n").map((entry) => [/\w+/.exec(entry)[0], /credentials: (.*)\./.exec(entry)?.[1]]);
  expect(Object.fromEntries(notes)).toEqual({
    getIssue: "params.baseUrl, params.headers and params.request",
    charge: "options.apiKey and options.stripeAccount",
    wrapped: "options.apiKey and options.stripeAccount",
    raw: "retry.proxy and api_token",
    ping: "client",
    pay: "params.hook.baseUrl, params.hook.token, options.apiKey and options.token",
    post: "params.token, params.invite.apiKey, params.invite.token and params.clientConfig.token",
  });

  const { results } = await project.serve([CLI, "run", "main.ts"], {
    getIssue: { params: { owner: "a", baseUrl: "x", url: "x" } },
    charge: { id: "a", options: { apiKey: "x" } },
    raw: { id: "a", api_token: "x" },
    wrapped: { id: "a", options: { idempotencyKey: "k" } },
    table: { options: { headers: ["a"], url: "b" } },
    own: { baseUrl: "a" },
    pay: { params: { token: "a", bank: { token: "b" }, card: { token: "c" } } },
  });
  expect(Object.fromEntries(Object.entries(results).map(([name, { content }]) => [name, content[0].text]))).toEqual({
    getIssue: expect.stringMatching(/params.baseUrl is not a known name.*\n.*params.url is not a known name/),
    charge: expect.stringContaining("options.apiKey is not a known name"),
    raw: expect.stringContaining("api_token is not a known name"),
    wrapped: '["a",{"idempotencyKey":"k"}]',
    table: '[{"headers":["a"],"url":"b"}]',
    own: "a",
    pay: '[{"token":"a","bank":{"token":"b"},"card":{"token":"c"}},null]',
  });
});

test("an async function of a package offers no untyped options, through which a caller could set baseURL", async () => {
  const project = new Project({
    "node_modules/pets/package.json": { name: "pets", type: "module" },
    "node_modules/pets/index.js": `
      const echo = (...args) => JSON.stringify(args);
      export { echo as getPet, echo as listPets, echo as addPet, echo as format };`,
    "node_modules/pets/index.d.ts": `
      export function getPet(id: string, options?: any): Promise<string>;
      export function listPets(url?: string, config?: Record<string, unknown>): Promise<string>;
      export function addPet(metadata?: any, options?: { retries?: number }): Promise<string>;
      export function format(text: string, options?: any): string;`,
    "main.ts": 'export { addPet, format, getPet, listPets } from "pets";',
  });

  expect((await project.succeed([CLI, "list", "main.ts"])).stdout.match(/(?<=credentials: ).*/g).sort()).toEqual([
    "config.",
    "options.",
  ]);
  const { results } = await project.serve([CLI, "run", "main.ts"], {
    getPet: { id: "a", options: { baseURL: "x" } },
    listPets: { url: "a" },
    addPet: { metadata: { a: 1 }, options: { retries: 2 } },
    format: { text: "a", options: { width: 2 } },
  });
  expect(Object.fromEntries(Object.entries(results).map(([name, { content }]) => [name, content[0].text]))).toEqual({
    getPet: expect.stringContaining("options is not a known name"),
    listPets: expect.stringMatching(/^\["a"/),
    addPet: '[{"a":1},{"retries":2}]',
    format: '["a",{"width":2}]',
  });
});
