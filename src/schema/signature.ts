/** The plain data that the compiler emits. The runtime reads nothing else about a function. */

/** Raised whenever the shape or the meaning of this data changes. */
export const SIGNATURE_VERSION = 2;

export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };

/** A place in the author's source. Lines count from 1. */
export interface Source {
  file: string;
  line: number;
}

/** Something that cannot be served. The message names the cause and the remedy. */
export interface Diagnostic extends Source {
  message: string;
  /** The parameter, or the key of a destructured one, that it is about. It does not count if that is filled. */
  argument?: string;
}

export interface StringType {
  kind: "string";
  minLength?: number;
  maxLength?: number;
  /** All must match: an alias and its use may each add one, as may a template literal. */
  patterns?: string[];
  format?: string;
}

export interface NumberType {
  kind: "number";
  integer?: true;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
}

/** Literals, unions of literals and `enum`s, in the author's order. */
export interface EnumType {
  kind: "enum";
  values: (string | number | boolean)[];
}

export interface BytesType {
  kind: "bytes";
  /** `Base64`: decoded on the way in. Other bytes come in as raw text. */
  base64?: true;
  /** Declared as Node's `Buffer`, so the function must get one. */
  buffer?: true;
}

export interface ArrayType {
  kind: "array";
  items: Type;
  /** Declared as a `Set`. */
  set?: true;
  /** In results only: declared as an `ArrayLike`, so anything with a length and numbered items fits. */
  arrayLike?: true;
  minItems?: number;
  maxItems?: number;
}

export interface TupleType {
  kind: "tuple";
  items: Type[];
  /** How many of `items` must be present. */
  required: number;
  /** The type of a `...rest` element, which follows `items`. */
  rest?: Type;
  /** Required elements after the rest element. */
  trailing?: Type[];
  minItems?: number;
  maxItems?: number;
}

/** A property of an object, or a named parameter. */
export interface Property {
  name: string;
  /** Never includes `undefined`: that is said by `optional`. */
  type: Type;
  optional?: true;
  description?: string;
  /** Advertised, never filled in. A parameter's own default applies when it is passed `undefined`. */
  default?: JsonValue;
  /** An initialised field of a class without decorators. No constructor runs, so `default` is filled in after all. */
  filled?: true;
  /** In results only: its type also has branches with no JSON form, and a value of one of those is left out. */
  partlyJson?: true;
  serialized?: Serialized;
}

export interface IndexSignature {
  keys?: StringType;
  values: Type;
  /** Further index signatures, whose values replace `values` for the keys that they match. */
  narrower?: { keys: StringType; values: Type }[];
}

export interface ObjectType {
  kind: "object";
  properties: Property[];
  /** In results only: decorators say which of its fields are sent. */
  decorated?: true;
  /** An index signature: the type of every other key's value, and what such keys must match. */
  rest?: IndexSignature;
  /** Declared as a `Map`, whose entries `rest` describes. */
  map?: true;
  /** In arguments only: the properties describe a file, and the function gets an instance of this class. */
  file?: "File" | "Blob";
  /** In results only: a package's HTTP response, whose headers have been left out. */
  response?: true;
}

export interface UnionType {
  kind: "union";
  /** Two or more, in the author's order. Literals are gathered into one `enum`. */
  options: Type[];
}

/** A Zod, Valibot or ArkType schema that a type comes from. It is put on a union of one option: what the client sends. */
export interface SchemaValidator {
  kind: "schema";
  /** The `id` of one of the signature's `references`. */
  reference: string;
  /** Whether the function gets the parsed value, or the checked one as it was sent. */
  gives: "input" | "output";
  /** Where in the schema, if the type is only a part of it. `null` is an item, or a value of a record. */
  path?: (string | null)[];
  /** How many steps of `path` the author took with an index, as in `Team["members"][number]`. No rule above there applies. */
  pickedDepth?: number | undefined;
  /** The schema lets the value be absent, or fills it in. */
  presence?: "optional" | "defaulted" | undefined;
  /** For a property, how many its object has in the schema. */
  siblings?: number | undefined;
}

/** A class with the decorators of class-validator or class-transformer. It is put on an object. */
export interface ClassValidator {
  kind: "class";
  reference: string;
  /** The references to the libraries' functions, by their exported names. */
  libraries: Record<string, string>;
  /** The type is not the class, but has these of its fields. */
  only?: string[];
  /** The fields that have another name in JSON, by that name. */
  renamed?: Record<string, string>;
  /** The keys that have a `@Transform`. */
  transformed?: string[];
}

