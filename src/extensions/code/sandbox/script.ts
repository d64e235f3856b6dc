/** One script in a QuickJS runtime of its own, on its thread. The limits that need no other thread are kept here. */
import type { QuickJSContext, QuickJSHandle, QuickJSRuntime, QuickJSWASMModule } from "quickjs-emscripten-core";
import { type Options, transform } from "sucrase";
import { withExactIntegers } from "../../../client/declarations/exact-json.js";
import { guest, type GuestReport } from "./guest.js";
import { withLoopLines } from "./loop-lines.js";
import {
  type Answer,
  type CallRequest,
  type ScriptEnding,
  type ScriptFailure,
  type FromThread,
  GRACE_MS,
  type ThreadLimits,
} from "./messages.js";

const FILE = "script.ts";
/** Low enough that the engine usually notices before the thread's own stack runs out. */
const MAX_STACK_BYTES = 512 * 1024;
const MAX_NAME_LENGTH = 128;
const JOBS_BETWEEN_CHECKS = 100;

export class Script {
  ending: ScriptEnding | undefined;
  readonly #limits: ThreadLimits;
  readonly #post: (message: FromThread) => void;
  readonly #runtime: QuickJSRuntime;
  readonly #context: QuickJSContext;
  readonly #guest: QuickJSHandle;
  #newCalls: CallRequest[] = [];
  #callCount = 0;
  #unanswered = 0;
  #argumentCharacters = 0;
  #outputCharacters = 0;
  #computedMs = 0;
  #deadline = Infinity;
  #isOutOfTime = false;
  #returned: { text: string | undefined } | undefined;
  /** It is sent only once the engine is at rest, since the thread then goes to another script. */
  #thrown: ScriptFailure | undefined;

