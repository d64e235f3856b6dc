/** The process in which the Nest CLI's plugin waits for the compiler. It reads a job, and prints a list of files. */
import fs from "node:fs";
import { json } from "node:stream/consumers";
import { StartupError } from "../../protocol/errors.js";
import { compileAndRelease } from "../cached-compiler.js";
import { isInPackage, readText } from "../files.js";
import { needsInjecting } from "../inject.js";
import { needsCompiling } from "../sources.js";
import type { Emitted } from "../tsc/emit.js";
import { injectOutputs } from "../tsc/inject-output.js";
import { withTransformerUse } from "../tsc/transformer-use.js";

/** Either to say which of these sources have signatures, or to put them into what has been emitted. */
export type Job = { choose: string[] } | { inject: Emitted };

async function hasSignatures(source: string): Promise<boolean> {
  if (isInPackage(source) || source.endsWith(".json") || !needsCompiling(source, readText(source))) return false;
  const file = fs.realpathSync(source);
  return needsInjecting(withTransformerUse(await compileAndRelease({ file }), file, readText(file)));
}

try {
  const job = (await json(process.stdin)) as Job;
  if ("inject" in job) await injectOutputs(job.inject);
  const sources = "choose" in job ? job.choose : [];
  const verdicts = await Promise.all(sources.map(hasSignatures));
  console.log(JSON.stringify(sources.filter((_, index) => verdicts[index])));
} catch (error) {
  console.error(error instanceof StartupError ? error.message : error);
  process.exitCode = 1;
}
