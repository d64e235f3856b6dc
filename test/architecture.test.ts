import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/process.js";

/** The features that need no import. The server loads them, so they stand below it. */
const BUILT_IN = /^extensions\/(?:once\/|provide\/|reshape\/|tasks\/|durable\/|timeout\.ts|visibility\.ts)/;

/** From the bottom up. A part imports only from itself and from those before it. */
// oxfmt-ignore
const LAYERS = [
  "protocol", "schema", "store", "core", "toolkit.ts", "built-in", "transports", "server", "index.ts", "stores",
  "client", "extensions", "providers", "platforms", "frameworks", "compiler", "toolchain", "entries", "cli",
];

const FEATURES = /^(?:extensions|providers|stores|frameworks|client)\//;
const PUBLIC = ["index.ts", "toolkit.ts", "platforms/node/index.ts"];

const SOURCE = path.join(ROOT, "src");
const partOf = (name) => (BUILT_IN.test(name) ? "built-in" : name.split("/")[0]);

const sources = fs
  .readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
  .map((name) => name.replaceAll(path.sep, "/"))
  .filter((name) => /\.tsx?$/.test(name) && !/\.test\.ts$|fixtures/.test(name));

/** Every import, of types too. `to` is a file under src/, or undefined for a package. */
const imports = sources.flatMap((from) => {
  const found = fs
    .readFileSync(path.join(SOURCE, from), "utf8")
    .matchAll(/^(?:import|export)\b[^;"`]*"([^"]+)"(?: with \{.*\})?;$|^(?!\s*(?:\*|\/\/)).*\bimport\("([^"]+)"\)/gm);
  return [...found].map(([, declared, dynamic]) => {
    const specifier = declared ?? dynamic;
    const stem = specifier.startsWith(".") && path.posix.join(from, "..", specifier).replace(/\.js$/, "");
    return { from, specifier, to: [`${stem}.ts`, `${stem}.tsx`].find((name) => sources.includes(name)) };
  });
});
const internal = imports.filter(({ to }) => to);

const describeAll = (list) => list.map(({ from, specifier }) => `${from} imports ${specifier}`);

test("every part has a layer, and imports point down", () => {
  expect(internal.length).toBeGreaterThan(500);
  expect(sources.filter((name) => !LAYERS.includes(partOf(name)))).toEqual([]);
  const upward = internal.filter(({ from, to }) => LAYERS.indexOf(partOf(to)) > LAYERS.indexOf(partOf(from)));
  expect(describeAll(upward)).toEqual([]);
});

test("every feature reaches the core only through what users can import", () => {
  // The page is a program of its own, for a browser. It takes the public schema reader without the server around it.
  const isPageReader = ({ from, to }) =>
    from.includes("/page/") && /^protocol\/(?:schema-reader|messages)\.ts$/.test(to);
  const ofFeatures = internal.filter((each) => FEATURES.test(each.from) && !isPageReader(each));
  expect(ofFeatures.length).toBeGreaterThan(100);
  expect(describeAll(ofFeatures.filter(({ to }) => !FEATURES.test(to) && !PUBLIC.includes(to)))).toEqual([]);
});

test("no files import each other in a circle, even for types", () => {
  const circles = [];
  const done = new Set();
  function visit(name, trail) {
    if (trail.includes(name)) return circles.push([...trail.slice(trail.indexOf(name)), name].join(" → "));
    if (done.has(name)) return;
    for (const { to } of internal.filter(({ from }) => from === name)) visit(to, [...trail, name]);
    done.add(name);
  }
  for (const name of sources) visit(name, []);
  expect(circles).toEqual([]);
});

test("the compiler imports only the schema layer", () => {
  const outside = internal.filter(({ from, to }) => partOf(from) === "compiler" && !/^(?:compiler|schema)\//.test(to));
  expect(describeAll(outside)).toEqual([]);
});

test("what runs on every platform imports nothing from Node", () => {
  const isPortable = (name) => LAYERS.indexOf(partOf(name)) <= LAYERS.indexOf("index.ts") && !name.includes("/stdio/");
  const fromNode = imports.filter(({ from, specifier }) => isPortable(from) && specifier.startsWith("node:"));
  expect(describeAll(fromNode)).toEqual([]);
});

test("only protocol/ knows the revisions by name", () => {
  const knowing = sources.filter(
    (name) =>
      partOf(name) !== "protocol" &&
      LAYERS.indexOf(partOf(name)) <= LAYERS.indexOf("index.ts") &&
      /"20\d\d-\d\d-\d\d"|\{[^}]*\bmodern\b[^}]*\} from/.test(fs.readFileSync(path.join(SOURCE, name), "utf8")),
  );
  expect(knowing).toEqual([]);
});
