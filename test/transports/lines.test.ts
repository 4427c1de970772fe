import fc from 'fast-check';
import { expect, it } from 'vitest';
import { limitsSchema } from '../../core/config/limits.js';
import { Failure } from '../../core/model/outcome.js';
import { wireText } from '../../core/model/wire-text.js';
import { idAtEdge, LineReader, startsAnswer } from '../../core/transports/lines.js';
import { parseMessage } from '../../core/transports/parse.js';
import { rpc } from '../support/clients.js';

const LIMIT = 300;
const SEEDED = { seed: 20_250_326, numRuns: 300 };
const limits = limitsSchema.parse({});
const cuts = fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 });

/** What a reader makes of bytes that arrive in chunks of these sizes, over and over. */
function read(bytes: Buffer, sizes: number[]) {
  const events: (string | { id: unknown; isAnswer: boolean })[] = [];
  const reader = new LineReader(LIMIT, {
    onLine: (line) => events.push(line.toString()),
    onOverlong: (head, tail) => events.push({ id: idAtEdge(head, tail), isAnswer: startsAnswer(head) }),
  });
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const end = at + (sizes[turn % sizes.length] as number);
    reader.write(bytes.subarray(at, end));
    at = end;
  }
  reader.endLine();
  return events;
}

it('gives each line whole, or reports it as overlong, wherever the chunks are cut', () => {
  const line = fc.string({ unit: 'binary', maxLength: 150, size: 'max' }).map((text) => JSON.stringify(text));
  fc.assert(
    fc.property(fc.array(line), fc.constantFrom('\n', '\n\n', '\n \r\n'), cuts, (lines, between, sizes) => {
      const expected = lines.map((text) =>
        Buffer.byteLength(text) > LIMIT ? { id: undefined, isAnswer: false } : text,
      );
      expect(read(Buffer.from(lines.join(between)), sizes)).toEqual(expected);
    }),
    SEEDED,
  );
});

it('reads the line after any bytes, with a BOM and CRLF too', () => {
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 1000, size: 'max' }), cuts, (noise, sizes) => {
      const last = read(Buffer.concat([noise, Buffer.from('\n\ufeff{"id":1}\r\n')]), sizes).at(-1);
      expect(parseMessage(Buffer.from(last as string), limits)).toEqual({ id: 1 });
    }),
    SEEDED,
  );
});

it("finds an overlong message's own id at either end, never one from inside it", () => {
  const ids = fc.oneof(fc.integer(), fc.uuid(), fc.constant(undefined));
  fc.assert(
    fc.property(ids, fc.boolean(), fc.boolean(), fc.json(), cuts, (id, isFirst, isAnswer, text, sizes) => {
      const inner = { id: 'inner', padding: 'x'.repeat(LIMIT), text, last: { id: 'inner' } };
      const rest = isAnswer ? { result: inner } : { method: 'ping', params: inner };
      const line = JSON.stringify(isFirst ? { id, ...rest } : { ...rest, id });
      expect(read(Buffer.from(line), sizes)).toEqual([{ id, isAnswer }]);
    }),
    SEEDED,
  );
});

it('never parses an integer argument as another integer, and leaves digits in text alone', () => {
  const integers = fc.oneof(
    fc.bigInt(-(10n ** 30n), 10n ** 30n),
    fc.tuple(fc.bigInt(14n, 25n), fc.bigInt(-2n, 2n)).map(([power, rest]) => 10n ** power + rest),
  );
  const prefixes = fc.string({ unit: fc.constantFrom('"', '\\', ':', ' ', 'a') });
  fc.assert(
    fc.property(integers, prefixes, (integer, prefix) => {
      const text = `${prefix}:${integer}`;
      const line = JSON.stringify(rpc('tools/call', { arguments: { text, n: 'N' } }));
      const parsed = parseMessage(Buffer.from(line.replace('"N"', ` ${integer}`)), limits);
      const isExact = Number(integer).toLocaleString('en', { useGrouping: false }) === String(integer);
      expect(parsed).not.toBeInstanceOf(Failure);
      expect(parsed).toMatchObject({
        params: { arguments: { text, n: isExact ? Number(integer) : Infinity } },
      });
    }),
    SEEDED,
  );
});

it('writes any text as one well-formed line that means the same', () => {
  const unit = fc.constantFrom(...'\\u"d8\n\u0085\u2028\u2029😀', '\ud83d', '\ude00', 'ud83d');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const json = wireText(JSON.stringify(text));
      expect(json).not.toMatch(/[\n\u0085\u2028\u2029]/);
      expect(JSON.parse(json)).toBe(Buffer.from(text).toString());
    }),
    SEEDED,
  );
});