  /** Prepares all that does not depend on the code. */
  constructor(engine: QuickJSWASMModule, limits: ThreadLimits, post: (message: FromThread) => void) {
    this.#limits = limits;
    this.#post = post;
    this.#runtime = engine.newRuntime({
      maxStackSizeBytes: MAX_STACK_BYTES,
      interruptHandler: () => this.#mustStop(),
    });
    const context = (this.#context = this.#runtime.newContext());
    const report = context.newFunction("report", (...args) => {
      this.#hear(...(args.map((arg) => context.getString(arg)) as Parameters<GuestReport>));
    });
    const install = context.unwrapResult(context.evalCode(`(${String(guest)})`, "guest.js"));
    this.#guest = context.unwrapResult(context.callFunction(install, context.undefined, report));
    for (const handle of [install, report]) handle.dispose();
  }

  run(code: string): void {
    this.#compute(() => {
      let source;
      try {
        // The code begins on the first line, and Sucrase moves nothing to another, so errors have the script's own lines.
        const options: Options = { transforms: ["typescript"], disableESTransforms: true };
        source = withLoopLines(transform(`(async function () {${code}\n})`, options).code);
      } catch (error) {
        const { message, loc } = error as Error & { loc?: { line: number } };
        if (isStackOverflow(error)) throw error;
        // On some faults Sucrase stumbles, and then its words are about its own state.
        if (!loc) return this.fail("threw", "SyntaxError: The code cannot be read as TypeScript.");
        const line = Math.min(loc.line, code.trimEnd().split("\n").length);
        return this.fail("threw", `SyntaxError: ${message.replace(/ \(\d+:\d+\)$/, "")}`, line);
      }
      const compiled = this.#context.evalCode(source, FILE, { type: "global" });
      if (compiled.error) this.#invoke("fail", compiled.error);
      else this.#invoke("run", compiled.value);
    });
  }

  answer({ id, form, text, mayRound }: Answer): void {
    this.#unanswered--;
    this.#compute(() => {
      const isJson = form === "json" || form === "wrapped" || (form === "text" && parses(text));
      const json = !isJson ? JSON.stringify(text) : mayRound ? withExactIntegers(text) : text;
      const context = this.#context;
      this.#invoke("answer", context.newNumber(id), context.newString(form), context.newString(json));
    });
  }

  fail(reason: ScriptFailure["reason"], text?: string, line?: number): void {
    this.#end({ type: "failed", reason, text, line });
  }

  /** Whether it is still computing, well after it was asked to stop. */
  isOverdue(): boolean {
    return performance.now() > this.#deadline + GRACE_MS;
  }

  dispose(): void {
    for (const owned of [this.#guest, this.#context, this.#runtime]) owned.dispose();
  }

  #end(ending: ScriptEnding): void {
    if (!this.ending) this.#post((this.ending = ending));
  }

  #mustStop(): boolean {
    this.#isOutOfTime ||= performance.now() > this.#deadline;
    return this.#isOutOfTime || (this.ending ?? this.#thrown) !== undefined;
  }

  /** Does `work` and all that follows from it in the script, and then says where the script stands. */
  #compute(work: () => void): void {
    const startedAt = performance.now();
    this.#deadline = startedAt + this.#limits.computeMs - this.#computedMs;
    try {
      work();
      while (!this.#mustStop() && this.#runtime.hasPendingJob())
        this.#runtime.executePendingJobs(JOBS_BETWEEN_CHECKS).dispose();
      // An interruption has the script's line, and reaches the guest as a rejection.
      if (this.#isOutOfTime) this.#runtime.executePendingJobs(JOBS_BETWEEN_CHECKS).dispose();
      // A script that has returned still ends only with its calls, so that none is cut off half-way.
      const returned = !this.#mustStop() && this.#unanswered === 0 && this.#returned;
      const unawaited = returned ? (JSON.parse(this.#invoke("unawaited") ?? "null") as unknown) : undefined;
      this.#computedMs += performance.now() - startedAt;
      if (this.#thrown) this.#end(this.#thrown);
      else if (this.#mustStop()) this.fail("compute");
      else if (returned) this.#end({ type: "returned", ...returned, unawaited: asText(unawaited) });
      else if (this.#unanswered === 0) this.fail("stalled");
      else this.#post({ type: "waiting", calls: this.#newCalls.splice(0), computedMs: this.#computedMs });
    } catch (error) {
      this.fail(isStackOverflow(error) ? "stack" : this.isOverdue() ? "compute" : "crash", String(error));
    } finally {
      this.#deadline = Infinity;
    }
  }

  /** Calls a function of the guest's, and gives its result if that is a string. It disposes of `args`. */
  #invoke(name: keyof ReturnType<typeof guest>, ...args: QuickJSHandle[]): string | undefined {
    const context = this.#context;
    const result = context.callMethod(this.#guest, name, args);
    for (const arg of args) arg.dispose();
    const text =
      !result.error && context.typeof(result.value) === "string" ? context.getString(result.value) : undefined;
    if (result.error && name !== "fail" && !this.#mustStop()) this.#invoke("fail", result.error);
    else result.dispose();
    return text;
  }

  #hear(...[event, first, second]: Parameters<GuestReport>): void {
    if (this.ending ?? this.#thrown) return;
    const text = asText(JSON.parse(first));
    if (event === "call") this.#addCall(text!.slice(0, MAX_NAME_LENGTH), second);
    else if (event === "threw") this.#threw(text!, JSON.parse(second) as string);
    else if (
      (this.#outputCharacters += (text?.length ?? 0) + Number(event === "log")) > this.#limits.maxOutputCharacters
    )
      this.fail("output", text?.slice(0, this.#limits.maxOutputCharacters));
    else if (event === "log") this.#post({ type: "log", text: text! });
    else this.#returned = { text };
  }

  #addCall(name: string, json: string): void {
    const { maxCalls, maxMessageBytes, maxMemoryBytes } = this.#limits;
    // The server keeps the arguments of calls that wait, so together they count as memory.
    this.#argumentCharacters += json.length;
    if (this.#callCount >= maxCalls) return this.fail("calls");
    if (new TextEncoder().encode(json).length > maxMessageBytes) return this.fail("arguments", name);
    if (this.#argumentCharacters > maxMemoryBytes) return this.fail("memory");
    this.#newCalls.push({ id: this.#callCount++, name, json });
    this.#unanswered++;
  }

  #threw(text: string, stack: string): void {
    const found = /\bscript\.ts:(\d+)/.exec(stack);
    const line = found ? Number(found[1]) : undefined;
    if (this.#isOutOfTime) this.fail("compute", undefined, text === "InternalError: interrupted" ? line : undefined);
    else if (/^(?:Internal|Syntax)Error: stack overflow$/.test(text)) this.fail("stack", undefined, line);
    else if (/^InternalError: (?:out of memory|string too long)$/.test(text)) this.fail("memory", undefined, line);
    else
      this.#thrown = { type: "failed", reason: "threw", text: text.slice(0, this.#limits.maxOutputCharacters), line };
  }
}

/** Each JavaScript engine words the end of its own stack in some such way. */
function isStackOverflow(error: unknown): boolean {
  return /call stack|recursion/i.test(String(error));
}

function asText(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function parses(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
