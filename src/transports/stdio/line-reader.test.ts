import fc from "fast-check";
import { expect, test } from "vitest";
import { LineReader } from "./line-reader.js";

const limits = { maxMessageBytes: 400, maxDepth: 4, maxBatchSize: 2 } as never;

function messagesIn(chunks) {
  const messages = [];
  const reader = new LineReader(limits, (message) => messages.push(message));
  for (const chunk of chunks) reader.push(chunk, () => true);
  reader.end();
  return messages.map(({ kind, id, params, error }) => ({ kind, id, params, error: error?.message }));
}

const request = (value) => JSON.stringify({ jsonrpc: "2.0", id: 7, method: "m", params: { value } });
// oxfmt-ignore
const line = fc.constantFrom(
  request("plain"), request("é😀"), request([[[[[1]]]]]), request("x".repeat(500)), ` ${request(1)}`, `\uFEFF${request(2)}`,
  `[${request(3)}]`, "{", "", " \t",
);

test("a stream gives the same messages in any chunks as it does byte by byte", () => {
  const streams = fc.array(fc.tuple(line, fc.constantFrom("\n", "\r\n")), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(streams, fc.integer({ min: 2, max: 600 }), (lines, size) => {
      const bytes = Buffer.from(lines.flat().join(""));
      const cut = (length) =>
        Array.from({ length: Math.ceil(bytes.length / length) }, (_, n) =>
          bytes.subarray(n * length, (n + 1) * length),
        );
      const messages = messagesIn(cut(size));
      expect(messages).toEqual(messagesIn(cut(1)));
      expect(messages).toHaveLength(lines.filter(([text]) => text.trim()).length);
    }),
    { seed: 2026, numRuns: 200 },
  );
});
