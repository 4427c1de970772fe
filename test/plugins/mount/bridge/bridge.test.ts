import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigInput } from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Claims, SECRET, secretToken } from '../../../support/auth/issuer.js';
import {
  connectFirst,
  connectSecond,
  initialize,
  type Message,
  rpc,
  textOf,
} from '../../../support/clients.js';
import { BOTH_ERAS } from '../../../support/test-host.js';
import { AUTH, KEY, LONG, NOTE, startBridge, startFake, startLab, startScripted, until } from './support.js';

const INITIALIZED = { jsonrpc: '2.0', method: 'notifications/initialized' };
const ROLL = { name: 'lab_roll', arguments: { sides: 6, label: 'é' } };
const UPDATED = 'notifications/resources/updated';

describe.each(BOTH_ERAS)('a client of %s', (era) => {
  test('gets what it would get from the host itself', async () => {
    const lab = await startLab({ auth: AUTH });
    const bridge = startBridge(lab.url, KEY);
    const client = await bridge.connect(era);
    const direct = await (era === '2025' ? connectFirst : connectSecond)(lab.url, {}, { 'x-api-key': KEY });
    expect(client.getInstructions()).toContain('Use the lab');
    expect(client.getServerCapabilities()).toEqual(direct.getServerCapabilities());

    // Before any listing, so that the bridge has to find out which headers the tool wants.
    const _meta = era === '2026' ? { 'io.modelcontextprotocol/logLevel': 'info' } : {};
    const result = await client.callTool({ ...ROLL, _meta }, { onprogress() {} });
    expect([JSON.parse(textOf(result)), lab.runs]).toEqual([ROLL.arguments, ['roll']]);
    expect(bridge.messages().filter(({ method }) => method)).toMatchObject([
      { params: { message: 'half way' } },
      { params: { data: 'rolling' } },
    ]);
    expect((await client.listTools()).tools).toEqual((await direct.listTools()).tools);
    expect(textOf(await client.callTool({ name: 'lab_ask' }))).toBe('agreed');
    expect(textOf(await client.callTool({ name: 'lab_roots' }))).toBe('work');
    await client.callTool({ name: 'lab_id' });
    expect(bridge.lines.at(-1)).toContain(`"structuredContent":{"id":${LONG}}`);
    await expect(client.callTool({ name: 'lab_admin' })).rejects.toThrow(/HTTP 403.*operator.*admin/);

    const cancel = new AbortController();
    const waiting = client.callTool({ name: 'lab_wait' }, { signal: cancel.signal }).catch(() => {});
    await until(() => lab.runs.includes('wait'));
    cancel.abort();
    await Promise.all([waiting, until(() => lab.runs.includes('aborted'))]);
  });

  test('goes on after a restart of the host, with its subscriptions, and no call runs twice', async () => {
    const first = await startLab();
    const bridge = startBridge(first.url);
    const client = await bridge.connect(era);
    if (era === '2025') await client.subscribeResource({ uri: NOTE });
    else await client.listen({ toolsListChanged: true, resourceSubscriptions: [NOTE] });
    const cut = expect(client.callTool({ name: 'lab_wait' })).rejects.toThrow(
      /^(?!.*(TLS|endpoint)).*may have run/,
    );
    await until(() => first.runs.includes('wait'));
    await first.stop();
    await cut;
    await expect(client.callTool(ROLL)).rejects.toThrow(/ECONNREFUSED.*is running/);

    const second = await first.startAgain();
    await client.callTool(ROLL);
    expect(second.runs).toEqual(['roll']);
    await bridge.next(({ method }) => method === 'notifications/tools/list_changed');
    await bridge.next(({ method }) => method === UPDATED);
    await until(
      () => void second.touch() ?? bridge.messages().filter(({ method }) => method === UPDATED).length > 1,
    );
  });
});

test.each([
  ['no key', '', /HTTP 401.*Set FLOWFORGE_MCP_KEY/],
  ['a wrong key', 'wrong-s3cret', /HTTP 401.*refused the key in FLOWFORGE_MCP_KEY/],
])('explains %s', async (_, key, expected) => {
  const bridge = startBridge((await startLab({ auth: AUTH })).url, key);
  await expect(bridge.connect('2025')).rejects.toThrow(expected);
  expect([...bridge.lines, ...bridge.told].join()).not.toContain('s3cret');
});

test("serves a profile with a key in the host's own header, and passes its rate limit on", async () => {
  const profiles = { dice: { tools: { include: ['lab_roll'] } } };
  const { url } = await startLab({ auth: AUTH, profiles, limits: { callsPerMinute: 1 } });
  const client = await startBridge(`${url}/dice`, KEY, { keyHeader: 'X-API-Key' }).connect('2025');
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['lab_roll']);
  const calls = Promise.all([1, 2, 3].map(() => client.callTool(ROLL)));
  await expect(calls).rejects.toThrow(/Too many calls.*Try again in \d+ s/);
  await expect(startBridge(`${url}/none`, KEY).connect('2025')).rejects.toThrow('no profile "none"');
});

