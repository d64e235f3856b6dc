/**
 * `plainmcp/toolkit`: what the built-in providers and extensions are made with, for writing others. It is an entry point
 * of its own, so that `plainmcp` stays small for those who only write servers.
 */
export { LISTINGS } from "./core/catalog/listing.js";
export { callPlace } from "./core/call-place.js";
export { redefined, renamed } from "./core/catalog/mount.js";
export { checkSelector, type Selector, selects } from "./core/catalog/selector.js";
export type { Transform } from "./core/catalog/sources.js";
export { checkOptions, checkScopes } from "./core/check-options.js";
export { withSignature } from "./core/compiled.js";
export { type AllowRule, byToken, failClosed } from "./core/components/allow.js";
export { checkArgumentNames } from "./core/components/argument-names.js";
export { contextAuth } from "./core/components/call-context.js";
export {
  type AuthInfo,
  type Call,
  type Caller,
  type Channel,
  type Handler,
  hasScopes,
  type InputRequest,
} from "./core/components/call.js";
export {
  type Access,
  type ArgumentChange,
  type CallerEvents,
  canUse,
  type Component,
  type ComponentBase,
  type ComponentKind,
  type ComponentOf,
  type Mounted,
  nameProblem,
  type Origin,
  type PerCaller,
  type Prompt,
  type Provider,
  type ProviderEvents,
  type Resource,
  type Template,
  type Tool,
} from "./core/components/component.js";
export type { Context } from "./core/components/context.js";
export { located } from "./core/components/faults.js";
export type { ParameterFiller } from "./core/components/fillers.js";
export { toolName } from "./core/components/fit-name.js";
export type { Logger } from "./core/components/logger.js";
export { isRefusal, notARefusal } from "./core/components/refusal.js";
export { retryAdvice, withTimeout } from "./core/components/timeout.js";
export type { Execute, Fill, Prepare, ToolHooks, ToolInfo, ToolWrapper } from "./core/components/tool-hooks.js";
export type { OnceOptions, TaskOptions, ToolOptions } from "./core/components/tool-options.js";
export { wrapSchema } from "./core/components/tool-output.js";
export { type TemplateValues, UriTemplate } from "./core/components/uri-template.js";
export { withAsk } from "./core/components/with-ask.js";
export { restoreAuth, type ServerConfig } from "./core/config.js";
export { detach } from "./core/detach.js";
export { onReference } from "./core/dispatch/references.js";
export type { Interceptor, Middleware } from "./core/dispatch/middleware.js";
export type { Phase, ServerEvent } from "./core/events.js";
export type { ExtensionContext } from "./core/extension.js";
export {
  InputRequests,
  type InputStrategy,
  type OpenInput,
  readAnswer,
  ReplayInterruption,
  unanswered,
} from "./core/input/input-requests.js";
export { isLoopback } from "./core/loopback.js";
export { type Holder, Shares } from "./core/shares.js";
export type { Storage } from "./core/storage.js";
export { TransientMap } from "./core/transient-map.js";
export { canonicalJson } from "./protocol/canonical-json.js";
export { copyJson } from "./protocol/copy-json.js";
export {
  AuthorizationError,
  ErrorCode,
  invalidParams,
  messageOf,
  NotFoundError,
  ProtocolError,
  ScopeError,
  StartupError,
  ToolError,
  ValidationError,
} from "./protocol/errors.js";
export { type HeaderParameter, headerParameters } from "./protocol/header-parameters.js";
export type { RequestMessage } from "./protocol/jsonrpc.js";
export type { Limits } from "./protocol/limits.js";
export { after, type MaybePromise, pause, startTimer, within } from "./protocol/maybe-async.js";
export {
  type Client,
  type Definition,
  type InputRequestMessage,
  isJsonObject,
  type JsonObject,
  type Lists,
  type PromptDefinition,
  type RequestId,
  type ResourceContents,
  type ResourceDefinition,
  type TemplateDefinition,
  type ToolDefinition,
} from "./protocol/messages.js";
export { type ConstantResult, plainResult, type Result, SerializedToolResult } from "./protocol/results.js";
export { needsTasks, TASKS_EXTENSION } from "./protocol/revisions/capabilities.js";
export { findRevision, SUPPORTED_VERSIONS } from "./protocol/revisions/index.js";
export type { Envelope, Revision } from "./protocol/revisions/revision.js";
export {
  allowedValues,
  type Alternative,
  alternativesOf,
  itemSchemas,
  type JsonType,
  memberSchemas,
  namedKeys,
  pointerKeys,
  propertiesOf,
  referredSchema,
  requiredKeys,
  tupleLength,
} from "./protocol/schema-reader.js";
export { nestsDeeperThan } from "./protocol/weight.js";
export { repairedArguments } from "./schema/adopting/outline.js";
export { schemaChecker } from "./schema/adopting/plain-schema.js";
export type { Issue as SchemaIssue } from "./schema/adopting/validator.js";
export { restrictSchema } from "./schema/advertising/restrict.js";
export { fromBase64, toBase64, toUtf8 } from "./schema/bytes.js";
export { type AdoptedSchema, type AdoptOptions, adoptSchema, type CustomSchema } from "./schema/custom.js";
export { encodeJson } from "./schema/encoder.js";
export { FILE_CONTENT, fileContent } from "./schema/files.js";
export { findInexact } from "./schema/inexact-numbers.js";
export type { SchemaProfile } from "./schema/json-schema.js";
export { namedArguments } from "./schema/parameters.js";
export { ArgumentsError, type Problem } from "./schema/problems.js";
export { withoutKeys } from "./schema/repairs.js";
export { isReservedHeader } from "./schema/request-options.js";
export { resultShape, type ResultShape } from "./schema/results.js";
export type { MaskedError, MaskError } from "./schema/returned-errors.js";
export type { CompiledValue, Signature } from "./schema/signature.js";
export { childrenOf, type Definitions, type Option, optionsOf, type Resolved, tupleSlot } from "./schema/types.js";
export { describeInput, problemsOf } from "./schema/validators/foreign.js";
export { editDistance, type Key, nearestName, pathOf, unknownKey } from "./schema/wording.js";
export { type Queue, type QueueOptions, REDELIVERY_MS } from "./store/queue.js";
export type { Store } from "./store/store.js";
