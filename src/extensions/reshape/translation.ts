import {
  ArgumentsError,
  type Context,
  encodeJson,
  isJsonObject,
  type JsonObject,
  pathOf,
  type Problem,
  unknownKey,
} from "../../toolkit.js";
import { isAlwaysSent, type Level, type Rule } from "./argument-rules.js";

type Keys = (string | number)[];

/** One call's way from the model's arguments to the tool's, and back from the tool's refusal to the model's names. */
export class Translation {
  readonly #context: () => Context;
  readonly #isStrict: boolean;
  readonly #problems: Problem[] = [];
  /** What each function of the context gave, so that the items of a list share one call of it. */
  readonly #computed = new Map<Rule, unknown>();
  /** Where the tool's arguments came from, the outermost first. One that the model did not send has no `sent`. */
  readonly #places: { own: Keys; sent?: Keys; offered?: string[] }[] = [];

  constructor(context: () => Context, isStrict: boolean) {
    this.#context = context;
    this.#isStrict = isStrict;
  }

  /** Throws an `ArgumentsError` for a name that is hidden, or that has been replaced. */
  async forTool(args: JsonObject, level: Level): Promise<JsonObject> {
    const translated = await this.#object(args, level, [], []);
    if (this.#problems.length > 0) throw new ArgumentsError(this.#problems);
    return translated;
  }

  /** The tool's refusal as the model should read it. A value that the model did not send is the author's fault. */
  forModel(refusal: ArgumentsError): Error {
    const problems: Problem[] = [];
    for (const { path, message } of refusal.problems) {
      const place = this.#places.findLast(({ own }) => isWithin(path, pathOf(own)));
      if (place && !place.sent) return new Error(`The value that reshape gave for ${path} ${message}.`);
      const isUnknown = place?.offered && message.startsWith("is not a known name");
      problems.push({
        path: place ? pathOf(place.sent!) + path.slice(pathOf(place.own).length) : path,
        message: isUnknown ? unknownKey(String(place.own.at(-1)), place.offered!) : message,
      });
    }
    return new ArgumentsError(problems);
  }

  async #object(given: JsonObject, { rules, offered }: Level, own: Keys, sent: Keys): Promise<JsonObject> {
    const entries: [string, unknown][] = [];
    for (const [key, value] of Object.entries(given)) {
      const isOffered = offered.includes(key);
      if (!isOffered && rules.has(key))
        this.#problems.push({ path: pathOf([...sent, key]), message: unknownKey(key, offered) });
      if (rules.has(key) || [...rules.values()].some(({ name }) => name === key)) continue;
      entries.push([key, value]);
      if (!isOffered) this.#places.push({ own: [...own, key], sent: [...sent, key], offered });
    }
    for (const [key, rule] of rules) {
      const value = !rule.isHidden && Object.hasOwn(given, rule.name) ? given[rule.name] : undefined;
      const translated = await this.#member(value, rule, [...own, key], [...sent, rule.name]);
      if (translated !== undefined) entries.push([key, translated]);
    }
    return Object.fromEntries(entries);
  }

  async #member(value: unknown, rule: Rule, own: Keys, sent: Keys): Promise<unknown> {
    const { fallback, inner, types } = rule;
    const isBlank = value === null ? !types.has("null") : value === "" && !types.has("string");
    const isLeftOut = value === undefined || (isBlank && !this.#isStrict);
    if (isLeftOut && fallback !== undefined) {
      this.#places.push({ own });
      return typeof fallback === "function" ? this.#compute(rule, own) : structuredClone(fallback);
    }
    this.#places.push({ own, sent });
    if (!inner) return value;
    if (!isLeftOut) return this.#container(value, rule, own, sent);
    if (!isAlwaysSent(rule) && (inner.hasRequired || !types.has("object"))) return value;
    const made = await this.#object({}, inner, own, sent);
    return Object.keys(made).length > 0 ? made : value;
  }

  async #container(given: unknown, rule: Rule, own: Keys, sent: Keys): Promise<unknown> {
    // The tool may read JSON inside a string, which must not be a way around the rules.
    const spelled = typeof given === "string" && /^\s*[[{]/.test(given) ? parsed(given) : undefined;
    const value = spelled && !this.#isStrict ? spelled : given;
    if (isJsonObject(value)) return this.#object(value, rule.inner!, own, sent);
    // An empty list in place of an object would be a way to send no fixed value.
    if (Array.isArray(value) && (rule.types.has("array") || !rule.inner!.hasFixed)) {
      const items = [];
      for (const [index, item] of value.entries())
        items.push(await this.#container(item, rule, [...own, index], [...sent, index]));
      return items;
    }
    if (spelled || rule.inner!.hasFixed) this.#problems.push({ path: pathOf(sent), message: "must be an object" });
    return value;
  }

  async #compute(rule: Rule, own: Keys): Promise<unknown> {
    if (!this.#computed.has(rule)) {
      const value: unknown = await (rule.fallback as (ctx: Context) => unknown)(this.#context());
      // Leaving out a filter such as the caller's tenant would widen the call.
      if (value === undefined) throw new Error(`The \`value\` that reshape has for ${pathOf(own)} gave undefined.`);
      this.#computed.set(rule, JSON.parse(encodeJson(value)));
    }
    return this.#computed.get(rule);
  }
}

const isWithin = (path: string, outer: string) =>
  path.startsWith(outer) && /^(?:$|[.[])/.test(path.slice(outer.length));

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