/** Where a result's property comes from, if class-transformer renames or computes it. */
export interface Serialized {
  /** The field's own name. */
  from: string;
  /** The references that compute it. */
  by?: { class: string; instanceToPlain: string };
}

/** A value of the author's program that a signature needs. */
export interface Reference {
  id: string;
  /** As messages call it. */
  name: string;
  /** Its place among the `references` of the call. Absent if it cannot be reached. */
  index?: number;
}

/** How a file reaches a value. `path` starts with a variable's name, or with that of a module's export. */
export type ValueAddress = { path: string[] } & (
  | { in: "scope" | "file"; isExported?: true }
  /** With `sharedAs`, the module does not export the value but shares it under that key as it loads. */
  | { in: "module"; module: string; sharedAs?: string }
);

/** What any type may have. */
export interface TypeDetails {
  description?: string;
  validators?: (SchemaValidator | ClassValidator)[];
  /** In arguments only: the function gets what this class's constructor makes of the value. */
  instanceOf?: { reference: string; name: string };
}

export type Type = TypeDetails &
  (
    | StringType
    | NumberType
    | EnumType
    | BytesType
    | ArrayType
    | TupleType
    | ObjectType
    | UnionType
    | { kind: "boolean" | "null" | "date" | "url" | "bigint" }
    /** `undefined` where it cannot be said by leaving a key out (an item, a result). It travels as null. */
    | { kind: "undefined" }
    /** `unknown` or an explicit `any`. */
    | { kind: "any" }
    /** No value fits, as in the items of an inferred `never[]`. */
    | { kind: "never" }
    /** In results only: a value with `toJSON`, which returns `json`. */
    | { kind: "toJSON"; json: Type }
    /** A type in `Signature.definitions`. */
    | { kind: "ref"; name: string }
  );

/** `leftOut` has the keys of a destructured parameter that clients cannot send. These may still be filled by name. */
export type Parameter =
  | ({ kind: "named" } & Property)
  /** A destructured parameter, whose properties spread into the top level. */
  | { kind: "spread"; type: Type & ObjectType; optional?: true; leftOut?: string[] }
  | { kind: "context" }
  | { kind: "signal" }
  /** Optional and without a JSON form: passed `undefined`. One that is `decorated` is for its decorator's framework to fill. */
  | { kind: "omitted"; decorated?: true; name?: string; leftOut?: string[] }
  /** One that has a fault. It keeps its place for a tool with its own `input`, which has no use for its type. */
  | { kind: "refused"; name: string; optional?: true; untyped?: true; rest?: true; leftOut?: string[] };

/** A provided value whose type does not fit the parameter of its name. */
export interface Misfit {
  name: string;
  /** The `provision` of the call that provides it, which may be for another server. */
  provision: string;
  message: string;
}

export interface FilledParameter {
  name: string;
  index: number;
  /** It is a key of the parameter at `index`. */
  isKey: boolean;
}

/** One way to call a function: an overload, or a branch of a destructured union. */
export type Overload = Pick<Signature, "parameters" | "returns" | "yields" | "content">;

