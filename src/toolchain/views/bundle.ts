/** Bundles a view's component, with its framework, styles and images, for the browser. */
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildFailure, BuildOptions, Message } from "esbuild";
import type { ViewSite } from "../../compiler/compiled-file.js";
import { hashFile } from "../../compiler/hash.js";
import { StartupError } from "../../protocol/errors.js";
import type { ViewBundle } from "../../schema/signature.js";
import { findPackage } from "../build/packages.js";
import { readEntry, writeEntry } from "../disk-cache.js";
import { esbuild } from "../esbuild.js";
import { describeFaults } from "../faults.js";
import { findUp, isFile, isInPackage, readText } from "../files.js";
import { projectOf } from "../loader/project.js";
import { resolveSource } from "../loader/resolve.js";

export interface BundledView {
  bundle: ViewBundle;
  /** Each file that went into it, with its hash. */
  inputs: Record<string, string>;
}

/** A view that does not compile. */
export class ViewFault extends StartupError {
  /** The files and folders in which a change may mend it. */
  readonly suspects: string[];

  constructor(message: string, suspects: string[]) {
    super(message);
    this.suspects = suspects;
  }
}

const EMBEDDED = ["png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico", "woff", "woff2", "ttf", "otf", "eot"];
const OWN_ENTRY = fileURLToPath(new URL("view.js", import.meta.url));
const STARTER = "starter.js";

/** For each framework, what it needs installed and the code that renders `View` with it. */
const FRAMEWORKS = {
  react: {
    packages: ["react", "react-dom"],
    alias: {},
    starter: `import { createElement } from "react";
      import { createRoot } from "react-dom/client";
      plainmcpView((element) => {
        const root = createRoot(element);
        return (props) => root.render(createElement(View, props));
      });`,
  },
  preact: {
    packages: ["preact"],
    alias: { react: "preact/compat", "react-dom": "preact/compat" },
    starter: `import { createElement, render } from "preact";
      plainmcpView((element) => (props) => render(createElement(View, props), element));`,
  },
};

/** It is synchronous, as injecting is. The result is cached on disk for as long as its inputs stay the same. */
export function bundleView(site: ViewSite): BundledView {
  const file = moduleOf(site);
  const options = optionsFor(file, site);
  const [key, stamp] = [`view ${file}`, JSON.stringify([options, projectOf(file).compilerOptions])];
  const cached = JSON.parse(readEntry(key, stamp) ?? "null") as BundledView | null;
  if (cached && Object.entries(cached.inputs).every(([input, hash]) => hashFile(input) === hash)) return cached;
  const startedAt = Date.now();
  const bundled = build(file, options, site);
  // A file that was saved meanwhile has a hash that the bundle may not match.
  if (Object.keys(bundled.inputs).every((input) => fs.statSync(input).ctimeMs < startedAt))
    writeEntry(key, JSON.stringify(bundled), stamp);
  return bundled;
}

/** The author's own files among those that a file's views are made of. */
export function viewSources(sites: ViewSite[] = []): string[] {
  return sites.flatMap((site) => Object.keys(bundleView(site).inputs).filter((input) => !isInPackage(input)));
}

function faultAt({ source }: ViewSite, message: string, suspects: string[]): ViewFault {
  return new ViewFault(describeFaults([{ ...source, message }]), suspects);
}

function moduleOf(site: ViewSite): string {
  const { specifier, source } = site;
  const url = resolveSource(specifier, source.file);
  if (url) return fs.realpathSync(fileURLToPath(url));
  const remedy = "Check the path. To show a package's component, export it from a file of your own.";
  const folder = path.dirname(path.resolve(source.file, "..", specifier));
  throw faultAt(site, `The view "${specifier}" is no file of this project. ${remedy}`, [folder]);
}

