import { join } from 'node:path';
import type { TestClient, TestHostOptions } from 'flowforge-mcp/testing';
import { expect, test, vi } from 'vitest';
import { VectorCache } from '../../../plugins/search/embeddings/cache.js';
import { open as openStore } from '../../store/open.js';
import { recordingLog } from '../../support/auth/log.js';
import { project } from '../../support/process.js';
import { capturedLog, gate, source, testHost, tool } from '../../support/test-host.js';
import { answerFor, type Behaviour, startEndpoint, vectorOf } from './embeddings-endpoint.js';

const reader = (name: string, description: string, scopes: string[] = []) =>
  tool(name, { description, scopes, annotations: { readOnlyHint: true } });
const TOOLS = [
  reader('get_forecast', 'Gives the forecast for a city.'),
  reader('list_invoices', 'Gives each unpaid invoice.'),
  reader('view_vault', 'Gives what the vault holds.', ['vault']),
];
const READY = /search by meaning is ready/;
const FAILED = /Search uses words alone/;
const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000, interval: 10 });

async function found(client: TestClient, query: string | string[]) {
  const { structuredContent } = await client.call('find_tools', { query });
  return (structuredContent as { tools: { name: string }[] }).tools.map(({ name }) => name);
}

async function start(embeddings: object, more: TestHostOptions = {}) {
  const log = capturedLog();
  const office = source('office', { tools: TOOLS });
  const host = await testHost({
    plugins: [{ use: office.plugin, preset: 'essential' }],
    search: { embeddings: { model: 'topics', ...embeddings } },
    log: { level: 'info' },
    ...more,
  });
  await host.client.listTools();
  const logged = (pattern: RegExp, times = 1) =>
    until(() => expect(log.matching(pattern)).toHaveLength(times));
  return { host, log, logged, publish: office.publish };
}

async function startReady(more: TestHostOptions = {}) {
  const endpoint = await startEndpoint();
  const started = await start({ url: endpoint.origin }, more);
  await started.logged(READY);
  return { endpoint, ...started };
}

test('words serve alone until the vectors are ready, and then meaning joins them', async () => {
  const [endpoint, { open, opened }] = [await startEndpoint(), gate()];
  endpoint.behaviour = (input) => opened.then(() => answerFor(input));
  const { host, logged } = await start({ url: endpoint.origin });
  expect(await found(host, 'umbrella')).toEqual([]);
  expect(await found(host, 'city')).toEqual(['get_forecast']);

  open();
  await logged(READY);
  expect(await found(host, 'umbrella')).toEqual(['get_forecast']);
  expect(await found(host, 'city')).toEqual(['get_forecast']);
  expect(await found(host, ['umbrella', 'owe'])).toEqual(['get_forecast', 'list_invoices']);
  expect(await found(host, 'xyzzy')).toEqual([]);
});

test('a short query is embedded with the words that tools have for its own', async () => {
  const { host, endpoint } = await startReady();
  endpoint.takeTexts();
  await found(host, ['my tickets', 'umbrella']);
  expect(endpoint.takeTexts()).toEqual(['issue: my tickets', 'umbrella']);
});

test('an endpoint that gives zeros for what it does not know still finds a tool', async () => {
  const endpoint = await startEndpoint();
  endpoint.behaviour = (input) => answerFor(input, (text) => vectorOf(text).slice(1));
  const { host, logged } = await start({ url: endpoint.origin });
  await logged(READY);
  expect(await found(host, 'should I grab an umbrella')).toEqual(['get_forecast']);
  expect(await found(host, 'xyzzy')).toEqual([]);
});

test('a caller finds by meaning only what it may call, also if it loses a tool meanwhile', async () => {
  const { host, endpoint, publish } = await startReady();
  const [guest, keeper] = [await host.as({ scopes: [] }), await host.as({ scopes: ['vault'] })];
  expect(await found(keeper, 'treasure')).toEqual(['view_vault']);
  expect(await found(guest, 'treasure')).toEqual([]);

  endpoint.behaviour = (input) => {
    publish({ tools: TOOLS.slice(0, 2) });
    return answerFor(input);
  };
  expect(await found(keeper, 'treasure')).toEqual([]);
});

