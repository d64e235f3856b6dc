import path from "node:path";
import { API, type Program } from "typescript/async";
import { type CompiledCall, type Diagnostic, SIGNATURE_VERSION } from "../schema/signature.js";
import { compileCalls } from "./calls.js";
import type { Compilation, CompiledFile, CompileRequest } from "./compiled-file.js";
import { implementingFiles } from "./implementing-files.js";
import { addImportedMisfits, REGISTERING } from "./imported-misfits.js";
import { Inputs, readingThrough } from "./inputs.js";
import { compileExports } from "./members.js";
import { remember } from "./memo.js";
import { isInstalled } from "./packages.js";
import { type Project, projectFinder } from "./project.js";
import { FILLING, PROVIDING } from "./provisions.js";
import { SignatureReader } from "./signatures.js";
import { withReferences } from "./validators/addresses.js";
import { exclusionsIn } from "./validators/exclusions.js";
import { viewsIn } from "./views.js";

/** Compiles once, and leaves nothing running. */
export async function compile(requests: CompileRequest[]): Promise<Compilation> {
  const compiler = new Compiler();
  try {
    return await compiler.compile(requests);
  } finally {
    await compiler.close();
  }
}

/** Keeps TypeScript running between compiles, each of which reads the files as they then are. */
export class Compiler {
  #inputs = new Inputs();
  readonly #api = new API({ cwd: process.cwd(), fs: readingThrough(() => this.#inputs) });
  #last: Promise<unknown> = Promise.resolve();
  /** Held until the next compile is done, so that TypeScript need not parse unchanged files again. */
  #programs: Program[] = [];

  /** What is wrong in the source comes back as faults. Compiles run one after another. */
  compile(requests: CompileRequest[]): Promise<Compilation> {
    const compilation = this.#last.then(() => this.#compile(requests));
    this.#last = compilation.catch(() => {});
    return compilation;
  }

  async close(): Promise<void> {
    await this.#last;
    await this.#api.close();
  }

