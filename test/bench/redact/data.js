// The texts that the redaction benchmark reads: files by their kind, generated ids, and texts made to be slow.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const KINDS = {
  'Lock files': /(?:\.lock|-lock\.(?:json|yaml)|^go\.sum)$/,
  'JavaScript, TypeScript': /\.[cm]?[jt]sx?$/,
  Python: /\.py$/,
  Go: /\.go$/,
  Rust: /\.rs$/,
  'C, C++': /\.[ch](?:pp)?$/,
  'JSON files': /\.json$/,
  Markdown: /\.md$/,
  Logs: /\.log$/,
};

/** Each different file once, as `{ kind, name, text }`. */
export function* filesIn(folders) {
  const seen = new Set();
  for (const folder of folders)
    for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
      const kind = Object.keys(KINDS).find((one) => KINDS[one].test(entry.name));
      if (!kind || !entry.isFile()) continue;
      const name = join(entry.parentPath, entry.name);
      const text = readFileSync(name, 'utf8');
      if (seen.size < seen.add(hash(text).toString('hex')).size) yield { kind, name, text };
    }
}

const hash = (seed) => createHash('sha512').update(String(seed)).digest();
const number = (seed) => hash(seed).readBigUInt64BE();
const uuid = (seed) =>
  hash(seed)
    .toString('hex')
    .replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-a$4-$5');
/** A time from 2015 to 2030. */
const ms = (seed) => 1_420_070_400_000n + (number(seed) % 473_000_000_000n);
const snowflake = (seed) => ((ms(seed) - 1_420_070_400_000n) << 22n) + (number(-seed) % 4_194_304n);

export const apiRecord = (seed) => ({
  id: uuid(seed),
  number: seed,
  title: `Fix the paging of report ${seed}`,
  state: 'open',
  url: `https://api.example.com/repos/team/app/issues/${seed}`,
  sha: hash(seed).toString('hex', 0, 20),
  created_at: new Date(Number(ms(seed))).toISOString(),
  updated: Number(ms(seed)),
  score: Number(number(seed)) / 2 ** 54,
  body: 'The second page repeats the last row of the first when two rows have the same time.',
});

const VALUES = {
  'commit hashes': (seed) => hash(seed).toString('hex', 0, 20),
  UUIDs: uuid,
  'SHA-512 in Base64': (seed) => hash(seed).toString(seed % 2 ? 'base64' : 'base64url'),
  'times in ms, µs and ns': (seed) => ms(seed) * 1000n ** BigInt(seed % 3) + (number(-seed) % 1000n),
  'snowflake ids': snowflake,
  'API records': (seed) => JSON.stringify(apiRecord(seed)),
  'random 63-bit integers': (seed) => number(seed) >> 1n,
  'random 16-digit integers': (seed) => 10n ** 15n + (number(seed) % (9n * 10n ** 15n)),
};

export function* generated() {
  for (const [name, value] of Object.entries(VALUES)) {
    const text = Array.from({ length: 100_000 }, (_, seed) => value(seed)).join('\n');
    yield { kind: `100,000 ${name}`, name, text };
  }
}

const repeated = (unit) => (size) => Buffer.from(unit.repeat(Math.ceil(size / unit.length))).toString();
const random = (alphabet) => (size) => {
  const bytes = createHash('shake128', { outputLength: size }).digest();
  return bytes.map((byte) => alphabet.charCodeAt(byte % alphabet.length)).toString('latin1');
};
const marker = (kind) => `-----${kind} PRIVATE KEY-----`;

/** A rule, a name for the text, and how to make that at a given size. */
export const HOSTILE = [
  ...[
    [
      'secrets',
      ['eyJ', 'xoxb-a-', 'glpat-', 'ghs_1_', 'github_pat_', 'ops_ey', 'hvb.', 'SG.', '://a:', 'secret_key='],
    ],
    ['secrets', [marker('BEGIN'), marker('END'), 'Private-Lines: 1']],
    ['email', ['a@', 'a@b.', 'a@b.cc ', 'a.b@c.de']],
    ['card', ['4', '4111 ']],
    ['iban', ['DE00 ', 'RU00-']],
  ].flatMap(([rule, units]) => units.map((unit) => [rule, `\`${unit}\` repeated`, repeated(unit)])),
  [{ name: 'backtracking', pattern: '(a+)+b' }, '`a` repeated', repeated('a')],
  [{ name: 'rereading', pattern: 'a.*z|a' }, '`a` repeated', repeated('a')],
  [{ name: 'many states', pattern: '[ab]{30}a' }, 'random `a` and `b`', random('ab')],
];

const rows = (size) =>
  Array.from({ length: size / 475 }, (_, seed) => ({ ...apiRecord(seed), author: `u${seed}@example.com` }));

/** How to make each result of the benchmark of whole calls, at about a given size. */
export const RESULTS = {
  'JSON rows, each with an address': (size) => JSON.stringify(rows(size)),
  'The same as structured content': (size) => ({ rows: rows(size) }),
  'The same as a file in Base64': (size) =>
    JSON.stringify({ content: btoa(JSON.stringify(rows(size * 0.75))) }),
  Prose: repeated(`${apiRecord(0).body}\n`),
  'Addresses alone': repeated('a.b@example.com '),
  'Short Base64 words': repeated(`${btoa('some text')} `),
  'URL escapes nested 11 deep': repeated(`%${'25'.repeat(10)}41 `),
};