test("sends a token as a bearer token, although the entry names the keys' header", async () => {
  const { url } = await startLab({
    auth: [AUTH, { type: 'jwt', secret: SECRET }].flat() as ConfigInput['auth'],
  });
  const connect = async (claims: Claims) =>
    startBridge(url, '', { keyHeader: 'X-API-Key' }, await secretToken(claims)).connect('2025');
  const client = await connect({ scope: 'admin' });
  expect(textOf(await client.callTool({ name: 'lab_admin' }))).toBe('lab_admin');
  await expect(connect({ exp: 1 })).rejects.toThrow(/expired.*token in FLOWFORGE_MCP_TOKEN/);
});

test('keeps the key from another origin, and out of an error that echoes it', async () => {
  const other = vi.fn();
  const location = await startFake(other);
  const url = await startFake(({ headers }, response) =>
    response.writeHead(307, { location }).end(JSON.stringify({ error: { message: headers.authorization } })),
  );
  const bridge = startBridge(`${url}?token=query-s3cret`, 'key-s3cret');
  await expect(bridge.connect('2025')).rejects.toThrow(/HTTP 307.*not followed/);
  expect(bridge.lines.join()).not.toContain('s3cret');
  expect(other).not.toHaveBeenCalled();
});

test('a late answer does not go to a question of the next session', async () => {
  const first = await startLab();
  const bridge = startBridge(first.url);
  const ask = (id: number) => rpc('tools/call', { name: 'lab_ask' }, id);
  const isQuestion = ({ method }: Message) => method === 'elicitation/create';
  bridge.send(initialize(undefined, { elicitation: {} }), INITIALIZED, ask(1));
  const old = await bridge.next(isQuestion);
  await first.stop();
  await bridge.next(({ params }) => params?.requestId === old.id);
  await first.startAgain();
  bridge.send(ask(2));
  const { id } = await bridge.next((one) => isQuestion(one) && one.id !== old.id);
  bridge.send({ jsonrpc: '2.0', id: old.id, result: { action: 'accept', content: { confirm: true } } });
  bridge.send({ jsonrpc: '2.0', id, result: { action: 'decline' } });
  expect(textOf((await bridge.next((one) => one.id === 2 && one.result)).result)).toBe('refused');
});

test('answers a batch and what was piped in, and ends the session when stdin closes', async () => {
  const { url, seen } = await startScripted(({ params }, respond) => respond(JSON.stringify(params)));
  const bridge = startBridge(url);
  bridge.send(initialize(), INITIALIZED, [rpc('a', { n: 1 }, 0), rpc('a', { n: 2 }, '0')]);
  bridge.stdin.end(`{"jsonrpc":"2.0","id":${LONG},"method":"a","params":{}}`);
  await bridge.ended;
  expect(bridge.messages().find(Array.isArray)).toMatchObject([
    { id: 0, result: { n: 1 } },
    { id: '0', result: { n: 2 } },
  ]);
  expect(bridge.lines.join()).toContain(`"id":${LONG}`);
  expect(seen.filter((method) => method !== 'GET')).toEqual([
    'initialize',
    INITIALIZED.method,
    'a',
    'a',
    'a',
    'DELETE',
  ]);
});

test('refuses bad lines and answers, and serves the next', async () => {
  const deep = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
  const { url } = await startScripted(({ method }, respond) =>
    respond(method === 'deep' ? `{"a":${deep}}` : '{}'),
  );
  const bridge = startBridge(url);
  bridge.stdin.write('not json\n[]\n{"id":1}\n{"id":2,"method":"a","params":"');
  bridge.stdin.write(Buffer.alloc(32 * 1024 * 1024, 'a'));
  bridge.stdin.write('"}\n');
  bridge.send(initialize(), rpc('deep', {}, 3), rpc('a', {}, 4));
  bridge.stdin.end();
  await bridge.ended;
  const outcomes = bridge.messages().map(({ id, error }) => `${id} ${error?.message ?? 'ok'}`);
  expect(outcomes.sort()).toEqual(
    [
      /^1 .*not a JSON-RPC/,
      /^2 .*too large/,
      /^3 .*too deep/,
      /^4 ok/,
      /^init ok/,
      /not JSON in/,
      /not a JSON-RPC/,
    ].map((one) => expect.stringMatching(one)),
  );
});

test('gives up on a host that has gone silent, but not on a slow call', async () => {
  let pings = 0;
  const { url, seen } = await startScripted(({ method }, respond) => {
    if (method === 'ping' && ++pings <= 5) respond('{}');
  });
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const bridge = startBridge(url);
  bridge.send(initialize(), INITIALIZED, rpc('tools/call'));
  // The clock stands still while a ping that will be answered is on its way.
  for (let expected = 0; bridge.lines.length < 2; await sleep(1)) {
    const isIdle = seen.includes('tools/call') && pings === expected && vi.getTimerCount() === 1;
    if (isIdle) expected++;
    if (isIdle || pings > 5) vi.advanceTimersByTime(10_000);
  }
  expect([pings, bridge.messages()[1]?.error.message]).toEqual([
    6,
    expect.stringMatching(/not answered for 20 s.*may have run/),
  ]);
});
