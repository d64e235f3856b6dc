/**
 * Which arguments steer an outgoing request or hold its credentials. A caller who could set `baseUrl` or `Host` would
 * be sent the server's token, so neither OpenAPI tools nor a package's functions offer them.
 */
import type { ObjectType, Parameter, Property, Signature, Type } from "./signature.js";
import { type Definitions, optionsOf } from "./types.js";

const RESERVED_HEADER =
  /^(accept(-encoding)?|(proxy-)?authorization|connection|content-(type|length|encoding)|cookie|expect|forwarded|host|keep-alive|te|trailer|transfer-encoding|upgrade|x-(forwarded-.*|(http-)?method-override|http-method|(original|rewrite)-url))$/i;

/**
 * Whether an HTTP header carries credentials, or says where a request goes and how it is read.
 * @example
 * const offered = headerNames.filter((name) => !isReservedHeader(name));
 */
export const isReservedHeader = (name: string): boolean => RESERVED_HEADER.test(name);

const anyOf = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})$`);

/** These patterns match a name in lower case, without `_` and `-`. */
const CREDENTIAL = anyOf(
  ".*(?:api|secret|access|private|subscription)key(?:id)?",
  "(?:access|api|auth|bearer|id|oauth|refresh|security|session)?token",
  "(?:api|app|client)secret",
  "auth|(?:proxy)?authorization|authentication|authenticator|bearer|cookies?|credentials?|withcredentials",
);
/** These also name an API's own things, such as the token of a bank account. Where they stand decides what they are. */
const CREDENTIAL_OR_DATA = anyOf("token|authorization|authentication");
/** An object of such a name is part of a client's options, even inside the data of a request. */
const OPTIONS = anyOf(
  ".*(?:options|opts|config|configuration|settings|headers)|auth|client|connection|http|request|transport",
);
const DESTINATION = anyOf(
  ".*baseur[il]|(?:api|endpoint|prefix|proxy|root|server|service)ur[il]|api(?:base|endpoint|host)|endpoint",
  "proxy|https?(?:agent|proxy)|socketpath|allowabsoluteurls|rejectunauthorized|strictssl",
  "(?:axios|fetch|http|request)(?:config|init|options|opts)",
);
const HEADERS = anyOf("(?:additional|custom|default|extra|http|request)?headers");
/** The names that clients give to a whole parameter of request options. */
const OPTIONS_PARAMETER = anyOf("(?:call|client|extra)?(?:options|opts|config)|init|(?:init)?overrides");
/** Ordinary data elsewhere, these steer a request when they stand beside one of the names above. */
const AMONG_REQUEST_OPTIONS = anyOf(
  "ur[il]|origin|protocol|host(?:name)?|port|basepath|method|mediatype|request|agent|adapter|dispatcher",
  "(?:follow|max)?redirects?|password|secret|security|stripe(?:account|context)",
);
/** Beside `method`, these replace the request that the function would have made. */
const RAW_REQUEST = anyOf("path|query|body");

const folded = (name: string) => name.toLowerCase().replaceAll(/[_-]/g, "");

const holdsData = ({ name }: Property) => !OPTIONS.test(folded(name));

const objectsOf = (type: Type, definitions: Definitions) =>
  optionsOf(type, definitions).filter((option) => option.kind === "object");

/** Whether a value may be an object with any keys and values, as `any` and `Record<string, unknown>` may. */
function isUntyped(type: Type, definitions: Definitions): boolean {
  const isAny = (each: Type) => optionsOf(each, definitions).some(({ kind }) => kind === "any");
  return (
    isAny(type) ||
    objectsOf(type, definitions).some(({ properties, rest }) => properties.length === 0 && rest && isAny(rest.values))
  );
}

/**
 * The optional members that must not be offered, among the parameters of a function or the properties of an object.
 * @param isData The object is what the API is sent, and not where the client looks for its options.
 */
function steering(members: Property[], definitions: Definitions, isData: boolean): Set<Property> {
  const objectsIn = ({ type }: Property) => objectsOf(type, definitions);
  const isAny = ({ type }: Property) => optionsOf(type, definitions).some(({ kind }) => kind === "any");

  function isCertain(member: Property, inData: boolean): boolean {
    const name = folded(member.name);
    if (inData && CREDENTIAL_OR_DATA.test(name)) return false;
    // A table's or a CSV file's `headers` are a list.
    if (HEADERS.test(name)) return objectsIn(member).length > 0 || isAny(member);
    return CREDENTIAL.test(name) || DESTINATION.test(name);
  }
  /** As in `client?: { baseUrl: string }`, where only the whole can be left out. */
  const needsOnlyCertain = (member: Property) =>
    objectsIn(member).some(({ properties }) => {
      const required = properties.filter(({ optional }) => !optional);
      return required.length > 0 && required.every((each) => isCertain(each, holdsData(member)));
    });

  const optional = members.filter((member) => member.optional);
  const certain = optional.filter((member) => isCertain(member, isData) || needsOnlyCertain(member));
  if (certain.length === 0) return new Set();
  const hasMethod = optional.some(({ name }) => name === "method");
  const beside = optional.filter(
    ({ name }) =>
      AMONG_REQUEST_OPTIONS.test(folded(name)) ||
      CREDENTIAL.test(folded(name)) ||
      isReservedHeader(name) ||
      (hasMethod && RAW_REQUEST.test(name)),
  );
  return new Set([...certain, ...beside]);
}

/**
 * Leaves such arguments out of a signature at any depth, and lists them as `withheld`.
 * @param isFromPackage Whether a package declares the parameter at this position.
 * @param isAsync Whether the function returns a promise, as one that sends a request does.
 */
export function withoutRequestOptions(
  { parameters, definitions: original }: Pick<Signature, "parameters" | "definitions">,
  isFromPackage: (position: number) => boolean,
  isAsync: boolean,
): Pick<Signature, "parameters" | "definitions" | "withheld"> {
  const definitions = original && { ...original };
  const withheld = new Set<string>();
  /** Whether each definition was cut as data. One that also stands among options is cut again. */
  const visited = new Map<string, boolean>();

  function cut(type: Type, path: string, isData: boolean): Type {
    if (type.kind === "object") return cutObject(type, path, isData);
    if (type.kind === "union") return { ...type, options: type.options.map((option) => cut(option, path, isData)) };
    if (type.kind === "array") return { ...type, items: cut(type.items, `${path}[]`, isData) };
    if (type.kind === "tuple") return { ...type, items: type.items.map((item) => cut(item, `${path}[]`, isData)) };
    if (type.kind === "ref" && (!visited.has(type.name) || (visited.get(type.name) && !isData))) {
      visited.set(type.name, isData);
      const shorter = cut(original![type.name]!, path, isData);
      if (visited.get(type.name) === isData) definitions![type.name] = shorter;
    }
    return type;
  }

  function cutObject({ properties, rest, ...object }: ObjectType, path: string, isData: boolean): ObjectType {
    const pathTo = (name: string) => (path ? `${path}.${name}` : name);
    const leftOut = steering(properties, original, isData);
    for (const { name } of leftOut) withheld.add(pathTo(name));
    const kept = properties.filter((property) => !leftOut.has(property));
    return {
      ...object,
      properties: kept.map((property) => ({
        ...property,
        type: cut(property.type, pathTo(property.name), holdsData(property)),
      })),
      // An index signature would let the same keys back in, with others that the package does not declare.
      ...(rest && leftOut.size === 0 && { rest: { ...rest, values: cut(rest.values, `${path}[]`, isData) } }),
    };
  }

  const named = parameters.flatMap((each, position) => (each.kind === "named" && isFromPackage(position) ? each : []));
  // Options with no declared keys, as in a generated client's `options?: any`, would take a `baseURL` too.
  const untyped = named.filter(
    ({ name, type, optional }) =>
      isAsync && optional && OPTIONS_PARAMETER.test(folded(name)) && isUntyped(type, original),
  );
  const leftOut = new Set([...steering(named, original, false), ...untyped]);
  // A function that takes its request options in one parameter, as in `create(params, options)`, has data in the others.
  const isData = named.some(
    (each) =>
      !holdsData(each) &&
      objectsOf(each.type, original).some(({ properties }) => steering(properties, original, true).size > 0),
  );
  const offered = parameters.map((parameter, position): Parameter => {
    if (!isFromPackage(position)) return parameter;
    if (parameter.kind === "spread") return { ...parameter, type: cutObject(parameter.type, "", isData) };
    if (parameter.kind !== "named") return parameter;
    if (!leftOut.has(parameter))
      return { ...parameter, type: cut(parameter.type, parameter.name, isData && holdsData(parameter)) };
    withheld.add(parameter.name);
    return { kind: "omitted" };
  });
  return { parameters: offered, definitions, withheld: [...withheld] };
}
