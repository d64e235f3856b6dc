import { beforeAll, expect, test } from "vitest";
import { installed, makeProject } from "../../../src/compiler/fixtures/project.js";
import { served } from "../../support/served.js";

const PACKAGES = installed("plainmcp", "zod", "valibot", "arktype", "@types/node");
const HEAD = `import { z } from "zod"; import { z as z3 } from "zod/v3"; import * as v from "valibot"; import { type } from "arktype";
  type Mapped<T> = T extends object ? { [K in keyof T]?: Mapped<T[K]> } : T;
  type Inferred<T> = T extends (infer U)[] ? Inferred<U>[] : T extends object ? { [K in keyof T]?: Inferred<T[K]> } : T;
  type Indexed<T> = T extends unknown[] ? Array<Indexed<T[number]>> : T extends object ? { [K in keyof T]?: Indexed<T[K]> } : T;`;

const TYPES = {
  zod: "z.infer<typeof Zod>",
  zod3: "z3.infer<typeof Zod3>",
  valibot: "v.InferOutput<typeof Valibot>",
  ark: "typeof Ark.infer",
};
const NAMES = Object.keys(TYPES).flatMap((library) =>
  ["Mapped", "Inferred", "Indexed"].map((partial) => [library, partial]),
);

let server;
beforeAll(async () => {
  const project = makeProject({
    ...PACKAGES,
    "tools.ts": `${HEAD}
      const Zod = z.object({ tags: z.array(z.string()).max(2), lines: z.array(z.object({ n: z.number(), m: z.number() })).min(1), grid: z.array(z.array(z.number()).length(2)).max(1).optional() });
      const Zod3 = z3.object({ tags: z3.array(z3.string()).max(2), lines: z3.array(z3.object({ n: z3.number(), m: z3.number() })).min(1), grid: z3.array(z3.array(z3.number()).length(2)).max(1).optional() });
      const Valibot = v.object({ tags: v.pipe(v.array(v.string()), v.maxLength(2)), lines: v.pipe(v.array(v.object({ n: v.number(), m: v.number() })), v.nonEmpty()), grid: v.optional(v.pipe(v.array(v.pipe(v.array(v.number()), v.length(2))), v.maxLength(1))) });
      const Ark = type({ tags: "string[] <= 2", lines: type({ n: "number", m: "number" }).array().atLeastLength(1), "grid?": type("number[] == 2").array().atMostLength(1) });
      ${NAMES.map(([library, partial]) => `export const ${library}${partial} = (patch: ${partial}<${TYPES[library]}>) => patch;`).join("\n")}
      type Line = z.infer<typeof Zod>["lines"][number];
      export const own = (patch: { lines: Line[]; partial: Mapped<Line>[] }) => patch;`,
  });
  server = await served(project.at("tools.ts"));
  return () => server.client.close();
});

test.each(NAMES)("a deep partial of a %s type (%s) keeps the lengths of its lists", async (library, partial) => {
  const name = library + partial;
  const patch = { tags: ["a"], lines: [{ n: 1 }], grid: [[1, 2]] };
  expect(await server.gives(name, { patch })).toEqual(patch);
  expect(await server.refuses(name, { patch: { tags: ["a", "b", "c"] } })).toContain("patch.tags must have at most 2");
  expect(await server.refuses(name, { patch: { lines: [] } })).toContain("patch.lines must");
  expect(await server.refuses(name, { patch: { grid: [[1]] } })).toContain("patch.grid[0] must");
  expect(JSON.stringify(server.tools[name].inputSchema)).toContain('"maxItems":2');
});

test("the user's own list of a schema's items has no such lengths", async () => {
  const patch = { lines: [], partial: [] };
  expect(await server.gives("own", { patch })).toEqual(patch);
});

test("a deep partial stops start-up if a list, a tuple or a record has a rule that could not run", async () => {
  const schemas = [
    "z.array(z.object({ n: z.number() })).refine((all) => all.length % 2 === 0)",
    "z.tuple([z.number(), z.number()]).refine(([from, to]) => from < to)",
    'z.record(z.string(), z.number()).refine((all) => "a" in all)',
    "z.record(z.email(), z.number())",
  ];
  const lines = schemas.map(
    (schema, index) =>
      `const S${index} = z.object({ at: ${schema} }); export const f${index} = (patch: Mapped<z.infer<typeof S${index}>>) => 1;`,
  );
  const project = makeProject({ ...PACKAGES, "tools.ts": [HEAD, ...lines].join("\n") });
  const { message = "It started." } = await served(project.at("tools.ts")).catch((error) => error);
  for (const index of schemas.keys()) expect(message).toMatch(new RegExp(`tools\\.ts:${index + 5}: .* make a schema`));
});
