import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import fixture from '../protocol/fixture.js';
import { ERAS, MODERN, rpc, session, startHttp, textOf } from '../support/clients.js';
import { tool } from '../support/test-host.js';
import { rawMessage, rawPost } from './sockets.js';

const plugins = [fixture];

describe.each(ERAS)('a $era client', ({ open }) => {
  it('is told which limit its message broke, and can go on', async () => {
    const client = await open((await startHttp({ plugins, limits: { messageBytes: 2000, depth: 10 } })).url);
    const echo = (text: unknown) => client.send('tools/call', { name: 'echo', arguments: { text } });
    const large = await echo('é'.repeat(1000));
    expect([large.status, await large.text()]).toEqual([413, expect.stringContaining('limits.messageBytes')]);
    const deep = await echo(JSON.parse('['.repeat(11) + ']'.repeat(11)));
    expect([deep.status, await deep.text()]).toEqual([400, expect.stringContaining('limits.depth')]);
    expect(await (await echo('still here')).text()).toContain('still here');
  });
});

it.each([
  ['declared', { 'content-length': 1_000_000 }, '\r\n{'],
  ['chunked', { 'transfer-encoding': 'chunked' }, `\r\n1000\r\n${' '.repeat(0x1000)}\r\n`],
])('a %s body past the limit is refused before it has all come', async (_, headers, start) => {
  const { url } = await startHttp({ plugins, limits: { messageBytes: 2000 } });
  expect(await rawPost(url, headers, start).read()).toMatch(/^HTTP\/1.1 413.*limits.messageBytes/s);
});

it.each([
  ['headers', { headersMs: 200, requestMs: 600_000 }, ''],
  ['a body', { requestMs: 200 }, '\r\n{'],
])('a client that never finishes %s is cut off', async (_, limits, rest) => {
  const { url } = await startHttp({ plugins, limits });
  expect(await rawPost(url, { 'content-length': 100 }, rest).read()).toMatch(
    /^HTTP\/1.1 408.*limits.headersMs.*limits.requestMs/s,
  );
});

it.each(['2025', '2026'])('a %s client that stops reading is cut off at limits.bufferBytes', async (era) => {
  let ended = false;
  const flood = tool('flood', {
    run: async (_, ctx) => {
      for (let step = 1; step <= 500 && !ctx.signal.aborted; step++) {
        ctx.progress(step, 500, 'x'.repeat(100_000));
        await setImmediate();
      }
      ended = true;
      return 'the whole flood';
    },
  });
  const { url } = await startHttp({
    plugins: [[flood, tool('calm', { run: () => 'fine' })]],
    limits: { bufferBytes: 500_000 },
  });
  const other = await session(url);
  const envelope = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const _meta = { progressToken: 1, ...(era === '2026' && envelope) };
  const headers =
    era === '2026'
      ? { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'flood' }
      : (await session(url)).headers;
  const stalled = rawMessage(url, rpc('tools/call', { name: 'flood', _meta }), headers);
  await vi.waitUntil(() => ended, 40_000);
  const received = await stalled.read();
  expect(received.slice(0, 1000)).toContain('notifications/progress');
  expect(received.includes('the whole flood')).toBe(false);
  expect(textOf((await other.ask('tools/call', { name: 'calm' })).result)).toBe('fine');
});
