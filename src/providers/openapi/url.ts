import { ValidationError } from "../../index.js";
import { joinPairs, type QueryPair } from "./styles.js";

export const VARIABLE = /\{([^{}]+)\}/g;
/** `.` or `..` between slashes, also once the API, or something in front of it, has decoded them. */
const DOT_SEGMENT = /(^|\/|%(25)*(2f|5c))(\.|%(25)*2e){1,2}($|\/|;|%(25)*(2f|5c|3b))/i;

/** The URL of a call. The values that it is given are already escaped. */
export type UrlBuilder = (variables: Map<string, string>, query: QueryPair[], wholeQuery: string) => URL;

export function urlBuilder(base: URL, path: string): UrlBuilder {
  // Some descriptions tell operations on one path apart by a query or a fragment.
  const [template, fixedQuery = ""] = path.split("#")[0]!.split("?");
  const segments = template!.split("/");
  // The slash ends the host, whatever the path begins with.
  const start = base.origin + (base.pathname.replace(/\/$/, "") || (template!.startsWith("/") ? "" : "/"));
  const baseQuery = base.search.slice(1);
  const taken = new Set(base.searchParams.keys());
  return (variables, query, wholeQuery) => {
    const filledPath = variables.size === 0 ? template : segments.map((one) => fillSegment(one, variables)).join("/");
    const free = joinPairs(query.filter(([name]) => !taken.has(name)));
    const search = [baseQuery, fill(fixedQuery, variables), free, wholeQuery].filter(Boolean).join("&");
    return new URL(`${start}${filledPath}${search && "?"}${search}`);
  };
}

function fill(text: string, variables: Map<string, string>): string {
  return text.includes("{") ? text.replaceAll(VARIABLE, (_, name: string) => variables.get(name)!) : text;
}

function fillSegment(segment: string, variables: Map<string, string>): string {
  const filled = fill(segment, variables);
  if (filled === segment || (filled !== "" && !DOT_SEGMENT.test(filled))) return filled;
  throw new ValidationError(`${segment} is part of a path, so it cannot be empty, or have "." or ".." as a segment.`);
}
