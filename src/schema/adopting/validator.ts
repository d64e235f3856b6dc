import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "../../protocol/messages.js";
import { ArgumentsError, MAX_PROBLEMS, type Problem } from "../problems.js";
import { type Key, pathOf } from "../wording.js";
import { TOO_MUCH_WORK, withWorkLimit, WorkLimitError } from "../work-limit.js";
import { limitLibrary } from "./library-limits.js";

export interface Issue {
  keys: Key[];
  /** In the library's words, which may quote the value. */
  message: string;
  /** The message is ours, and makes a sentence after the path: "must be a string". */
  followsPath?: boolean;
}

export type Validation = { value: unknown; issues?: undefined } | { issues: Issue[] };

/** An author's schema, of either kind, behind one interface. */
export interface Validator {
  jsonSchema: JsonObject;
  validate(value: unknown): Validation | Promise<Validation>;
}

const MAX_MESSAGE_LENGTH = 400;
/** Past this many values, a library is asked for only its first few issues. */
const MANY_VALUES = 2000;

/** An issue with the arguments, as the model is told of it. */
export function problemOf({ keys, message, followsPath }: Issue): Problem {
  const shown = message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message;
  if (followsPath) return { path: pathOf(keys), message: shown };
  return { path: pathOf(keys), message: `${keys.length === 0 ? "are" : "is"} invalid: ${shown}` };
}

/** Runs `work` on a call's arguments, and throws an `ArgumentsError` if it passes the work limit. */
export function withinWorkLimit(args: unknown, work: (args: unknown) => unknown): unknown {
  try {
    return withWorkLimit(args, work);
  } catch (error) {
    throw error instanceof WorkLimitError ? new ArgumentsError([{ path: "", message: TOO_MUCH_WORK }]) : error;
  }
}

export function verdictOf(result: StandardSchemaV1.Result<unknown>): Validation {
  if (!result.issues) return { value: result.value };
  const issues = [...result.issues].slice(0, MAX_PROBLEMS + 1).map(({ path = [], message }) => {
    const keys = Array.from(path, (segment) => (typeof segment === "object" ? segment.key : segment));
    return { keys: keys.map((key) => (typeof key === "number" ? key : String(key))), message };
  });
  return { issues };
}

interface ZodResult {
  data?: unknown;
  error?: StandardSchemaV1.FailureResult;
}

export interface Schema extends StandardSchemaV1 {
  safeParse?(value: unknown, options?: object): ZodResult;
  safeParseAsync?(value: unknown, options?: object): Promise<ZodResult>;
  "~run"?(dataset: { value: unknown }, config: object): ReturnType<StandardSchemaV1.Props["validate"]>;
}

export async function parse(schema: Schema, value: unknown): Promise<Validation> {
  try {
    return await withWorkLimit(value, () => run(schema, value, mayBeAsync(schema)), { isPart: true });
  } catch (error) {
    return verdictOfThrown(error);
  }
}

function verdictOfThrown(error: unknown): Validation {
  if (error instanceof WorkLimitError) return { issues: [{ keys: [], message: "It is too long to check." }] };
  throw error;
}

/** @param mustAwait Whether a Zod schema may hold an async refinement. */
export function run(schema: Schema, value: unknown, mustAwait: boolean): Validation | Promise<Validation> {
  const forLargeValue = limitLibrary(schema);
  // The libraries word every issue, which for a long list of wrong items takes seconds.
  const options = roomAfter(value, MANY_VALUES) < 0 ? forLargeValue : undefined;
  // Through Standard Schema, Zod starts an async refinement twice and drops the first promise, with its rejection.
  if (mustAwait && schema.safeParseAsync) return schema.safeParseAsync(value, options).then(zodVerdict);
  if (options && schema.safeParse) return zodVerdict(schema.safeParse(value, options));
  const result = options && schema["~run"] ? schema["~run"]({ value }, options) : schema["~standard"].validate(value);
  return result instanceof Promise ? result.then(verdictOf, verdictOfThrown) : verdictOf(result);
}

function zodVerdict({ data, error }: ZodResult): Validation {
  return verdictOf(error ? { issues: error.issues } : { value: data });
}

/** `room` less the number of values in `value`. Counting stops below zero. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return room - 1;
  let left = room - 1;
  const keys = Array.isArray(value) ? undefined : Object.keys(value);
  const { length } = keys ?? (value as unknown[]);
  for (let index = 0; index < length && left >= 0; index++)
    left = roomAfter((value as JsonObject)[keys ? keys[index]! : index], left);
  return left;
}

const asyncSchemas = new WeakMap<object, boolean>();

/** Zod checks several times faster when it is not asked to await anything. */
export function mayBeAsync(schema: object): boolean {
  let answer = asyncSchemas.get(schema);
  if (answer === undefined) asyncSchemas.set(schema, (answer = mayRunAuthorsCode(schema)));
  return answer;
}

/** Whether a Zod schema may hold a refinement or a transform, which may be async. Zod 3 is not looked into. */
function mayRunAuthorsCode(schema: object): boolean {
  const parts = new Set([schema]);
  for (const part of parts) {
    const def = (part as { _zod?: { def: JsonObject } })._zod?.def;
    if (part === schema && !def) return true;
    if (def && (def.check === "custom" || def.transform || def.getter || def.type === "promise")) return true;
    // A default's getter would make a value.
    for (const key of Object.keys(def ?? part).filter((each) => !def || each !== "defaultValue")) {
      const member = ((def ?? part) as JsonObject)[key];
      if (typeof member === "object" && member !== null) parts.add(member);
    }
  }
  return false;
}
