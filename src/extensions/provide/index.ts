/** `server.provide`: values for parameters, by name. */
import {
  type CompiledValue,
  type Component,
  type ComponentKind,
  type Context,
  editDistance,
  type ExtensionContext,
  located,
  messageOf,
  namedArguments,
  type Signature,
  StartupError,
} from "../../toolkit.js";

/** For each name, the function that gives its value for a call. A generator yields the value, and then cleans up. */
export type Providers<State = unknown> = Record<string, (ctx: Context<State>) => unknown>;

/**
 * @param find Gives what the compiler read of `providers`.
 * @param place The file and line of the call, as the start of a message.
 */
export function installProviders(
  server: { list(kind: ComponentKind): readonly Component[] },
  context: ExtensionContext,
  providers: Providers,
  find: () => Promise<CompiledValue>,
  place: () => string,
): void {
  const names = Object.keys(providers ?? {});
  const unused = new Set(names);
  let finding: Promise<CompiledValue | undefined> | undefined;

  async function check(name: string, { misfits = [], source }: Signature): Promise<void> {
    unused.delete(name);
    // In plain JavaScript this call has no types, and nothing is compared.
    const { provision, signatures = [] } = (await (finding ??= find().catch(() => undefined))) ?? {};
    const imported = signatures.flatMap((each) => (lineOf(each.source) === lineOf(source) && each.misfits) || []);
    const misfit = [...misfits, ...imported].find((each) => each.name === name && each.provision === provision);
    if (misfit) throw new StartupError(`${located(source, misfit.message)}\n${place()}\`${name}\` is provided here.`);
  }

  try {
    if (typeof providers !== "object" || names.length === 0 || Array.isArray(providers))
      throw new Error("server.provide takes an object of functions, such as { db: () => pool }.");
    for (const name of names) {
      const make = providers[name];
      if (typeof make !== "function" || /^class\b/.test(Function.prototype.toString.call(make)))
        throw new Error(`server.provide needs a function that gives \`${name}\`. Write \`${name}: () => …\`.`);
      context.fillParameter(name, { make: make.bind(providers), check: (signature) => check(name, signature) });
    }
  } catch (error) {
    throw new StartupError(place() + messageOf(error));
  }

  if (context.phase !== "new") return;
  // A function may be registered later, and a mounted server's argument may just share a name, so those are only logged.
  context.on("start", () => {
    const warn = (message: string) => context.config.log({ level: "warning", message: place() + message });
    const served = (["tool", "prompt", "template"] as const).flatMap((kind) => server.list(kind));
    for (const name of unused) {
      refuseMisspelling(name, served, place);
      warn(`\`${name}\` is provided, but no function of this server takes it so far.`);
    }
    for (const { origin, signature, kind, key } of served) {
      const sent = origin && signature && namedArguments(signature).find(({ name }) => names.includes(name));
      if (!sent) continue;
      const remedy = "If they should not, provide it on the mounted server too.";
      warn(`\`${sent.name}\` is not provided to the mounted ${kind} "${key}", so clients send it. ${remedy}`);
    }
  });
}

/** If `userID` is provided and a function takes `userId`, clients would choose a value that was meant to be the server's. */
function refuseMisspelling(unused: string, served: Component[], place: () => string): void {
  const fold = (name: string) => name.toLowerCase().replaceAll("_", "");
  for (const { origin, signature, kind, key } of served) {
    const sent = !origin && signature ? namedArguments(signature).map(({ name }) => name) : [];
    const near = sent.find((name) => editDistance(fold(name), fold(unused)) <= (unused.length > 4 ? 1 : 0));
    if (!near) continue;
    throw new StartupError(
      `${place()}\`${unused}\` is provided, but no function takes it, and clients send \`${near}\` to the ${kind} "${key}". ` +
        "Give the two the same name, or stop providing it.",
    );
  }
}

/** Without its folder, since a build makes paths relative. */
const lineOf = (source: Signature["source"]) => `${source?.file.split(/[\\/]/).at(-1)}:${source?.line}`;
