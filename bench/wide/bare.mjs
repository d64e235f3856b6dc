// The least that a Node program can do and give the same answers: parse, call, and send text and structured content.
// It checks nothing, and serializes each result once. It listens if it is given a port, and serves stdio if not.
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const journal = fs.openSync(path.join(process.env.BENCH_STATE, `journal-${process.pid}`), "a");

function flush(record) {
  fs.writeSync(journal, JSON.stringify(record));
  fs.fdatasyncSync(journal);
}

const tools = {
  add: ({ a, b }) => a + b,
  /** Only the two flushed writes that a key needs: its claim, and its result. It could not find the key again. */
  addOnce(args) {
    flush(args);
    const result = tools.add(args);
    flush({ ...args, result });
    return result;
  },
  echoText: ({ text }) => text,
  echoRows: ({ rows }) => rows,
  countRows({ rows }) {
    for (const row of rows) row.placed = new Date(row.placed);
    return rows.length;
  },
  listRows: ({ count }) =>
    Array.from({ length: count }, (_, id) => ({
      id,
      customer: `Customer ${id % 977}`,
      placed: new Date(1_700_000_000_000 + id * 61_000),
      total: id / 7,
      status: "paid",
    })),
};

function respond(chunks) {
  const { id, params } = JSON.parse(Buffer.concat(chunks).toString());
  const value = tools[params.name](params.arguments);
  const json = JSON.stringify(value);
  const content = `[{"type":"text","text":${typeof value === "string" ? json : JSON.stringify(json)}}]`;
  return `{"jsonrpc":"2.0","id":${id},"result":{"content":${content},"structuredContent":{"result":${json}}}}\n`;
}

const [port] = process.argv.slice(2);
if (port) {
  const answer = (request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => response.setHeader("content-type", "application/json").end(respond(chunks)));
  };
  http.createServer(answer).listen(port, "127.0.0.1");
} else {
  // Requests come one at a time, so a line's end is a chunk's end.
  const chunks = [];
  process.stdin.on("data", (chunk) => {
    chunks.push(chunk);
    if (chunk.at(-1) === 0x0a) process.stdout.write(respond(chunks.splice(0)));
  });
}