test('after a publish only the new tool is embedded, and searches go on meanwhile', async () => {
  const { host, endpoint, publish } = await startReady();
  const { open, opened } = gate();
  endpoint.takeTexts();
  endpoint.behaviour = async (input) => {
    if (input.length > 1) await opened;
    return answerFor(input);
  };
  publish({ tools: [...TOOLS.map((same) => ({ ...same })), reader('get_recipe', 'Gives a recipe.')] });
  await host.client.listTools();
  await until(() => expect(endpoint.requests).toHaveLength(1));
  expect(endpoint.takeTexts()).toEqual(['get recipe: Gives a recipe.', 'Gives a recipe.']);
  expect(await found(host, 'umbrella')).toEqual(['get_forecast']);
  expect(await found(host, 'recipe')).toEqual(['get_recipe']);

  open();
  await until(async () => expect(await found(host, 'hungry')).toEqual(['get_recipe']));
});

test('vectors survive a restart, for the same model alone', async () => {
  const store = join(project(), 'store.db');
  const { host, endpoint } = await startReady({ store });
  const texts = endpoint.takeTexts();
  await host.close();

  const again = await start({ url: endpoint.origin }, { store });
  await again.logged(READY);
  expect(await found(again.host, 'umbrella')).toEqual(['get_forecast']);
  expect(endpoint.takeTexts()).toEqual(['umbrella']);
  await (await start({ url: endpoint.origin, model: 'other' }, { store })).logged(READY);
  expect(endpoint.takeTexts()).toEqual(texts);
});

test('a damaged store costs only the cache', async () => {
  const store = join(project({ 'store.db': 'not a database '.repeat(100) }), 'store.db');
  const { host, log } = await startReady({ store });
  expect(await found(host, 'umbrella')).toEqual(['get_forecast']);
  expect(log.matching(/vectors are not cached/)).toHaveLength(1);
});

test('the cache drops the vectors that were used longest ago', async () => {
  const cache = new VectorCache(await openStore(), 'model', recordingLog().log, 1);
  const now = vi.spyOn(Date, 'now');
  const texts = ['a', 'b', 'c', 'd'];
  for (const [day, text] of texts.entries()) {
    now.mockReturnValue(day * 2 * 86_400_000);
    await cache.write(new Map([[text, Float32Array.of(day)]]));
  }
  await cache.read(['a']);
  await cache.trim(1);
  now.mockRestore();
  expect(Object.fromEntries(await cache.read(texts))).toEqual({
    a: Float32Array.of(0),
    d: Float32Array.of(3),
  });
});

const FAULTS: [string, Behaviour, RegExp][] = [
  ['an error', (_, response) => response.writeHead(503).end('Busy.'), /HTTP 503 Busy/],
  ['a closed connection', (_, response) => void response.destroy(), /connection was closed/],
  ['no answer', () => undefined, /no answer within 3 s/],
  ['another format', (input) => ({ embeddings: input.map(vectorOf) }), /OpenAI-compatible/],
  ['too few vectors', () => ({ data: [] }), /one vector for each text/],
  ['a wrong index', () => ({ data: [{ index: 7, embedding: [1] }] }), /one vector for each text/],
  ['text for numbers', (input) => answerFor(input, () => ['1']), /OpenAI-compatible/],
  ['a number too large', (input) => answerFor(input, () => [1e300]), /not finite/],
  ['another size', (input) => answerFor(input, () => [1, 2]), /2 dimensions, and the earlier ones have 5/],
  ['a huge vector', (input) => answerFor(input, () => Array(5000).fill(1)), /must have 1 to 4096/],
  ['a huge answer', () => ({ padding: 'x'.repeat(1_000_000) }), /more than \d+ bytes/],
];

