// Builds each page into one file that needs no network, and the policy that lets nothing else run in it.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { build } from "esbuild";

async function minified(entryPoint) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    minify: true,
    write: false,
    metafile: true,
    target: ["chrome120", "firefox121", "safari17.2"],
    // The bridge of MCP Apps would log every message.
    pure: ["console.debug"],
  });
  const folders = Object.keys(Object.values(metafile.outputs)[0].inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  return { text: outputFiles[0].text, packages: [...new Set(folders)] };
}

const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

function licenceOf(folder) {
  const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.split("node_modules/").at(-1)}: ${fs.readFileSync(`${folder}/${file}`, "utf8")}`;
}

/** @param allowed The directives that its policy has beside the common ones. */
async function page(folder, allowed = []) {
  const [script, style] = await Promise.all([minified(`${folder}/main.tsx`), minified(`${folder}/style.css`)]);
  const html = [
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Activity</title>',
    '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">',
    `<style>${style.text}</style><script type="module">${script.text}</script>`,
    `<!--\n${script.packages.map(licenceOf).join("\n\n")}\n-->`,
  ].join("\n");
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script.text)}`,
    `style-src ${hashOf(style.text)}`,
    "connect-src 'self'",
    "img-src data:",
    ...allowed,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  return { html: JSON.stringify(html), policy: JSON.stringify(policy) };
}

/** The constants that src/extensions/activity/routes.ts and src/cli/dev declare. */
export async function pageConstants() {
  const [activity, dev, sandbox] = await Promise.all([
    page("src/extensions/activity/page"),
    page("src/cli/dev/page", ["media-src data:", "frame-src 'self'"]),
    minified("src/cli/dev/page/sandbox.ts"),
  ]);
  return {
    ACTIVITY_PAGE_HTML: activity.html,
    ACTIVITY_PAGE_POLICY: activity.policy,
    DEV_PAGE_HTML: dev.html,
    DEV_PAGE_POLICY: dev.policy,
    VIEW_SANDBOX_SCRIPT: JSON.stringify(sandbox.text),
  };
}
