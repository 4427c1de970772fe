import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { carriesMarker } from '../../../plugins/redact/marker.js';
import { compileRules, type Rule } from '../../../plugins/redact/rules/index.js';
import { TextRedactor } from '../../../plugins/redact/text.js';

const { raw } = String;
const TOKEN = `ghp_${'aB3d'.repeat(9)}`;
const PEM = [
  '-----BEGIN PRIVATE KEY-----',
  ...Array(3).fill('MIIEvQ/k'.repeat(8)),
  '-----END PRIVATE KEY-----',
];

async function redactor(...rules: Rule[]) {
  const finder = await compileRules(rules);
  const patterns = await compileRules(rules.filter((rule) => typeof rule !== 'string'));
  return (text: string) => new TextRedactor(finder, patterns).redact(text);
}

const pattern = (source: string) => ({ name: 'own', pattern: source });
const redact = await redactor('secrets', 'email', 'card');

test.each([
  ['prose', 'Ask a@example.com.', 'Ask [redacted].'],
  [
    'spacing and long numbers',
    '{ "id" : 12345678901234567890123,\r\n\t"to":"a@example.com", "é":"\\u00e9", "n": 1.0 }',
    '{ "id" : 12345678901234567890123,\r\n\t"to":"[redacted]", "é":"\\u00e9", "n": 1.0 }',
  ],
  ['an escaped @', raw`{"to":"a\u0040example.com"}`, '{"to":"[redacted]"}'],
  ['a newline before it', raw`["x\n${TOKEN}\tb@example.com"]`, raw`["x\n[redacted]\t[redacted]"]`],
  ['a decorator after a newline', raw`{"code":"x\n@pytest.fixture"}`, raw`{"code":"x\n@pytest.fixture"}`],
  ['a private key', `{"k":"${PEM.join('\\n').replaceAll('/', '\\/')}","n":1}`, '{"k":"[redacted]","n":1}'],
  ['a card as a number', '{"card": 4111111111111111, "n": 2}', '{"card": "[redacted]", "n": 2}'],
  [
    'JSON in a JSON string',
    raw`{"body":"{\"card\":4111111111111111,\"to\":\"x\\na\\u0040example.com\"}"}`,
    raw`{"body":"{\"card\":\"[redacted]\",\"to\":\"x\\n[redacted]\"}"}`,
  ],
  ['a code fence', 'See:\n```json\n[4111111111111111]\n```', 'See:\n```json\n["[redacted]"]\n```'],
  ['JSON lines', '{"a":4111111111111111}\n{"a":"b@example.com"}', '{"a":"[redacted]"}\n{"a":"[redacted]"}'],
  [
    'JSON that is cut',
    raw`[{"a":4111111111111111},{"b":"x\nb\u0040example.com`,
    raw`[{"a":"[redacted]"},{"b":"x\n[redacted]`,
  ],
  ['brackets that are not JSON', '[4111 1111 1111 1111]', '[[redacted]]'],
  ['a string in source code', raw`print('x\na@example.com')`, raw`print('x\n[redacted]')`],
  ['a path', raw`C:\keys\npm_${'aB3d'.repeat(9)}`, raw`C:\keys\n[redacted]`],
  ['a URL', 'https://example.com/?to=a%40example.com&n=1', 'https://example.com/?to=[redacted]&n=1'],
  [
    'keys that become the same',
    '{"a@example.com":1,"b@example.com":{"c@example.com":2},"[redacted]":3}',
    '{"[redacted]":1,"[redacted] 2":{"[redacted]":2},"[redacted] 3":3}',
  ],
  [
    'a value known by its key',
    `{"SecretAccessKey":"${'wJalrXUt7F'.repeat(4)}"}`,
    '{"SecretAccessKey":"[redacted]"}',
  ],
])('%s', (_, text, expected) => {
  expect(redact(text)).toBe(expected);
});

test.each([
  [raw`pw=\S+`, '{"a":"pw=x","b":"y"}', '{"a":"[redacted]","b":"y"}'],
  [raw`pw=\S+`, '"pw=x"', '"[redacted]"'],
  [raw`^E-\d+$`, '{"a":"E-12","b":"an E-12"}', '{"a":"[redacted]","b":"an E-12"}'],
  [
    raw`"pin":\s*"?\d+`,
    '{"pin": "12", "n": {"pin": 34}}',
    '{"pin": "[redacted]", "n": {"pin": "[redacted]"}}',
  ],
  [raw`\d{4}`, raw`{"a":"\u0040"} \u0041`, raw`{"a":"\u0040"} \u0041`],
])('the pattern %s leaves %s valid', async (source, text, expected) => {
  expect((await redactor(pattern(source)))(text)).toBe(expected);
});

