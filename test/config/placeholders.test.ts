import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { expandPlaceholders } from '../../core/config/placeholders.js';
import { readConfig } from '../../core/config/read.js';
import { StartupError } from '../../core/diagnostics/startup-error.js';
import { project } from '../support/process.js';

// Written with % for $, which the linter would take for a mistaken template.
const dollars = (text: string) => text.replaceAll('%', '$');
const VARIABLES = new Map([
  ['SET', 'value'],
  ['EMPTY', ''],
  ['TRICKY', dollars('%{SET} %& %%{')],
]);
const folder = () => project({ key: '\uFEFFline 1\r\nline 2 \r\n\r\n', value: 'nested' });
const expand = (written: unknown, file = '/nowhere/c.yaml') => expandPlaceholders(written, { file });
const read = (text: string) =>
  readConfig(join(project({ 'c.yaml': dollars(text), wide: Buffer.from('key', 'utf16le') }), 'c.yaml'));

beforeEach(() => {
  for (const [name, value] of VARIABLES) vi.stubEnv(name, value);
});
afterEach(() => void vi.unstubAllEnvs());

describe('a placeholder', () => {
  it.each([
    ['a%{SET}b%{env:SET}', 'avaluebvalue'],
    ['%{SET:-other}', 'value'],
    ['%{UNSET:-a:-b c}', 'a:-b c'],
    ['%{env:UNSET:-}', ''],
    ['%{EMPTY}|%{EMPTY:-other}', '|other'],
    ['%{UNSET:-%{SET}}', 'value'],
    ['%{SET:-%{UNSET}}', 'value'],
    ['%{TRICKY}', '%{SET} %& %%{'],
    ['%%{SET} %SET %% {SET}', '%{SET} %SET %% {SET}'],
    ['%{file:key}', 'line 1\nline 2'],
    ['%{file:./%{SET}}', 'nested'],
  ])('%s gives %j', (secret, text) => {
    expect(expand({ secret: dollars(secret) }, join(folder(), 'c.yaml'))).toEqual({
      value: { secret: dollars(text) },
      warnings: [],
    });
  });

  it.each([
    ['name: %{env:TEST_UNSET}', 'variable-unset', /name uses .*TEST_UNSET is not set/],
    ['name: %{constructor}', 'variable-unset', /constructor is not set/],
    ['name: %{file:absent}', 'placeholder-file-unreadable', /absent, which cannot be read \(ENOENT\)/],
    ['name: %{file:wide}', 'placeholder-file-unreadable', /Save it as UTF-8/],
    ['auth: { type: jwt, secret: %{KEY} }', 'config-syntax', /put a placeholder in quotes/],
    ['policies:\n  - action: deny\n    when: ! (args.a in [1])', 'config-syntax', /line 3: .* in quotes/],
    ['tools: { exclude: [*_delete] }', 'config-syntax', /starts with !, \* or & in quotes/],
    ['policy: []', 'config-invalid', /Did you mean "policies"/],
  ])('stops startup in %j', async (text, id, message) => {
    await expect(read(text)).rejects.toMatchObject({ id, message: expect.stringMatching(message) });
  });

  it('gives the key, and never becomes it', async () => {
    const text = 'auth:\n  type: api-key\n  secret: %{TEST_KEY:-dev}';
    expect(await read(text)).toMatchObject({
      auth: { secret: 'dev' },
      warnings: [expect.stringContaining('the API key "default" is short')],
    });
    vi.stubEnv('TEST_KEY', 'sixteen-letters-');
    expect(await read(text)).toMatchObject({ auth: { secret: 'sixteen-letters-' }, warnings: [] });
  });
});