/** What the view's pragma, imports or tsconfig say. If none does, it is the one that is installed. */
function frameworkOf(file: string): { framework: keyof typeof FRAMEWORKS; jsxImportSource: string } {
  const text = readText(file);
  const stated = /@jsxImportSource\s+([^\s*]+)/.exec(text)?.[1] ?? projectOf(file).compilerOptions.jsxImportSource;
  const imported = /\bfrom\s*["'](p?react)["'/]/.exec(text)?.[1];
  const isInstalled = (name: string) => findPackage(name, path.dirname(file)) !== undefined;
  const named = stated ?? imported ?? (isInstalled("preact") && !isInstalled("react") ? "preact" : "react");
  return { framework: named === "preact" ? "preact" : "react", jsxImportSource: named };
}

function optionsFor(file: string, site: ViewSite): BuildOptions {
  const folder = path.dirname(file);
  const { framework, jsxImportSource } = frameworkOf(file);
  const { packages, alias, starter } = FRAMEWORKS[framework];
  if (!packages.every((name) => findPackage(name, folder))) {
    const remedy = `Run \`npm install ${packages.join(" ")}\`.`;
    const manifest = findUp("package.json", folder);
    throw faultAt(site, `The view "${site.specifier}" needs ${packages.join(" and ")}. ${remedy}`, [manifest ?? file]);
  }
  const contents = `import View from ${JSON.stringify(`./${path.basename(file)}`)};\n${starter}`;
  return {
    stdin: { contents, resolveDir: folder, sourcefile: STARTER },
    absWorkingDir: folder,
    outfile: "view.js",
    alias: { ...alias, "plainmcp/view": OWN_ENTRY },
    // So that an import of the server's own code is one fault, and not one for each file of ours behind it.
    external: ["plainmcp"],
    loader: Object.fromEntries(EMBEDDED.map((extension) => [`.${extension}`, "dataurl"])),
    jsx: "automatic",
    jsxImportSource,
    define: { "process.env.NODE_ENV": '"production"' },
    conditions: ["module", "production", "style"],
    target: ["chrome120", "firefox121", "safari17.2"],
    format: "esm",
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
    logLevel: "silent",
  };
}

function build(file: string, options: BuildOptions, site: ViewSite): BundledView {
  const absolute = (name: string) => path.resolve(options.absWorkingDir!, name);
  let result;
  try {
    result = esbuild().buildSync(options);
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>;
    throw errors ? faultOf(errors, file, site) : error;
  }
  const { inputs } = result.metafile!;
  const files = Object.keys(inputs).map(absolute).filter(isFile);
  const isOfServer = ({ path: name, external }: { path: string; external?: boolean }) =>
    external && /^plainmcp(\/|$)/.test(name);
  // The metafile also lists imports that TypeScript's rules drop, and the output only those that remain.
  if (Object.values(result.metafile!.outputs).some(({ imports }) => imports.some(isOfServer))) {
    const importer = Object.keys(inputs).find((name) => inputs[name]!.imports.some(isOfServer))!;
    const cause = `imports the server's code, through ${importer}. Use \`import type\`, and \`call\` to run a tool.`;
    throw faultAt(site, `The view "${site.specifier}" ${cause}`, files);
  }
  // esbuild reads a file that is not UTF-8 as if it were. Reading refuses it.
  const own = files.filter((each) => /\.(?:[cm]?[jt]sx?|css|json)$/.test(each) && !isInPackage(each)).map(readText);
  const output = (extension: string) => result.outputFiles!.find((each) => each.path.endsWith(extension))?.text ?? "";
  if (/@(?:tailwind|apply)\s/.test(output(".css"))) {
    const remedy = "Run Tailwind's command line first, and import the file that it writes.";
    throw faultAt(site, `The view "${site.specifier}" has Tailwind's directives in its CSS. ${remedy}`, files);
  }
  const hashes = Object.fromEntries(files.map((each) => [each, hashFile(each)]));
  const [script, style] = [output(".js"), output(".css")];
  const written = namesIn(own.join("\n"));
  const names = [...namesIn(script)].filter((name) => written.has(name));
  return { bundle: { script, style, names }, inputs: hashes };
}

const namesIn = (code: string) => new Set(code.match(/(?<=["'`])[\w-]{1,64}(?=["'`])/g));

function faultOf(errors: Message[], file: string, site: ViewSite): ViewFault {
  const faults = errors.map(({ location, text }) => {
    const isOwn = !location || location.file === STARTER;
    const place = isOwn ? site.source : { file: path.resolve(file, "..", location.file), line: location.line };
    const lacksDefault = isOwn && text.startsWith("No matching export");
    const cause = lacksDefault ? "it must export its component as the default." : text;
    const remedy = text.startsWith('Could not resolve "node:') ? ". A view runs in a browser: use `import type`." : "";
    return { ...place, message: `The view "${site.specifier}" does not compile: ${cause}${remedy}` };
  });
  const files = [file, ...faults.map((fault) => fault.file)];
  // What could not be resolved may be about to be written.
  const missing = errors.flatMap(({ location, text }) => {
    const name = /^Could not resolve "(\..+)"/.exec(text)?.[1];
    return name && location ? path.resolve(file, "..", location.file, "..", name) : [];
  });
  return new ViewFault(describeFaults(faults), [...files, ...missing, ...missing.map((each) => path.dirname(each))]);
}
