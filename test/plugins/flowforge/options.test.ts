import { Secrets } from 'flowforge-mcp';
import { expect, test, vi } from 'vitest';
import { FlowForgeApi } from '../../../plugins/flowforge/api/client.js';
import { options } from '../../../plugins/flowforge/options.js';
import { connect, setVariables, standInForTest } from './harness.js';

test('34: FLOWFORGE_API_URL is read, else FLOWFORGE_SERVER_URL, and the option beats both', async () => {
  const [option, first, second] = await Promise.all([standInForTest(), standInForTest(), standInForTest()]);
  const cases = [
    [option, { apiUrl: option.url }, first.url],
    [first, {}, first.url],
    [second, {}, ' '],
  ] as const;
  for (const [expected, given, FLOWFORGE_API_URL] of cases) {
    setVariables({ FLOWFORGE_API_URL, FLOWFORGE_SERVER_URL: second.url });
    // Checked before any call, so that a mistake cannot send one to the default address.
    expect(options.parse(given).apiUrl).toBe(expected.url);
    await (await connect(given)).call('health_check');
    expect(expected.requests).toHaveLength(1);
  }
});

test('secrets come from the environment, trimmed, unless an option gives them', () => {
  setVariables({ FLOWFORGE_API_KEY: 'from-env\n', FLOWFORGE_USER_TOKEN: ' token ' });
  expect(options.parse({})).toMatchObject({ apiKey: 'from-env', userToken: 'token' });
  expect(options.parse({ apiKey: ' given\n' }).apiKey).toBe('given');
});

test('blank variables count as unset', () => {
  setVariables({ FLOWFORGE_API_URL: '', FLOWFORGE_API_KEY: '', FLOWFORGE_USER_TOKEN: '\n' });
  expect(options.parse({})).toEqual({ apiUrl: 'http://localhost:8000', timeoutMs: 25_000 });
});

test.each(['', '/', '/api/v1', '/api/v1/'])('a URL may have a path and end in %j', (end) => {
  expect(options.parse({ apiUrl: `https://example.com/ff${end}` }).apiUrl).toBe('https://example.com/ff');
});

test.each([
  { apiUrl: 'example.com:8000' },
  { apiUrl: 'https://user:password@example.com' },
  { apiUrl: 'https://example.com/?key=1' },
  { apiKeyHeader: '' },
  { apikey: 'misspelt' },
])('%j is refused', (given) => {
  setVariables();
  expect(options.safeParse(given).success).toBe(false);
});

test.each([
  [{}, 1],
  [{ apiKey: 'key' }, 0],
  [{ apiKeyHeader: 'X-Key' }, 0],
])('with %j, startup gives %i warnings about the key', (given, warnings) => {
  setVariables();
  const warn = vi.fn();
  const credentials = { isPersonal: () => false };
  const setup = { hiddenHeaders: [], limits: {} };
  new FlowForgeApi(
    options.parse(given),
    { warn } as never,
    setup as never,
    new Secrets(),
    credentials as never,
    {} as never,
  ).init();
  expect(warn).toHaveBeenCalledTimes(warnings);
});
