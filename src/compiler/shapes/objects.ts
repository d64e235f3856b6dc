/** Interfaces, object types, records and classes. */
import * as ast from "typescript/ast";
import { CheckFlags, type Type as CheckerType, type Symbol, SymbolFlags, TypeFlags } from "typescript/async";
import type { Diagnostic, JsonValue, ObjectType, Property, Serialized } from "../../schema/signature.js";
import { documentedDefault, literalValue } from "../defaults.js";
import {
  type TypeSyntax,
  hasSchema,
  intersect,
  isKnown,
  literalText,
  UNKNOWN,
  unsure,
  withLost,
  withNotes,
} from "../hints/hint.js";
import { entityField, relationShape } from "./entities.js";
import { errorKind, MASKED_ERROR } from "./errors.js";
import { indexSignatures, joinIndexes } from "./index-signature.js";
import { keys, property } from "../hints/members.js";
import { hintOfAccepted, hintOfValue } from "../hints/inferred.js";
import { isUndefined, type Lookup, unresolvedMessage } from "../lookup.js";
import { type DocAnnotation, noteOf, strayConstraints } from "../comments/notes.js";
import { markerOf } from "../markers.js";
import { isInstalled, isPlatform } from "../packages.js";
import { instanceShape } from "./instances.js";
import { leftOut, transportMembers } from "./responses.js";
import { type Child, composite, problemsOf, type Shape, type TypeReader, unfit } from "./shape.js";
import { toJsonShape } from "./to-json.js";
import { basesOf, faultAt, fieldsOf, hasModifier, nameOf, quote, sourceOf } from "../syntax.js";
import {
  classValidators,
  type Decorated,
  decoratedMembers,
  type FieldRule,
  hasInitializer,
  isComputed,
  serializedOf,
} from "../validators/classes.js";
import { isDeclaredBySchema } from "../validators/origins.js";
import { lostSchema, withoutSchemas } from "../validators/schemas.js";
import { tsedProblems, TYPIA_TAG } from "../validators/library-rules.js";

interface Member {
  symbol: Symbol;
  declarations: ast.Node[];
}

interface PropertyShape {
  name: string;
  child: Child;
  notes: DocAnnotation[];
  /** What the initialiser of a class's field gives it. */
  initial?: JsonValue | undefined;
  isInstantiated?: boolean;
  serialized?: Serialized | undefined;
  /** A schema declares it, and the type's syntax does not lead to that schema. */
  hasLostSchema?: boolean;
}

/** `Image`, `Audio`, `ResourceLink`, `ToolResult`, the standard `File`, or a class that extends one. */
export async function isContent(lookup: Lookup, type: CheckerType): Promise<boolean> {
  if (!type.isObjectType()) return false;
  const symbol = await type.getSymbol();
  const isClass = symbol !== undefined && (symbol.flags & SymbolFlags.Class) !== 0;
  if (isClass && (await lookup.declarations(symbol)).some((each) => markerOf(each) === "Content")) return true;
  if ((await lookup.builtinName(type)) === "File") return true;
  const bases = isClass ? ((await type.getBaseTypes()) ?? []) : [];
  return (await Promise.all(bases.map((base) => isContent(lookup, base)))).includes(true);
}

