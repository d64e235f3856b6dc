/** The compiler is asynchronous and hooks may not be, so a program's files are prepared beforehand and sent to the hooks. */
import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";

export interface PreparedSource {
  file: string;
  /** The text that was compiled. */
  original: string;
  /** That text with its signatures, if it has any and there is no `transpiled`. */
  injected?: string;
  /** The module to run. The hooks make it if it is absent. */
  transpiled?: string;
}

/** The file that the CLI is about to load, and the sources that it imports. */
export interface Program {
  main: string;
  sources: PreparedSource[];
}

const sources = new Map<string, PreparedSource>();
let main: string | undefined;
let inbox: MessagePort | undefined;

export function initialize(port: MessagePort): void {
  inbox = port;
}

export function isMain(file: string): boolean {
  receive();
  return file === main;
}

/** What was prepared for a file that reads `text`. Nothing if it has changed since it was compiled. */
export function preparedFor(file: string, text: string): PreparedSource | undefined {
  receive();
  const source = sources.get(file);
  return source?.original === text ? source : undefined;
}

function receive(): void {
  const program = inbox && (receiveMessageOnPort(inbox)?.message as Program | undefined);
  main ??= program?.main;
  for (const source of program?.sources ?? []) sources.set(source.file, source);
}
