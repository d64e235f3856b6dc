// What is compared, and the target of each comparison. Rows that name the same trial share its samples.
import { modern } from "./harness/client.mjs";

const floor = { name: "floor", validator: "json-schema" };
const plainmcp = { name: "plainmcp" };
// The newest revision with a handshake that tmcp and mcp-lite have. tmcp also has 2026-07-28, and is slower on it.
const revision = "2025-06-18";
const tmcp = { name: "tmcp", validator: "zod", revision };
const mcpLite = { name: "mcp-lite", validator: "zod", revision };
const sdk = { name: "sdk", validator: "zod" };
const fastmcp = { name: "fastmcp", validator: "zod" };
const forwarder = { name: "forwarder" };
// Compiled Zod checks values faster; Valibot loads faster and weighs less.
const withValibot = (peer) => ({ ...peer, validator: "valibot" });

const stdio = { kind: "load", transport: "stdio", inFlight: 64, app: "shop", workload: "add" };
const http = { ...stdio, transport: "http", inFlight: 32 };
const jsonOnly = { accept: "application/json", note: "JSON only" };
const start = { kind: "start", transport: "stdio", app: "ledgers" };
// A request costs more here, and the warm-up needs more CPU time to reach its number of requests.
const gateway = { ...http, warmUpFactor: 2 };
const proxying = { ...gateway, app: "proxy", upstream: { ...floor, app: "shop", transport: "http" } };
const stdioPeers = [tmcp, sdk];
const httpPeers = [mcpLite, tmcp, sdk];

// A target turns a row's figures into a ratio, and says whether that is good enough.
const lead = ({ peer, ours }) => peer / ours;
const faster = (factor) => ({ text: `${factor}x the fastest peer`, ratio: lead, holds: (ratio) => ratio >= factor });
const lightest = { text: "below every peer", ratio: lead, holds: (ratio) => ratio > 1 };
const none = { text: "", ratio: lead };
const under = (limit, unit) => ({
  text: `under ${limit} ${unit}`,
  ratio: ({ ours }) => ours / limit,
  holds: (ratio) => ratio < 1,
});
const within = (factor, other, words) => ({
  text: `within ${factor}x of ${words}`,
  ratio: (figures) => figures.ours / figures[other],
  holds: (ratio) => ratio <= factor,
});

const onModern = { revision: modern, note: modern };
const startPeers = [withValibot(tmcp), sdk];
const memoryPeers = [...httpPeers, { ...mcpLite, ...jsonOnly }, { ...withValibot(mcpLite), ...jsonOnly }];