  async #compile(requests: CompileRequest[]): Promise<Compilation> {
    const inputs = (this.#inputs = new Inputs());
    const earlier = this.#programs.splice(0);
    const findProject = projectFinder(this.#api, inputs);
    const groups = new Map<Project, CompileRequest[]>();
    for (const request of requests) {
      inputs.read(request.file);
      remember(groups, await findProject(request.file), () => []).push(request);
    }
    const files: Compilation["files"] = {};
    for (const [project, group] of groups)
      Object.assign(files, await this.#compileProject(project, group, findProject));
    await Promise.all(earlier.map((program) => program.dispose()));
    return { files, inputs: inputs.values(), unreadable: inputs.unreadable };
  }

  /** Loads only what the files import. The project's other files are looked at only for a missing name or implementation. */
  async #compileProject(
    project: Project,
    requests: CompileRequest[],
    findProject: FindProject,
  ): Promise<Compilation["files"]> {
    const first = await this.#compileWith(project, requests, project.ambient, findProject);
    if (first.hasUnresolved) this.#inputs.dependOnAllSources();
    const globals = (first.hasUnresolved ? project.files : []).filter(
      (file) => !project.ambient.includes(file) && declaresGlobals(this.#inputs.read(file) ?? ""),
    );
    const implementing = implementingFiles(project, first.sought, this.#inputs).filter(
      (file) => !first.loaded.has(path.normalize(file)),
    );
    if (globals.length + implementing.length === 0) return first.files;
    // The added files are there for their types, and are no part of what the requested files import.
    const named = Object.keys(first.files).map((file) => ({ file }));
    const again = [...requests.map((request) => ({ ...request, imports: false })), ...named];
    return (await this.#compileWith(project, again, [...project.ambient, ...globals, ...implementing], findProject))
      .files;
  }

  async #compileWith(project: Project, requests: CompileRequest[], ambient: string[], findProject: FindProject) {
    const { options, references } = project;
    const roots = new Set([...requests.map(({ file }) => file), ...ambient]);
    const program = await this.#api.createProgram([...roots], options, { projectReferences: references });
    this.#programs.push(program);
    const fileNames = await program.getSourceFileNames();
    const editable = fileNames.filter((name) => !isInstalled(name));
    const load = async (names: string[]) =>
      (await Promise.all(names.map((name) => program.getSourceFile(name)))).filter((file) => file !== undefined);
    const code = editable.filter((name) => !/\.d\.[cm]?ts$/.test(name));
    const loadMatching = (names: string[], pattern: RegExp) =>
      load(names.filter((name) => pattern.test(this.#inputs.read(name) ?? "")));
    let mayFill: boolean | undefined;
    const reader = new SignatureReader(program.getProject().checker, () => load(editable), {
      files: () => loadMatching(code, PROVIDING),
      mayFill: () =>
        (mayFill ??=
          code.some((name) => FILLING.some((text) => this.#inputs.read(name)?.includes(text))) ||
          implementingFiles(project, new Set(FILLING), this.#inputs).length > 0),
    });
    if (fileNames.some((name) => name.includes("/node_modules/class-transformer/")))
      reader.references.mayExclude = exclusionsIn(reader.lookup, () => loadMatching(code, /\bclass\b/));
    const imported = requests.some(({ imports }) => imports) ? await sourcesOf(program, project, findProject) : [];
    const entries = [...new Set([...requests.map(({ file }) => file), ...imported])].map(async (file) => {
      const wantsExports = requests.some((request) => request.file === file && request.exports);
      return [file, await compileFile(program, reader, file, wantsExports)] as const;
    });
    const files = Object.fromEntries(await Promise.all(entries));
    const loaded = new Set(editable.map(path.normalize));
    const sought = new Set([...reader.implementations.sought, ...(reader.provisions.isSought ? [".provide("] : [])]);
    const { hasUnresolved } = reader.lookup;
    const others = code.filter((name) => !(path.normalize(name) in files));
    await addImportedMisfits(reader, Object.values(files), () => loadMatching(others, REGISTERING));
    return { files, loaded, hasUnresolved, sought };
  }
}

type FindProject = ReturnType<typeof projectFinder>;

/** The author's TypeScript files in `program` that would be compiled in the same way by themselves. */
async function sourcesOf(program: Program, project: Project, findProject: FindProject): Promise<string[]> {
  const names = await program.getSourceFileNames();
  const files = names.filter((name) => /(?<!\.d)\.[cm]?tsx?$/.test(name) && !isInstalled(name)).map(path.normalize);
  const projects = await Promise.all(files.map(findProject));
  // With no tsconfig, each folder is a project, which differs only in the declarations that lie near it.
  const isSame = (other: Project) =>
    other.options.configFilePath === project.options.configFilePath &&
    other.ambient.every((file) => project.ambient.includes(file));
  return files.filter((_, index) => projects[index] === project || isSame(projects[index]!));
}

const declaresGlobals = (text: string) => /\bdeclare\s+(?:global|module)\b/.test(text);

async function compileFile(
  program: Program,
  reader: SignatureReader,
  file: string,
  wantsExports: boolean,
): Promise<CompiledFile> {
  const source = await program.getSourceFile(file);
  if (!source) {
    const faults = [
      { file, line: 1, message: "This is not a TypeScript or JavaScript file that can be read. Check the path." },
    ];
    const exports: CompiledCall = { version: SIGNATURE_VERSION, kind: "object", signatures: [], faults };
    return { calls: [], ...(wantsExports && { exports }) };
  }
  const syntaxFaults = (await program.getSyntacticDiagnostics(file)).map(({ pos, text }): Diagnostic => ({
    file,
    line: source.getLineAndCharacterOfPosition(pos).line + 1,
    message: `Syntax error: ${text}`,
  }));
  const [calls, exports] = await Promise.all([
    compileCalls(reader, source, syntaxFaults),
    wantsExports ? compileExports(reader, source, syntaxFaults) : undefined,
  ]);
  const [compiled, views] = await Promise.all([
    withReferences(reader.lookup, reader.references, source, { calls, ...(exports && { exports }) }),
    viewsIn(reader.lookup, source, calls),
  ]);
  return { ...compiled, ...(views && { views }) };
}
