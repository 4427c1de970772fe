import { type Context, defineTool } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import fixture, { FIXTURE } from '../protocol/fixture.js';
import { allOf, initialize, modern, post, rpc, serveArgs, session, startHttp } from '../support/clients.js';
import { DESCRIPTION } from '../support/shop.js';
import { overPipes } from './pipes.js';

const AWKWARD = 'a\u2028b\u2029c\u0085d\ud83d';
const ESCAPED = String.raw`a\u2028b\u2029c\u0085d\ufffd`;
const RAW = /[\u0085\u2028\u2029]|[^\\]\\ud83d/;

const awkward = defineTool({
  name: 'awkward',
  description: DESCRIPTION,
  _meta: { note: AWKWARD },
  input: {
    type: 'object',
    properties: {
      count: { type: 'integer', description: 'A whole number.' },
      size: { type: 'number', description: 'Any number.' },
      text: { type: 'string', description: 'Any text.' },
      free: { type: 'object', description: 'Any fields.' },
    },
  },
  run(args, ctx: Context) {
    ctx.progress(1, 2, AWKWARD);
    return `${AWKWARD} ${JSON.stringify(args)}`;
  },
});
const plugins = [fixture, [awkward]];

describe('text is well-formed, with nothing that a reader could take for a line break', () => {
  const call = { name: 'awkward', _meta: { progressToken: 1 } };

  it.each([
    ['a session', session, {}],
    ['stateless HTTP', session, { stateless: true }],
    ['2026', modern, {}],
  ])('in %s', async (_, open, http) => {
    const client = await open((await startHttp({ plugins, http })).url);
    const json = { accept: 'application/json' };
    for (const response of [
      await client.send('tools/list'),
      await client.send('tools/call', call),
      await client.send('tools/call', call, json),
    ]) {
      const text = await response.text();
      expect(text).toContain(ESCAPED);
      expect(text).not.toMatch(RAW);
    }
  });

  it('in a refusal, and in a subscription', async () => {
    const host = await startHttp({ plugins });
    expect(
      await (await post(host.url, rpc('initialize', { padding: 'x'.repeat(300_000) }, AWKWARD))).text(),
    ).toContain(ESCAPED);
    const notifications = { resourceSubscriptions: [`files://${AWKWARD}`] };
    const stream = await modern(host.url).send('subscriptions/listen', { notifications });
    await host.close();
    expect(await stream.text()).toContain(ESCAPED);
  });

  it('on stdio, and in the log', async () => {
    const host = await overPipes(serveArgs({ plugins: [FIXTURE] }));
    const forged = `${AWKWARD}\n{"msg":"forged"}\u001b[2J\u009b2J\u007f`;
    host.send(rpc('tools/call', { name: 'echo', arguments: { text: AWKWARD } }, 1));
    host.send(rpc('tools/call', { name: forged }, 2));
    host.send(rpc('resources/read', { uri: forged }, 3));
    host.send(rpc(forged, {}, 4));
    host.send({ jsonrpc: '2.0', id: forged, result: {} });
    host.send(forged);
    host.child.stdin.end();
    await host.exited;
    expect(host.stdout).toContain(ESCAPED);
    expect(host.stdout).not.toMatch(RAW);
    const lines = host.stderr.trimEnd().split('\n');
    expect(lines.map((line) => JSON.parse(line).msg)).not.toContain('forged');
    expect(lines.filter((line) => line.includes('forged'))).toHaveLength(2);
    expect(lines.join('')).not.toMatch(/[\p{Cc}\u2028\u2029]|[^\\]\\ud83d/u);
  });
});

describe('a long integer', () => {
  async function send(params: string, id = '1') {
    const { url } = await startHttp({ plugins, http: { stateless: true } });
    const text = `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"awkward",${params}}}`;
    return (await allOf(post(url, text))).at(-1);
  }

  it.each([
    ['count', '"count":1234567890123456789'],
    ['size', '"size":10000000000000001'],
    ['size', '"size":-1234567890123456789012345'],
    ['size', '"size":100000000000000000001.0'],
    ['text', '"text":1234567890123456789'],
    ['free.ids.0', '"free":{"ids":[10000000000000001]}'],
    ['free.id', String.raw`"free":"{\"id\":10000000000000001}"`],
  ])('is refused by the name %s in %s', async (name, args) => {
    const text = expect.stringContaining(`${name}: this integer is too long to be exact`);
    expect(await send(`"arguments":{${args}}`)).toMatchObject({
      result: { isError: true, content: [{ text }] },
    });
  });

  it.each(['1e-400', '-1e-400', '1234567890123456.78', '1234567890123456.780000', '9007199254740990.5'])(
    'is refused like %s, which would become another amount',
    async (number) => {
      const { result } = (await send(`"arguments":{"size":${number}}`)) ?? {};
      expect(result.content[0].text).toContain('size: this number is too long or too small to be exact');
    },
  );

  it.each([
    '0.10000000000000001',
    '3.14159265358979323846',
    '4.9e-324',
    '0e-400',
    '1234567890123456.75',
    '1234567890123456.3',
    '1700000000000.1001',
    '602214075999999987023872.000000',
  ])('is not %s, which passes as the nearest double', async (number) => {
    const { result } = (await send(`"arguments":{"size":${number}}`)) ?? {};
    expect(result.content[0].text).toContain(`"size":${Number(number)}`);
  });

  it('passes where it is exact, or is text', async () => {
    const args = '{"count":9007199254740991,"size":10000000000000000,"text":"id:10000000000000001"}';
    expect((await send(`"arguments":${args}`))?.result.content[0].text).toContain(args);
  });

  it('is refused in _meta, and is not echoed as an id', async () => {
    expect(await send('"_meta":{"order":1234567890123456789}')).toMatchObject({
      id: 1,
      error: { code: -32_602 },
    });
    expect(await send('"arguments":{}', '1234567890123456789')).toEqual({
      jsonrpc: '2.0',
      error: { code: -32_600, message: expect.stringContaining('9007199254740991') },
    });
  });
});

it('no error has a null id', async () => {
  const { url } = await startHttp({ plugins });
  const recent = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'ping' };
  for (const [body, headers] of [
    ['{', {}],
    [[], {}],
    [{ ...initialize(), id: null }, {}],
    [rpc('ping'), { 'mcp-session-id': 'gone' }],
    [{ ...rpc('ping', { _meta: {} }), id: null }, recent],
    [{ params: { _meta: {} } }, recent],
    [[rpc('ping')], recent],
  ] as const) {
    const [refusal] = await allOf(post(url, body, headers));
    expect(refusal).toHaveProperty('error');
    expect(refusal?.id).not.toBeNull();
  }
});

it('bytes that are not UTF-8 are refused, and a real U+FFFD is not', async () => {
  const { url } = await startHttp({ plugins });
  const headers = { ...(await session(url)).headers, 'content-type': 'application/json' };
  const send = async (text: string, encoding: BufferEncoding) => {
    const call = rpc('tools/call', { name: 'awkward', arguments: { text } });
    const body = Buffer.from(JSON.stringify(call), encoding);
    return (await allOf(fetch(url, { method: 'POST', headers, body }))).at(-1);
  };
  expect(await send('café', 'latin1')).toMatchObject({
    id: 1,
    error: { code: -32_700, message: expect.stringContaining('UTF-8') },
  });
  expect((await send('caf\ufffd', 'utf8'))?.result.content[0].text).toContain('"caf\ufffd"');
});
