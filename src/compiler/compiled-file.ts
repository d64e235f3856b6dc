import type { CompiledCall, Source } from "../schema/signature.js";

/** Offsets count UTF-16 units in the file's text, with no BOM. */
export type Span = [start: number, end: number];

/** An argument that is already `Compiled`, so that its signatures come from an earlier call. */
export interface Forwarded {
  /** The function that got it as a parameter. Absent if it was kept somewhere else, such as in a field. */
  within?: Span;
  /** That parameter's position, unless it is a rest parameter. */
  parameter?: number;
  /** The argument is `wrap(fn)` and has the type of `fn`, the parameter of this name. */
  wraps?: string;
}

/** What one `Compiled` or `CompiledType` parameter is given. It has either `compiled` or `forwarded`. */
export interface CompiledArgument {
  index: number;
  /** Absent if the argument is left out, or lies in a spread. */
  span?: Span;
  isType?: boolean;
  compiled?: CompiledCall;
  forwarded?: Forwarded;
}

/** One call to a function with `Compiled` parameters. */
export interface CallSite {
  /** The callee's name, as the call writes it. */
  name: string;
  /** The marker of the class or interface that declares the callee, such as `"Server"`. A user's helper has none. */
  owner?: string;
  /** Where the name starts, or `new`. A stack frame of this call points between here and `argumentsStart`. */
  nameStart: number;
  /** Just past the opening parenthesis. */
  argumentsStart: number;
  /** Just past the last argument, before any trailing comma. */
  argumentsEnd: number;
  /** Just past the closing parenthesis. */
  end: number;
  /** Where `await` starts, if the call is awaited. An async stack frame points there. */
  awaitStart?: number;
  argumentCount: number;
  /** The keys of the objects that follow the first compiled argument. Absent unless all are written out. */
  optionNames?: string[];
  arguments: CompiledArgument[];
}

/** The top-level values that a module makes known as it loads. */
export interface SharedValues {
  key: string;
  /** The schemas and the decorated classes that it does not export. */
  names: string[];
}

/** How a module comes to load class-transformer. */
export interface TransformerUse {
  /** The module is to import the library, and hand it to the runtime. */
  isImported: boolean;
  /** A package that it imports, and that has a copy which the module cannot import. */
  hiddenIn?: string | undefined;
}

/** One `view: () => import("./x.js")`. */
export interface ViewSite {
  specifier: string;
  source: Source;
  /** That of the function. */
  span: Span;
  /** Where `import` starts. Absent in what `tsc` has emitted, where it may be gone. */
  importStart?: number | undefined;
  /** The key that its options are written under, as in `server.tools(orders, { list: { view } })`. */
  key?: string | undefined;
}

export interface CompiledFile {
  /** In source order. */
  calls: CallSite[];
  /** The module's exported functions, as if its namespace were passed to `server.tools`. Only when asked for. */
  exports?: CompiledCall;
  shared?: SharedValues;
  transformer?: TransformerUse;
  /** Present if the file gives a tool a view. A table or a chart adds nothing to the list. */
  views?: ViewSite[];
}

export interface CompileRequest {
  /** An absolute path. */
  file: string;
  exports?: boolean;
  /** Also compile the TypeScript files of its project that it imports, which costs no further program. */
  imports?: boolean;
}

export interface Compilation {
  files: Record<string, CompiledFile>;
  /** What the result depends on: each file with the hash of what was compiled, and each lookup with its result. */
  inputs: Record<string, string>;
  /** By file, why it cannot be read. If there is one, `files` must not be used. */
  unreadable: Record<string, string>;
}
