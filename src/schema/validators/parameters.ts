/** Rewrites a signature's parameters by what their validators say, once to advertise them and once to decode them. */
import type { JsonObject } from "../../protocol/messages.js";
import { problemOf, type Validation } from "../adopting/validator.js";
import { MAX_PROBLEMS } from "../problems.js";
import { setOwn } from "../repairs.js";
import type { ObjectType, Parameter, Property, SchemaValidator, Signature, Type } from "../signature.js";
import { definitionOf, keysOf, optionsOf, resolve } from "../types.js";
import { classStep, decorated } from "./classes.js";
import { forAdvertising, forDecoding } from "./combine.js";
import { Deferred, settle, type Step } from "./deferred.js";
import { instanceStep } from "./instances.js";
import { type LibraryCheck, withChecks } from "./libraries/library.js";
import { originFinder, schemasOn } from "./origins.js";
import type { ReferencedValues } from "./references.js";
import { describe, parse, type Purpose, type Schema } from "./schemas.js";
import { strippedKeysCheck } from "./stripped-keys.js";

/** The same for the properties that come from one object schema. */
const sourceOf = ({ reference, gives, path = [] }: SchemaValidator) =>
  JSON.stringify([reference, gives, path.slice(0, -1)]);

/** A key is always text in JSON, though its schema may be a number's. */
async function parseKey(schema: Schema, key: string): Promise<Validation> {
  const verdict = await parse(schema, key);
  const asNumber = verdict.issues && String(Number(key)) === key ? await parse(schema, Number(key)) : undefined;
  return asNumber && !asNumber.issues ? asNumber : verdict;
}

export class ParameterRewriter {
  readonly definitions: Record<string, Type>;
  /** What runs on a decoded value, by its rewritten type. */
  readonly steps = new Map<Type, Step>();
  /** The types whose step also runs, on `undefined`, for a value that is left out: their schema has a default. */
  readonly defaulted = new Set<Type>();
  readonly #declared: Signature["definitions"];
  readonly #rewritten = new Set<string>();
  /** The names of the properties around the type that is being rewritten, outermost first. */
  readonly #enclosing: string[] = [];
  readonly #originOf: (type: Type) => SchemaValidator | undefined;
  readonly #values: ReferencedValues;
  readonly #purpose: Purpose;

  constructor({ definitions }: Signature, values: ReferencedValues, purpose: Purpose) {
    this.#declared = definitions;
    this.definitions = Object.assign(Object.create(null) as Record<string, Type>, definitions);
    this.#originOf = originFinder(definitions);
    this.#values = values;
    this.#purpose = purpose;
  }

