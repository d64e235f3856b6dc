/**
 * Notes who is calling `callee`, which must be running now. The function that it returns gives that place as the start
 * of a message, such as `server.ts:12: `, or nothing where the runtime does not tell.
 * @example
 * const place = callPlace(audit); // The first line of `function audit(options)`
 */
export function callPlace(callee: Function): () => string {
  const holder: { stack?: unknown } = {};
  Error.captureStackTrace?.(holder, callee);
  return () => {
    const [, file, line] = /^\s+at (?:async )?(?:.*? \((?=.*\)$))?(.+):(\d+):\d+\)?$/m.exec(String(holder.stack)) ?? [];
    if (!file) return "";
    const path = file.startsWith("file:") ? decodeURIComponent(new URL(file).pathname).replace(/^\/(?=\w:)/, "") : file;
    return `${path}:${line}: `;
  };
}
