/** What tools, resources and prompts do with an `Error` that a function returns. */
import type { MaskError } from "../../schema/returned-errors.js";
import type { Environment } from "./environment.js";

/** Replaces an error inside a result with the message that the client would have read, had it been thrown. */
export function errorMask(environment: Environment, method: string, name: string): MaskError {
  return (error) => ({ name: "Error", message: environment.failureMessage(error, method, name) });
}
