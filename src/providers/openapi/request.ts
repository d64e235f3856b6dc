import type { HttpRequest } from "../../client/http/messages.js";
import { ValidationError } from "../../index.js";
import type { JsonObject } from "../../toolkit.js";
import { type HeaderValues, trySetHeader } from "../target.js";
import { type Operation, VARIABLE } from "./operations.js";
import { escape, joinPairs, type QueryPair, plainText, toPairs, toText } from "./styles.js";

/** `.` or `..` between slashes, also once the API, or something in front of it, has decoded them. */
const DOT_SEGMENT = /(^|\/|%(25)*(2f|5c))(\.|%(25)*2e){1,2}($|\/|;|%(25)*(2f|5c|3b))/i;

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
    url: toUrl(operation, variables, query, wholeQuery),
    method: operation.method,
    headers,
    body: payload?.content,
  };
}

/** Whether the operation has a parameter of this name, which a key of an exploded object must not override. */
function isTaken(key: string, { parameters }: Operation): boolean {
  return [...parameters.values()].some(({ name, place }) => name === key && place !== "path" && place !== "header");
}

function toUrl({ base, path }: Operation, variables: Map<string, string>, query: QueryPair[], wholeQuery: string): URL {
  // Some descriptions tell operations on one path apart by a query or a fragment.
  const [template, fixedQuery] = path.split("#")[0]!.split("?");
  const fill = (text: string) => text.replaceAll(VARIABLE, (_, name: string) => variables.get(name)!);
  const segments = template!.split("/").map((segment) => {
    const filled = fill(segment);
    if (filled === segment || (filled !== "" && !DOT_SEGMENT.test(filled))) return filled;
    throw new ValidationError(`${segment} is part of a path, so it cannot be empty, or have "." or ".." as a segment.`);
  });
  const url = new URL(base);
  url.pathname = base.pathname.replace(/\/$/, "") + segments.join("/");
  const free = query.filter(([name]) => !base.searchParams.has(name));
  url.search = [base.search.slice(1), fill(fixedQuery ?? ""), joinPairs(free), wholeQuery].filter(Boolean).join("&");
  return url;
}
