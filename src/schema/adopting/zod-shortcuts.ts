/**
 * Spares Zod needless work on a large value: it would word a problem for every item of a long list, and try branches of
 * a union that are for another JSON type. Whether a value passes, and what it is parsed to, stay the same. The wrapped
 * methods do nothing new unless Zod was given `shortcutOptions`.
 */
import type { JsonObject } from "../../protocol/messages.js";
import { MAX_PROBLEMS } from "../problems.js";
import { spend } from "../work-limit.js";

/** Zod 4 hands its options on to every part of a schema, in its context. */
interface Options {
  plainmcp?: { hasIntersection: boolean };
}

interface Payload {
  value: unknown;
  issues: { code: string }[];
}

interface Part {
  _zod: {
    def: Record<"element" | "rest" | "catchall" | "keyType" | "valueType", Part | null | undefined> & {
      type: string;
      coerce?: boolean;
      checks?: unknown[];
      options: Part[];
    };
    run(payload: Payload, options?: Options): Payload | Promise<Payload>;
  };
}

/** Zod 3 hands on only its error map, so this one, which changes no message, marks the check. */
const errorMap = (_issue: unknown, { defaultError }: { defaultError: string }) => ({ message: defaultError });

/** The options of a check that may take the shortcuts. */
export function shortcutOptions(hasIntersection: boolean): object {
  return { abortEarly: true, errorMap, plainmcp: { hasIntersection } };
}

/** Adds the shortcuts to those of `parts` that are Zod's. Give it each part once. */
export function addShortcuts(parts: readonly JsonObject[]): void {
  for (const part of parts) if (!part._zod && typeof part._parse === "function") stopEarlyInZod3(part);
  const all = parts.flatMap((part) => (part as Partial<Part>)._zod ?? []);
  const containers = all.filter(({ def }) => memberOf(def));
  for (const own of all) if (own.def.type === "union") chooseByType(own);
  for (const own of containers) noteContainer(own);
  // Last, so that a member which is itself a container is skipped before it counts as the innermost one.
  for (const { def } of containers) skipWhenEnough(memberOf(def)!, def.keyType);
}

const memberOf = (def: Part["_zod"]["def"]) => def.element ?? def.rest ?? def.catchall ?? def.valueType;

function aroundRun(own: Part["_zod"], around: (payload: Payload, options: Options, run: Run) => ReturnType<Run>) {
  const run = own.run;
  own.run = (payload, options) => (options?.plainmcp ? around(payload, options, run) : run(payload, options));
}

type Run = Part["_zod"]["run"];

/** The innermost list, record or object that is being checked. */
let container: { payload: Payload; keyType: Part | null | undefined; isCut: boolean } | undefined;
const members = new WeakSet<Part>();
const keys = new WeakSet<Part>();

/** It comes after more problems than are shown. `continue` keeps refinements away from the unfinished value. */
const notChecked = () => ({ code: "custom", message: "Not checked", input: undefined, continue: false });

function hasEnoughProblems({ plainmcp }: Options): boolean {
  const issues = container?.payload.issues;
  if (!issues || issues.length <= MAX_PROBLEMS) return false;
  // An intersection forgives a record the keys that its other side has.
  return !plainmcp!.hasIntersection || issues.at(-1)!.code !== "invalid_key";
}

function noteContainer(own: Part["_zod"]): void {
  const { keyType } = own.def;
  aroundRun(own, (payload, options, run) => {
    const outer = container;
    const current = (container = { payload, keyType, isCut: false });
    try {
      const result = run(payload, options);
      if (current.isCut && !(result instanceof Promise)) result.issues.splice(MAX_PROBLEMS + 1, Infinity, notChecked());
      return result;
    } finally {
      container = outer;
    }
  });
}

/** Once a container has enough problems, its other members fail without being checked. */
function skipWhenEnough(member: Part, keyType: Part | null | undefined): void {
  if (!members.has(member) && members.add(member)) {
    aroundRun(member._zod, (payload, options, run) => {
      if (!hasEnoughProblems(options)) return run(payload, options);
      // Zod goes on through a record whatever happens, and one failure there is enough.
      if (!(container!.isCut && container!.keyType)) payload.issues.push(notChecked());
      container!.isCut = true;
      return payload;
    });
  }
  // A key's problem is worded at once, so the key passes, and its value fails. All become one key, which is cheap.
  if (keyType && !keys.has(keyType) && keys.add(keyType)) {
    aroundRun(keyType._zod, (payload, options, run) =>
      container?.keyType === keyType && hasEnoughProblems(options) ? { value: "", issues: [] } : run(payload, options),
    );
  }
}

/** The kinds of schema that refuse every other type of value. */
const TYPE_OF_KIND = new Map([
  ["string", "string"],
  ["number", "number"],
  ["boolean", "boolean"],
  ["null", "null"],
  ["array", "array"],
  ["tuple", "array"],
  ["object", "object"],
  ["record", "object"],
]);

/** Goes straight to the branch for a value's type, where there is only one, as in `z.json()`. */
function chooseByType(own: Part["_zod"]): void {
  const { options: branches, checks = [] } = own.def;
  const types = branches.map(({ _zod: { def } }) => (def.coerce ? undefined : TYPE_OF_KIND.get(def.type)));
  if (checks.length > 0 || types.includes(undefined)) return;
  const alone = types.flatMap((type, index) =>
    types.indexOf(type) === types.lastIndexOf(type) ? [[type, branches[index]!] as const] : [],
  );
  const byType = new Map(alone);
  if (byType.size === 0) return;
  aroundRun(own, (payload, options, run) => {
    const { value } = payload;
    const branch = byType.get(value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
    if (!branch) return run(payload, options);
    spend(2);
    return branch._zod.run(payload, options);
  });
}

interface Zod3Input {
  parent: { common: { issues: unknown[]; contextualErrorMap?: unknown } };
}

/** Zod 3 keeps one list of problems for a whole value, or for one branch of a union. */
function stopEarlyInZod3(part: JsonObject): void {
  const parse = part._parse as (input: Zod3Input) => unknown;
  Reflect.set(part, "_parse", function (this: unknown, input: Zod3Input) {
    const { issues, contextualErrorMap } = input.parent.common;
    return contextualErrorMap === errorMap && issues.length > MAX_PROBLEMS ? ABORTED : parse.call(this, input);
  });
}

const ABORTED = Object.freeze({ status: "aborted" });
