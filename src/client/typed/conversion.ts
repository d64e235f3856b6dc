/** From a function's arguments to its tool's, and from the tool's result to the function's. Views run this too. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import type { Signature } from "../../index.js";
import {
  type ArgumentChange,
  encodeJson,
  isJsonObject,
  type JsonObject,
  namedArguments,
  resultShape,
  type Tool,
} from "../../toolkit.js";
import { isWrapped } from "../declarations/tool-types.js";
import { textOf } from "../testing/text-of.js";
import { provided } from "./types.js";
import { fits, revived, sendable } from "./values.js";

/** What the conversions need to know of a tool, as plain data. */
export interface TypedTool {
  name: string;
  /** Absent for a tool with its own `input`, or with no function. */
  signature?: Signature | undefined;
  resultSignature: Signature;
  /** Its structured content is `{ result }`. */
  isWrapped: boolean;
  /** It takes an `idempotencyKey`, and its function does not. */
  needsKey: boolean;
  argumentChanges?: Tool["argumentChanges"];
}

export function typedTool(tool: Tool): TypedTool {
  const { name, signature, implementation, argumentChanges } = tool;
  const definition = tool.define();
  const isOwnKey = signature && namedArguments(signature).some((each) => each.name === "idempotencyKey");
  return {
    name,
    signature,
    resultSignature: implementation?.signature ?? { parameters: [], returns: { kind: "any" } },
    isWrapped: isWrapped(definition, tool),
    needsKey: !isOwnKey && [definition.inputSchema.required].flat().includes("idempotencyKey"),
    argumentChanges,
  };
}

/** The tool's arguments, from the function's. Each call of a function is a new one, so a `once` tool gets a new key. */
export async function argumentsFor(tool: TypedTool, values: unknown[]): Promise<JsonObject> {
  const args = (tool.argumentChanges ?? []).reduce(changed, await ownArguments(tool, values)) as JsonObject;
  // Not `randomUUID`, which a view's frame lacks unless its host is a secure context.
  if (tool.needsKey) args.idempotencyKey ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
  return args;
}

/** Arguments as a reshaped tool takes them. One that the reshape fixes or hides is the server's to give. */
function changed(value: unknown, changes: ArgumentChange[]): unknown {
  if (Array.isArray(value)) return value.map((item) => changed(item, changes));
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, member]) => {
    const { to, inner } = changes.find(({ from }) => from === key) ?? { to: key };
    return to === undefined ? [] : [[to, inner ? changed(member, inner) : member]];
  });
  return Object.fromEntries(entries);
}

async function ownArguments({ name, signature }: TypedTool, values: unknown[]): Promise<JsonObject> {
  // A tool with its own `input` has no signature, and its first parameter is the whole object.
  if (!signature) return JSON.parse(encodeJson(values[0] ?? {})) as JsonObject;
  const forms = (signature.overloads ?? [{}]).map((overload) => ({ ...signature, ...overload, overloads: undefined }));
  const attempts = forms.map((form) => namedValues(name, form, values));
  const outcomes = await Promise.allSettled(attempts);
  const fitting = outcomes.findIndex((outcome, index) => {
    const type = { kind: "object", properties: namedArguments(forms[index]!) } as const;
    return outcome.status === "fulfilled" && fits(outcome.value, type, signature.definitions);
  });
  // Arguments that fit no overload are sent all the same, for the server to refuse.
  return attempts[fitting] ?? attempts[outcomes.findIndex(({ status }) => status === "fulfilled")] ?? attempts[0]!;
}

async function namedValues(
  tool: string,
  { parameters, definitions }: Signature,
  values: unknown[],
): Promise<JsonObject> {
  const passed = parameters.filter(({ kind }) => kind !== "context" && kind !== "signal");
  const isSent = (value: unknown) => value !== undefined && value !== provided;
  const entries: [string, unknown][] = [];
  for (const [index, value] of values.entries()) {
    const parameter = passed[index];
    if (!isSent(value)) continue;
    if (parameter?.kind === "named") entries.push([parameter.name, await sendable(value, parameter.type, definitions)]);
    else if (parameter?.kind === "spread" && isJsonObject(value)) {
      const sent = new Map(Object.entries(value).filter(([, inner]) => isSent(inner)));
      entries.push(...((await sendable(sent, parameter.type, definitions)) as typeof sent));
    } else {
      const remedy = parameter?.kind === "omitted" ? " Pass `provided` in its place." : "";
      throw new TypeError(`No client can send argument ${index + 1} of this call to "${tool}".${remedy}`);
    }
  }
  return JSON.parse(encodeJson(Object.fromEntries(entries))) as JsonObject;
}

/** The function's value, from its tool's result. */
export function valueOf(result: CallToolResult, { resultSignature: signature, isWrapped }: TypedTool): unknown {
  const { returns, definitions, content } = signature;
  if (content || signature.structured || result.content.some(({ type }) => type !== "text")) return result;
  if (!returns || result.content.length === 0) return undefined;
  const structured = result.structuredContent as JsonObject | undefined;
  if (structured) return revived(isWrapped ? structured.result : structured, returns, definitions);
  const text = textOf(result);
  if (resultShape(signature) === "bytes") return text;
  // Without structured content, a string is sent as it is, and any other value as its JSON.
  const json = parsed(text);
  const isJson = json !== undefined && typeof json !== "string" && fits(json, returns, definitions);
  return revived(
    isJson || (json !== undefined && !fits(text, returns, definitions)) ? json : text,
    returns,
    definitions,
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
