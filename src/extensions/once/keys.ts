/** From a call to its key, and to the hash by which a duplicate is told from another use of that key. */
import {
  type Call,
  canonicalJson,
  encodeJson,
  type JsonObject,
  type OnceOptions,
  toBase64,
  type ToolHooks,
  type ToolInfo,
  toUtf8,
  ValidationError,
  withoutKeys,
} from "../../toolkit.js";
import type { ClaimRequest } from "./idempotency-store.js";

const KEY_ARGUMENT = "idempotencyKey";
const MAX_KEY_LENGTH = 512;
const MAX_SHOWN_ARGUMENTS = 4096;

const KEY_SCHEMA = {
  type: "string",
  description:
    "A new unique value, such as a UUID, for each action. Send the same one to retry it, and it will not be done twice.",
  minLength: 1,
  maxLength: MAX_KEY_LENGTH,
};

/** Gives a tool one more argument, which its function never sees. */
export function keyArgumentHooks(tool: ToolInfo): ToolHooks {
  if (argumentNames(tool).includes(KEY_ARGUMENT))
    throw new Error(`\`once: true\` adds the argument ${KEY_ARGUMENT}, which it has. Give \`once\` a \`key\`.`);
  return {
    define(definition) {
      const own = definition.inputSchema as { properties?: JsonObject; required?: string[] };
      const properties = { ...own.properties, [KEY_ARGUMENT]: KEY_SCHEMA };
      return { ...definition, inputSchema: { ...own, properties, required: [...(own.required ?? []), KEY_ARGUMENT] } };
    },
    prepare(args, call, next) {
      if (!isKey(args[KEY_ARGUMENT]))
        throw new ValidationError(`${KEY_ARGUMENT} must be a string of 1 to ${MAX_KEY_LENGTH} characters.`);
      return next(withoutKeys(args, [KEY_ARGUMENT]), call);
    },
  };
}

/** Gives the function that makes each call's request for its key. Only `forKey` has the provided values, which may differ between duplicates. */
export function claimRequester(tool: ToolInfo, once: OnceOptions, ignored: readonly string[]) {
  let names: string[] | undefined;
  return async (values: unknown[], forKey: unknown[], call: Call): Promise<ClaimRequest> => {
    const sent = (call.params.arguments ?? {}) as JsonObject;
    const made: unknown = once.key ? await once.key(...(forKey as never[])) : sent[KEY_ARGUMENT];
    const key = Number.isFinite(made) || typeof made === "bigint" ? String(made as number) : made;
    if (!isKey(key)) {
      throw new ValidationError(
        `These arguments give no \`once\` key, which must be a number or 1 to ${MAX_KEY_LENGTH} characters. Nothing was run.`,
      );
    }
    const meaning = meaningOf(tool, withoutKeys(sent, ignored), values);
    const current = (names ??= argumentNames(tool));
    return {
      tool: tool.name,
      key,
      caller: call.caller.auth?.subject,
      perCaller: !once.key,
      digest: await sha256(canonicalJson(meaning)),
      names: current,
      digestUnder: (earlier) => sha256(canonicalJson(withEarlierNames(meaning, current, earlier))),
      arguments: JSON.stringify(sent).length <= MAX_SHOWN_ARGUMENTS ? sent : undefined,
    };
  };
}

/** Web Crypto hashes on another thread, which costs ten times the hash of a short text. */
const nodeCrypto = globalThis.process?.getBuiltinModule?.("node:crypto");

export async function sha256(text: string): Promise<string> {
  if (nodeCrypto) return nodeCrypto.createHash("sha256").update(text).digest("base64");
  return toBase64(new Uint8Array(await crypto.subtle.digest("SHA-256", toUtf8(text))));
}

function isKey(key: unknown): key is string {
  return typeof key === "string" && key.length > 0 && key.length <= MAX_KEY_LENGTH;
}

function argumentNames(tool: ToolInfo): string[] {
  return Object.keys(tool.inputSchema().properties ?? {});
}

/** The arguments as the function gets them, so that `"3"` and `3` are one call. By name, so that a release may add one. */
function meaningOf({ signature, options }: ToolInfo, sent: JsonObject, values: unknown[]): JsonObject {
  // An author's own schema may turn the same input into another value each time.
  if (!signature || signature.overloads || options.input || signature.references?.arguments) return sent;
  const named = signature.parameters.flatMap((parameter, index) => {
    if (parameter.kind === "named") return [[parameter.name, values[index]]];
    return parameter.kind === "spread" ? Object.entries(values[index] ?? {}) : [];
  });
  try {
    return JSON.parse(encodeJson(Object.fromEntries(named))) as JsonObject;
  } catch {
    // A `File` has no JSON form but the one that it was sent in.
    return sent;
  }
}

/**
 * The arguments under the names that an earlier release of the tool had for them. The names that have come are paired,
 * in order, with those that have gone. A name that both releases have is the same argument, wherever it stands.
 */
function withEarlierNames(args: JsonObject, current: readonly string[], earlier: readonly string[]): JsonObject {
  const gone = earlier.filter((name) => !current.includes(name));
  const come = current.filter((name) => !earlier.includes(name));
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [gone[come.indexOf(name)] ?? name, value]));
}
