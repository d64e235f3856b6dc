import { expect, test } from "vitest";
import { compile } from "../../../src/compiler/compile.js";
import { installed, makeProject } from "../../../src/compiler/fixtures/project.js";

const PRELUDE = `import { Server } from "plainmcp";
  const server = new Server({ name: "a" });
  interface Api { find(id: number, filter?: { tags: string[] }): unknown }
  class Strict implements Api { find(/** @minimum 1 */ id: number) {} }
  class Plain implements Api { find(id: number): unknown { return { id }; } }
  interface User { name: string }
  interface Row extends User { passwordHash?: string }
  declare const row: Row;
`;

/** A module, and the path that its refusal names, if it is refused. */
const CASES = [
  ["const api: Api = new Strict(); server.tools(api, { find: {} });", "id"],
  ["const api: Api = new Plain(); server.tools(api, { find: {} });", undefined],
  ["const api: Api = new Strict(); server.tool(api.find.bind(api));", "id"],
  ["const make = (): Api => new Strict(); server.tools(make(), { find: {} });", "id"],
  ["export function serve(api: Api) { server.tools(api, { find: {} }); }", "id"],
  ["const api: Api = { find: (id): User => row }; server.tools(api);", "result"],
  ["const api: Api = { find: (id) => row }; server.tools(api);", undefined],
  ["const api: Api = { find: (id): string[] => [] }; server.tools(api);", undefined],
  [
    "/** @maxLength 3 */ type Tag = string; const api: Api = { find(id, filter?: { tags: Tag[] }) {} }; server.tools(api);",
    "filter.tags[]",
  ],
  ["const api: { get(): Row } = { get: (): User => row }; server.tools(api);", "result.passwordHash"],
  ["const api: { get(): User | null } = { get: (): Row => row }; server.tools(api);", undefined],
  ["const get: () => Row = (): User => row; server.tool(get);", "result.passwordHash"],
  ["const api: { set(a: string): void } = { set(a: 'on' | 'off') {} }; server.tools(api);", "a"],
  ["const api: { set(a: 'on' | 'off'): void } = { set(a: string) {} }; server.tools(api);", undefined],
  [
    "const api: { set(/** @minimum 2 */ a: number): void } = { set(/** @minimum 1 */ a: number) {} }; server.tools(api);",
    undefined,
  ],
  [
    `interface Store { put(a: number): void } class Disk { put(/** @integer */ a: number) {} }
     function serve(store: Store) { server.tools(store, { put: {} }); } serve(new Disk());`,
    "a",
  ],
  [
    `interface Repo<T> { get(): T } class Names implements Repo<User> { get(): User { return row; } }
     class Any<T extends User> implements Repo<T> { get(): T { throw 1; } }
     export function serve(repo: Repo<{ name: string; age: number }>) { server.tools(repo, { get: {} }); }`,
    undefined,
  ],
  [
    `abstract class Job { abstract run(size: number): Row; serve() { server.tool(this.run.bind(this)); } }
     class Same extends Job { run(size: number): Row { return row; } }`,
    undefined,
  ],
  [
    `class Job { run(size: number): Row { return row; } serve() { server.tools(this, { run: {} }); } }
     class Safe extends Job { run(size: number): User { return row; } }`,
    "result.passwordHash",
  ],
];

const faultsOf = (file) => JSON.stringify(file.calls).match(/(?<=is stricter about `)[^`]+/g) ?? [];

const project = makeProject({
  ...installed("plainmcp", "@types/node"),
  ...Object.fromEntries(CASES.map(([source], index) => [`${index}.ts`, `${PRELUDE}${source}`])),
});
const { files } = await compile(CASES.map((_, index) => ({ file: project.at(`${index}.ts`) })));

test.each(CASES.map((each, index) => [...each, index]))("%s", (_, path, index) => {
  const file = files[project.at(`${index}.ts`)];
  expect(file.calls).not.toEqual([]);
  expect(faultsOf(file)).toEqual(path ? [path] : []);
});

test.each([{}, { "tsconfig.json": {} }])(
  "a subclass is found in a file that its base does not import: %j",
  async (config) => {
    const { at } = makeProject({
      ...config,
      ...installed("plainmcp", "@types/node"),
      "src/base/job.ts": `import type { Server } from "plainmcp";
      export abstract class Job { abstract run(size: number): void; serve(server: Server) { server.tool(this.run.bind(this)); } }`,
      "src/base/slow.ts": 'import { Job } from "./job.js"; export abstract class Slow extends Job {}',
      "src/jobs/purge.ts":
        'import { Slow } from "../base/slow.js"; export class Purge extends Slow { run(/** @maximum 9 */ size: number) {} }',
      "src/jobs/purge.test.ts": 'import { Job } from "../base/job.js"; class Fake extends Job { run(size: 1) {} }',
    });
    const compiled = (await compile([{ file: at("src/base/job.ts") }])).files[at("src/base/job.ts")];
    expect(faultsOf(compiled)).toEqual(["size"]);
    expect(JSON.stringify(compiled)).toContain("purge.ts");
  },
);
