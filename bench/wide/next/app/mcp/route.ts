import { Server } from "plainmcp";
import { countRows, listRows } from "../../functions";

const add = (a: number, b: number) => a + b;

export const POST = new Server({ name: "next" }).tools({ add, countRows, listRows }).fetch;
