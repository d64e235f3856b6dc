/** Instances with class-transformer's decorators, where the declared type does not say what class a value has. */
import { transformerCopies, type TransformerCopy } from "./transformer-copies.js";

export type SerializedClass = [
  Class: Function,
  instanceToPlain: (instance: object, options: object) => object,
  /** Whether a field is excluded or transformed. */
  isRedacted: (name: string) => boolean,
];

const CLASS_TO_PLAIN = 1;

const known = new WeakMap<object, SerializedClass[]>();

/** The classes with a say in how `value` is sent. Nothing if there is none. */
export function serializedClassesOf(value: object): SerializedClass[] | undefined {
  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype === null || prototype === Object.prototype) return undefined;
  let classes = known.get(prototype);
  if (!classes) {
    classes = transformerCopies().flatMap((copy) => inCopy(value, copy));
    known.set(prototype, classes);
  }
  return classes.length > 0 ? classes : undefined;
}

/** What class-transformer makes of `value`, if it is an instance of such a class. */
export function serializedForm(value: object): object | undefined {
  return serializedClassesOf(value)?.[0]![1](value, { enableCircularCheck: true });
}

function inCopy(
  { constructor: Class }: object,
  [{ defaultMetadataStorage: storage }, library]: TransformerCopy,
): SerializedClass[] {
  // Before 0.5, the function was named `classToPlain`.
  const toPlain = (library.instanceToPlain ?? library.classToPlain) as SerializedClass[1] | undefined;
  if (typeof Class !== "function" || Class.prototype?.constructor !== Class || !toPlain) return [];
  const excluded = storage.getExcludedProperties(Class, CLASS_TO_PLAIN);
  const isClosed = storage.getStrategy(Class) === "excludeAll";
  const isRedacted = (name: string) => {
    const exposure = storage.findExposeMetadata(Class, name);
    const isHidden = excluded.includes(name) || (exposure ? Boolean(exposure.options?.groups?.length) : isClosed);
    return isHidden || storage.findTransformMetadatas(Class, name, CLASS_TO_PLAIN).length > 0;
  };
  let hasSay = isClosed || excluded.length + storage.getExposedMetadatas(Class).length > 0;
  // No method lists a class's transforms, and the fields of one instance need not be those of the next.
  for (let each: unknown = Class; each && !hasSay; each = Object.getPrototypeOf(each))
    hasSay = storage._transformMetadatas?.has(each) ?? true;
  return hasSay ? [[Class, toPlain, isRedacted]] : [];
}
