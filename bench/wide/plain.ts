// The functions alone, with no feature switched on, to compare with a bare responder and with sign-in.
import { Server } from "plainmcp";
import { add } from "../servers/service.ts";
import * as functions from "./functions.ts";

export default new Server({ name: "plain", limits: { maxStdioOutputBytes: 1e8 } }).tool(add).tools(functions);