describe("a server's placeholders", () => {
  const UNSET =
    'url: "%{TEST_UNSET}", required: "%{TEST_UNSET}", headers: { A: "%{file:absent}", B: "%{input:b}" }';
  const layered = (top: string, base: string) => {
    const files = {
      'c.yaml': dollars(`{ %import: base.yaml, mcpServers: { a: { ${top} } } }`),
      'base.yaml': dollars(`mcpServers: { a: { ${base} } }`),
    };
    return readConfig(join(project(files), 'c.yaml'));
  };

  it.each([
    [`disabled: true, ${UNSET}`, ''],
    [`disabled: "%{TEST_UNSET:-true}", ${UNSET}`, ''],
    ['disabled: true', `disabled: false, ${UNSET}`],
    [UNSET, 'disabled: true'],
  ])('are not read if it is disabled: { %s } over { %s }', async (top, base) => {
    expect(await layered(top, base)).toMatchObject({ mcpServers: { a: { disabled: true } }, warnings: [] });
  });

  it.each([
    ['disabled: false', `disabled: true, ${UNSET}`],
    [`disabled: "%{TEST_UNSET:-false}", ${UNSET}`, ''],
    ['disabled: "%{TEST_UNSET}"', ''],
  ])('stop startup in { %s } over { %s }', async (top, base) => {
    await expect(layered(top, base)).rejects.toMatchObject({ id: 'variable-unset' });
  });

  it('leave the rest of a disabled entry to be checked', async () => {
    await expect(layered(`disabled: true, scopes: 3, ${UNSET}`, '')).rejects.toThrow('scopes');
  });
});

describe('an unknown placeholder', () => {
  it.each([
    'auth: { type: api-key, secret: "%{KEY-hunter2}" }',
    'auth: { type: api-key, secret: "%{KEY:hunter2" }',
    'auth: { type: api-key, keys: [{ name: a, secret: "%{{ secrets.KEY }}", scopes: [] }] }',
    'auth: [{ type: oauth, issuer: "%{ISSUER:?}" }]',
    'cluster: { redisUrl: "%{vault:hunter2}" }',
    'mcpServers: { a: { headers: { X-Team: "%{input:team}" } } }',
    'mcpServers: { a: { env: { GITHUB_TOKEN: "%{}" } } }',
    'mcpServers: { a: { args: [--api-key, "%{ KEY }"] } }',
    'mcpServers: { a: { args: ["--password=%{1}"] } }',
    'mcpServers: { a: { args: ["postgres://app:%{db.password}@db"] } }',
    'apis: { a: { query: { appid: "%{a.b}" } } }',
    'apis: { a: { spec: "%{a.b}" } }',
    'apis: { a: { oauth: { clientSecret: "%{file:}" } } }',
    'plugins: [{ use: a, options: { db: { connectionString: "%{a.b}" } } }]',
  ])('stops startup in %s', async (text) => {
    const error = await read(text).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'config', id: 'placeholder-unknown' });
    expect(error.message).not.toContain('hunter2');
  });

  it.each([
    [{ instructions: 'Open https://example.test/%{user.id} first' }, 'instructions'],
    [{ mcpServers: { token: { args: ['-c', 'echo %{1}'] } } }, 'mcpServers.token.args.1'],
    [{ overrides: { a: { params: { token: 'Like %{a.b}' } } } }, 'overrides.a.params.token'],
  ])('stays as written in %j, with a warning', (template, place) => {
    const written = JSON.parse(dollars(JSON.stringify(template)));
    expect(expand(written)).toEqual({ value: written, warnings: [expect.stringContaining(`${place}: `)] });
  });
});

describe('any text', () => {
  const SEEDED = { seed: 11, numRuns: 2000 };
  const pieces = [
    '$',
    '{',
    '}',
    '${',
    '${',
    ':-',
    ':',
    'env:',
    'file:',
    'SET',
    'EMPTY',
    'x',
    ' ',
    '\n',
    '😀',
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 14 }).map((parts) => parts.join(''));

  it('comes back whole once it is escaped', () => {
    const property = fc.property(texts, (text) => {
      const secret = text.replaceAll('${', () => '$${');
      expect(expand({ secret })).toEqual({ value: { secret: text }, warnings: [] });
    });
    fc.assert(property, SEEDED);
  });

  it('is refused as a secret, or has no placeholder left', () => {
    const property = fc.property(texts, (secret) => {
      // Without a stray $, no placeholder can be escaped, or put together from the parts around another.
      fc.pre(!/\$(?!\{)/.test(secret));
      let outcome: unknown;
      try {
        outcome = expand({ secret }).value;
      } catch (error) {
        outcome = error;
      }
      if (!(outcome instanceof StartupError))
        expect(outcome).toEqual({ secret: expect.not.stringContaining('${') });
    });
    fc.assert(property, SEEDED);
  });

  it('is read in one pass, however many placeholders are left open', () => {
    const name = '${a '.repeat(200_000);
    expect(expand({ name }).value).toEqual({ name });
  });
});
