import { Server } from "plainmcp";
import { proxy } from "plainmcp/providers";

const { BENCH_UPSTREAM_URL: url, BENCH_UPSTREAM_FILE: file } = process.env;

const server = new Server({ name: "bench", version: "1.0.0" });
server.mount(proxy(url ? { url } : { command: process.execPath, args: [file!] }));

export default server;
