// Each way of reaching a server. An interface hands `use` a way to make requests, and the CPU time that they took.
import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { build } from "esbuild";
import { idOf, modern, modernMeta, newId, resultOf } from "../harness/client.mjs";
import { topFunctions } from "../harness/profile.mjs";
import { cacheDir } from "../harness/programs.mjs";
import { withServer } from "../harness/server-process.mjs";
import { cpuMs, peakMb } from "../harness/usage.mjs";

const capabilities = { elicitation: { form: {} }, extensions: { "io.modelcontextprotocol/tasks": {} } };
const KEY = "Bearer key";
const _meta = { ...modernMeta, "io.modelcontextprotocol/clientCapabilities": capabilities };

/** Makes requests on 2026-07-28 through `send(body, headers, id)`, which resolves with the answer's text. */
function requester(send, authorization = KEY) {
  return async (method, params) => {
    const id = newId();
    const headers = {
      authorization,
      "content-type": "application/json",
      "mcp-protocol-version": modern,
      "mcp-method": method,
      "mcp-name": params.name ?? params.uri ?? params.taskId,
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } });
    return resultOf(await send(body, headers, id), id);
  };
}

/** Waits for answers that come down one stream, each on a line of its own. */
function answersOn(stream, onOther = () => {}) {
  const waiting = new Map();
  const pieces = [];
  stream.setEncoding("utf8").on("data", (chunk) => {
    const lines = chunk.split("\n");
    const rest = lines.pop();
    for (const end of lines) {
      const line = [...pieces.splice(0), end].join("").replace(/^data: /, "");
      (waiting.get(idOf(line)) ?? onOther)(line);
      waiting.delete(idOf(line));
    }
    pieces.push(rest);
  });
  return (id) => new Promise((resolve) => waiting.set(id, resolve));
}

const agent = new http.Agent({ keepAlive: true });

async function open(url, options, body) {
  const [response] = await once(http.request(url, { ...options, agent }).end(body), "response");
  return response;
}

async function post(url, body, headers) {
  return Buffer.concat(await (await open(url, { method: "POST", headers }, body)).toArray()).toString();
}

/**
 * An interface to a program in a process of its own.
 * @param getProgram Gives its `cwd`, and its `args` or a function from its port to them. It may have `env` and `getToken`.
 */
const inProcessOfItsOwn = (transport, connectTo) => (getProgram) => async (use, probed) => {
  const { args, getToken, env, cwd } = await getProgram();
  const isStdio = transport === "stdio";
  const trial = { cwd, transport, probed, inFlight: 1, bare: isStdio, timeLimitMs: 600_000 };
  const command = {
    args: isStdio && typeof args === "function" ? args() : args,
    env: { ...env, BENCH_PROFILE: probed && "1" },
  };
  return withServer({ ...trial, ...command }, async (server) => {
    const authorization = getToken ? `Bearer ${await getToken(server.url)}` : KEY;
    return use({
      request: requester(await connectTo(server, authorization), authorization),
      cpuMs: () => cpuMs(server.pid),
      peakMb: () => peakMb(server.pid),
      startProfile: probed && (() => server.ask("profile")),
      hottestFunctions: async () => topFunctions(await server.ask("profile")),
    });
  });
};

export const overStdio = inProcessOfItsOwn("stdio", ({ child }) => {
  const answerTo = answersOn(child.stdout);
  return (body, _, id) => (child.stdin.write(`${body}\n`), answerTo(id));
});

export const overHttp = inProcessOfItsOwn("http", ({ url }) => post.bind(null, url));

export const overSse = inProcessOfItsOwn("sse", async ({ url }, authorization) => {
  const stream = await open(url, { headers: { authorization, accept: "text/event-stream" } });
  let answerTo;
  const query = await new Promise((resolve) => {
    answerTo = answersOn(
      stream.on("error", () => {}),
      (line) => line.startsWith("?") && resolve(line),
    );
  });
  return async (body, headers, id) => (await Promise.all([answerTo(id), post(url + query, body, headers)]))[0];
});

/** Counts this process's CPU time, but only while `work` is under way. */
function meter() {
  let total = 0;
  return {
    cpuMs: () => total,
    async count(work) {
      const before = process.cpuUsage();
      const value = await work();
      const { user, system } = process.cpuUsage(before);
      total += (user + system) / 1000;
      return value;
    },
  };
}

/** Builds a server's file with the plugin, which lets it run the schemas that its types come from, and imports it. */
async function load(file) {
  const { plainmcp } = await import("plainmcp/plugin");
  const outfile = path.join(cacheDir, "wide", `${path.basename(file, ".ts")}.mjs`);
  const options = { bundle: true, format: "esm", platform: "node", packages: "external" };
  await build({ ...options, entryPoints: [file], outfile, plugins: [plainmcp.esbuild()] });
  return (await import(outfile)).default;
}

/** The interfaces to a server that runs in the driver's process. `onLoad` gets the function that closes it. */
export function inThisProcess(getFile, onLoad) {
  let loading;
  const getServer = () =>
    (loading ??= getFile()
      .then(load)
      .then((server) => (onLoad(() => server.close()), server)));
  return {
    async fetch(use) {
      const server = await getServer();
      const { cpuMs, count } = meter();
      const request = requester(async (text, headers) => {
        const body = Buffer.from(text);
        const sent = new Request("http://localhost/mcp", {
          method: "POST",
          headers: { ...headers, "content-length": body.length },
          body,
        });
        return (await count(() => server.fetch(sent))).text();
      });
      return use({ request, cpuMs });
    },
    async "test client"(use) {
      const { connect } = await import("plainmcp/testing");
      const client = await connect(await getServer(), { onElicit: () => ({ action: "accept", content: {} }) });
      const { cpuMs, count } = meter();
      try {
        return await use({ request: (method, params) => count(() => client.request({ method, params })), cpuMs });
      } finally {
        await client.close();
      }
    },
  };
}