const base64 = (text: string, encoding?: BufferEncoding) => Buffer.from(text, encoding).toString('base64');
const wrapped = (text: string) => base64(text).replace(/.{1,60}/g, '$&\n');
const FILE = `# Settings é?>?>?>\n${'A=1\n'.repeat(20)}`;

test.each<[string, (secret: string) => string]>([
  ['a field', (secret) => `{"encoding":"base64","content":"${base64(FILE + secret)}"}`],
  ['YAML', (secret) => `data:\n  token: ${base64(secret)}\nkind: Secret`],
  ['a data URL', (secret) => `![a](data:text/plain;base64,${base64(FILE + secret)})`],
  ['Base64', (secret) => base64(`{"auth":"${base64(secret)}"}`)],
  ["the URLs' alphabet", (secret) => Buffer.from(FILE + secret).toString('base64url')],
  ['Latin-1', (secret) => base64(FILE + secret, 'latin1')],
  ['UTF-16', (secret) => base64(`\ufeff${secret}`, 'utf16le')],
])('Base64 in %s is redacted within', (_, make) => {
  const bytesOf = (text: string) => text.replace(/=+$/, '');
  for (const secret of [TOKEN, PEM.join('\n')])
    expect(bytesOf(redact(make(secret)))).toBe(bytesOf(make('[redacted]')));
  expect(redact(make('nothing secret'))).toBe(make('nothing secret'));
});

test('wrapped Base64 is read across its lines, and is unwrapped only for a match', () => {
  for (let offset = 0; offset < 45; offset++) {
    const file = (secret: string) => `${FILE}${' '.repeat(offset)}${secret}`;
    expect(redact(JSON.stringify([wrapped(file(TOKEN))]))).toBe(`["${base64(file('[redacted]'))}\\n"]`);
    expect(redact(`${wrapped(file(TOKEN))}The end.`)).toBe(`${base64(file('[redacted]'))}\nThe end.`);
    expect(redact(wrapped(file('plain')))).toBe(wrapped(file('plain')));
  }
});

test.each(['PORT=80', 'DEBUG=true', 'KEY=value', 'NAME="a"', 'Done'])(
  'the line %s is no part of the Base64 before it',
  (line) => {
    const lines = (secret: string) => `A=${base64(`${'x '.repeat(16)}${secret}`)}\n${line}\n`;
    expect(redact(lines('ada@example.info'))).toBe(lines('[redacted]'));
  },
);

test('binary Base64 stays as it is, and a secret in Base64 goes whole', async () => {
  expect(redact(base64(`\0\x01 ${TOKEN}`))).toBe(base64(`\0\x01 ${TOKEN}`));
  const login = base64('a@example.com:hunter2');
  expect(redact(`Authorization: Basic ${login}`)).toBe('Authorization: Basic [redacted]');
  const byKey = await redactor('email', pattern('"auth":"[^"]+'));
  expect(byKey(`{"auth":"${login}"}`)).toBe('{"auth":"[redacted]"}');
});

test.each<[string, (lines: string[]) => unknown]>([
  ['a notebook', (lines) => ({ source: lines.map((line) => `${line}\n`), id: 'a1'.repeat(20) })],
  ['hits', (lines) => lines.map((text, line) => ({ path: 'k.pem', sha: 'a1'.repeat(20), line, text }))],
  ['numbered lines', (lines) => ({ ...lines })],
  ['JSON in a string', (lines) => ({ file: JSON.stringify(lines, null, 2) })],
])('a private key is found line by line in %s', (_, make) => {
  const key = PEM.toSpliced(-1, 0, 'Ab==');
  for (const lines of [key, key.slice(0, 3), key.slice(2)]) {
    const json = (some: string[]) => JSON.stringify(make(['the key:', ...some, 'the end']));
    expect(redact(json(lines))).toBe(json(lines.map(() => '[redacted]')));
  }
  const code = JSON.stringify(
    make([`if (key.startsWith('${PEM[0]}'))`, `  return key.endsWith('${PEM[4]}');`]),
  );
  expect(redact(code)).toBe(code);
});

