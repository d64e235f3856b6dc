/** `client.call`: a tool's call, with the arguments and the result of its function. */
import type { CallToolRequestOptions, Client } from "@modelcontextprotocol/client";
import type { AnyFunction, Server } from "../../index.js";
import { checkOptions, type JsonObject, type Tool, ToolError } from "../../toolkit.js";
import { argumentsFor, typedTool, valueOf } from "../typed/conversion.js";
import { textOf } from "./text-of.js";

/** A function, with what `client.call` cannot tell from it. The other options are those of `callTool`. */
export interface CallTarget<Fn> extends Pick<CallToolRequestOptions, "signal" | "timeout" | "onprogress"> {
  fn: Fn;
  /** Which tool, if the function is served as several. */
  name?: string;
  /** Arguments that the tool has and the function does not, such as `idempotencyKey`. */
  arguments?: JsonObject;
}

export async function callTyped(
  server: Server,
  client: Pick<Client, "callTool">,
  given: AnyFunction | CallTarget<AnyFunction>,
  values: unknown[],
): Promise<unknown> {
  const target = typeof given === "function" ? { fn: given } : given;
  checkOptions("client.call()", target, ["fn", "name", "arguments", "signal", "timeout", "onprogress"]);
  const { fn, name, arguments: further, ...options } = target;
  await server.ready();
  const tool = typedTool(toolOf(server, fn, name));
  const args = { ...(await argumentsFor(tool, values)), ...further };
  const result = await client.callTool({ name: tool.name, arguments: args }, options);
  if (result.isError) throw new ToolError(textOf(result), { cause: result });
  return valueOf(result, tool);
}

function toolOf(server: Server, fn: AnyFunction, name: string | undefined): Tool {
  const serving = server.list("tool").filter(({ implementation }) => implementation && implementation.fn === fn);
  const [tool, ...others] = serving.filter((each) => name === undefined || each.name === name);
  if (tool && others.length === 0) return tool;
  const subject = fn?.name ? `\`${fn.name}\`` : "This function";
  const names = serving.map((each) => `"${each.name}"`);
  throw new TypeError(
    names.length === 0
      ? `${subject} is not an enabled tool of "${server.name}". Pass the very function that was registered.`
      : `${subject} is served as ${names.join(" and ")}. Say which: client.call({ fn, name: ${names[0]} }, …).`,
  );
}