export async function objectShape(reader: TypeReader, type: CheckerType, hint: TypeSyntax): Promise<Shape> {
  const { lookup, isInput } = reader;
  const [symbols, symbol, refusal] = await Promise.all([
    lookup.properties(type),
    type.getSymbol(),
    refuse(reader, type),
  ]);
  const instance = isInput ? await instanceShape(reader, type) : undefined;
  if (instance) return instance;
  if (refusal) return unfit(refusal);
  const error = isInput ? undefined : await errorKind(lookup, type);
  if (error === "instance") return { type: MASKED_ERROR };
  const toJSON = isInput ? undefined : await toJsonShape(reader, type);
  if (toJSON) return toJSON;
  if (await lookup.builtinName(type).then((name) => name && symbols.some(isRequiredMethod))) {
    return unfit(
      `\`${await lookup.text(type)}\` is not plain data. Use a string, a number or an object of such values`,
    );
  }

  const members = await Promise.all(
    symbols.map(async (each) => ({ symbol: each, declarations: await lookup.declarations(each) })),
  );
  const isInstance = Boolean(symbol && symbol.flags & SymbolFlags.Class) || members.some(isClassMember);
  const decorated = reader.references && (await decoratedMembers(lookup, type, members, isInput));
  const isInstantiated = isInput && decorated?.whole !== undefined;
  const behaviour = members.find(
    (member) => isHidden(member) || (isInput && isInstance && isAccessor(member)) || isRequiredMethod(member.symbol),
  );
  if (behaviour && !isInstantiated && (isInput || !isInstance)) {
    const what = isHidden(behaviour) ? "private state" : "methods";
    return unfit(
      `\`${await lookup.text(type)}\` has ${what} (\`${behaviour.symbol.name}\`). Use a type that is only data`,
    );
  }

  const data = await inAuthorsOrder(
    reader,
    members.filter((member) => travels(member, decorated, isInput)),
    type,
    hint,
  );
  // A spread copy of an entity has its fields, but not its `toJSON`.
  const isEntity = !isInput && isInstance && (await hasClass(lookup, type));
  const drafts = data.map(async (member) => {
    const rule = decorated?.rules.get(member.symbol.name);
    const column = isInput ? undefined : await entityField(lookup, member.declarations);
    if (column?.isHidden) return undefined;
    const isMade = (!isInput && rule && isComputed(rule, member)) || (isEntity && column?.isComputed);
    const field = await fieldOf(reader, member, hint, isInstance, isMade);
    if (field && column?.isOptional) field.child.role = "optional";
    if (field && column?.mayBeKey && !isMade)
      field.child.read = await relationShape(reader, await lookup.typeOf(member.symbol));
    if (field && column?.key && isEntity) field.name = column.key;
    // The value may be an instance of a class that leaves the field out.
    if (field && !isInput && (await reader.references?.mayExclude?.(type, field.name))) field.child.role = "optional";
    return field && rule ? underRule(reader, field, member, rule, isInstantiated) : field;
  });
  const fields = (await Promise.all(drafts)).filter((each) => each !== undefined);
  // An instance that is masked has none of the fields that its interface adds.
  if (error) for (const { name, child } of fields) if (name !== "name" && name !== "message") child.role = "optional";
  const transport = isInput ? [] : await transportMembers(lookup, type, symbols);
  for (const field of fields) if (transport.includes(field.name)) field.child = leftOut(field.child);
  const index = await indexSignatures(reader, type, hint);
  if (typeof index === "string") return unfit(index);
  if (isInstance && !decorated && symbols.length > 0 && fields.length + index.length === 0) {
    return unfit(`\`${await lookup.text(type)}\` has no public data. Give it a toJSON method, or return its data`);
  }

  const children = [...fields.map(({ child }) => child), ...index];
  const validators = isInput && decorated ? await classValidators(reader.references!, decorated) : [];
  const marks = {
    ...(validators.length > 0 && { validators }),
    ...(decorated && !isInput && { decorated: true as const }),
    ...(transport.length > 0 && { response: true as const }),
  };
  const shape = composite<ObjectType>({ kind: "object", properties: [], ...marks }, children, (types, lacksBranch) => {
    const properties = fields.flatMap((field, position) => {
      const own = types[position];
      const partlyJson = !isInput && field.child.role && lacksBranch(field.child);
      return own ? [{ ...propertyOf(field, own), ...(partlyJson && { partlyJson }) }] : [];
    });
    return { properties, ...(index.length > 0 && { rest: joinIndexes(types.slice(fields.length)) }) };
  });
  const name = (await type.getAliasSymbol())?.name ?? (symbol?.name.startsWith("__") ? undefined : symbol?.name);
  const faults = [...(await declarationFaults(lookup, type)), ...(decorated?.faults ?? [])];
  const unfollowed = fields.some(({ hasLostSchema }) => hasLostSchema) ? [lostSchema(undefined)] : [];
  const unenforced = await tsedProblems(
    lookup,
    data.flatMap(({ declarations }) => declarations),
    isInput,
  );
  return { ...shape, name, origin: symbol, problems: [...problemsOf(faults), ...unfollowed, ...unenforced] };
}

async function hasClass(lookup: Lookup, type: CheckerType): Promise<boolean> {
  const symbols = await Promise.all((await lookup.constituents(type)).map((each) => each.getSymbol()));
  return symbols.some((symbol) => symbol && symbol.flags & SymbolFlags.Class);
}

/** Whether a member is in the JSON. A field that class-transformer exposes may be a method, or private. */
function travels(member: Member, decorated: Decorated | undefined, isInput: boolean): boolean {
  if (!isInput && member.declarations.some((each) => noteOf(each).isWriteOnly)) return false;
  const rule = decorated?.rules.get(member.symbol.name);
  if (!rule) return isData(member);
  if (rule.isExcluded) return false;
  const isGetter = (member.symbol.flags & SymbolFlags.Accessor) === SymbolFlags.GetAccessor;
  return isInput ? isData(member) && !isGetter : isData(member) || rule.isExposed;
}

