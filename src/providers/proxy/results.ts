/** Checks what an upstream answers, before it is passed on as our own result. */
import {
  RELATED_TASK_META_KEY,
  SdkError,
  SdkErrorCode,
  SERVER_INFO_META_KEY,
  specTypeSchemas,
  type StandardSchemaV1,
} from "@modelcontextprotocol/client";
import { describeIssue } from "../../client/list-entries.js";
import { isJsonObject, type JsonObject } from "../../toolkit.js";
import type { UpstreamRequest } from "./messages.js";

const SCHEMAS = {
  "tools/call": specTypeSchemas.CallToolResult,
  "prompts/get": specTypeSchemas.GetPromptResult,
  "resources/read": specTypeSchemas.ReadResourceResult,
  "completion/complete": specTypeSchemas.CompleteResult,
};

/** A tool's result may leave out `content`, but with one of these in its place it is no result at all. */
const UNFINISHED = ["task", "inputRequests", "requestState"];

/** Whether a 2026-07-28 upstream wants answers to its questions before it goes on. */
export function wantsInput({ resultType, inputRequests, requestState }: JsonObject): boolean {
  if (resultType !== "input_required") return false;
  const questions = Object.values(isJsonObject(inputRequests) ? inputRequests : {});
  if (questions.every(isJsonObject) && (questions.length > 0 || typeof requestState === "string")) return true;
  throw invalid("It asks for input, with neither `inputRequests` nor `requestState`.");
}

/** The result without what concerns only the upstream. Its `cacheScope` knows nothing of our own `auth`. */
export function ownResult(method: UpstreamRequest["method"], result: JsonObject): JsonObject {
  const { resultType = "complete" } = result;
  if (resultType !== "complete" || (!result.content && UNFINISHED.some((key) => key in result)))
    throw invalid("It is not a complete result.");
  const checked = SCHEMAS[method]["~standard"].validate(result) as StandardSchemaV1.Result<JsonObject>;
  if (checked.issues) throw invalid(describeIssue(checked.issues[0]!));
  const { _meta, resultType: _type, cacheScope: _scope, ...fields } = checked.value;
  if (!_meta) return fields;
  const { [SERVER_INFO_META_KEY]: _server, [RELATED_TASK_META_KEY]: _task, ...meta } = _meta as JsonObject;
  return Object.keys(meta).length > 0 ? { ...fields, _meta: meta } : fields;
}

function invalid(problem: string): SdkError {
  return new SdkError(SdkErrorCode.InvalidResult, `The upstream's result is not valid. ${problem}`);
}