test('in random JSON, however it is escaped and encoded, each match is replaced and nothing else', () => {
  /** The same part of a text as it is, and as it must become. */
  type Pair = readonly [string, string];
  const same = (text: string): Pair => [text, text];
  const join = (pairs: readonly Pair[], between: string, open = '', close = '') =>
    [0, 1].map((side) => open + pairs.map((pair) => pair[side]).join(between) + close) as unknown as Pair;
  const secret = fc.constantFrom(TOKEN, 'a@example.com', '4111 1111 1111 1111', PEM.join('\n'));
  const word = fc.oneof(
    secret.map((one): Pair => [one, '[redacted]']),
    fc.constantFrom(...'plain " \\ { ] [x é😀 \n / % %41 \\n : , a1b2c3d4e5f6a7b8'.split(' ')).map(same),
  );
  const number = fc.oneof(
    fc.constant<Pair>(['4111111111111111', '"[redacted]"']),
    fc.constantFrom('1.0', '-0', '1E+400', '12345678901234567890123', 'true', 'null').map(same),
  );
  const hex = (one: string) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`;
  /** Each character is always escaped alike, and none of the marker's is. */
  const quote = (text: string, escaped: string[]) =>
    `"${text.replace(/./gs, (one) => (escaped.includes(one) ? hex(one) : JSON.stringify(one).slice(1, -1)))}"`;
  const { json } = fc.letrec<Record<'json' | 'value' | 'text', Pair>>((tie) => ({
    text: fc.oneof(
      { maxDepth: 3, depthIdentifier: 'text' },
      fc.array(word, { maxLength: 5 }).map((words) => join(words, ' ; ')),
      tie('json'),
    ),
    value: fc.oneof(
      number,
      fc
        .tuple(tie('text'), fc.subarray([...'@_g1-KM .\n']))
        .map(([pair, escaped]) => pair.map((text) => quote(text, escaped)) as unknown as Pair),
    ),
    json: fc
      .tuple(fc.array(tie('value'), { minLength: 1, maxLength: 3 }), fc.constantFrom('', ' ', '\r\n\t'))
      .map(([values, space]) => join(values, `${space},`, `{${space}"v":${space}[`, `]${space}}`)),
  }));
  const property = fc.property(json, ([text, expected]) => {
    expect(redact(text)).toBe(expected);
    expect(Buffer.from(redact(base64(`${text} `.repeat(2))), 'base64').toString()).toBe(
      `${expected} `.repeat(2),
    );
  });
  const { SEED = 24, RUNS = 200 } = process.env;
  fc.assert(property, { seed: Number(SEED), numRuns: Number(RUNS) });
});

test('JSON stays valid under any pattern', async () => {
  const redactors = await Promise.all(
    ['.', '\\S+', '\\d', '["\\\\]', '[a-f]{2}', '(?s)".*"'].map((source) => redactor(pattern(source))),
  );
  const property = fc.property(fc.jsonValue(), fc.constantFrom(...redactors), (value, redactAny) => {
    const [, inner] = JSON.parse(redactAny(JSON.stringify([value, JSON.stringify({ value })])));
    expect(Object.keys(JSON.parse(inner))).toHaveLength(1);
  });
  const { SEED = 24, RUNS = 200 } = process.env;
  fc.assert(property, { seed: Number(SEED), numRuns: Number(RUNS) });
});

test('a scan that pauses stops when its call is cancelled', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());
  const call = new AbortController();
  const scan = new TextRedactor(await compileRules(['email'])).redactAsync(
    `[${'1,'.repeat(99)}1]`,
    call.signal,
  );
  call.abort();
  await expect(scan).rejects.toThrow('aborted');
});

test('JSON deeper than the stack is redacted', () => {
  const nested = (inner: string) => `${'['.repeat(100_000)}"${inner}"${']'.repeat(100_000)}`;
  expect(redact(nested('a@example.com'))).toBe(nested('[redacted]'));
});

test('the marker is found in Base64 at every offset, also across a wrapped line', () => {
  const encoded = (text: string) => Buffer.from(text).toString('base64').replace(/.{60}/g, '$&\r\n');
  for (let offset = 30; offset < 50; offset++) {
    expect(carriesMarker({ content: encoded(`${'x'.repeat(offset)}[redacted]\n`) })).toBe(true);
    expect(carriesMarker([base64(`\ufeff${'x'.repeat(offset)}[redacted]`, 'utf16le')])).toBe(true);
    expect(carriesMarker([encoded(`key: ${base64(`${'x'.repeat(offset)}[redacted]`)}`)])).toBe(true);
    expect(carriesMarker({ content: encoded(`${'x'.repeat(offset)}redacted\n`) })).toBe(false);
  }
});
