import { plainResult, type Result, SerializedToolResult, ToolError } from "../../toolkit.js";

/** The format that this release writes. Every later release must still read it. */
const FORMAT = 1;

/** @param result The JSON of the record's `result`, from `resultJson`. */
export function writeRecord(fields: object, result?: string): string {
  const json = JSON.stringify({ format: FORMAT, ...fields });
  return result === undefined ? json : `${json.slice(0, -1)},"result":${result}}`;
}

/** A tool's result as JSON. One that is already serialized is not parsed again. */
export function resultJson(result: Result): string {
  return result instanceof SerializedToolResult ? `{${result.members(true)}}` : JSON.stringify(plainResult(result));
}

/** Refuses a newer format, which a replica may meet during a rolling update and must not guess at. */
export function readRecord<Stored>(text: string): Stored {
  const record = JSON.parse(text) as Stored & { format: unknown };
  if (record.format === FORMAT) return record;
  throw new ToolError(
    `The store holds a record in format ${String(record.format)}, from a newer release of plainmcp than this ` +
      `server's, which reads format ${FORMAT}. Nothing was run. The server needs an upgrade.`,
  );
}
