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

test('JSON with random escapes, nested in strings, parses to the value with each match replaced', () => {
  let seed = 24;
  const random = (below: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % below;
  };
  const WORDS = [TOKEN, 'a@example.com', 'plain', '"', '\\', '{', ']', 'é😀', '\n', '/', '%'];
  const hex = (one: string) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const quote = (text: string) =>
    `"${text.replace(/./gs, (one) => (random(6) === 0 ? hex(one) : JSON.stringify(one).slice(1, -1)))}"`;
  for (let round = 0; round < 300; round++) {
    const words = Array.from({ length: 5 }, () => WORDS[random(WORDS.length)] as string);
    const levels = 1 + random(4);
    let text = words.join(' ');
    for (let level = 0; level < levels; level++) text = `{"v": ${quote(text)}}`;
    let redacted = redact(text);
    for (let level = 0; level < levels; level++) redacted = JSON.parse(redacted).v;
    expect(redacted).toBe(words.map((word) => (word.length > 10 ? '[redacted]' : word)).join(' '));
  }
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
    expect(carriesMarker({ content: encoded(`${'x'.repeat(offset)}redacted\n`) })).toBe(false);
  }
});
