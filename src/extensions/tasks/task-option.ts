import {
  after,
  type Call,
  type ExtensionContext,
  type JsonObject,
  type MaybePromise,
  needsTasks,
  readAnswer,
  type ToolHooks,
  type ToolInfo,
  withAsk,
  withTimeout,
} from "../../toolkit.js";
import { readFlagOption } from "../durable/flag-option.js";
import { orUnavailable } from "../durable/unavailable.js";
import { type Mark, marked } from "./access.js";
import { callForTool } from "./sent-request.js";
import { taskServiceOf } from "./task-service.js";
import { hasTasks } from "./wire.js";

/** A tool's `task` option: each call from a client that has the extension becomes a task, and any other runs as it is. */
export async function taskHooks(context: ExtensionContext, tool: ToolInfo): Promise<ToolHooks> {
  const { required, before } = readFlagOption("task", tool.options.task, "before", "required");
  const service = taskServiceOf(context);
  const entry: Mark & { replay: boolean } = { replay: tool.options.replay ?? false };
  service.tools.set(tool.name, entry);
  await service.offer();

  /** Checks a call and runs `before`. `then` follows while the values that were provided for `before` still stand. */
  function admit<Value>(call: Call, then: () => MaybePromise<Value>): Promise<Value> {
    return tool.withFilled(call, async (fill) => {
      await withTimeout(async () => {
        // Arguments that do not fit are refused now, not in a task.
        const values = await tool.prepare((call.params.arguments ?? {}) as JsonObject, call);
        await before?.(...((await fill(values)) as never[]));
        return {};
      }, before && tool.options.timeoutMs)(call);
      call.channel.signal.throwIfAborted();
      return then();
    });
  }

  return {
    component: (built) => marked(built, entry),
    async run(call, next) {
      if (call.taskId !== undefined) return next(callForTool(call));
      const isTask = hasTasks(call.caller);
      if (!isTask && required) throw needsTasks();
      if (!isTask && !before) return next(call);

      const answers = new Map<string, JsonObject>();
      if (!isTask) return admit(noting(call, answers), () => next(recalling(call, answers)));
      await admit(noting(call, answers), () => {});
      const given = Object.fromEntries(answers);
      const task = await orUnavailable(async () => (await service.working(call.caller)).create(tool, call, given));
      // Middleware that is written for a tool's results finds an empty one. Being hidden, it is not sent.
      return Object.defineProperty(task, "content", { value: [], writable: true, configurable: true });
    },
  };
}

/** The call, with the results of its named questions written into `answers`. */
function noting(call: Call, answers: Map<string, JsonObject>): Call {
  return withAsk(call, (preparing) =>
    call.channel.ask(
      after(preparing, (question) => ({
        ...question,
        read(result: JsonObject) {
          if (question.key !== undefined) answers.set(question.key, result);
          return question.read(result);
        },
      })),
    ),
  );
}

/** The call, with its named questions answered from `answers`. Each answer serves once, as it does in a task. */
function recalling(call: Call, answers: Map<string, JsonObject>): Call {
  return withAsk(call, (preparing) => {
    const answer = Promise.resolve(preparing).then((question) => {
      const known = answers.get(question.key!);
      return answers.delete(question.key!) ? readAnswer(question, known) : call.channel.ask(question);
    });
    answer.catch(() => {});
    return answer;
  });
}
