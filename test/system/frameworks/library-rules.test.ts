import { spawnSync } from "node:child_process";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { packedProject } from "../support/packed.js";
import { CLI, sharedOverStdio } from "./backends.js";

const FILES = {
  "package.json": { type: "module" },
  "tsconfig.json": {
    compilerOptions: { strict: true, module: "nodenext", skipLibCheck: true, experimentalDecorators: true },
  },
  "served.ts": `
    import { createZodDto } from "nestjs-zod";
    import type { tags } from "typia";
    import { z } from "zod";
    interface Booking {
      seats: number & tags.Type<"uint8"> & tags.Minimum<1>;
      email?: (string & tags.Format<"email"> & tags.Example<"a@example.com">) | null;
      codes: (string & tags.Pattern<"^[A-Z]+$">)[] & tags.MaxItems<2>;
      extras?: { note: string } & tags.JsonSchemaPlugin<{ "x-internal": true }>;
    }
    export const book = (booking: Booking) => booking.seats;
    class Invite extends createZodDto(z.object({ seats: z.number().min(1), role: z.string().trim().default("member") })) {}
    export const invite = (invitation: Invite): Invite => invitation;
    export const change = (changes: Partial<Invite>) => JSON.stringify(changes);`,
  "refused.ts": [
    `import type { Excluded, integer, MinLength } from "@deepkit/type"; import * as tsed from "@tsed/schema"; import type { tags } from "typia"; import { createZodDto } from "nestjs-zod"; import { z } from "zod";`,
    `export function unique(list: string[] & tags.UniqueItems) {}`,
    `export function big(count: bigint & tags.Minimum<1n>) {}`,
    `export function except(name: string & tags.Exclude<["root"]>) {}`,
    `export function named(name: string & MinLength<3>) {}`,
    `export function whole(count: integer) {}`,
    `export const row = (): { password: string & Excluded } => ({ password: "" });`,
    `class Form { @tsed.MinLength(3) name!: string } export function send(form: Form) {}`,
    `class User { @tsed.Description("Who.") name!: string; @tsed.Ignore() password!: string } export const user = () => new User();`,
    `class More extends createZodDto(z.object({ seats: z.number().min(1) })) { note?: string } export function more(form: More) {}`,
    `export const cut = (name: string & tags.Default<"ada">): Pick<User, "name"> => new User();`,
  ].join("\n"),
};

describe("rules that other libraries state", () => {
  const project = packedProject(path.join(import.meta.dirname, "libraries"), FILES, afterAll);
  const served = sharedOverStdio(project, [CLI, "run", "served.ts"]);

  test("typia's tags are advertised and enforced", async () => {
    const { seats, codes, extras } = served.tools.book.inputSchema.properties.booking.properties;
    expect(seats).toEqual({ type: "integer", minimum: 1, maximum: 255 });
    expect(codes).toEqual({ type: "array", items: { type: "string", pattern: "^[A-Z]+$" }, maxItems: 2 });
    expect(Object.keys(extras.properties)).toEqual(["note"]);
    expect(await served.call("book", { booking: { seats: 2, email: null, codes: ["A"] } })).toEqual({ result: 2 });
    const refusal = await served.call("book", { booking: { seats: 256, email: "nope", codes: ["a"] } });
    for (const key of ["seats", "email", "codes[0]"]) expect(refusal).toContain(`booking.${key} must`);
  });

  test("the schema of a nestjs-zod class runs", async () => {
    expect(await served.call("invite", { invitation: { seats: 1 } })).toEqual({ seats: 1, role: "member" });
    expect(await served.call("invite", { invitation: { seats: 0 } })).toMatch(/^Error: .*\n- invitation.seats/);
    expect(await served.call("change", { changes: { role: " admin " } })).toEqual({ result: '{"role":"admin"}' });
  });

  test("what cannot be enforced stops start-up, at its line", () => {
    const env = { ...process.env, PLAINMCP_CACHE_DIR: project.cache };
    const { status, stderr } = spawnSync(process.execPath, [CLI, "list", "refused.ts"], { cwd: project.root, env });
    expect(status).toBe(1);
    expect(
      [...String(stderr).matchAll(/refused\.ts:(\d+: .*?)(?: on | would not keep | in `)/g)]
        .map(([, said]) => said)
        .sort(),
    ).toEqual([
      "10: The type of `form`",
      "2: Nothing would enforce typia's tag `uniqueItems true`",
      "3: Nothing would enforce typia's tag `minimum 1`",
      "4: Nothing would enforce typia's tag `exclude`",
      "5: Nothing would enforce Deepkit's `MinLength`",
      "6: Nothing would enforce Deepkit's `integer`",
      "7: Deepkit's `Excluded`",
      "8: Nothing would enforce Ts.ED's `@MinLength`",
      "9: Ts.ED's `@Ignore`",
    ]);
  });
});
