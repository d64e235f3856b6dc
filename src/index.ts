export type { MountOptions } from "./core/catalog/mount.js";
export type { AllowRule } from "./core/components/allow.js";
export type { Selector } from "./core/catalog/selector.js";
export { checkOptions } from "./core/check-options.js";
export type { Compiled, CompiledMethod, CompiledType, Provided } from "./core/compiled.js";
export type { AuthInfo, Call, Caller, Channel } from "./core/components/call.js";
export type { Completer, CompletionOptions } from "./core/components/completion.js";
export type { Component, Provider, ProviderEvents } from "./core/components/component.js";
export {
  Audio,
  type Content,
  Image,
  ResourceLink,
  type ResourceLinkOptions,
  ToolResult,
  type ToolResultOptions,
} from "./core/components/content.js";
export type {
  Context,
  Elicited,
  ElicitOptions,
  Message,
  QuestionOptions,
  Root,
  Sampled,
  SampleOptions,
  SamplingMessage,
  UpstreamAccess,
} from "./core/components/context.js";
export { consoleLogger, type LogEntry, type Logger } from "./core/components/logger.js";
export type { AnyFunction, ComponentOptions } from "./core/components/options.js";
export type { PromptOptions } from "./core/components/prompt.js";
export type { ResourceOptions } from "./core/components/resource.js";
export type {
  GeneratorValue,
  OnceOptions,
  ResultValue,
  TaskOptions,
  ToolOptions,
} from "./core/components/tool-options.js";
export type {
  ChartView,
  ComponentView,
  KeyOfKind,
  RowKey,
  RowOf,
  View,
  ViewImport,
} from "./core/components/view-options.js";
export type { Authenticator, ServerConfig, ServerOptions } from "./core/config.js";
export type { Connection, ConnectionOptions, Transport } from "./core/connection.js";
export type { Middleware, MiddlewareOptions } from "./core/dispatch/middleware.js";
export type { NotificationListener } from "./core/dispatch/notifications.js";
export type { ExtensionContext } from "./core/extension.js";
export { signaturesOf, type SignaturesOf } from "./core/signatures-of.js";
export type { KeyName, UnknownOutcome } from "./extensions/once/key-name.js";
export { fromCallback } from "./extensions/provide/from-callback.js";
export type { Providers } from "./extensions/provide/index.js";
export type { ArgumentOptions, ReshapeOptions } from "./extensions/reshape/options.js";
export {
  AuthorizationError,
  ErrorCode,
  NotFoundError,
  ProtocolError,
  StartupError,
  ToolError,
  ValidationError,
} from "./protocol/errors.js";
export type { Limits } from "./protocol/limits.js";
export type {
  Annotations,
  CacheHints,
  CallToolResult,
  ClientCapabilities,
  ContentBlock,
  Icon,
  Implementation,
  LogLevel,
  ResourceContents,
  ToolBlock,
} from "./protocol/messages.js";
export type { Base64, DateOnly, Email, Int, Path, UUID } from "./schema/brands.js";
export type {
  ArrayType,
  BytesType,
  ClassValidator,
  CompiledCall,
  CompiledValue,
  Diagnostic,
  EnumType,
  FilledParameter,
  IndexSignature,
  JsonValue,
  Misfit,
  NumberType,
  ObjectType,
  Overload,
  Parameter,
  Property,
  Reference,
  SchemaValidator,
  Serialized,
  Signature,
  Source,
  StringType,
  TupleType,
  Type,
  TypeDetails,
  UnionType,
  ValueAddress,
  ViewBundle,
} from "./schema/signature.js";
export type { Key } from "./schema/wording.js";
export { createPrompt, createResource, createTool } from "./server/factories.js";
export type { RunOptions } from "./server/host.js";
export { createProviderTool } from "./server/provider-tool.js";
export {
  type Extension,
  fetchHandler,
  type InputOf,
  type ParametersOf,
  type ResultOf,
  Server,
} from "./server/server.js";
export { LocalTopics } from "./store/local-topics.js";
export type { Queue, QueueOptions } from "./store/queue.js";
export type { Store } from "./store/store.js";
export type { EndpointOptions } from "./transports/http/endpoint.js";
export type { RouteHandler, RouteOptions } from "./transports/http/routes.js";