test.each(FAULTS)('after %s, words serve and the log says why', async (_, behaviour, reason) => {
  const { host, endpoint, log } = await startReady();
  endpoint.behaviour = behaviour;
  expect(await found(host, 'city umbrella owe')).toEqual(['get_forecast']);
  expect(log.matching(FAILED)).toMatchObject([{ level: 40, msg: expect.stringMatching(reason) }]);
});

test('it warns once, recovers by itself, and embeds again if the vectors have a new size', async () => {
  const { host, endpoint, log, logged } = await startReady();
  endpoint.takeTexts();
  endpoint.behaviour = (_, response) => response.writeHead(500).end();
  await found(host, 'umbrella');
  await found(host, 'owe');
  await until(() => expect(endpoint.requests.length).toBeGreaterThan(1));
  expect(endpoint.takeTexts()).not.toContain('owe');

  endpoint.behaviour = (input) => answerFor(input, (text) => [0, ...vectorOf(text)]);
  await logged(READY, 2);
  expect(await found(host, 'umbrella')).toEqual(['get_forecast']);
  expect(log.matching(FAILED)).toHaveLength(1);
});

test('a retry that gets no answer is given up, and the next one is made', async () => {
  const { host, endpoint, logged } = await startReady();
  const faults: Behaviour[] = [(_, response) => response.writeHead(500).end(), () => undefined];
  endpoint.behaviour = (input, response) => (faults.shift() ?? (() => answerFor(input)))(input, response);
  await found(host, 'umbrella');
  await logged(READY, 2);
  expect(await found(host, 'umbrella')).toEqual(['get_forecast']);
});

test.each([
  ['', '/v1/embeddings'],
  ['/v1/', '/v1/embeddings'],
  ['/v1/embeddings', '/v1/embeddings'],
  ['/deployments/small?api-version=1', '/deployments/small/embeddings?api-version=1'],
])('the URL "%s" stands for %s', async (given, path) => {
  const endpoint = await startEndpoint();
  await (await start({ url: endpoint.origin + given })).logged(READY);
  expect(endpoint.requests[0]).toMatchObject({ path, model: 'topics' });
});

test('an endpoint that takes few texts at once gets smaller batches', async () => {
  const endpoint = await startEndpoint();
  endpoint.behaviour = (input, response) =>
    input.length > 3 ? response.writeHead(413).end() : answerFor(input);
  const { host, logged } = await start({ url: endpoint.origin });
  await logged(READY);
  expect(await found(host, 'owe')).toEqual(['list_invoices']);
});

test('headers are sent, and never logged', async () => {
  const endpoint = await startEndpoint();
  const headers = { Authorization: 'Bearer sk-first-secret', 'X-Shop': 'second-hidden-value' };
  endpoint.behaviour = (_, response) =>
    response.writeHead(401).end('Bad: sk-first-secret, second-hidden-value');
  const { log, logged } = await start({ url: endpoint.origin, headers });
  await logged(/HTTP 401 Bad: \[redacted], \[redacted]/);
  expect(endpoint.requests[0]?.headers).toMatchObject({ authorization: headers.Authorization });
  expect(JSON.stringify(log.lines)).not.toMatch(/first-secret|hidden-value/);
});

test('a model that expects prefixes gets them', async () => {
  const endpoint = await startEndpoint();
  const { host, logged } = await start({ url: endpoint.origin, model: 'nomic-embed-text:v1.5' });
  await logged(READY);
  expect(endpoint.takeTexts()).toContain('search_document: Gives each unpaid invoice.');
  expect(await found(host, 'owe')).toEqual(['list_invoices']);
  expect(endpoint.takeTexts()).toEqual(['search_query: owe']);
});

test.each([
  ['yes', /Write true, false, \{ model }/],
  [{ url: 'http://127.0.0.1/v1' }, /Name the endpoint's model/],
  [{ url: 'localhost/v1', model: 'm' }, /begins with http/],
  [{ headers: { a: 'b' } }, /Headers need a `url`/],
  [{ modle: 'm' }, /modle/],
])('embeddings: %j is refused', async (embeddings, message) => {
  await expect(testHost({ search: { embeddings } as never })).rejects.toThrow(message);
});