export interface Signature {
  /** Its first act is to ask a question, so if that question gets no answer, it has done nothing. */
  asksFirst?: true;
  /** The name in the source, which survives minifying. Absent for an anonymous function. */
  name?: string;
  description?: string;
  /** With `overloads`, those of the first. */
  parameters: Parameter[];
  /** Every way to call it, if there are several. `returns` is then what any of them returns. */
  overloads?: Overload[];
  /** The awaited return type, less any content. Absent for `void`, `never` and content alone. */
  returns?: Type;
  /** The author wrote the return type, or its decorators hide fields, so it cuts a result even beside an `input`. */
  written?: true;
  /**
   * The function may return content: `Image`, `Audio`, `File`, `ResourceLink` or `ToolResult`, or an array of the first
   * four and strings. It then has no output schema, though any other value is still cut down to `returns`.
   */
  content?: true;
  /** It may return a `ToolResult<T>`, whose `structuredContent` is what `returns` describes. */
  structured?: true;
  /** It may return a neverthrow `Result` or a generator, and `returns` is the value that this stands for. */
  wrapped?: true;
  /** What a generator's yields are, if the type allows only one of the two. */
  yields?: "list" | "progress";
  /** Types that are recursive or used more than once. */
  definitions?: Record<string, Type>;
  source?: Source;
  /** Optional members that were left out for having no JSON form, as paths such as `options.locale`. */
  omitted?: string[];
  /** A package's optional arguments that were left out because they steer its request or hold credentials, as paths. */
  withheld?: string[];
  /** It takes a `Context<State>`, and so needs a lifespan. `mismatch` says why its server's own does not fit. */
  state?: { mismatch?: string };
  /** What the validators of the parameters, and the serialized properties of the result, need. Either may be empty. */
  references?: { arguments?: Reference[] | undefined; result?: Reference[] | undefined };
  misfits?: Misfit[];
  /** Its project fills parameters by name, so only start-up can tell whether the faults with an `argument` count. */
  mayBeFilled?: true;
  /** What its server fills, and has taken out of `parameters`. The compiler does not set it. */
  filled?: FilledParameter[];
  /** Its tool's view, if the call was found from the stack. The compiler does not set it. */
  view?: ViewBundle;
  /** Why the function cannot be served. Unless each has an `argument`, the rest of the signature then means nothing. */
  faults?: Diagnostic[];
  /** Why its return type cannot be. These do not count for a prompt, or for a tool with its own `output`. */
  returnFaults?: Diagnostic[];
}

/** A view's component, bundled for the browser. */
export interface ViewBundle {
  script: string;
  style: string;
  /** The strings in the author's own code that could be tools' names. A page is told of those tools alone. */
  names?: string[];
}

/** What the compiler knows about one `Compiled` argument of a call in the author's source. */
export interface CompiledCall {
  version: number;
  /**
   * - A function has one signature.
   * - An object has one for each function-valued member of its type, named by its key.
   * - The `T` of a `CompiledType<T>` has one, whose only parameter is `T`, spread.
   */
  kind: "function" | "object" | "type";
  signatures: Signature[];
  source?: Source;
  /** Identifies a `Provided` argument, which has no signatures. */
  provision?: string;
  /** Why the argument as a whole cannot be served. */
  faults?: Diagnostic[];
  /** Where the call's file finds the values that the signatures need, such as schemas. */
  references?: ValueAddress[];
}

/** A `CompiledCall` as the running program sees it. */
export interface CompiledValue extends Omit<CompiledCall, "references"> {
  /** Gives a function for each reference, which reads it. Absent if there are none, or if the call was found from the stack. */
  references?: (() => unknown[]) | undefined;
}

/** `globalThis[Symbol.for(ATTACHMENTS)]` is a WeakMap, in which injected code gives each value its `Attachment`. */
export const ATTACHMENTS = "plainmcp.attachments";

export interface Attachment {
  /** A `CompiledCall` without its references. Text loads faster than an object literal, and no minifier renames it. */
  json: string;
  /** The same for two calls that give a value the same signatures. */
  hash: string;
  references?: () => unknown[];
  /** Someone has taken it, so the value is free to carry another. */
  isRead?: boolean;
  /** The value has carried different signatures before. */
  hasReplaced?: boolean;
  /** Whoever takes it now may have been given the value with those earlier signatures. */
  isAmbiguous?: boolean;
}

/** `globalThis[Symbol.for(TRANSFORMER_LIBRARIES)]` lists functions that give class-transformer as a module imports it. */
export const TRANSFORMER_LIBRARIES = "plainmcp.transformerLibraries";

/** `globalThis[Symbol.for(TRANSFORMER_USERS)]` names the packages whose own class-transformer a bundler may have hidden. */
export const TRANSFORMER_USERS = "plainmcp.transformerUsers";

/** `globalThis[Symbol.for(TRANSFORMER_SOURCES)]` lists functions that give the loaded copies of class-transformer. */
export const TRANSFORMER_SOURCES = "plainmcp.transformerSources";

/** `globalThis[Symbol.for(VIEW_LOADER)]` imports `plainmcp/view/server`. A bundle has it only if some tool has a view. */
export const VIEW_LOADER = "plainmcp.viewLoader";

/** The export through which a file that is served by its functions gives their references. */
export const EXPORTED_REFERENCES = "__plainmcpReferences";