/** `ours` adjusts plainmcp's trial alone; `base` is a second trial of plainmcp to compare it with. */
const table = {
  "stdio-add": {
    title: "stdio `add`, 64 in flight",
    scenario: stdio,
    floor,
    peers: stdioPeers,
    target: faster(5),
  },
  "stdio-add-mount": {
    title: "stdio `add` through a mount",
    scenario: stdio,
    base: {},
    ours: { app: "mounted", note: "mounted" },
    target: within(1.1, "base", "a direct call"),
  },
  "stdio-add-provided": {
    title: "stdio `add` with two provided values",
    scenario: stdio,
    base: {},
    ours: { app: "provided", note: "provided" },
    target: within(1.1, "base", "a plain call"),
  },
  "stdio-add-modern": {
    title: "stdio `add`, ours on 2026-07-28",
    scenario: stdio,
    floor,
    peers: stdioPeers,
    ours: onModern,
  },
  "stdio-add-serial": {
    title: "stdio `add`, one at a time",
    scenario: { ...stdio, inFlight: 1 },
    floor,
    peers: stdioPeers,
    target: within(1.15, "floor", "the floor"),
  },
  "stdio-search": {
    title: "stdio `search`, 64 in flight",
    scenario: { ...stdio, workload: "search" },
    floor,
    peers: stdioPeers,
    target: faster(4.5),
  },
  "stdio-list": {
    title: "stdio list of 200 tools",
    scenario: { ...stdio, inFlight: 1, app: "ledgers", workload: "list" },
    floor,
    peers: [fastmcp, withValibot(tmcp), sdk],
    target: faster(5),
  },
  "stdio-read": {
    title: "stdio `resources/read` among 1,000 templates",
    scenario: { ...stdio, app: "shelves", workload: "read" },
    peers: [tmcp],
    target: faster(2),
  },
  "stdio-prompt": {
    title: "stdio `prompts/get`",
    scenario: { ...stdio, workload: "prompt" },
    peers: [tmcp],
    target: faster(2),
  },
  "http-add": {
    title: "HTTP `add`",
    scenario: http,
    floor,
    peers: httpPeers,
    target: faster(2.5),
  },
  "http-add-modern": {
    title: "HTTP `add`, ours on 2026-07-28",
    scenario: http,
    floor,
    peers: httpPeers,
    ours: onModern,
  },
  "http-add-jwt": {
    title: "HTTP `add`, ours alone with a JWT",
    scenario: http,
    floor,
    peers: httpPeers,
    ours: { app: "guarded", token: "jwt", note: "JWT" },
    target: faster(2),
  },
  "http-add-sign-in": {
    title: "HTTP `add` with a `signIn` token",
    scenario: http,
    base: {},
    ours: { app: "signed-in", token: "signIn", note: "signIn" },
    target: within(1.1, "base", "a plain call"),
  },
  "http-add-200": {
    title: "HTTP `add` among 200 tools",
    scenario: { ...http, app: "ledgers" },
    floor,
    peers: [mcpLite],
    base: { app: "shop" },
    ours: { note: "200 tools" },
    target: within(1.1, "base", "2 tools"),
  },
  "http-add-json": {
    title: "HTTP `add`, `Accept: application/json`",
    scenario: { ...http, ...jsonOnly },
    floor,
    // The SDK refuses this header, and tmcp streams in spite of it.
    peers: [mcpLite],
    target: within(1.2, "floor", "the floor"),
  },
  "http-search": {
    title: "HTTP `search`",
    scenario: { ...http, workload: "search" },
    floor,
    peers: httpPeers,
    target: faster(3.5),
  },
  "http-list": {
    title: "HTTP list of 200 tools",
    scenario: { ...http, app: "ledgers", workload: "list" },
    floor,
    peers: [mcpLite],
    target: faster(10),
  },
  "http-read": {
    title: "HTTP `resources/read` among 1,000 templates",
    scenario: { ...http, app: "shelves", workload: "read" },
    peers: [mcpLite, tmcp],
    target: faster(2),
  },
  "http-prompt": {
    title: "HTTP `prompts/get`",
    scenario: { ...http, workload: "prompt" },
    peers: [mcpLite, tmcp],
    target: faster(2),
  },
  "gateway-http": {
    title: "Proxy to an HTTP upstream",
    scenario: proxying,
    floor: forwarder,
    target: within(2, "floor", "the forwarder"),
  },
  "gateway-http-modern": {
    title: "The same, our upstream on 2026-07-28",
    scenario: proxying,
    floor: forwarder,
    ours: { upstream: { ...plainmcp, app: "shop", form: "bundle", transport: "http" }, note: modern },
    target: within(2, "floor", "the forwarder"),
  },
  "gateway-openapi": {
    title: "OpenAPI call",
    scenario: { ...gateway, app: "openapi", workload: "apiAdd", upstream: { name: "api", transport: "http" } },
    floor: forwarder,
    target: within(2, "floor", "the forwarder"),
  },
  "gateway-stdio": {
    title: "Proxy to a stdio upstream",
    scenario: { ...proxying, upstream: { ...proxying.upstream, transport: "stdio" } },
    // It has far more code for V8 to optimize than the other peers.
    peers: [{ name: "mcp-proxy", warmUpFactor: 4 }],
    target: faster(5),
  },
  "start-js": {
    title: "Start to first list, 200 tools, JavaScript",
    scenario: start,
    metric: "cpuMs",
    floor,
    peers: startPeers,
    ours: { form: "bundle" },
    target: faster(2),
  },
  "start-bundled": {
    title: "The same with the peers bundled too",
    scenario: { ...start, form: "bundle" },
    metric: "cpuMs",
    floor,
    peers: startPeers,
    target: {
      text: "over the floor, 2x the fastest peer",
      ratio: (figures) => (figures.peer - figures.floor) / (figures.ours - figures.floor),
      holds: (ratio) => ratio >= 2,
    },
  },
  "start-ts": {
    title: "The same from TypeScript, warm caches",
    scenario: start,
    metric: "cpuMs",
    peers: startPeers.map((peer) => ({ ...peer, form: "tsx" })),
    target: faster(3.5),
  },
  "start-cold": {
    title: "The same with a cold compile",
    scenario: { ...start, form: "cold" },
    metric: "wallMs",
    target: under(3000, "ms"),
  },
  "memory-bundle": {
    title: "Memory under HTTP load, built",
    scenario: http,
    metric: "peakMb",
    floor,
    peers: memoryPeers,
    ours: { form: "bundle" },
    target: lightest,
  },
  "memory-run": {
    title: "The same from TypeScript",
    scenario: http,
    metric: "peakMb",
    peers: memoryPeers.slice(-1).map((peer) => ({ ...peer, form: "tsx" })),
    target: lightest,
  },
  "memory-session": {
    title: "Memory per idle legacy session",
    scenario: { ...http, kind: "sessions", inFlight: 1 },
    metric: "sessionKb",
    peers: httpPeers,
    // Nothing, that is, within the noise of weighing a heap.
    target: under(0.1, "KB"),
  },
};

export const rows = Object.entries(table).map(([name, row]) => {
  const trial = (...parts) => Object.assign({}, row.scenario, ...parts);
  return {
    name,
    title: row.title,
    metric: row.metric ?? "cpuUs",
    target: row.target ?? none,
    floor: row.floor && trial(row.floor),
    peers: row.peers?.map((peer) => trial(peer)) ?? [],
    base: row.base && trial(plainmcp, row.base),
    ours: trial(plainmcp, row.ours),
  };
});

export const trialsOf = (row) => [row.floor, ...row.peers, row.base, row.ours].filter(Boolean);
