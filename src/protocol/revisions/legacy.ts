import { ErrorCode, NotFoundError, ProtocolError } from "../errors.js";
import type { JsonObject, InputRequestMessage } from "../messages.js";
import { ConstantResult, errorResult, isSerialized } from "../results.js";
import { missingCapability, requireCapability, sampledBlocks, usesTools } from "./capabilities.js";
import { downgradeQuestion, downgradeResult, type Gaps, without } from "./downgrade.js";
import type { Revision } from "./revision.js";

const NOT_YET = new Set(["server/discover", "subscriptions/listen", "tasks/get", "tasks/update", "tasks/cancel"]);

const november2025: Gaps = { members: [] };
const june2025: Gaps = { members: ["icons"], richInput: true };
const march2025: Gaps = {
  ...june2025,
  members: [...june2025.members, "title", "_meta", "outputSchema"],
  resourceLinks: true,
  structuredContent: true,
  elicitation: true,
};
const november2024: Gaps = {
  ...march2025,
  members: [...march2025.members, "annotations"],
  audio: true,
  completions: true,
  progressMessages: true,
};

export const newestLegacy = legacy("2025-11-25", november2025, { batches: false });
/** The revision of an HTTP request that names none. */
export const firstStreamable = legacy("2025-03-26", march2025, { batches: true });

export const legacyRevisions = [
  newestLegacy,
  legacy("2025-06-18", june2025, { batches: false }),
  firstStreamable,
  legacy("2024-11-05", november2024, { batches: true }),
];

function legacy(version: string, gaps: Gaps, { batches }: { batches: boolean }): Revision {
  return {
    version,
    stateless: false,
    batches,
    lacksMeta: gaps.members.includes("_meta"),
    has: (method) => !NOT_YET.has(method),

    encodeResult(method, result) {
      if (isSerialized(result)) return `{${result.members(!gaps.structuredContent)}}`;
      return JSON.stringify(downgradeResult(method, result instanceof ConstantResult ? result.fields : result, gaps));
    },

    encodeError(method, error) {
      if (error instanceof NotFoundError && method === "resources/read") {
        return new ProtocolError(ErrorCode.resourceNotFound, error.message, { data: error.data });
      }
      if (error.code !== ErrorCode.missingCapability) return error;
      return method === "tools/call"
        ? errorResult(error.message)
        : new ProtocolError(ErrorCode.invalidRequest, error.message);
    },

    encodeProgress: (params) => (gaps.progressMessages ? without(params, ["message"]) : params),

    encodeInputRequest(request, capabilities) {
      requireCapability(request, gaps.elicitation ? { ...capabilities, elicitation: undefined } : capabilities);
      const { method, params } = request;
      if (gaps.richInput && isRich(request)) throw missingCapability("a question that MCP has from 2025-11-25", {});
      if (gaps.audio && sampledBlocks(params).some(({ type }) => type === "audio")) {
        throw missingCapability("sampling with audio", {});
      }
      return { method, params: downgradeQuestion(params, gaps) };
    },
  };
}

function isRich({ params }: InputRequestMessage): boolean {
  const form = params.requestedSchema as { properties?: Record<string, JsonObject> } | undefined;
  const multipleChoice = Object.values(form?.properties ?? {}).some((field) => field.type === "array");
  return multipleChoice || params.mode === "url" || usesTools(params);
}