  parameter(parameter: Parameter): Parameter {
    if (parameter.kind === "named") return { kind: "named", ...this.#property(parameter) };
    if (parameter.kind !== "spread") return parameter;
    const { validators: _, ...declared } = parameter.type;
    const schemas = schemasOn(parameter.type);
    if (schemas.length === 0) return { ...parameter, type: this.#object(parameter.type) };
    // A schema that is annotated as `ZodType<T>` has the input type `unknown`, which is spread as any object.
    const isUnknown = declared.properties.length === 0 && declared.rest?.values.kind === "any";
    const described = resolve(this.#described(isUnknown ? { kind: "any" } : declared, schemas[0]!), this.definitions);
    const type = { ...(described.kind === "object" ? described : declared) };
    this.steps.set(type, this.#schemaStep(schemas));
    return { ...parameter, type };
  }

  #type(type: Type): Type {
    const schemas = schemasOn(resolve(type, this.#declared));
    if (schemas.length > 0) return this.#validated(type, schemas, schemas);
    if (type.instanceOf) return this.#instance(type);
    const each = (inner: Type) => this.#type(inner);
    switch (type.kind) {
      case "ref":
        if (!this.#rewritten.has(type.name) && this.#rewritten.add(type.name))
          this.definitions[type.name] = each(definitionOf(type.name, this.#declared));
        return type;
      case "array":
        return withChecks({ ...type, items: each(type.items) }, this.#sizesOf(type));
      case "tuple":
        this.#rebuiltFrom(type);
        return {
          ...type,
          items: type.items.map(each),
          rest: type.rest && each(type.rest),
          trailing: type.trailing?.map(each),
        };
      case "union":
        return { ...type, options: type.options.map(each) };
      case "object":
        if (type.rest) this.#rebuiltFrom(type);
        return this.#object(type);
      default:
        return type;
    }
  }

  /** The schema of a container that the type has taken apart and built again. Throws if it has a rule that needs it whole. */
  #rebuiltFrom(container: Type): SchemaValidator | undefined {
    const validator = this.#originOf(container);
    if (validator && !(container.kind === "object" && this.#wholeSchemas(container).size > 0))
      this.#values.assertUnrefined(validator);
    return validator;
  }

  #sizesOf(list: Type): LibraryCheck[] {
    const validator = this.#rebuiltFrom(list);
    if (!validator) return [];
    const definitions = { ...this.definitions };
    const { type } = describe(this.#values.schema(validator), "advertising", definitions);
    const lists = optionsOf(type, definitions).filter((option) => option.kind === "array");
    return lists.map(({ minItems, maxItems }) => ({ minSize: minItems, maxSize: maxItems }));
  }

  /**
   * @param marked The union of one option that the compiler puts schemas on, or a reference to it.
   * @param toRun Those of `schemas` that do not run as part of their whole object.
   */
  #validated(marked: Type, schemas: SchemaValidator[], toRun: SchemaValidator[]): Type {
    const { options, description } = resolve(marked, this.#declared) as Type & { options: [Type] };
    const type = this.#described({ ...options[0], ...(description && { description }) }, schemas[0]!);
    if (this.#purpose === "advertising" || toRun.length === 0) return type;
    const own: Type = { kind: "union", options: [type] };
    this.steps.set(own, this.#schemaStep(toRun));
    return own;
  }

  #instance({ instanceOf, ...declared }: Type): Type {
    const type = this.#type(declared as Type);
    if (this.#purpose === "advertising") return type;
    const own: Type = { kind: "union", options: [type] };
    this.steps.set(own, instanceStep(this.#values.get(instanceOf!.reference), instanceOf!.name));
    return own;
  }

  #described(declared: Type, validator: SchemaValidator): Type {
    const { type } = describe(this.#values.schema(validator), this.#purpose, this.definitions);
    return (this.#purpose === "advertising" ? forAdvertising : forDecoding)(declared, type, this.definitions);
  }

  /** @param wholes The object schemas that run on this property together with its neighbours. */
  #property(property: Property, wholes?: ReadonlyMap<string, unknown>): Property {
    const schemas = schemasOn(resolve(property.type, this.#declared));
    const [first] = schemas;
    if (!first) return { ...property, type: this.#type(property.type) };
    const toRun = schemas.filter((each) => !(each.siblings && wholes?.has(sourceOf(each))));
    const type = this.#validated(property.type, schemas, toRun);
    // Under `Partial`, a property that is left out stays out.
    if (first.presence !== "defaulted" || property.optional) return { ...property, type };
    if (toRun.length > 0) this.defaulted.add(type);
    const fallback = describe(this.#values.schema(first), this.#purpose, { ...this.definitions }).default;
    return { ...property, type, optional: true, ...(fallback !== undefined && { default: fallback }) };
  }

  #object({ validators = [], ...declared }: Type & ObjectType): ObjectType {
    const wholes = this.#wholeSchemas(declared);
    const properties = declared.properties.map((property) => {
      this.#enclosing.push(property.name);
      for (const validator of schemasOn(resolve(property.type, this.#declared)))
        this.#assertNoRuleLost(validator, wholes.has(sourceOf(validator)));
      const rewritten = this.#property(property, wholes);
      this.#enclosing.pop();
      return rewritten;
    });
    const rest = declared.rest && {
      ...declared.rest,
      values: this.#type(declared.rest.values),
      ...(declared.rest.narrower && {
        narrower: declared.rest.narrower.map((each) => ({ ...each, values: this.#type(each.values) })),
      }),
    };
    let type: ObjectType = { ...declared, properties, ...(rest && { rest }) };
    const steps = [...wholes.values()].map(({ validator, names }) => this.#wholeStep(validator, names, type));
    const keySchemas = schemasOn(keysOf(declared) ?? declared);
    if (keySchemas.length > 0) steps.push(this.#keyStep(keySchemas, type));
    for (const validator of validators.filter((each) => each.kind === "class")) {
      const found = this.#values.class(validator);
      type = decorated(type, validator, found, this.#purpose === "advertising");
      steps.push(classStep(validator, found));
    }
    const defaulted = properties.filter((property) => this.defaulted.has(property.type));
    if (steps.length + defaulted.length === 0) return type;
    this.steps.set(type, async (given, keys, problems) => {
      let value = given as JsonObject;
      for (const { name, type: own } of defaulted)
        if (!Object.hasOwn(value, name)) setOwn(value, name, new Deferred(this.steps.get(own)!, undefined));
      for (const step of steps.length > 0 ? steps : [settle]) value = (await step(value, keys, problems)) as JsonObject;
      return value;
    });
    return type;
  }

  /**
   * Looks at each object that the type has taken apart on the way to a property: one under `Partial`, and several
   * under a deep partial.
   * @param isWhole The schema of the property's own object runs all the same.
   */
  #assertNoRuleLost(validator: SchemaValidator, isWhole: boolean): void {
    const { path = [] } = validator;
    const names = [...this.#enclosing];
    for (let depth = path.length - 1; depth >= 0; depth--) {
      if (path[depth] === null && depth < path.length - 1) continue;
      if (path[depth] !== names.pop()) return;
      if (!isWhole || depth < path.length - 1)
        this.#values.assertUnrefined({ ...validator, path: path.slice(0, depth) });
    }
  }

  /**
   * The object schemas of which `type` has every property, none of them made optional, as an interface that extends
   * one does. These run whole, so that their rules across properties hold too.
   */
  #wholeSchemas(type: ObjectType): Map<string, { validator: SchemaValidator; names: string[] }> {
    const groups = new Map<string, { validator: SchemaValidator; names: string[] }>();
    for (const { name, type: own, optional } of type.properties) {
      for (const validator of schemasOn(resolve(own, this.#declared))) {
        if (validator.path?.at(-1) !== name || (optional && validator.presence !== "optional")) continue;
        const group = groups.get(sourceOf(validator)) ?? { validator, names: [] };
        groups.set(sourceOf(validator), { validator, names: [...group.names, name] });
      }
    }
    return new Map([...groups].filter(([, { validator, names }]) => names.length === validator.siblings));
  }

  #wholeStep(validator: SchemaValidator, names: string[], { properties }: ObjectType): Step {
    const run = this.#schemaStep([{ ...validator, path: validator.path!.slice(0, -1) }]);
    const others = new Set(properties.map(({ name }) => name).filter((name) => !names.includes(name)));
    return async (given, keys, problems) => {
      const entries = Object.entries((await settle(given, keys, problems)) as JsonObject);
      const parsed = await run(Object.fromEntries(entries.filter(([key]) => !others.has(key))), keys, problems);
      return { ...(parsed as JsonObject), ...Object.fromEntries(entries.filter(([key]) => others.has(key))) };
    };
  }

  /** Checks each key that is none of the properties, against schemas of which one must pass. No key is changed. */
  #keyStep(validators: SchemaValidator[], { properties }: ObjectType): Step {
    const schemas = validators.map((validator) => this.#values.schema(validator));
    return async (value, keys, problems) => {
      for (const key of value instanceof Map ? (value.keys() as Iterable<string>) : Object.keys(value as object)) {
        if (problems.length > MAX_PROBLEMS) break;
        if (properties.some(({ name }) => name === key)) continue;
        const verdicts = await Promise.all(schemas.map((schema) => parseKey(schema, key)));
        const [issue] = verdicts.every(({ issues }) => issues) ? verdicts[0]!.issues! : [];
        if (issue) problems.push(problemOf({ keys: [...keys, key], message: `As a key: ${issue.message}` }));
      }
      return settle(value, keys, problems);
    };
  }

  /** Every schema checks the value as it was sent, and the first gives the result. */
  #schemaStep(validators: SchemaValidator[]): Step {
    const schemas: Schema[] = validators.map((validator) => this.#values.schema(validator));
    const givesOutput = validators[0]!.gives === "output";
    const strippedKeys = givesOutput && this.#purpose === "decoding" ? strippedKeysCheck(schemas[0]!) : undefined;
    return async (value, keys, problems) => {
      let result = value;
      for (const [index, schema] of schemas.entries()) {
        const verdict = await parse(schema, value);
        if (verdict.issues)
          problems.push(...verdict.issues.map((issue) => problemOf({ ...issue, keys: [...keys, ...issue.keys] })));
        else if (index === 0 && givesOutput) {
          result = verdict.value;
          if (strippedKeys) problems.push(...strippedKeys(value, result, keys));
        }
      }
      return result;
    };
  }
}
