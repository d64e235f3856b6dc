import type { HttpRequest } from "../../client/http/messages.js";
import { ValidationError } from "../../index.js";
import type { JsonObject } from "../../toolkit.js";
import { type HeaderValues, trySetHeader } from "../target.js";
import type { Operation } from "./operations.js";
import { escape, joinPairs, type QueryPair, plainText, toPairs, toText } from "./styles.js";

/** The request for checked arguments. Each lands, escaped, in the one place that the description gives it. */
export function toRequest(operation: Operation, args: JsonObject, configured: HeaderValues): HttpRequest {
  const headers: HeaderValues = { accept: "application/json, */*;q=0.5" };
  const variables = new Map<string, string>();
  const query: QueryPair[] = [];
  const cookies: QueryPair[] = [];
  let wholeQuery = "";
  for (const [argument, parameter] of operation.parameters) {
    if (!Object.hasOwn(args, argument)) continue;
    const { name, place } = parameter;
    const value = args[argument];
    if (place === "path") variables.set(name, value === null ? "" : toText(name, value, parameter));
    else if (parameter.pairs) query.push(...parameter.pairs(value));
    else if (place === "querystring") wholeQuery = escape(parameter.json ? JSON.stringify(value) : plainText(value));
    else if (place !== "header") {
      for (const pair of toPairs(name, value, parameter)) {
        if (pair[0] !== name && isTaken(pair[0], operation))
          throw new ValidationError(`${argument} cannot have the key "${pair[0]}".`);
        (place === "query" ? query : cookies).push(pair);
      }
    } else if (value !== null && !trySetHeader(headers, name, toText(name, value, parameter, String))) {
      throw new ValidationError(`${argument} is sent as a header, so it must be one line of Latin-1 text.`);
    }
  }

  const value = operation.bodyOf(args);
  const payload = value === undefined ? undefined : operation.body!.encode(value);
  Object.assign(headers, configured);
  if (payload) headers["content-type"] = payload.type;
  const ownCookies = configured.cookie;
  const allowed = cookies.filter(([name]) => !ownCookies?.split(/;\s*/).some((own) => own.startsWith(`${name}=`)));
  if (allowed.length > 0) headers.cookie = [ownCookies, joinPairs(allowed, "; ")].filter(Boolean).join("; ");
  return {
    url: operation.url(variables, query, wholeQuery),
    method: operation.method,
    headers,
    body: payload?.content,
  };
}

/** Whether the operation has a parameter of this name, which a key of an exploded object must not override. */
function isTaken(key: string, { parameters }: Operation): boolean {
  return [...parameters.values()].some(({ name, place }) => name === key && place !== "path" && place !== "header");
}