/** A field of a decorated class. Its constructor runs, so any initialiser makes it optional. */
async function underRule(
  { isInput, references }: TypeReader,
  field: PropertyShape,
  member: Member,
  rule: FieldRule,
  isInstantiated: boolean,
): Promise<PropertyShape> {
  const isOptional = isInput ? isInstantiated && hasInitializer(member) : rule.isOpaque;
  return {
    ...field,
    name: rule.key,
    child: isOptional ? { ...field.child, role: "optional" } : field.child,
    isInstantiated,
    serialized: isInput ? undefined : await serializedOf(references!, member, rule),
  };
}

async function refuse({ lookup }: TypeReader, type: CheckerType): Promise<string | undefined> {
  const [calls, constructs, content] = await Promise.all([
    lookup.signatures(type),
    type.getConstructSignatures(),
    isContent(lookup, type),
  ]);
  if (calls.length + constructs.length > 0) return "it is a function. Replace it with data";
  if (content)
    return `\`${await lookup.text(type)}\` is content, which can only be a whole result or in a list of content. Use \`Base64\` for bytes`;
  return undefined;
}

const isRequiredMethod = ({ flags }: Symbol) =>
  (flags & (SymbolFlags.Method | SymbolFlags.Optional)) === SymbolFlags.Method;
const isAccessor = ({ symbol }: Member) => (symbol.flags & SymbolFlags.Accessor) !== 0;

const isClassMember = ({ declarations }: Member) =>
  declarations.some((node) => ast.isClassDeclaration(node.parent) || ast.isConstructorDeclaration(node.parent));

const isHidden = ({ symbol, declarations }: Member) =>
  (symbol.name.startsWith("#") && declarations.some((node) => nameOf(node) === undefined)) ||
  declarations.some((node) => hasModifier(node, ast.SyntaxKind.PrivateKeyword, ast.SyntaxKind.ProtectedKeyword));

function isData(member: Member): boolean {
  const { escapedName, name, flags, declarations } = member.symbol;
  const isSymbolKeyed = String(escapedName).startsWith("__@");
  if (name === TYPIA_TAG) return false;
  const isWriteOnly = (flags & SymbolFlags.Accessor) === SymbolFlags.SetAccessor;
  // An error's stack is for the log, never for the client.
  const isStack = name === "stack" && declarations.some(({ path }) => isPlatform(path));
  return !isSymbolKeyed && !isWriteOnly && !isStack && !isHidden(member) && !isRequiredMethod(member.symbol);
}

/** The checker orders properties by their declarations, which the keys of `Record<"b" | "a", T>` do not have. */
async function inAuthorsOrder(
  { hints }: TypeReader,
  members: Member[],
  type: CheckerType,
  hint: TypeSyntax,
): Promise<Member[]> {
  if (!type.isMappedType() || members.some(({ declarations }) => declarations.length > 0)) return members;
  const order = new Map((await keys(hints, hint)).map((branch, index) => [literalText(branch), index]));
  return members.toSorted((a, b) => (order.get(a.symbol.name) ?? 0) - (order.get(b.symbol.name) ?? 0));
}

/** @param isComputed A function makes its value, so its declared type says nothing of that. */
async function fieldOf(
  reader: TypeReader,
  member: Member,
  owner: TypeSyntax,
  isInstance: boolean,
  isComputed = false,
): Promise<PropertyShape | undefined> {
  const { lookup } = reader;
  const { symbol, declarations } = member;
  const [type, { hint, isTraced }] = isComputed
    ? [await lookup.checker.getUnknownType(), { hint: UNKNOWN, isTraced: false }]
    : await Promise.all([lookup.typeOf(symbol), propertyHint(reader, member, owner)]);
  const all = await lookup.members(type);
  const members = all.filter((each) => !isUndefined(each));
  const isOptional = members.length < all.length || (symbol.flags & SymbolFlags.Optional) !== 0;
  if (isOptional && members.length === 0) return undefined;
  if (isInstance && !reader.isInput && (await lookup.signatures(type)).length > 0) return undefined;

  const [declaration] = declarations;
  const child: Child = {
    step: `.${symbol.name}`,
    read: await reader.union(members, reader.isInput ? withNotes(hint, ...untyped(type, declaration)) : hint),
    role: isOptional ? "optional" : undefined,
    source: declaration && !isInstalled(declaration.getSourceFile().fileName) ? sourceOf(declaration) : undefined,
  };
  const initial = reader.isInput ? await initialValue(lookup, member) : undefined;
  const hasLostSchema =
    reader.isInput && reader.references && !isTraced && declaration && (await isDeclaredBySchema(lookup, declaration));
  return { name: symbol.name, child, notes: declarations.map(noteOf), initial, hasLostSchema };
}

