import fc from 'fast-check';
import { ExactNumber, parseJson, roundNumbers, sizeOf, sizeOfJson, stringifyJson } from 'flowforge-mcp';
import { expect, test } from 'vitest';

const SEEDED = { seed: 1, numRuns: 200 };

test.each(['9007199254740993', '-12345678901234567890', '5.97e24', '1e400', '0.1234567890123456789012'])(
  '%s keeps its digits, as a number and within a text',
  (number) => {
    const json = `{"a":[${number}],"b":"${number}","c":"\\":${number}"}`;
    expect(stringifyJson(parseJson(json))).toBe(json);
  },
);

test('any integer keeps its digits', () => {
  fc.assert(
    fc.property(fc.bigInt(), (one) => stringifyJson(parseJson(`[${one}]`)) === `[${one}]`),
    SEEDED,
  );
});

test('other JSON is read as JSON.parse reads it', () => {
  fc.assert(
    fc.property(fc.json(), (json) => void expect(roundNumbers(parseJson(json))).toEqual(JSON.parse(json))),
    SEEDED,
  );
});

test.each(['{9007199254740993:1}', '[09007199254740993]', '[9007199254740993'])('%s is refused', (json) => {
  expect(() => parseJson(json)).toThrow(SyntaxError);
});

test('another writer gets the digits as a string', () => {
  expect(JSON.stringify([new ExactNumber('9007199254740993')])).toBe('["9007199254740993"]');
});

test.each([{}, [], 1, 'text', { id: 1, tags: ['a'] }])(
  'the size of many %j is known before they are parsed',
  (item) => {
    const json = JSON.stringify(Array(1000).fill(item));
    const ratio = sizeOfJson(json) / sizeOf(JSON.parse(json));

    expect(ratio).toBeGreaterThan(0.7);
    expect(ratio).toBeLessThan(1.5);
  },
);
