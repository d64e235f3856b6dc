/** class-transformer's record of its decorators, which it does not export. */
import { StartupError } from "../../protocol/errors.js";

/** The part of class-transformer's `MetadataStorage` that bears on results. */
export interface Storage {
  _transformMetadatas?: Map<unknown, unknown>;
  getStrategy(Class: Function): string;
  getExcludedProperties(Class: Function, direction: number): (string | undefined)[];
  getExposedMetadatas(Class: Function): unknown[];
  findExposeMetadata(Class: Function, name: string): Entry | undefined;
  findTransformMetadatas(Class: Function, name: string, direction: number): unknown[];
}

/** The exports of class-transformer. */
export type Library = Record<string, unknown>;

/** One use of a decorator. */
interface Entry {
  propertyName?: string;
  options?: { groups?: string[]; toClassOnly?: boolean; toPlainOnly?: boolean };
}

/** The uses of one decorator, by class and then by field. A use on the class itself has no field. */
type Table<Uses> = Map<unknown, Map<string | undefined, Uses>>;

/** The storage of a copy that a bundler has taken in, so that only its exports can be reached. It answers for results. */
export function storageBehind(library: Library): Storage {
  const excluded = tableOf<Entry>(library.Exclude);
  const exposed = tableOf<Entry>(library.Expose);
  const transformed = tableOf<Entry[]>(library.Transform);
  const onFields = (table: Table<Entry>, Class: Function) =>
    inherited(table, Class)
      .flatMap((fields) => [...fields.values()])
      .filter(({ propertyName }) => propertyName !== undefined);
  const isOnClass = (table: Table<Entry>, Class: Function) => table.get(Class)?.has(undefined);
  return {
    _transformMetadatas: transformed,
    getStrategy: (Class) => (isOnClass(excluded, Class) && !isOnClass(exposed, Class) ? "excludeAll" : "none"),
    getExcludedProperties: (Class) =>
      onFields(excluded, Class)
        .filter(appliesToResults)
        .map(({ propertyName }) => propertyName),
    getExposedMetadatas: (Class) => onFields(exposed, Class),
    findExposeMetadata: (Class, name) => onFields(exposed, Class).find(({ propertyName }) => propertyName === name),
    findTransformMetadatas: (Class, name) =>
      inherited(transformed, Class)
        .flatMap((fields) => fields.get(name) ?? [])
        .filter(appliesToResults),
  };
}

const appliesToResults = ({ options }: Entry) => !options?.toClassOnly || options.toPlainOnly;

/** What a table has for a class, and then for each of its bases. */
function inherited<Uses>(table: Table<Uses>, Class: unknown): Map<string | undefined, Uses>[] {
  if (!Class) return [];
  const [own, others] = [table.get(Class), inherited(table, Object.getPrototypeOf(Class))];
  return own ? [own, ...others] : others;
}

/**
 * The map in which a decorator notes its uses. The decorator is applied to a class of ours, and the map is the one that
 * is then asked about that class. `Map.prototype.has` is replaced only during that call, in which no other code runs.
 */
function tableOf<Uses>(decorator: unknown): Table<Uses> {
  const Probe = function () {};
  const decorate = (decorator as () => (prototype: unknown, field: string) => void)();
  const has = Reflect.get(Map.prototype, "has");
  const asked: Table<Uses>[] = [];
  Reflect.set(Map.prototype, "has", function (this: Table<Uses>, key: unknown) {
    if (key === Probe) asked.push(this);
    return has.call(this, key);
  });
  try {
    decorate(Probe.prototype, "probe");
  } finally {
    Reflect.set(Map.prototype, "has", has);
  }
  const table = asked.find((each) => each.delete(Probe));
  if (table) return table;
  throw new StartupError(
    "The @Exclude and @Transform of this class-transformer cannot be followed in a bundle. " +
      "Add plainmcp/plugin to the bundler, or leave class-transformer out of the bundle.",
  );
}
