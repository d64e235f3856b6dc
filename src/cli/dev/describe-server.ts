import { LIST_NAMES, type ListName, LISTS } from "../../client/lists.js";
import type { MemoryClient } from "../../client/memory-client.js";
import type { Component } from "../../core/components/component.js";
import type { JsonObject, PromptDefinition } from "../../protocol/messages.js";
import { TASKS_EXTENSION } from "../../protocol/revisions/capabilities.js";
import { namedArguments } from "../../schema/parameters.js";
import type { Server } from "../../server/server.js";
import { findings, tokenCost } from "../checks/index.js";
import { shortenPaths } from "./faults.js";
import type { Entry, ServerDescription } from "./page-messages.js";

export async function describeServer(server: Server, client: MemoryClient): Promise<ServerDescription> {
  const entries = (await Promise.all(LIST_NAMES.map((list) => describeList(server, client, list)))).flat();
  const { result } = await client.send("server/discover", {});
  const { extensions = {} } = (result?.capabilities ?? {}) as { extensions?: JsonObject };
  return {
    tools: entries.filter(({ kind }) => kind === "tool") as ServerDescription["tools"],
    others: entries.filter(({ kind }) => kind !== "tool"),
    hasTasks: TASKS_EXTENSION in extensions,
    questionTimeoutMs: server.config.limits.questionTimeoutMs,
  };
}

/** Each component as its list gives it, after any middleware, followed by those that the list leaves out. */
async function describeList(server: Server, client: MemoryClient, list: ListName): Promise<Entry[]> {
  const kind = LISTS[list].entry;
  // If middleware refuses the list, the page shows every component as not listed.
  const definitions: object[] = await client.list(list).catch(() => []);
  const own = new Map<string, Component>(server.list(kind).map((component) => [component.key, component]));
  const listed = new Map(definitions.map((definition) => [keyOf(definition), definition]));
  // The checks read only a component's definition and signature, and give their findings by its name.
  const components = [...new Set([...listed.keys(), ...own.keys()])].map((key) => {
    const definition = listed.get(key) ?? own.get(key)!.define();
    return { kind, key, name: key, signature: own.get(key)?.signature, define: () => definition } as Component;
  });
  const found = new Map<string, Entry["details"]["findings"]>();
  for (const { name, severity, message } of findings(components, { serverName: server.name }))
    found.set(name, [...(found.get(name) ?? []), { severity, message }]);

  return components.map((component) => {
    const { key, signature } = component;
    const details = {
      definition: { ...component.define() },
      listed: listed.has(key),
      provided: own.get(key)?.filled,
      scopes: own.get(key)?.scopes ?? [],
      tokens: component.kind === "tool" ? tokenCost(component) : undefined,
      argumentsSchema: argumentsSchemaOf(component),
      findings: found.get(key) ?? [],
      source: signature?.source && shortenPaths(`${signature.source.file}:${signature.source.line}`),
    };
    return { kind, name: key, details };
  });
}

function keyOf({ name, uri, uriTemplate }: { name?: string; uri?: string; uriTemplate?: string }): string {
  return uriTemplate ?? uri ?? name!;
}

type Argument = NonNullable<PromptDefinition["arguments"]>[number] & { isList?: boolean };

/** Clients send these arguments as strings, whatever their declared types. */
function argumentsSchemaOf(component: Component): JsonObject | undefined {
  if (component.kind !== "prompt" && component.kind !== "template") return undefined;
  const all: Argument[] = component.kind === "prompt" ? (component.define().arguments ?? []) : variablesOf(component);
  const schemaOf = ({ description, isList }: Argument) =>
    isList ? { type: "array", items: { type: "string" }, description } : { type: "string", description };
  return {
    type: "object",
    properties: Object.fromEntries(all.map((argument) => [argument.name, schemaOf(argument)])),
    required: all.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** A template's entry does not describe its variables, so its function's parameters do. */
function variablesOf({ key: template, signature }: Component): Argument[] {
  const parameters = signature ? namedArguments(signature) : [];
  return [...template.matchAll(/\{([+#./;?&]?)([^{}]*)\}/g)].flatMap(([, operator, list]) =>
    list!.split(",").map((spec) => {
      const name = spec.replace(/\*$|:\d+$/, "");
      const parameter = parameters.find((each) => each.name === name);
      return {
        name,
        description: parameter?.description,
        required: parameter ? !parameter.optional : operator === "" || operator === "+",
        isList: spec.endsWith("*") || parameter?.type.kind === "array",
      };
    }),
  );
}