/** Under a mapped type such as `Partial`, a field that is left out stays absent. */
async function initialValue(lookup: Lookup, member: Member): Promise<JsonValue | undefined> {
  if (!isClassMember(member) || member.symbol.checkFlags & CheckFlags.Mapped) return undefined;
  return literalValue(lookup, fieldsOf(member.declarations[0]).initializer);
}

function untyped(type: CheckerType, declaration: ast.Node | undefined): DocAnnotation[] {
  const isImplicit = type.flags & TypeFlags.Any && declaration && !fieldsOf(declaration).type;
  if (!isImplicit || isInstalled(declaration.getSourceFile().fileName)) return [];
  const message = `The property \`${nameOf(declaration)}\` has no type. Give it one, or \`unknown\` to accept any JSON.`;
  return [{ constraints: [], faults: [faultAt(declaration, message)] }];
}

/** Read through the owner's syntax, which knows the type arguments, or else from the property's own declaration. */
async function propertyHint(reader: TypeReader, member: Member, owner: TypeSyntax) {
  const traced = await property(reader.hints, owner, member.symbol.name);
  const runsSchemas = reader.isInput && reader.references;
  if (runsSchemas && hasSchema(traced)) return { hint: traced, isTraced: true };
  return {
    hint: await withDeclared(reader, member, await withoutSchemas(reader.hints, traced)),
    isTraced: isKnown(traced),
  };
}

async function withDeclared({ hints, isInput }: TypeReader, member: Member, written: TypeSyntax): Promise<TypeSyntax> {
  const { symbol, declarations } = member;
  const lost = written.flatMap((branch) => branch.lost ?? []);
  const isHome = (node: ast.Node) =>
    declarations.length > 0 ? declarations.includes(node) : nameOf(node) === symbol.name;
  const homes = new Set(lost.flatMap(({ within }) => (within && isHome(within) ? [within] : [])));
  if (homes.size > 0) return unsure((await Promise.all([...homes].map((each) => hintOfAccepted(hints, each)))).flat());
  if (isKnown(written)) return written;
  const own = await Promise.all(declarations.map((each) => (isInput ? hintOfAccepted : hintOfValue)(hints, each)));
  // An object literal's property has several declarations if it has several sources, and any of them may be the value.
  const declared = own.length > 1 && declarations.some((each) => !fieldsOf(each).type) ? UNKNOWN : intersect(own);
  const hint = isKnown(declared) ? declared : withLost(declared, lost);
  // A mapped type keeps the declarations of its source, whatever it makes of their types.
  return symbol.checkFlags & CheckFlags.Mapped ? unsure(hint) : hint;
}

function propertyOf(
  { name, child, notes, initial, isInstantiated, serialized }: PropertyShape,
  type: Property["type"],
): Property {
  const description = notes.find((note) => note.description)?.description;
  const fallback = documentedDefault(notes.find((note) => note.default)?.default, type);
  return {
    name,
    type,
    ...(child.role && { optional: true }),
    ...(description && { description }),
    ...(fallback !== undefined && { default: fallback }),
    ...(initial !== undefined && { optional: true, default: initial, ...(!isInstantiated && { filled: true }) }),
    ...(serialized && { serialized }),
  };
}

/** Stray constraints, and bases that cannot be resolved, whose properties would otherwise be missing without a word. */
async function declarationFaults(lookup: Lookup, type: CheckerType): Promise<Diagnostic[]> {
  const faults: Diagnostic[] = [];
  const types = new Set(await lookup.constituents(type));
  for (const each of types) {
    if (await lookup.builtinName(each)) continue;
    for (const declaration of await lookup.declarations(await each.getSymbol())) {
      if (ast.isInterfaceDeclaration(declaration) || ast.isTypeLiteralNode(declaration))
        faults.push(...strayConstraints(declaration));
      for (const base of basesOf(declaration)) {
        const baseType = await lookup.typeAt(base);
        if (baseType.isErrorType()) faults.push(faultAt(base, unresolvedMessage(quote(base))));
        else types.add(baseType);
        lookup.hasUnresolved ||= baseType.isErrorType();
      }
    }
  }
  return faults;
}
