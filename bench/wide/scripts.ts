// Code mode changes a whole server, so it has one of its own.
import { Server } from "plainmcp";
import { codeMode } from "plainmcp/code";
import { add } from "../servers/service.ts";
import { auth } from "./auth.ts";
import { listRows } from "./functions.ts";

const server = new Server({ name: "scripts", auth });
server.tool(add, { readOnly: true });
server.tool(listRows, { readOnly: true });
server.use(codeMode());

export default server;
