import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { CLIENTS } from "./checks/clients.js";
import { collect, ServerCommand, type ServerCommandOptions } from "./server-command.js";

export const program = new Command("plainmcp")
  .description(manifest.description)
  .version(manifest.version)
  // Each command then reads its own words, `--` among them.
  .enablePositionalOptions()
  .configureOutput({ outputError: (message, write) => write(`${message.trim().replaceAll("\n", " ")}\n`) });

/** An action whose code loads only when its command is run. */
function lazy<Name extends string>(load: () => Promise<Record<Name, (...args: never[]) => unknown>>, name: Name) {
  return async (...args: unknown[]) => {
    await (await load())[name](...(args as never[]));
  };
}

function serverCommand(name: string): Command {
  const command = new ServerCommand(name).copyInheritedSettings(program);
  program.addCommand(command);
  return command.hook("preAction", async () => {
    const { envFile } = command.opts<ServerCommandOptions>();
    // `dev` reads the files again for each version of the server.
    if (envFile && name !== "dev") (await import("../toolchain/env-files.js")).loadEnvFiles(envFile);
  });
}

serverCommand("run")
  .description("serve a file: its server, or else its exported functions")
  .argument("<file>")
  .option("--transport <name>", "stdio (the default), http or sse")
  .option("--host <address>", "the address to listen on (default: 127.0.0.1)")
  .option("--port <number>", "the port to listen on (default: $PORT, or 8000)")
  .option("--path <path>", "the endpoint's path (default: /mcp)")
  .option("--json-response", "answer with JSON, never with a stream")
  .action(lazy(() => import("./run.js"), "run"));

const header = new Option("-H, --header <line>", 'send "Name: value" to a URL; may be repeated').argParser(collect);
const TOKEN_HELP =
  "\nA URL is sent $PLAINMCP_TOKEN as its bearer token, if that is set. Otherwise you sign in, if it asks.";

serverCommand("list")
  .description("show a server's tools, resources and prompts")
  .argument("<file-or-url>")
  .option("--json", "print the definitions as clients get them")
  .addOption(header)
  .addHelpText("after", TOKEN_HELP)
  .action(lazy(() => import("./list.js"), "list"));

serverCommand("call")
  .description("call a tool and print its result")
  .argument("<file-or-url>")
  .argument("<tool>")
  .argument("[key=value...]", "each typed by the tool's schema; key:=value is always JSON")
  .option("--json", "print the whole result")
  .addOption(header)
  .addHelpText("after", TOKEN_HELP)
  .action(lazy(() => import("./call.js"), "call"));

serverCommand("types")
  .description("write a typed client for a server's tools")
  .argument("<file-or-url>")
  .option("--outfile <file>", "where to write it (default: stdout)")
  .addOption(header)
  .addHelpText("after", TOKEN_HELP)
  .action(lazy(() => import("./types.js"), "types"));

serverCommand("check")
  .description("find what would trouble a model or break a client")
  .argument("<file>")
  .addOption(new Option("--client <name>", "fail on what this client refuses").choices(Object.keys(CLIENTS)))
  .option("--against <snapshot>", "fail on what breaks a client that holds this output of `list --json`")
  .option("--json", "print the findings and token costs as JSON")
  .action(lazy(() => import("./check.js"), "check"));

program
  .command("init")
  .description("start a project with a tool and a test")
  .argument("<dir>")
  .action(lazy(() => import("./init.js"), "init"));

serverCommand("install")
  .description("add a file's server to a client's configuration")
  .argument("<client>", "claude-desktop, claude-code, codex, cursor, vscode or gemini-cli")
  .argument("<file>")
  .option("--name <name>", "the entry's name (default: the server's)")
  .option("--config <file>", "the file to change (default: the client's own for this user)")
  .option("--force", "replace an entry of that name that starts something else")
  .action(lazy(() => import("./install.js"), "install"));

serverCommand("dev")
  .description("serve a file, reload it on save, and show its tools and their calls on a page")
  .argument("<file>")
  .addOption(new Option("--transport <name>", "how clients connect").choices(["http", "stdio"]).default("http"))
  .option("--port <number>", "the port for MCP and the page (default: $PORT or 8000, or any free one on stdio)")
  .option("--path <path>", "the endpoint's path (default: /mcp)")
  .action(lazy(() => import("./dev.js"), "dev"));

serverCommand("keys")
  .description("list the `once` keys whose outcome is unknown")
  .argument("<file>")
  .option("--json", "print them as JSON")
  .action(lazy(() => import("./keys.js"), "keys"));

serverCommand("release")
  .description("let a `once` key whose outcome is unknown run again")
  .argument("<file>")
  .argument("<tool>")
  .argument("<key>")
  .option("--caller <subject>", "whose key it is, for a tool with `once: true`")
  .option("--server <name>", "which mounted server's tool it is")
  .action(lazy(() => import("./keys.js"), "release"));

program
  .command("build")
  .description("bundle a file and its signatures into one file for production")
  .argument("<file>")
  .option("--outfile <file>", "where to write it (default: dist/NAME.mjs, or dist/NAME.mcpb)")
  .addOption(new Option("--target <name>", "where it will run").choices(["node", "worker"]).default("node"))
  .option("--mcpb", "make a desktop bundle")
  .option("--external <package>", "leave a package out; may be repeated", collect, [])
  .option("--sourcemap", "write a source map beside it")
  .action(lazy(() => import("./build.js"), "build"));

program
  .command("tsc")
  .description("run the project's tsc, and put the signatures into its output")
  .option("-p, --project <path>", "a tsconfig, or its folder", ".")
  .option("-w, --watch", "build again whenever a file changes")
  .action(lazy(() => import("./tsc.js"), "tsc"));
